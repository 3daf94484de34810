/** The Java half of host.c. */
public class Guest {
    static volatile long spins;

    static void start() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Thread main = Thread.currentThread();
        new Thread(() -> {
            try {
                main.join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println("outlived " + main.getName());
        }).start();
        Thread daemon = new Thread(() -> {
            while (true) {
                spins++;
            }
        });
        daemon.setDaemon(true);
        daemon.start();
    }

    static String work(int rounds) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < rounds; i++) {
            text = new StringBuilder(String.valueOf(new int[1000].length + i));
        }
        return Thread.currentThread().getName() + " " + text + " " + System.getProperty("shift");
    }
}
