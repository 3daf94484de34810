// jdk: 21
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// 100,000 virtual threads parked at once; their stacks while unmounted; pinning; collections meanwhile.
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;

public class VirtualCrowds {
    static final int CROWD = Integer.getInteger("crowd", 100_000);
    static volatile boolean go;

    public static void main(String[] args) throws Exception {
        crowd();
        framesSurvive();
        stackOfUnmounted();
        pinnedByInitialiser();
        overflow();
    }

    static void crowd() throws Exception {
        var gate = new CountDownLatch(1);
        var sum = new AtomicLong();
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < CROWD; i++) {
            int[] mine = {i};
            threads.add(Thread.startVirtualThread(() -> {
                String name = Integer.toString(mine[0]);
                try { gate.await(); } catch (InterruptedException e) { mine[0] = -mine[0]; }
                sum.addAndGet(mine[0] + name.length());
            }));
        }
        for (Thread thread : threads) await(thread, Thread.State.WAITING);
        System.gc();
        for (int i = 0; i < 10; i++) {
            threads.get(i).interrupt();
            threads.get(i).join();
        }
        gate.countDown();
        for (Thread thread : threads) thread.join();
        System.out.println("sum " + sum);
    }

    /** Yields with values of every kind in locals and on the operand stack, under method handles and reflection. */
    static long descend(int depth, double weight, String trail) throws Throwable {
        if (depth == 0) {
            Thread.yield();
            if (trail.length() % 3 == 0) throw new IllegalStateException(trail);
            return trail.hashCode();
        }
        long[] box = {depth};
        try {
            return box[0] * (long) weight + switch (depth % 8) {
                case 0 -> (long) DESCEND.invokeExact(depth - 1, weight + 1, trail + 'h');
                case 1 -> descend(depth - 1, weight, trail.substring(1));
                default -> descend(depth - 1, weight * 1.5, trail + depth);
            } + box[0];
        } catch (IllegalStateException e) {
            LockSupport.parkNanos(1000);
            return e.getMessage().length();
        }
    }

    static final MethodHandle DESCEND;
    static {
        try {
            DESCEND = MethodHandles.lookup().unreflect(VirtualCrowds.class.getDeclaredMethod("descend", int.class, double.class, String.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void framesSurvive() throws Exception {
        var descend = VirtualCrowds.class.getDeclaredMethod("descend", int.class, double.class, String.class);
        var results = new ArrayList<Future<Long>>();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 100; i++) {
                int seed = i;
                results.add(executor.submit(() -> {
                    long total = 0;
                    for (int round = 0; round < 30; round++) total += (long) descend.invoke(null, 1 + (seed + round) % 25, 1.0, "t" + seed);
                    if (seed % 25 == 0) System.gc();
                    return total;
                }));
            }
        }
        System.out.println("frames " + results.stream().map(Future::resultNow).toList().hashCode());
    }

    static void rest(int depth) {
        if (depth > 0) rest(depth - 1);
        else while (!go) LockSupport.park();
    }

    static void stackOfUnmounted() throws Exception {
        Thread thread = Thread.ofVirtual().unstarted(() -> {
            rest(2);
            System.out.println("walked " + StackWalker.getInstance().walk(frames -> frames.map(f -> f.getMethodName()).toList()));
            System.out.println("thrown " + Arrays.toString(new Throwable().getStackTrace()));
        });
        System.out.println("unstarted " + thread.getStackTrace().length);
        thread.start();
        await(thread, Thread.State.WAITING);
        System.gc();
        System.out.println("parked " + Arrays.toString(thread.getStackTrace()));
        release(thread);
        System.out.println("ended " + thread.getStackTrace().length);
    }

    static class Slow {
        static { rest(0); }
        static void touch() {}
    }

    static void pinnedByInitialiser() throws Exception {
        go = false;
        Thread thread = Thread.startVirtualThread(() -> Slow.touch());
        await(thread, Thread.State.WAITING);
        System.gc();
        System.out.println("pinned " + thread.toString().contains("worker") + " " + Arrays.toString(thread.getStackTrace()));
        Thread.startVirtualThread(() -> System.out.println("the other carrier is free")).join();
        release(thread);
    }

    static int fall() { return fall() + 1; }

    static int deep(int depth) {
        if (depth % 500 == 0) Thread.yield();
        if (depth < 2000) return deep(depth + 1) + 1;
        try { return fall(); } catch (StackOverflowError e) { return 0; }
    }

    static void overflow() throws Exception {
        Thread.startVirtualThread(() -> System.out.println("overflow caught at depth " + deep(0))).join();
    }

    static void release(Thread thread) throws InterruptedException {
        go = true;
        LockSupport.unpark(thread);
        thread.join();
    }

    static void await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }
}
