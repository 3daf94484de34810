import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** What the racy and the synchronised programs share. Each is a method, named by the argument. */
class Scenario {
    interface Task {
        void run() throws Exception;
    }

    static class Box {
        int value;
        long wide;
        byte left, right;
        Box next;
        volatile boolean isReady;
        int flag;
    }

    static final VarHandle VALUE = handle("value"), FLAG = handle("flag");

    static VarHandle handle(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(Box.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(Task task) {
        Thread thread = new Thread(() -> {
            try {
                task.run();
            } catch (Exception e) {
                e.printStackTrace(System.out);
            }
        });
        thread.start();
        return thread;
    }

    static void together(Task... tasks) throws InterruptedException {
        Thread[] threads = new Thread[tasks.length];
        for (int i = 0; i < tasks.length; i++) threads[i] = start(tasks[i]);
        for (Thread thread : threads) thread.join();
    }

    static void twice(Task task) throws InterruptedException {
        together(task, task);
    }

    /** Does {@code second} after {@code first} in time, which is no order for the memory model. */
    static void staggered(Task first, Task second) throws InterruptedException {
        Thread earlier = start(first);
        while (earlier.getState() != Thread.State.TERMINATED) Thread.sleep(1);
        start(second).join();
    }

    static void check(boolean holds) {
        if (!holds) System.out.println("wrong result");
    }

    /** Runs the method while another thread keeps the collector moving objects. */
    static void run(Class<?> scenarios, String name) throws Exception {
        Thread mover = new Thread(() -> {
            for (int round = 0; ; round++) {
                for (int i = 0; i < 100; i++) check(new byte[8192].length > 0);
                if (round % 8 == 0) System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
            }
        });
        mover.setDaemon(true);
        mover.start();
        scenarios.getDeclaredMethod(name).invoke(null);
        System.out.println("done");
    }
}
