import static shared.Report.show;

import java.util.Arrays;
import shared.Threads;

/** No loop, however bare, holds up a collection or hides from a stack trace. A failure here is a hang. */
public class HotSafepoints {
    static final String[] LOOPS = {"empty", "wrapping", "nested", "longCounter", "recursive", "throwing", "moving"};
    static final RuntimeException THROWN = new RuntimeException();
    static volatile boolean isDone;
    static int sink;

    static void empty() {
        while (!isDone) { }
    }

    /** Looks like a counted loop, but its counter can never pass the limit. */
    static void wrapping(int limit) {
        for (int i = 0; i <= limit; i++) {
            if (isDone) return;
        }
    }

    static void nested(int[] values) {
        for (int i = 0; i < Integer.MAX_VALUE && !isDone; i++) {
            for (int j = 0; j < values.length; j++) values[j] += i;
        }
    }

    static void longCounter() {
        for (long i = 0; i < Long.MAX_VALUE && !isDone; i++) sink++;
    }

    static int recursive(int n) { return n < 2 || isDone ? n : recursive(n - 1) + recursive(n - 2); }

    static void throwing() {
        while (!isDone) {
            try {
                throw THROWN;
            } catch (RuntimeException e) {
                sink++;
            }
        }
    }

    /** Keeps working on arrays that the collector moves. */
    static boolean moving() {
        int[] counts = new int[64];
        Object[] boxes = {new int[1], new int[1]};
        int rounds = 0;
        for (; !isDone; rounds++) {
            for (int i = 0; i < counts.length; i++) counts[i]++;
            ((int[]) boxes[rounds & 1])[0]++;
        }
        int expected = rounds;
        return Arrays.stream(counts).allMatch(count -> count == expected) && ((int[]) boxes[0])[0] + ((int[]) boxes[1])[0] == rounds;
    }

    static void run(int which) {
        switch (which) {
            case 0 -> empty();
            case 1 -> wrapping(Integer.MAX_VALUE);
            case 2 -> nested(new int[100]);
            case 3 -> longCounter();
            case 4 -> recursive(90);
            case 5 -> throwing();
            default -> show("counts survive", moving());
        }
    }

    static boolean isIn(Thread thread, String method) {
        return Arrays.stream(thread.getStackTrace()).anyMatch(frame -> frame.getMethodName().equals(method));
    }

    public static void main(String[] args) throws InterruptedException {
        for (int i = 0; i < LOOPS.length; i++) {
            int which = i;
            isDone = false;
            Thread thread = Threads.start(LOOPS[i], () -> run(which));
            while (!isIn(thread, LOOPS[i])) Thread.sleep(1);
            boolean isAlwaysThere = true;
            for (int round = 0; round < 4; round++) {
                Thread.sleep(25);
                System.gc();
                isAlwaysThere &= isIn(thread, LOOPS[i]);
            }
            isDone = true;
            thread.join();
            show(LOOPS[i], isAlwaysThere);
        }
    }
}
