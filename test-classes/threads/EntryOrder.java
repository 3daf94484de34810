import java.util.ArrayList;
import java.util.List;

/** The order in which queued threads get a monitor. The specification leaves it open, and it differs between JDKs. */
public class EntryOrder {
    public static void main(String[] args) throws InterruptedException {
        System.out.println("blocked: " + order(false));
        System.out.println("notified: " + order(true));
    }

    static List<Integer> order(boolean waits) throws InterruptedException {
        List<Integer> entered = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            int number = i;
            threads.add(new Thread(() -> {
                synchronized (entered) {
                    try {
                        if (waits) entered.wait();
                    } catch (InterruptedException unexpected) {
                        return;
                    }
                    entered.add(number);
                }
            }));
        }
        if (waits) startInTurn(threads, Thread.State.WAITING);
        synchronized (entered) {
            if (!waits) startInTurn(threads, Thread.State.BLOCKED);
            entered.notifyAll();
        }
        for (Thread thread : threads) thread.join();
        return entered;
    }

    static void startInTurn(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) {
            thread.start();
            while (thread.getState() != state) Thread.sleep(1);
            // HotSpot shows the state a little before it has queued the thread.
            Thread.sleep(100);
        }
    }
}
