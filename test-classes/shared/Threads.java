package shared;

/** Starts daemon threads that print the exception they end with. */
public final class Threads {
    public interface Task {
        void run() throws Exception;
    }

    public interface Worker {
        void run(int id) throws Exception;
    }

    public static Thread start(String name, Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Exception e) {
                System.out.println(name + " ended with " + e.getClass().getName());
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Runs the worker on `count` threads, and waits for them all. */
    public static void inParallel(int count, Worker worker) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int id = i;
            threads[i] = start("worker " + id, () -> worker.run(id));
        }
        for (Thread thread : threads) thread.join();
    }
}
