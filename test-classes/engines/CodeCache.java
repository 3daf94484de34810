import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Makes many copies of a method hot, each in a loader of its own, and reports on the memory of their code. */
public class CodeCache {
    public static class Guest implements IntUnaryOperator {
        @Override public int applyAsInt(int x) {
            int[] values = new int[8];
            for (int i = 0; i < values.length; i++) values[i] = x + i;
            return values[7] - values[0];
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static List<IntUnaryOperator> guests = new ArrayList<>();

    /** Returns how many results were wrong. */
    static int heatCopy(byte[] bytes) throws ReflectiveOperationException {
        IntUnaryOperator guest = (IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance();
        guests.add(guest);
        int wrong = 0;
        for (int i = 0; i < 2000; i++) wrong += guest.applyAsInt(i) == 7 ? 0 : 1;
        return wrong;
    }

    public static void main(String[] args) throws Exception {
        MemoryPoolMXBean pool = ManagementFactory.getMemoryPoolMXBeans().stream()
                .filter(candidate -> candidate.getName().equals("CodeCache")).findAny().orElseThrow();
        int wrong = 0;
        try (InputStream in = ClassLoader.getSystemResourceAsStream("CodeCache$Guest.class")) {
            byte[] bytes = in.readAllBytes();
            for (int copy = 0; copy < 60; copy++) wrong += heatCopy(bytes);
        }
        long before = pool.getUsage().getUsed();
        guests = null;
        System.gc();
        long after = pool.getUsage().getUsed();
        System.out.println("wrong results: " + wrong);
        System.out.println("freed with its loader: " + (after < before));
        System.out.println("writable code: " + Files.readString(Path.of("/proc/self/maps")).contains(" rwx"));
    }
}
