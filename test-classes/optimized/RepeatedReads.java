import static shared.Report.show;

import java.util.concurrent.atomic.AtomicIntegerArray;
import shared.Threads;

/** Each volatile read is made anew, even with nothing but other reads since the last. */
public class RepeatedReads {
    static class Counters {
        volatile int leader, follower;
    }

    static volatile boolean isDone;
    static final AtomicIntegerArray ELEMENTS = new AtomicIntegerArray(2);

    /** The leader is written first, so a later read of it cannot give less than the follower did. */
    static boolean fieldsAreInOrder(Counters counters) {
        int before = counters.leader, follower = counters.follower, after = counters.leader;
        return after >= follower & after >= before;
    }

    static boolean elementsAreInOrder() {
        int before = ELEMENTS.get(0), follower = ELEMENTS.get(1), after = ELEMENTS.get(0);
        return after >= follower & after >= before;
    }

    public static void main(String[] args) throws InterruptedException {
        Counters counters = new Counters();
        Thread writer = Threads.start("writer", () -> {
            for (int i = 1; !isDone && i < Integer.MAX_VALUE; i++) {
                counters.leader = i;
                counters.follower = i;
                ELEMENTS.set(0, i);
                ELEMENTS.set(1, i);
            }
        });
        int disorders = 0;
        for (int i = 0; i < 2_000_000; i++) disorders += fieldsAreInOrder(counters) & elementsAreInOrder() ? 0 : 1;
        show("out of order", disorders);
        isDone = true;
        writer.join();
    }
}
