// Stresses start-up with writing and reading a file.
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.TreeMap;

public class WordCount {
    public static void main(String[] args) throws IOException {
        Path file = Files.createTempFile("words", ".txt");
        Files.write(file, List.of("the quick brown fox", "jumps over the lazy dog"));
        Map<String, Integer> counts = new TreeMap<>();
        for (String line : Files.readAllLines(file)) {
            Scanner words = new Scanner(line);
            while (words.hasNext()) {
                counts.merge(words.next(), 1, Integer::sum);
            }
        }
        System.out.println(Files.size(file) + " bytes: " + counts);
        Files.delete(file);
    }
}
