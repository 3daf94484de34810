// The Java half of corners.c. The argument names what to try.
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import sun.misc.Signal;

public class JniCorners {
    static class Box {
        int value;
        Box(int value) { this.value = value; }
        static void show(int x, double y) { System.out.println(x + " " + y); }
    }

    static native void showTwice(int x, double y);
    static native void showMany(int[] array);
    static native Object allocate(Class<?> type);
    static native Box constructLater(int value);
    static native boolean isAssignable(Class<?> from, Class<?> to);
    static native boolean churnReusesReferences(int rounds);
    static native void detachAtThreadEnd(Runnable task);
    static native void critical(int[] array, Runnable meanwhile);
    static native void runningTotal(int[] source, int[] target);
    static native int changeMode(int bits, Runnable meanwhile);
    static native void fail(int how);

    static volatile Object garbage;
    static volatile double tiny = Double.MIN_NORMAL, one = 1;

    /** Allocates more than Eden holds, and less than the heap. */
    static void allocateMuch() {
        for (int i = 0; i < 24_000; i++) {
            garbage = new byte[1000];
        }
    }

    static void join(Runnable task) {
        AtomicReference<Throwable> thrown = new AtomicReference<>();
        Thread thread = new Thread(task);
        thread.setUncaughtExceptionHandler((t, e) -> thrown.set(e));
        thread.start();
        try {
            thread.join();
        } catch (InterruptedException e) {
            thrown.set(e);
        }
        if (thrown.get() != null) {
            throw new AssertionError(thrown.get());
        }
    }

    /** C code adds one to each element after `meanwhile`, so the array must not have moved. */
    static void duringCritical(String what, Runnable meanwhile) {
        System.gc();
        int[] array = new int[10_000];
        critical(array, meanwhile);
        System.out.println(what + " " + Arrays.stream(array).sum());
    }

    static void criticalSections() throws InterruptedException {
        // The specification forbids all of these, but libraries do them.
        duringCritical("own allocation", JniCorners::allocateMuch);
        duringCritical("own collection", System::gc);
        duringCritical("stack traces", () -> join(Thread::getAllStackTraces));
        duringCritical("awaited allocation", () -> join(JniCorners::allocateMuch));
        duringCritical("awaited collection", () -> join(System::gc));
        duringCritical("more garbage than the heap holds", () -> join(() -> {
            for (int i = 0; i < 5; i++) {
                allocateMuch();
            }
        }));
        duringCritical("weak reference cleared", () -> {
            WeakReference<Object> weak = new WeakReference<>(new Object());
            System.gc();
            if (weak.get() != null) {
                throw new AssertionError("nothing was collected");
            }
        });

        // Sections that overlap without a gap must not starve the threads that need a collection.
        CountDownLatch done = new CountDownLatch(1);
        for (int i = 0; i < 3; i++) {
            new Thread(() -> {
                int[] array = new int[10_000];
                for (int round = 1; done.getCount() > 0; round++) {
                    critical(array, null);
                    if (array[9_999] != round) {
                        System.out.println("a write was lost");
                    }
                }
            }).start();
        }
        for (int i = 0; i < 10; i++) {
            allocateMuch();
        }
        done.countDown();
        System.out.println("overlapping");
    }

    static void rounding() {
        Runnable divide = () -> System.out.println(tiny / 2 + " " + one / 10);
        System.loadLibrary("fast");
        divide.run();
        System.out.println(changeMode(0, null));
        changeMode(0xe040, divide);
        divide.run();
        System.out.println(Integer.toHexString(changeMode(0, null)));
    }

    static void show(boolean z, byte b, char c, short s, int i, long j, float f, double d, int[] array) {
        System.out.println(Arrays.asList(z, b, c, s, i, j, f, d, array[0]));
    }

    static void asOnHotSpot() {
        showTwice(3, 4.5);
        showMany(new int[] {9});
        int[] numbers = new int[6];
        runningTotal(numbers, numbers);
        System.out.println(Arrays.toString(numbers));
        for (Class<?> type : new Class<?>[] {Class.class, int[].class, int.class, Number.class}) {
            try {
                allocate(type);
            } catch (Exception e) {
                System.out.println(e.getClass());
            }
        }
        System.out.println(constructLater(7).value);
        System.out.println(isAssignable(int.class, int.class) + " " + isAssignable(int.class, Object.class));
        System.out.println(churnReusesReferences(100_000));
        AtomicReference<Thread> guest = new AtomicReference<>();
        detachAtThreadEnd(() -> guest.set(Thread.currentThread()));
        System.out.println(guest.get().getState());

        // The VM's own handler, put back, still keeps the signal from ending the process.
        Signal pipe = new Signal("PIPE");
        Signal.handle(pipe, Signal.handle(pipe, signal -> { }));
        fail(0);
        System.out.println("alive");
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("corners");
        switch (args[0]) {
            case "compare" -> asOnHotSpot();
            case "critical" -> criticalSections();
            case "rounding" -> rounding();
            case "main" -> fail(Integer.parseInt(args[1]));
            default -> join(() -> fail(Integer.parseInt(args[1])));
        }
    }
}
