import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Thread.stop, suspend and resume, which JDK 17 allows and later JDKs refuse. */
public class StopAndSuspend {
    interface Work { void run() throws InterruptedException; }

    static final Object LOCK = new Object();
    static volatile long count;

    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws Exception {
        start("stopping itself", () -> Thread.currentThread().stop()).join();
        if (Runtime.version().feature() > 17) return;
        stop(start("spinning", () -> { synchronized (LOCK) { while (true) count++; } }));
        stop(start("sleeping", () -> Thread.sleep(Long.MAX_VALUE)));
        stop(start("waiting", () -> { synchronized (LOCK) { while (true) LOCK.wait(); } }));
        stop(start("parked", () -> { while (true) LockSupport.park(); }));

        Thread counter = start("suspended", () -> { while (true) count++; });
        Thread.class.getMethod("suspend").invoke(counter);
        Thread.sleep(50);
        long seen = count;
        Thread.sleep(50);
        System.out.println("stands still: " + (count == seen));
        Thread.class.getMethod("resume").invoke(counter);
        while (count == seen) Thread.sleep(1);
        Thread.class.getMethod("suspend").invoke(counter);
        stop(counter);
    }

    @SuppressWarnings("removal")
    static Thread start(String name, Work work) throws InterruptedException {
        CountDownLatch started = new CountDownLatch(1);
        Thread thread = new Thread(() -> {
            try {
                started.countDown();
                work.run();
            } catch (ThreadDeath | InterruptedException | UnsupportedOperationException thrown) {
                System.out.println(name + ": " + thrown + ", holds the lock: " + Thread.holdsLock(LOCK));
            }
        });
        thread.start();
        started.await();
        Thread.sleep(50);
        return thread;
    }

    @SuppressWarnings({"deprecation", "removal"})
    static void stop(Thread thread) throws InterruptedException {
        thread.stop();
        thread.join();
    }
}
