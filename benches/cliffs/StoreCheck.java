// Copies into an array of a narrower type, so that each element's class must be checked.
import java.util.*;

public class StoreCheck {
    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        List<CharSequence> words = new ArrayList<>();
        for (int i = 0; i < 1000; i++) words.add(i % 3 == 0 ? new StringBuilder("word") : "word" + i);
        CharSequence[] copy = new CharSequence[words.size()];
        long letters = 0;
        for (int i = 0; i < 100_000 * scale; i++) letters += words.toArray(copy)[i % copy.length].length();
        System.out.println(letters);
    }
}
