// flags: -Xmx8m -XX:+UseSerialGC
import java.lang.ref.*;

/** The first reference that a program has cleared is enqueued even though the heap is full. */
@SuppressWarnings("deprecation")
public class EnqueueOnFullHeap {
    static Object referent = new Object();
    static Object[] hog;

    static void fill() {
        try {
            while (true) hog = new Object[] {hog};
        } catch (OutOfMemoryError e) {
            // The heap is full.
        }
    }

    public static void main(String[] args) {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> reference = new WeakReference<>(referent, queue);
        // Resolving these takes memory too, so that is done first.
        hog = new Object[] {reference.isEnqueued(), OutOfMemoryError.class};
        Thread.yield();
        fill();
        referent = null;
        fill();
        while (!reference.isEnqueued()) Thread.yield();
        hog = null;
        System.out.println(queue.poll() == reference);
    }
}
