/** The program that the agent in probe.c watches. */
public class Probed {
    static class Node {
        int weight = 7;
        Node next;
        String label = "leaf";
    }

    static native void inspect(Node first, Object garbage, Thread unstarted);

    static native int awaitFreed();

    /** As an agent would leave a native method that it has wrapped. */
    static int answer() { return 1 + wrapped_answer(); }

    static native int wrapped_answer();

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        System.out.println(System.getProperty("probed") + " " + answer());
        Node first = new Node();
        first.next = new Node();
        synchronized (first) {
            inspect(first, new int[] {1, 2, 3}, new Thread());
        }
        System.out.println("freed " + awaitFreed());
        Thread worker = new Thread(() -> {}, "worker");
        worker.start();
        worker.join();
    }
}
