import static shared.Report.show;

/** Optimized recursion overflows cleanly: every finally runs, every lock is released, and no value is lost. */
public class HotOverflow {
    record Pair(int first, long second) { }

    static final Object LOCK = new Object();
    static int entered, left, wrong;
    static boolean isDeep;

    static int plain(int n) { return n == 0 ? 0 : 1 + plain(n - 1); }

    static int ping(int n) { return n == 0 ? 0 : pong(n - 1) + 1; }

    static int pong(int n) { return n == 0 ? 0 : ping(n - 1) + 1; }

    static int counted(int n) {
        entered++;
        try {
            return n == 0 ? 0 : 1 + counted(n - 1);
        } finally {
            left++;
        }
    }

    static int locked(int n) {
        synchronized (LOCK) {
            return n == 0 ? 0 : 1 + lockedMethod(n - 1);
        }
    }

    static synchronized int lockedMethod(int n) { return locked(n); }

    /** The handler needs an object that optimized code never made, when the stack is all but full. */
    static int confined(int n) {
        Pair pair = new Pair(n, -n);
        try {
            return n == 0 ? 0 : 1 + confined(n - 1);
        } catch (StackOverflowError e) {
            if (pair.first != n || pair.second != -n) wrong++;
            throw e;
        }
    }

    static long wide(long a) {
        long b = a + 1, c = b + 1, d = c + 1, e = d + 1, f = e + 1, g = f + 1, h = g + 1;
        if (isDeep) entered += (int) (h - a);
        return a + b + c + d + e + f + g + h;
    }

    /** Each level takes a path that it has never taken, on the way back from the overflow. */
    static long surprised(int n) {
        long sum = 0;
        try {
            if (n != 0) sum = surprised(n - 1);
        } catch (StackOverflowError e) {
            isDeep = true;
        }
        if (wide(n) != 8L * n + 28) wrong++;
        return sum + 1;
    }

    static long run(int which, int depth) {
        return switch (which) {
            case 0 -> plain(depth);
            case 1 -> ping(depth);
            case 2 -> counted(depth);
            case 3 -> locked(depth);
            case 4 -> confined(depth);
            default -> surprised(depth);
        };
    }

    static void overflowEach() {
        for (int which = 0; which < 6; which++) {
            long sum = 0;
            int overflows = 0;
            for (int round = 0; round < 3; round++) {
                for (int i = 0; i < 300; i++) sum += run(which, 40);
                try {
                    run(which, -1);
                } catch (StackOverflowError e) {
                    overflows++;
                }
            }
            show("recursion " + which, sum, overflows, wrong, which != 2 || entered == left, Thread.holdsLock(LOCK), Thread.holdsLock(HotOverflow.class));
            entered = left = 0;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        overflowEach();
        Thread small = new Thread(null, HotOverflow::overflowEach, "small", 200_000);
        small.start();
        small.join();
    }
}
