// An interrupt ends a sleep, a wait or a join even when the thread holds an unused park permit.
import java.util.concurrent.locks.LockSupport;

public class InterruptWithPermit {
    interface Blocking { void block() throws InterruptedException; }

    static void interrupt(String label, Blocking blocking) throws InterruptedException {
        Thread thread = new Thread(() -> {
            LockSupport.unpark(Thread.currentThread());
            try {
                blocking.block();
            } catch (InterruptedException e) {
                System.out.println(label + " was interrupted");
            }
        });
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != Thread.State.TIMED_WAITING) Thread.sleep(1);
        // Long enough for it to be asleep in the operating system too.
        Thread.sleep(50);
        thread.interrupt();
        thread.join(60_000);
        System.out.println(thread.getState());
    }

    public static void main(String[] args) throws InterruptedException {
        Object lock = new Object();
        Thread main = Thread.currentThread();
        interrupt("sleep", () -> Thread.sleep(600_000));
        interrupt("wait", () -> { synchronized (lock) { lock.wait(600_000); } });
        interrupt("join", () -> main.join(600_000));
    }
}
