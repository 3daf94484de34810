// flags: -XX:-OmitStackTraceInFastThrow
import static shared.Report.show;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Hot code that fails or looks at its stack shows every frame, line and message, inlined or not. */
public class InlinedTraces {
    static final int HOT = 12_000;

    static class Node {
        Node next;
        int[] values = {1, 2, 3};
        long weight;

        int first() { return values[0]; }
    }

    static Node good = new Node(), broken = new Node();
    static Object[] strings = new String[1];
    static List<String> seen;

    static List<String> frames(StackTraceElement[] trace) {
        List<String> frames = new ArrayList<>();
        for (StackTraceElement frame : trace) {
            if (frame.getClassName().startsWith("Inlined")) frames.add(frame.getMethodName() + ":" + frame.getLineNumber());
        }
        return frames;
    }

    static Node node(int x) { return x < 0 ? broken : good; }

    static int field(int x) { return node(x).next.values.length; }
    static int element(int x) { return node(x).values[1]; }
    static int call(int x) { return node(x).next.first(); }
    static int store(int x) { return (int) (node(x).next.weight = x); }
    static int lock(int x) { synchronized (node(x).next) { return x; } }
    static int index(int x) { return good.values[x >> 20]; }
    static int divide(int x) { return 100 / (x + 1); }
    static int size(int x) { return new int[x >> 20].length; }
    static int cast(int x) { return ((String) (x < 0 ? good : "text")).length(); }
    static int fits(int x) { return (strings[0] = x < 0 ? good : "text") == null ? 0 : 1; }
    static int character(int x) { return "text".charAt(x >> 20); }

    static int lateIteration(int x) {
        int sum = 0, limit = 3 - (x >> 20);
        for (int i = 0; i < limit; i++) {
            sum += good.values[i];
            good.weight = i;
        }
        return sum;
    }

    /** Two checks that become one instruction must still fail on their own lines. */
    static int twoLines(int x) {
        int[] values = node(x).values;
        int length = values.length;
        return values[length - 1];
    }

    static int middle(int which, int x) {
        return switch (which) {
            case 0 -> field(x);
            case 1 -> element(x);
            case 2 -> call(x);
            case 3 -> store(x);
            case 4 -> lock(x);
            case 5 -> index(x);
            case 6 -> divide(x);
            case 7 -> size(x);
            case 8 -> cast(x);
            case 9 -> fits(x);
            case 10 -> character(x);
            case 11 -> lateIteration(x);
            default -> twoLines(x);
        };
    }

    static int outer(int which, int x) { return middle(which, x) + 1; }

    static int keepTrace(int x) {
        if (x % 1000 == 0) seen = frames(new Throwable().getStackTrace());
        return x;
    }

    static int walk(int x) {
        if (x % 1000 == 0) seen = frames(StackWalker.getInstance().walk(all -> all.map(f -> f.toStackTraceElement()).toArray(StackTraceElement[]::new)));
        return x;
    }

    static class Caller {
        static Class<?> ask() { return Asked.who(); }
    }

    static class Asked {
        static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

        static Class<?> who() { return WALKER.getCallerClass(); }
    }

    static int through(IntUnaryOperator operator, int x) { return operator.applyAsInt(x); }

    static int finallyCount;

    static synchronized int lockedThrow(int x) {
        try {
            return divide(x);
        } finally {
            finallyCount++;
        }
    }

    public static void main(String[] args) throws Exception {
        good.next = good;
        broken.values = null;
        for (int which = 0; which <= 12; which++) {
            try {
                for (int x = HOT; x >= -1; x--) outer(which, x);
                show("no failure", which);
            } catch (RuntimeException e) {
                String message = e instanceof ClassCastException || e instanceof StringIndexOutOfBoundsException ? "" : e.getMessage();
                show(e.getClass().getSimpleName(), message, frames(e.getStackTrace()), good.weight);
            }
        }
        for (int x = 0; x <= HOT; x++) through(InlinedTraces::keepTrace, x);
        show("trace", seen);
        for (int x = 0; x <= HOT; x++) through(InlinedTraces::walk, x);
        show("walk", seen);
        Method reflected = InlinedTraces.class.getDeclaredMethod("keepTrace", int.class);
        for (int x = 0; x <= HOT / 4; x++) reflected.invoke(null, x);
        show("reflection", seen);
        int wrong = 0, caught = 0;
        for (int x = 0; x < HOT / 4; x++) wrong += Caller.ask() == Caller.class ? 0 : 1;
        show("wrong callers", wrong);
        for (int x = 0; x < HOT; x++) {
            try {
                lockedThrow(x % 100 - 1);
            } catch (ArithmeticException e) {
                caught += Thread.holdsLock(InlinedTraces.class) ? 0 : 1;
            }
        }
        show("caught and unlocked", caught, finallyCount);
    }
}
