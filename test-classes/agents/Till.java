import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The program that {@link Debugger} debugs. It finds its lines by their comments. */
public class Till {
    static final Object drawer = new Object();
    static int takings;
    static boolean isOpen = true;
    static volatile long rounds;
    static Receipt[] receipts = {new Receipt(), new Receipt(), new Receipt()};

    static class Receipt {}

    static int price(String item) {
        int cents = item.length() * 0x1234;
        return cents; // priced
    }

    static int tip(int cents) {
        synchronized (drawer) {
            return cents / 10; // tipping
        }
    }

    static int weigh(int grams) {
        return grams & 7;
    }

    /** Runs until a debugger changes its variable. */
    static String stir() {
        String spoon = "wood";
        int sum = 0;
        for (int i = 0; spoon.length() == 4; i++) {
            sum += weigh(i);
            rounds++;
        }
        return spoon;
    }

    static void refuse() {
        throw new IllegalStateException("no change");
    }

    static void queue() throws InterruptedException {
        Runnable enter = () -> {
            synchronized (drawer) {
                rounds++; // entered
            }
        };
        Thread[] clerks = {new Thread(enter, "first"), new Thread(enter, "second")};
        synchronized (drawer) {
            for (Thread clerk : clerks) {
                clerk.start();
                while (clerk.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            }
            rounds++; // queued
        }
        for (Thread clerk : clerks) clerk.join();
    }

    static void serve() {
        int table = 4; // serving
        try {
            Thread.sleep(1);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        System.out.println("served table " + table); // served
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 20_000; i++) price("warm");
        for (String item : new String[] {"tea", "scone"}) {
            int cents = price(item); // selling
            takings += cents;
        }
        int tip = tip(takings);
        System.out.println("takings " + takings + ", tip " + tip + ", drawer held " + Thread.holdsLock(drawer));
        try {
            refuse(); // refusing
        } catch (IllegalStateException e) {
            isOpen = false;
        }
        synchronized (drawer) {
            drawer.wait(1);
        }
        System.out.println("stirred with " + stir());
        queue();
        queue();
        if (Runtime.version().feature() >= 21) {
            var threads = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            threads.submit(Till::serve).get();
        }
        System.exit(3);
    }
}
