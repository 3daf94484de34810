import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;

/** An object is finalized exactly if it reached Object's constructor, or is a clone (JLS 12.6.1). */
public class FinalizableOnceConstructed {
    static final int COUNT = 3000;
    static final AtomicInteger FINALIZED = new AtomicInteger();

    static class Base {
        Base(int check) { if (check == 1) throw new IllegalStateException(); }
        Base() {}
    }

    static class Mortal extends Base implements Cloneable, Serializable {
        Mortal(int check) { super(refuse(check, 2)); }
        Mortal copy() throws CloneNotSupportedException { return (Mortal) clone(); }
        @Override @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { FINALIZED.incrementAndGet(); }
    }

    /** Makes a Mortal in the midst of constructing another subclass of Base. */
    static final class Holder extends Base {
        final Object held = new Mortal(0);
    }

    static int refuse(int check, int refused) {
        if (check == refused) throw new IllegalStateException();
        return check;
    }

    public static void main(String[] args) throws Exception {
        Mortal original = new Mortal(0);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(original);
        count("constructed", COUNT, () -> new Mortal(0));
        count("failed in the superclass", COUNT, () -> new Mortal(1));
        count("failed before the superclass", 0, () -> new Mortal(2));
        count("failed in an argument", 0, () -> new Mortal(refuse(3, 3)));
        count("made by a constructor", COUNT, () -> new Holder());
        count("by reflection", COUNT, () -> Mortal.class.getDeclaredConstructor(int.class).newInstance(0));
        count("cloned", COUNT, original::copy);
        count("deserialized", COUNT, () -> new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject());
        java.lang.ref.Reference.reachabilityFence(original);
    }

    static void count(String how, int due, Callable<Object> make) throws Exception {
        for (int i = 0; i < COUNT; i++) {
            try {
                make.call();
            } catch (IllegalStateException expected) {
                // The object may or may not have become finalizable by then.
            }
        }
        for (int round = 0; round < 3 || FINALIZED.get() < due && round < 1000; round++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println(how + ": " + FINALIZED.getAndSet(0));
    }
}
