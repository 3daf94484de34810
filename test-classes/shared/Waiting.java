package shared;

import java.util.function.BooleanSupplier;

/** Waits for what another thread or the collector will do. */
public final class Waiting {
    /** Whether the condition comes to hold within 100 full collections. */
    public static boolean eventually(BooleanSupplier condition) throws InterruptedException {
        for (int i = 0; i < 100; i++) {
            System.gc();
            if (condition.getAsBoolean()) return true;
            Thread.sleep(i);
        }
        return false;
    }

    public static Thread await(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }
}
