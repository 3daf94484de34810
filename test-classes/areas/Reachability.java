// flags: -Xmx32m
// The weaker a reference, the sooner it lets go.
import java.lang.ref.Cleaner;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;

public class Reachability {
    public static void main(String[] args) throws InterruptedException {
        Object strong = new Object();
        int hash = strong.hashCode();
        SoftReference<Object> soft = new SoftReference<>(new Object());
        WeakReference<Object> weak = new WeakReference<>(new Object());
        WeakReference<String> interned = new WeakReference<>("ab".repeat(3).intern());
        // A cleaner is a phantom reference with an action.
        CountDownLatch cleaned = new CountDownLatch(1);
        Cleaner.create().register(new Object(), cleaned::countDown);

        System.gc();
        System.out.println("the moved object kept its hash: " + (strong.hashCode() == hash));
        System.out.println("soft cleared: " + soft.refersTo(null));
        System.out.println("weak cleared: " + weak.refersTo(null));
        System.out.println("interned string collected: " + interned.refersTo(null));
        cleaned.await();
        System.out.println("the cleaner ran");

        try {
            strong = new byte[32 << 20];
        } catch (OutOfMemoryError e) {
            System.out.println("soft cleared before OutOfMemoryError: " + soft.refersTo(null));
        }
    }
}
