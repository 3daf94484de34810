// Situations in which the tools could draw a wrong picture. The argument names one.
import java.util.LinkedList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

public class Pictures {
    static class Leaf {
        int value;
    }

    static class Late {
        static int base = 40;

        static int add(int a, int b) {
            return base + a + b;
        }
    }

    static void bigGarbage() {
        for (int i = 0; i < 12; i++) {
            byte[] junk = new byte[1 << 20];
        }
    }

    static void deep(int depth) {
        Leaf own = new Leaf();
        if (depth > 0) deep(depth - 1);
        else System.out.println("bottom");
    }

    static void wide() {
        Leaf[] leaves = new Leaf[20];
        for (int i = 0; i < leaves.length; i++) leaves[i] = new Leaf();
        String constant = "a constant";
        Leaf dropped = new Leaf();
        constant = null;
        dropped = null;
        System.out.println("filled");
    }

    static void halts() {
        String constant = "a constant";
        constant = null;
        Runtime.getRuntime().halt(0);
    }

    static void longList() {
        List<String> list = new LinkedList<>();
        for (int i = 0; i < 200; i++) list.add("old");
        for (int i = 0; i < 200; i++) list.set(i, "new");
        System.out.println("set");
    }

    static int zero() {
        return 0;
    }

    static void changes() {
        int same = 0;
        same = zero();
        Late.add(1, 2);
    }

    static void fail(int divisor) {
        System.out.println(1 / divisor);
    }

    static void dies() throws InterruptedException {
        Thread main = Thread.currentThread();
        Thread doomed = new Thread(() -> {
            // So that no step of main comes between this thread's last ones.
            while (main.getState() != Thread.State.WAITING) Thread.yield();
            fail(0);
        }, "doomed");
        doomed.start();
        doomed.join();
    }

    static void identity() {
        String a = "snow", b = new String("snow");
        Integer x = 1000, y = 1000;
        System.out.println((a == b) + " " + (b.intern() == a) + " " + (x == y));
    }

    static void counting() {
        int total = 0;
        for (int b = 0; b < 10; b++) {
            // No code is on this line.
            total += b;
        }
        Leaf hashed = new Leaf();
        System.out.println(total + " " + Integer.toHexString(hashed.hashCode()));
    }

    static void locks() throws InterruptedException {
        Leaf monitor = new Leaf();
        ReentrantLock lock = new ReentrantLock();
        Thread entering = new Thread(() -> { synchronized (monitor) { monitor.value++; } }, "entering");
        Thread parking = new Thread(lock::lock, "parking");
        lock.lock();
        synchronized (monitor) {
            entering.start();
            parking.start();
            while (entering.getState() != Thread.State.BLOCKED || parking.getState() != Thread.State.WAITING) Thread.yield();
            zero();
        }
        lock.unlock();
    }

    static int append(int count) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < count; i++) text.append("some text");
        return text.length();
    }

    static long[] allocate(int count) {
        return new long[count];
    }

    public static void main(String[] args) throws InterruptedException {
        switch (args[0]) {
            case "bigGarbage" -> bigGarbage();
            case "deep" -> deep(30);
            case "wide" -> wide();
            case "halts" -> halts();
            case "longList" -> longList();
            case "changes" -> changes();
            case "dies" -> dies();
            case "identity" -> identity();
            case "counting" -> counting();
            case "locks" -> locks();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
