// flags: -XX:+UseSerialGC -Xms120m -Xmx120m -Xmn80m -XX:MaxTenuringThreshold=3
// An array is copied between the survivor spaces until it is old enough to be promoted.
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.ref.WeakReference;

public class Ageing {
    static final int MB = 1 << 20;
    static Object kept;
    static Object garbage;

    static long megabytesIn(String name) {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals(name)) {
                return pool.getUsage().getUsed() / MB;
            }
        }
        throw new IllegalArgumentException(name);
    }

    static void fillEden() {
        WeakReference<Object> canary = new WeakReference<>(new Object());
        while (!canary.refersTo(null)) {
            garbage = new byte[4096];
        }
    }

    public static void main(String[] args) {
        // Promotes the JDK's own objects, which leaves the young generation to the array.
        megabytesIn("Tenured Gen");
        System.gc();

        kept = new byte[3 * MB];
        for (int collection = 1; collection <= 4; collection++) {
            fillEden();
            System.out.println("after collection " + collection + ": "
                + (megabytesIn("Survivor Space") >= 3 ? "in a survivor space" : "promoted"));
        }
    }
}
