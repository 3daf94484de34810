// jdk: 25
// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
// flags: --enable-native-access=ALL-UNNAMED
// Far more virtual threads than carriers block in synchronized and Object.wait, which only works if they unmount.
import java.lang.foreign.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.atomic.*;

public class VirtualMonitors {
    static final int CROWD = Integer.getInteger("crowd", 2000);
    static final Object LOCK = new Object();
    static int count, tickets;

    interface Body { void run() throws InterruptedException; }

    public static void main(String[] args) throws Exception {
        blocked();
        notified();
        timedOut();
        interrupted();
        mixed();
        pinned(() -> Waits.touch());
        pinned(VirtualMonitors::waitUnderC);
    }

    static synchronized void inMethod() throws InterruptedException {
        int before = count;
        Thread.yield();
        count = before + 1;
    }

    static void blocked() throws Exception {
        List<Thread> inBlock, inMethod;
        synchronized (VirtualMonitors.class) {
            inBlock = start(CROWD, () -> { synchronized (VirtualMonitors.class) { inMethod(); } });
            inMethod = start(CROWD, VirtualMonitors::inMethod);
            await(inBlock, Thread.State.BLOCKED);
            await(inMethod, Thread.State.BLOCKED);
            inBlock.getFirst().interrupt();
            System.gc();
            System.out.println(inBlock.getLast().getStackTrace()[0].getMethodName() + " " + inMethod.getLast().getStackTrace()[0]);
        }
        join(inBlock);
        finish("blocked", inMethod);
    }

    static void notified() throws Exception {
        var threads = start(CROWD, () -> {
            Object own = new Object();
            synchronized (own) {
                synchronized (LOCK) {
                    synchronized (LOCK) { while (tickets == 0) LOCK.wait(); }
                    tickets--;
                    if (Thread.holdsLock(own) && Thread.holdsLock(LOCK)) count++;
                }
            }
        });
        await(threads, Thread.State.WAITING);
        System.gc();
        System.out.println(Arrays.toString(threads.getFirst().getStackTrace()));
        for (int i = 0; i < CROWD / 2; i++) synchronized (LOCK) { tickets++; LOCK.notify(); }
        synchronized (LOCK) { tickets += CROWD - CROWD / 2; LOCK.notifyAll(); }
        finish("notified", threads);
    }

    static void timedOut() throws Exception {
        finish("timed out", start(CROWD, () -> { synchronized (LOCK) { LOCK.wait(1); LOCK.wait(20); count++; } }));
        var threads = start(CROWD, () -> { synchronized (LOCK) { LOCK.wait(Long.MAX_VALUE); count++; } });
        await(threads, Thread.State.TIMED_WAITING);
        synchronized (LOCK) {
            LOCK.notifyAll();
            await(threads, Thread.State.BLOCKED);
        }
        finish("notified in time", threads);
    }

    static void interrupted() throws Exception {
        var threads = start(CROWD, () -> {
            synchronized (LOCK) {
                try {
                    LOCK.wait();
                } catch (InterruptedException e) {
                    if (Thread.holdsLock(LOCK) && !Thread.currentThread().isInterrupted()) count++;
                }
            }
        });
        await(threads, Thread.State.WAITING);
        synchronized (LOCK) {
            threads.forEach(Thread::interrupt);
            await(threads, Thread.State.BLOCKED);
        }
        finish("interrupted", threads);
    }

    /** Time-outs, notifications and interrupts race, among both kinds of thread. */
    static void mixed() throws Exception {
        var running = new AtomicInteger(44);
        Body body = () -> {
            for (int round = 0; round < 100; round++) {
                synchronized (LOCK) {
                    if (round % 3 == 0) LOCK.notify();
                    try { LOCK.wait(round % 2); } catch (InterruptedException expected) {}
                    count++;
                }
            }
            running.decrementAndGet();
        };
        var threads = start(40, body);
        for (int i = 0; i < 4; i++) threads.add(Thread.ofPlatform().start(task(body)));
        for (int turn = 0; running.get() > 0; turn++) {
            threads.get(turn % threads.size()).interrupt();
            if (turn % 4 == 0) synchronized (LOCK) { LOCK.notifyAll(); }
            if (turn % 100 == 0) System.gc();
            Thread.sleep(1);
        }
        finish("mixed", threads);
    }

    static void waitForInterrupt() {
        synchronized (LOCK) {
            try { while (true) LOCK.wait(); } catch (InterruptedException e) { count += 100; }
        }
    }

    static void waitUnderC() {
        var linker = Linker.nativeLinker();
        try (var arena = Arena.ofConfined()) {
            var body = MethodHandles.lookup().findStatic(VirtualMonitors.class, "waitForInterrupt", MethodType.methodType(void.class));
            var once = linker.downcallHandle(linker.defaultLookup().findOrThrow("pthread_once"),
                FunctionDescriptor.ofVoid(ValueLayout.ADDRESS, ValueLayout.ADDRESS));
            once.invokeExact(arena.allocate(8, 8), linker.upcallStub(body, FunctionDescriptor.ofVoid(), arena));
        } catch (Throwable e) {
            System.out.println(e);
        }
    }

    static class Waits {
        static { waitForInterrupt(); }
        static void touch() { count++; }
    }

    /** A class initialiser or a native frame pins its thread, which then waits and blocks on its carrier. */
    static void pinned(Body body) throws Exception {
        var threads = start(1, body);
        await(threads, Thread.State.WAITING);
        System.gc();
        synchronized (LOCK) {
            LOCK.notify();
            await(threads, Thread.State.BLOCKED);
        }
        await(threads, Thread.State.WAITING);
        threads.getFirst().interrupt();
        finish("pinned", threads);
    }

    static Runnable task(Body body) {
        return () -> { try { body.run(); } catch (InterruptedException e) { System.out.println(e); } };
    }

    static List<Thread> start(int number, Body body) {
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < number; i++) threads.add(Thread.startVirtualThread(task(body)));
        return threads;
    }

    static void await(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) while (thread.getState() != state) Thread.sleep(1);
    }

    static void join(List<Thread> threads) throws InterruptedException {
        for (Thread thread : threads) thread.join();
    }

    static void finish(String title, List<Thread> threads) throws InterruptedException {
        join(threads);
        System.out.println(title + " " + count);
        count = 0;
    }
}
