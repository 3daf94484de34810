// Makes young and full collections of a heap with a known amount of live data. Read the pauses with -Xlog:gc.
// Arguments: megabytes that stay live, and megabytes that survive each young collection.
public class Pauses {
    static final int NODES_PER_MB = (1 << 20) / 64;
    static final int COLLECTIONS = 8;
    static Object garbage;

    /** With its payload, 64 bytes here and on HotSpot. */
    static final class Node {
        final Node left;
        final Node right;
        final int[] payload = new int[6];
        int mark;

        Node(int size) {
            int below = size - 1;
            left = below / 2 > 0 ? new Node(below / 2) : null;
            right = below > 0 ? new Node(below - below / 2) : null;
        }
    }

    public static void main(String[] args) {
        Node[] live = new Node[Integer.parseInt(args[0])];
        Node[] recent = new Node[Integer.parseInt(args[1])];
        for (int i = 0; i < live.length; i++) {
            live[i] = new Node(NODES_PER_MB);
        }
        System.gc();

        System.out.println("young collections");
        for (int round = 0; round < COLLECTIONS; round++) {
            for (int i = 0; i < recent.length; i++) {
                recent[i] = new Node(NODES_PER_MB);
            }
            var canary = new java.lang.ref.WeakReference<>(new Object());
            while (!canary.refersTo(null)) {
                garbage = new byte[4096];
            }
        }

        System.out.println("full collections");
        for (int round = 0; round < 3; round++) {
            // Replacing the oldest tenth leaves a gap that all other objects must slide over.
            for (int i = round * live.length / 10; i < (round + 1) * live.length / 10; i++) {
                live[i] = new Node(NODES_PER_MB);
            }
            System.gc();
        }
        System.out.println(live.length + recent.length + " trees");
    }
}
