// Values, names and threads that are awkward to show. The tests know its line numbers.
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public class Oddities {
    enum Sign { PLUS {} }

    interface Bounded { Integer LIMIT = 9; }

    static class Square implements Bounded {
        int side;

        void grow() { side = LIMIT; }
    }

    static void fail() {
        try { throw new Error("long ".repeat(1000)); } finally { Thread.yield(); }
    }

    static Object nap() throws InterruptedException {
        // On a virtual thread, each of these gives up the carrier.
        Thread.sleep(5);
        Thread.sleep(5);
        Thread.sleep(5);
        return null;
    }

    public static void main(String[] args) throws Exception {
        float far = Float.NEGATIVE_INFINITY;
        Sign sign = Sign.PLUS;
        int[] large = new int[100_000];
        int limit = Square.LIMIT;
        new Square().grow();
        try {
            fail();
        } catch (Error e) {
            if (args.length > 0) napInACrowd();
        }
    }

    static void napInACrowd() throws Exception {
        // By reflection, so that this compiles for Java 17.
        var pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        for (int i = 0; i < 8; i++) {
            pool.submit(() -> {
                while (true) Thread.sleep(1);
            });
        }
        pool.submit(() -> {
            Thread.currentThread().setName("first");
            return nap();
        }).get();
    }
}
