// jdk: 21
// flags: -Xmn2m -XX:-OmitStackTraceInFastThrow
import static shared.Report.show;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import shared.Waiting;

/** Virtual threads yield in optimized code and far down their stacks, and lose no value, frame or lock. */
public class HotYields {
    record Pair(int first, String second) { }

    static final int[] DEPTHS = {0, 1, 11, 12, 13, 23, 24, 25, 48, 49, 100, 300};
    static volatile Object sink;

    static void pause() {
        sink = new byte[500];
        Thread.yield();
    }

    /** Has values of every kind, and an object that need not be made, in each frame. */
    static long descend(int depth, Callable<Integer> bottom) throws Exception {
        Pair pair = new Pair(depth, depth % 2 == 0 ? "even" : "odd");
        double half = depth / 2.0;
        int[] array = {depth};
        long below = depth == 0 ? bottom.call() : descend(depth - 1, bottom);
        if (depth % 17 == 5) pause();
        return below * 31 + pair.first + pair.second.length() + (long) (half * 4) + array[0];
    }

    static int unwound(int depth, int catchAt, int[] finallies) {
        try {
            if (depth > 0) return unwound(depth - 1, catchAt, finallies) + 1;
            pause();
            return finallies[-1];
        } catch (ArrayIndexOutOfBoundsException e) {
            if (depth != catchAt) throw e;
            pause();
            return 1000 * count(e.getStackTrace(), "unwound");
        } finally {
            finallies[0]++;
        }
    }

    /** No frame on the way has a handler. */
    static int fall(int depth) {
        if (depth > 0) return fall(depth - 1) + 1;
        pause();
        return 1 / depth;
    }

    static int locking(int depth, Object[] locks) {
        Object lock = locks[depth % locks.length];
        synchronized (lock) {
            if (depth == 0) pause();
            int held = depth == 0 ? 0 : locking(depth - 1, locks);
            return held + (Thread.holdsLock(lock) ? 1 : 0);
        }
    }

    static int count(StackTraceElement[] trace, String method) {
        return (int) Arrays.stream(trace).filter(frame -> frame.getMethodName().equals(method)).count();
    }

    static class Base { int value() { return 1; } }
    static class Late extends Base { @Override int value() { return 2; } }

    static volatile Base base = new Base();

    static int overridden(int depth, Runnable bottom) {
        if (depth == 0) bottom.run();
        return (depth == 0 ? 0 : overridden(depth - 1, bottom)) + base.value();
    }

    static void inSeveralThreads(String label, Callable<Long> work) throws Exception {
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < 3; i++) tasks.add(new FutureTask<>(work));
        tasks.forEach(Thread::startVirtualThread);
        for (FutureTask<Long> task : tasks) show(label, task.get());
    }

    interface AtDepth {
        long run(int depth) throws Exception;
    }

    static void atEachDepth(String label, AtDepth work) throws Exception {
        inSeveralThreads(label, () -> {
            long sum = 0;
            for (int round = 0; round < 6; round++) {
                for (int depth : DEPTHS) sum = sum * 31 + work.run(depth);
            }
            return sum;
        });
    }

    public static void main(String[] args) throws Exception {
        inSeveralThreads("loop", () -> {
            long sum = 0;
            int[] values = new int[16];
            for (int i = 0; i < 40_000; i++) {
                sum += values[i & 15] += i;
                if (i % 200 == 0) pause();
            }
            return sum;
        });
        ThreadLocal<Thread> owner = ThreadLocal.withInitial(Thread::currentThread);
        inSeveralThreads("thread-local", () -> {
            long own = 0;
            for (int i = 0; i < 40_000; i++) {
                own += owner.get() == Thread.currentThread() ? 1 : 0;
                if (i % 200 == 0) pause();
            }
            return own;
        });
        atEachDepth("values", depth -> descend(depth, () -> {
            pause();
            return 1;
        }));
        atEachDepth("own trace", depth -> descend(depth, () -> {
            pause();
            long walked = StackWalker.getInstance().walk(frames -> frames.filter(frame -> frame.getMethodName().equals("descend")).count());
            return count(new Throwable().getStackTrace(), "descend") + 1000 * (int) walked;
        }));
        atEachDepth("handlers", depth -> {
            int[] finallies = {0};
            return unwound(depth, depth, finallies) + unwound(depth, depth / 2, finallies) + finallies[0];
        });
        atEachDepth("no handlers", depth -> {
            try {
                return fall(depth);
            } catch (ArithmeticException e) {
                return count(e.getStackTrace(), "fall");
            }
        });
        atEachDepth("locks", depth -> {
            Object[] locks = {new Object(), new Object(), new Object()};
            return locking(depth, locks) + (Thread.holdsLock(locks[0]) ? 1000 : 0);
        });

        for (int i = 0; i < 1000; i++) overridden(20, () -> { });
        FutureTask<Integer> parked = new FutureTask<>(() -> overridden(200, () -> {
            pause();
            while (base.value() == 1) LockSupport.park();
        }));
        Thread thread = Waiting.await(Thread.startVirtualThread(parked), Thread.State.WAITING);
        show("trace while parked", count(thread.getStackTrace(), "overridden"));
        base = (Base) Class.forName("HotYields$Late").getDeclaredConstructor().newInstance();
        System.gc();
        LockSupport.unpark(thread);
        show("overridden while parked", parked.get());

        inSeveralThreads("overflow", () -> {
            try {
                return descend(100, () -> {
                    pause();
                    return fall(Integer.MAX_VALUE);
                });
            } catch (StackOverflowError e) {
                pause();
                return -1L;
            }
        });
    }
}
