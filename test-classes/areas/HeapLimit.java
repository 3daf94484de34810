// flags: -Xms8m -Xmx64m
// The heap grows up to -Xmx, is then exhausted, and shrinks again once the objects are dropped.
import java.util.ArrayList;
import java.util.List;

public class HeapLimit {
    public static void main(String[] args) {
        Runtime runtime = Runtime.getRuntime();
        long atStart = runtime.totalMemory();
        List<byte[]> hoard = new ArrayList<>();
        long whenFull = 0;
        try {
            while (true) {
                hoard.add(new byte[1 << 20]);
                whenFull = runtime.totalMemory();
            }
        } catch (OutOfMemoryError e) {
            hoard.clear();
            System.out.println("caught: " + e.getMessage());
        }
        System.out.println("the heap grew: " + (whenFull > atStart));

        // HotSpot shrinks its heap a little at a time.
        for (int i = 0; i < 5; i++) {
            System.gc();
        }
        System.out.println("the heap shrank: " + (runtime.totalMemory() < whenFull));

        try {
            hoard.add(new byte[Integer.MAX_VALUE]);
        } catch (OutOfMemoryError e) {
            System.out.println("caught: " + e.getMessage());
        }
    }
}
