package app;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** The main thread dies with the heap full, while another thread still has work to do. */
public class FullHeap {
    static Object[] chain;

    /** Allocates nothing after its first call. */
    static void outlive(Thread thread) {
        do LockSupport.parkNanos(100_000_000);
        while (thread.isAlive());
        LockSupport.parkNanos(100_000_000);
        chain = null;
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        CountDownLatch ready = new CountDownLatch(1);
        new Thread(() -> {
            outlive(new Thread());
            ready.countDown();
            outlive(main);
            System.out.println("outlived main");
        }).start();
        ready.await();
        while (true) chain = new Object[] {chain};
    }
}
