// Prints resident memory while 100,000 classes are defined and dropped, or 100,000 threads start and end.
// Argument: classes or threads.
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

public class Footprint {
    static final int COUNT = 100_000;

    /** Has a lambda, a string concatenation, and a loop that gets hot enough for its callee to be inlined. */
    public static class Plugin implements IntUnaryOperator {
        int step(int value) {
            return value * 31 + 7;
        }

        @Override
        public int applyAsInt(int rounds) {
            int value = 0;
            for (int i = 0; i < rounds; i++) {
                value = step(value);
            }
            IntUnaryOperator digits = number -> ("#" + number).length() + step(rounds);
            return digits.applyAsInt(value);
        }
    }

    static class Loader extends ClassLoader {
        IntUnaryOperator plugin(byte[] file) throws ReflectiveOperationException {
            return (IntUnaryOperator) defineClass(null, file, 0, file.length).getConstructor().newInstance();
        }
    }

    static String resident() throws IOException {
        var status = Files.readAllLines(Path.of("/proc/self/status"));
        return status.stream().filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
    }

    public static void main(String[] args) throws Exception {
        byte[] file;
        try (InputStream in = Footprint.class.getResourceAsStream("Footprint$Plugin.class")) {
            file = in.readAllBytes();
        }
        for (int i = 1; i <= COUNT; i++) {
            if (args[0].equals("classes")) {
                new Loader().plugin(file).applyAsInt(5000);
            } else {
                Thread thread = new Thread(() -> new Plugin().applyAsInt(10));
                thread.start();
                thread.join();
            }
            if (i % (COUNT / 10) == 0) {
                System.out.println(i + " " + resident());
            }
        }
    }
}
