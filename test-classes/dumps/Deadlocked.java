// Two threads deadlock on a monitor and a ReentrantLock. Prints "ready", then waits for its input to end.
import java.util.concurrent.locks.ReentrantLock;

public class Deadlocked {
    static class Fork {}

    public static void main(String[] args) throws Exception {
        Fork fork = new Fork();
        ReentrantLock lock = new ReentrantLock();
        Thread second = new Thread(() -> { lock.lock(); synchronized (fork) { lock.unlock(); } }, "second");
        Thread first = new Thread(() -> {
            synchronized (fork) {
                second.start();
                while (second.getState() != Thread.State.BLOCKED) Thread.yield();
                lock.lock();
            }
        }, "first");
        first.setDaemon(true);
        second.setDaemon(true);
        first.start();
        while (!lock.hasQueuedThreads() || first.getState() != Thread.State.WAITING) Thread.sleep(1);
        System.out.println("ready");
        System.in.read();
    }
}
