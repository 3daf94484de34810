import java.util.concurrent.locks.ReentrantLock;

/** Two threads do {@code i++}. The argument is plain, volatile, synchronized or lock. */
public class Atomicity {
    static int i;
    static volatile int volatileI;
    static final ReentrantLock lock = new ReentrantLock();

    static void increment(String how) {
        switch (how) {
            case "plain" -> i++;
            case "volatile" -> volatileI++;
            case "synchronized" -> {
                synchronized (Atomicity.class) {
                    i++;
                }
            }
            case "lock" -> {
                lock.lock();
                try {
                    i++;
                } finally {
                    lock.unlock();
                }
            }
            default -> throw new IllegalArgumentException(how);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        String how = args.length > 0 ? args[0] : "plain";
        Thread a = new Thread(() -> increment(how), "a");
        Thread b = new Thread(() -> increment(how), "b");
        a.start();
        b.start();
        a.join();
        b.join();
        System.out.println("i = " + (i + volatileI));
    }
}
