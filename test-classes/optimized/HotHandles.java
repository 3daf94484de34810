// flags: -XX:-OmitStackTraceInFastThrow -XX:TieredStopAtLevel=1
// The second flag is for the oracle: HotSpot 17's top tier gets "narrow field" wrong, where its interpreter does not.
import static java.lang.invoke.MethodType.methodType;
import static shared.Report.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** Calls through constant handles may be inlined, and must still check, convert, select and fail as before. */
public class HotHandles {
    static class Base {
        byte small;
        Object held;

        long scaled(int x, long y) { return x * y; }
    }

    static class Late extends Base {
        @Override long scaled(int x, long y) { return -1; }
    }

    static int divide(int x, int y) { return x / y; }
    static int recover(ArithmeticException e, int x) { return -x; }
    static boolean isOdd(int x) { return (x & 1) != 0; }
    static double surprise(double x, long y) { return y == 7 ? -x : x + y; }

    static final MethodHandle SCALED, DIVIDE, CAUGHT, CHOSEN, SURPRISE, NEW;
    static final VarHandle SMALL, HELD, ELEMENT = MethodHandles.arrayElementVarHandle(String[].class);

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            SCALED = lookup.findVirtual(Base.class, "scaled", methodType(long.class, int.class, long.class));
            DIVIDE = lookup.findStatic(HotHandles.class, "divide", methodType(int.class, int.class, int.class));
            CAUGHT = MethodHandles.catchException(DIVIDE, ArithmeticException.class,
                    lookup.findStatic(HotHandles.class, "recover", methodType(int.class, ArithmeticException.class, int.class)));
            CHOSEN = MethodHandles.guardWithTest(lookup.findStatic(HotHandles.class, "isOdd", methodType(boolean.class, int.class)), DIVIDE, CAUGHT);
            SURPRISE = lookup.findStatic(HotHandles.class, "surprise", methodType(double.class, double.class, long.class));
            NEW = lookup.findConstructor(Base.class, methodType(void.class));
            SMALL = lookup.findVarHandle(Base.class, "small", byte.class);
            HELD = lookup.findVarHandle(Base.class, "held", Object.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static final MethodHandle LOOSE = SCALED.asType(methodType(Object.class, Object.class, Object.class, int.class));

    interface Call {
        long with(int x, Object receiver) throws Throwable;
    }

    /** Makes the call hot with ordinary values, and then gives it each of the others. */
    static void heat(String label, Call call, Object... others) throws Throwable {
        long sum = 0;
        Base base = new Base();
        for (int i = 1; i < 12_000; i++) sum += call.with(i, base);
        show(label, sum);
        for (Object other : others) {
            try {
                show("  then", other instanceof Integer x ? call.with(x, base) : call.with(3, other instanceof Class ? late() : other));
            } catch (RuntimeException e) {
                show("  then", e.getClass().getName(), Arrays.stream(e.getStackTrace())
                        .filter(frame -> frame.getClassName().startsWith("HotHandles")).map(StackTraceElement::getLineNumber).toList());
            }
        }
    }

    static Object late() throws ReflectiveOperationException {
        return Class.forName("HotHandles$Late").getDeclaredConstructor().newInstance();
    }

    public static void main(String[] args) throws Throwable {
        heat("converted", (x, receiver) -> (Long) (Object) LOOSE.invokeExact(receiver, (Object) x, x), "text", null);
        heat("virtual", (x, receiver) -> (long) SCALED.invokeExact((Base) receiver, x, 1L << 33), Class.class, null);
        heat("throwing", (x, receiver) -> (int) DIVIDE.invokeExact(100_000, x), 0);
        heat("catching", (x, receiver) -> (int) CAUGHT.invokeExact(100_000, x), 0);
        heat("choosing", (x, receiver) -> (int) CHOSEN.invokeExact(x, x + 2) + (int) CHOSEN.invokeExact(x, x + 1), -2, -1);
        heat("unseen path", (x, receiver) -> 5 + (long) (double) SURPRISE.invokeExact(x * 1.5, x + 7L), 0);
        heat("constructing", (x, receiver) -> ((Base) NEW.invokeExact()).scaled(x, 2), 0);
        heat("narrow field", (x, receiver) -> (byte) SMALL.getAndAdd(receiver, (byte) x) + ((Base) receiver).small, "text", null);
        heat("exchange", (x, receiver) -> {
            Base base = (Base) receiver;
            Object before = base.held, after = new Object();
            return HELD.compareAndSet(base, before, after) && base.held == after ? 1 : 0;
        }, 0, null);
        String[] strings = new String[2];
        heat("element", (x, receiver) -> {
            ELEMENT.setRelease(strings, x >> 20, receiver instanceof Base ? (Object) "text" : receiver);
            return strings[0].length();
        }, -1, 1.5, null);
    }
}
