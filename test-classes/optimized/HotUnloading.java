import static shared.Report.show;

import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import shared.ClassFiles;
import shared.Waiting;

/** Having been optimized, or seen by code that was, neither keeps a class loaded nor leaves anything dangling. */
public class HotUnloading {
    public static class Base implements IntUnaryOperator {
        @Override public int applyAsInt(int x) { return x; }
    }

    public abstract static class Abstract extends Base {
        public abstract int only(int x);
    }

    public static class Guest extends Abstract {
        static final int[] TABLE = {1, 2, 3, 4};

        @Override public int only(int x) { return TABLE[x & 3]; }

        @Override public int applyAsInt(int x) {
            int sum = 0;
            for (int i = 0; i < 4; i++) sum += only(i + x);
            return sum;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    /** Outlives every class that its calls and tests have seen. */
    static long host(Object guest) {
        long sum = 0;
        for (int i = 0; i < 15_000; i++) {
            if (guest instanceof IntUnaryOperator operator) sum += operator.applyAsInt(i);
            if (guest instanceof Abstract known) sum += known.only(i);
        }
        return sum;
    }

    static WeakReference<Class<?>> visit(boolean isHidden) throws ReflectiveOperationException {
        byte[] bytes = ClassFiles.bytesOf("HotUnloading$Guest");
        Class<?> guest = isHidden ? MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass() : new Loader().define(bytes);
        show("sum", host(guest.getConstructor().newInstance()));
        return new WeakReference<>(guest);
    }

    public static void main(String[] args) throws Exception {
        List<WeakReference<Class<?>>> guests = new ArrayList<>();
        for (int round = 0; round < 10; round++) {
            guests.add(visit(round % 2 == 1));
            System.gc();
        }
        show("unloaded", Waiting.eventually(() -> guests.stream().allMatch(guest -> guest.refersTo(null))));
        show("afterwards", host(new Base()), host("no operator"));
    }
}
