import java.io.FileOutputStream;
import java.io.IOException;

/** Adds a byte to the file that the argument names, so that a test can tell how many runs there have been. */
public class Tally {
    public static void main(String[] args) throws IOException {
        try (FileOutputStream out = new FileOutputStream(args[0], true)) {
            out.write(1);
        }
        System.out.println("counted");
    }
}
