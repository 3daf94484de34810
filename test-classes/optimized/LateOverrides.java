import static shared.Report.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.reflect.Field;
import shared.Threads;

/** Running code notices at once when something that it took for settled changes. */
public class LateOverrides {
    static final int HOT = 60_000;

    static Object make(String name) {
        try {
            return Class.forName("LateOverrides$" + name).getDeclaredConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Shape { int sides() { return 1; } }
    static class Square extends Shape { @Override int sides() { return 4; } }

    static Shape shape = new Shape();
    /** So many classes keep the call from being inlined, so its caller is waiting when the class loads. */
    static final Runnable[] STEPS = {() -> { }, () -> { }, () -> { }, () -> { }, () -> shape = (Shape) make("Square")};

    static long underOwnCall() {
        long sum = 0;
        for (int i = 0; i < HOT; i++) {
            // Gives 4 only in the iteration that is 100 before the end.
            STEPS[(i & 3) + 4 * (((i ^ (HOT - 100)) - 1) >>> 31)].run();
            sum += shape.sides();
        }
        return sum;
    }

    static class Gate { boolean isOpen() { return false; } }
    static class OpenGate extends Gate { @Override boolean isOpen() { return true; } }

    static volatile Gate gate = new Gate();
    static volatile int spins;

    static void fromAnotherThread() throws InterruptedException {
        Thread spinner = Threads.start("spinner", () -> {
            for (int count = 0; !gate.isOpen(); count++) spins = Math.min(count, HOT);
        });
        while (spins < HOT) Thread.sleep(1);
        gate = (Gate) make("OpenGate");
        spinner.join();
        show("from another thread", "noticed");
    }

    interface Named { default int code() { return 1; } }
    interface Renamed extends Named { @Override default int code() { return 2; } }
    static class Thing implements Named { }
    static class OtherThing extends Thing implements Renamed { }

    static int codeOf(Thing thing) { return thing.code(); }

    static class Animal { int legs() { return 0; } }
    static class Early extends Animal {
        // Runs before the subclass's own initializer, and yet has an instance of it.
        static final int LEGS = legsOf((Animal) make("Unready"));
    }
    static class Unready extends Early { @Override int legs() { return 6; } }

    static int legsOf(Animal animal) { return animal.legs(); }

    static int one() { return 1; }
    static int two() { return 2; }

    static final MutableCallSite SITE = new MutableCallSite(MethodType.methodType(int.class));
    static final MethodHandle INVOKER = SITE.dynamicInvoker();

    static int throughSite() throws Throwable { return (int) INVOKER.invokeExact(); }

    static class Settings {
        final int limit;

        Settings(int limit) { this.limit = limit; }
    }

    static final Settings SETTINGS = new Settings(5);

    static int limit() { return SETTINGS.limit; }

    /** Its loop gets hot while the field is still zero. */
    static class HalfInitialized {
        static final long BEFORE = sum();
        static final int VALUE = Integer.parseInt("3");

        static long sum() {
            long sum = 0;
            for (int i = 0; i < HOT; i++) sum += value();
            return sum;
        }

        static int value() { return VALUE; }
    }

    static volatile boolean isSlowClassHot;

    /** Code that got hot in the initializing thread must still make other threads wait. */
    static class Slow {
        static int value;

        static {
            for (int i = 0; i < HOT; i++) readSlow();
            isSlowClassHot = true;
            try {
                Thread.sleep(100);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            value = 7;
        }

        static int get() { return value; }
    }

    static int readSlow() { return Slow.get() + Slow.value; }

    public static void main(String[] args) throws Throwable {
        show("under its own call", underOwnCall());
        fromAnotherThread();

        long sum = 0;
        for (int i = 0; i < HOT; i++) sum += codeOf(new Thing()) + legsOf(new Animal());
        show("by a default method", sum, codeOf((Thing) make("OtherThing")));
        show("while its superclass initializes", legsOf((Animal) make("Unready")), Early.LEGS);

        for (String name : new String[] {"one", "two"}) {
            SITE.setTarget(MethodHandles.lookup().findStatic(LateOverrides.class, name, SITE.type()));
            sum = 0;
            for (int i = 0; i < HOT; i++) sum += throughSite();
            show("call site", sum);
        }

        for (int i = 0; i < HOT; i++) sum += limit();
        Field field = Settings.class.getDeclaredField("limit");
        field.setAccessible(true);
        field.setInt(SETTINGS, 6);
        show("final field", sum, limit());
        show("static final field", HalfInitialized.BEFORE, HalfInitialized.sum());

        Threads.start("initializer", LateOverrides::readSlow);
        while (!isSlowClassHot) Thread.sleep(1);
        show("during initialization", readSlow());
    }
}
