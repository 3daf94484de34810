// A thread's groups, states and stack as others see them, and the order of events as the VM ends.
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

public class ThreadLifeCycle {
    static void waitHere(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            System.out.println("interrupted");
        }
    }

    static boolean isIn(StackTraceElement[] stack, String method) {
        return Arrays.stream(stack).anyMatch(frame -> frame.getMethodName().equals(method));
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        ThreadGroup group = main.getThreadGroup();
        System.out.println(main.getName() + " " + main.getPriority() + " " + main.isAlive() + " " + main.getState());
        System.out.println(group.getName() + " " + group.getParent().getName() + " " + group.activeCount());

        Thread waiter = new Thread(() -> waitHere(new CountDownLatch(1)));
        System.out.println(waiter.getState() + " " + waiter.getStackTrace().length);
        waiter.start();
        while (waiter.getState() != Thread.State.WAITING) Thread.yield();
        System.out.println(isIn(waiter.getStackTrace(), "waitHere") + " " + isIn(Thread.getAllStackTraces().get(waiter), "waitHere"));
        waiter.interrupt();
        waiter.join();
        System.out.println(waiter.getState() + " " + waiter.getStackTrace().length + " " + group.activeCount());

        // A permit given straight after start is never lost.
        for (int i = 0; i < 500; i++) {
            Thread parker = new Thread(LockSupport::park);
            parker.start();
            LockSupport.unpark(parker);
            parker.join();
        }

        Thread failing = new Thread(() -> { throw new IllegalStateException("first"); });
        failing.setUncaughtExceptionHandler((thread, e) -> {
            System.out.println("handling " + e.getMessage());
            throw new IllegalStateException("second");
        });
        failing.start();
        failing.join();

        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread daemon = new Thread(() -> waitHere(new CountDownLatch(1)));
        daemon.setDaemon(true);
        daemon.start();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("main is " + main.getState());
        }).start();
        main.setUncaughtExceptionHandler((thread, e) -> System.out.println("main threw " + e.getMessage()));
        throw new Error("at last");
    }
}
