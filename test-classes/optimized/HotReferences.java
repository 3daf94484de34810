// flags: -Xmn2m
import static shared.Report.show;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import shared.Threads;
import shared.Waiting;

/** Optimized code leaves reachability as it is, and no reference that it holds goes stale. */
public class HotReferences {
    static final int HOT = 30_000;
    static final AtomicInteger FINALIZED = new AtomicInteger();
    /** So many classes keep the call from being inlined. */
    static final Runnable[] STEPS = {() -> { }, () -> { }, () -> { }, () -> { }, System::gc};
    static volatile Object strong;

    static void spinUntilCleared(WeakReference<Object> reference) {
        while (!reference.refersTo(null)) { }
    }

    static boolean fenced(Runnable step) {
        Object object = new Object();
        WeakReference<Object> reference = new WeakReference<>(object);
        step.run();
        boolean isKept = !reference.refersTo(null);
        Reference.reachabilityFence(object);
        return isKept;
    }

    static class Holder {
        Object held;
    }

    /** The holder need not be made, but what it holds must stay alive while it does. */
    static boolean fencedThroughHolder(Runnable step) {
        Holder holder = new Holder();
        WeakReference<Object> reference = new WeakReference<>(holder.held = new Object());
        step.run();
        boolean isKept = !reference.refersTo(null);
        Reference.reachabilityFence(holder);
        return isKept;
    }

    static boolean dropped(Runnable step) {
        WeakReference<Object> reference = new WeakReference<>(new Object());
        step.run();
        return reference.get() == null;
    }

    /** Comparing with the referent neither keeps it alive nor answers for a later comparison. */
    static int compared(Runnable step) {
        WeakReference<Object> reference = new WeakReference<>(strong = new Object());
        int before = (reference.refersTo(null) ? 1 : 0) + (reference.refersTo(strong) ? 2 : 0);
        strong = null;
        step.run();
        return before + (reference.refersTo(null) ? 4 : 0);
    }

    static class Finalizable {
        int value;

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    static int unused(int value) {
        Finalizable object = new Finalizable();
        object.value = value;
        return object.value;
    }

    /** An old object gets young ones from optimized code, which must tell the collector. */
    static void fill(Holder[] holders, Object[] elements, int round) {
        for (int i = 0; i < holders.length; i++) {
            holders[i].held = new int[] {round};
            elements[i] = new long[] {round, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
        }
    }

    public static void main(String[] args) throws InterruptedException {
        WeakReference<Object> reference = new WeakReference<>(strong = new Object());
        Thread spinner = Threads.start("spinner", () -> spinUntilCleared(reference));
        Thread.sleep(100);
        strong = null;
        show("cleared under a loop", Waiting.eventually(() -> !spinner.isAlive()));

        int lost = 0;
        for (int i = 0; i < HOT; i++) {
            lost += fenced(STEPS[i & 3]) && fencedThroughHolder(STEPS[i & 3]) ? 0 : 1;
            dropped(STEPS[i & 3]);
            compared(STEPS[i & 3]);
        }
        show("fences", lost, fenced(STEPS[4]), fencedThroughHolder(STEPS[4]));
        show("dropped", dropped(STEPS[4]));
        show("compared", compared(STEPS[4]));

        for (int i = 0; i < HOT / 3; i++) unused(i);
        show("all finalized", Waiting.eventually(() -> FINALIZED.get() == HOT / 3));

        Holder[] holders = new Holder[500];
        Object[] elements = new Object[holders.length];
        for (int i = 0; i < holders.length; i++) holders[i] = new Holder();
        System.gc();
        int stale = 0;
        for (int round = 0; round < 200; round++) {
            fill(holders, elements, round);
            for (int i = 0; i < 8; i++) strong = new byte[30_000];
            for (int i = 0; i < holders.length; i++) stale += ((int[]) holders[i].held)[0] == round && ((long[]) elements[i])[0] == round ? 0 : 1;
        }
        show("stale", stale);
    }
}
