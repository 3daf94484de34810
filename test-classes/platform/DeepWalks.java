import static shared.Report.show;

import java.util.*;
import java.util.stream.*;

/** A stack walk gives the same frames however deep the stack is, and wherever its batches are fetched from. */
public class DeepWalks {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    static void even(int depth, Runnable last) {
        if (depth == 0) last.run();
        else odd(depth - 1, last);
    }

    static void odd(int depth, Runnable last) { even(depth, last); }

    static int digest(Stream<StackWalker.StackFrame> frames) {
        return frames.map(frame -> frame.getMethodName() + frame.getLineNumber()).toList().hashCode();
    }

    static void walk() {
        show("caller", WALKER.getCallerClass(), WALKER.walk(Stream::count), WALKER.walk(DeepWalks::digest));
        show("part", WALKER.<List<String>>walk(frames -> frames.skip(14).limit(5).map(frame -> frame.getMethodName()).toList()));
        // The outer walk goes on from inside an inner one, further up the stack.
        show("nested", WALKER.<Long>walk(outer -> WALKER.walk(inner -> {
            long[] count = {0};
            even(20, () -> count[0] = outer.count());
            return count[0];
        })));
    }

    public static void main(String[] args) {
        for (int depth : new int[] {0, 6, 7, 31, 700}) even(depth, DeepWalks::walk);
    }
}
