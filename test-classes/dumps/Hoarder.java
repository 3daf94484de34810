// Builds a few known objects, then dumps the heap to the file that it is given or, without one, fills the heap.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.*;

public class Hoarder {
    static class Base { short inherited = -7; }
    static class Node extends Base { long number; Node next; }
    static Node chain;
    static int[] large = new int[700_001];

    public static void main(String[] args) throws Exception {
        Arrays.setAll(large, i -> i);
        for (int i = 0; i < 3; i++) {
            Node node = new Node();
            node.number = (1L << 40) + i;
            node.next = chain;
            chain = node;
        }
        if (args.length == 0) {
            for (List<long[]> hoard = new ArrayList<>(); ; ) hoard.add(new long[10_000]);
        }
        HotSpotDiagnosticMXBean bean = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        bean.dumpHeap(args[0], true);
        try {
            bean.dumpHeap(args[0], true);
        } catch (IOException e) {
            System.out.println("an existing file is kept");
        }
    }
}
