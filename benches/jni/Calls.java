// Times small JNI calls in both directions, in nanoseconds of the thread's CPU time. Its C half is calls.c.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

public class Calls {
    static final int ROUNDS = 1_000_000;
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static native int add(int a, int b);

    native int callBack(int rounds, String text);

    int next(int value, String text, Object other) {
        return value + 1;
    }

    static void time(String name, Runnable calls) {
        long best = Long.MAX_VALUE;
        for (int attempt = 0; attempt < 5; attempt++) {
            long start = THREADS.getCurrentThreadCpuTime();
            calls.run();
            best = Math.min(best, THREADS.getCurrentThreadCpuTime() - start);
        }
        System.out.printf("%s: %.1f ns%n", name, (double) best / ROUNDS);
    }

    static void check(int count) {
        if (count != ROUNDS) {
            throw new AssertionError(count);
        }
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) {
        System.loadLibrary("calls");
        time("Java to C", () -> {
            int count = 0;
            for (int i = 0; i < ROUNDS; i++) {
                count = add(count, 1);
            }
            check(count);
        });
        time("C to Java", () -> check(new Calls().callBack(ROUNDS, "text")));
    }
}
