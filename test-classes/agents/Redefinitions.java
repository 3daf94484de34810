import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.instrument.ClassDefinition;
import java.lang.reflect.Method;
import java.util.function.Supplier;

/** Redefines classes whose methods are hot, inlined and running, and tries what may not be changed. */
public class Redefinitions {
    static int sum(RateA rate, int n) {
        int total = 0;
        for (int i = 0; i < n; i++) total += rate.of(i & 1);
        return total;
    }

    /** The loop is hot, with the old body inlined, when that is replaced. */
    static int sumAndRedefine(RateA rate, int n) throws Exception {
        int total = 0;
        for (int i = 0; i < n; i++) {
            if (i == n - 10) Rewriter.vm.redefineClasses(Rewriter.version(RateA.class, 'B'));
            total += rate.of(i & 1);
        }
        return total;
    }

    static void attempt(ClassDefinition... definitions) {
        try {
            Rewriter.vm.redefineClasses(definitions);
            System.out.println("accepted");
        } catch (Exception | LinkageError e) {
            System.out.println(e);
        }
    }

    public static void main(String[] args) throws Exception {
        var rate = new RateA();
        Method before = RateA.class.getDeclaredMethod("of", int.class);
        Supplier<String> oldLambda = RateA.name();
        for (int i = 0; i < 1000; i++) sum(rate, 1000);
        System.out.println(sumAndRedefine(rate, 1_000_000) + " " + sum(rate, 10) + " " + before.invoke(rate, 1));
        System.out.println(oldLambda.get() + " " + RateA.name().get() + " " + RateA.calls);
        System.out.println(before.getAnnotation(Note.class).value());
        System.out.println(RateA.class.getDeclaredMethod("of", int.class).getAnnotation(Note.class).value());
        System.out.println(RateA.class.getAnnotation(Note.class).value());

        var original = new ClassDefinition(RateA.class, Rewriter.fileOf("RateA"));
        System.out.println(RateA.around(() -> attempt(original)) + " " + RateA.around(() -> {}));
        System.out.println(RateA.class.getAnnotation(Note.class));

        for (char letter = 'B'; letter <= 'G'; letter++) attempt(Rewriter.version(ShapeA.class, letter));
        byte[] shape = Rewriter.fileOf("ShapeA");
        attempt(new ClassDefinition(ShapeA.class, Rewriter.fileOf("ShapeB")));
        attempt(new ClassDefinition(ShapeA.class, java.util.Arrays.copyOf(shape, 100)));
        attempt(new ClassDefinition(int[].class, shape));
        // One class that does not verify keeps the other from changing too.
        attempt(Rewriter.version(RateA.class, 'B'),
                new ClassDefinition(ShapeA.class, Rewriter.replace(shape, "\u0012\u0034\u00ac", "\u0012\u0034\u00b0")));
        System.out.println(sum(rate, 10));
    }
}

@Retention(RetentionPolicy.RUNTIME)
@interface Note {
    String value();
}

class RateA {
    static int calls = 1;

    @Note("old")
    int of(int units) { return 3 * units; }

    static Supplier<String> name() { return () -> "first"; }

    static String around(Runnable action) {
        action.run();
        return "ended in A";
    }
}

@Note("added")
class RateB {
    static int calls = 2;

    static String around(Runnable action) {
        action.run();
        return "ended in B";
    }

    static Supplier<String> name() { return () -> "second"; }

    @Note("new")
    int of(int units) { return 100 * units; }
}

class ShapeA { int size; int area() { return 0x1234; } }
class ShapeB { int size; int area() { return 1; } int added() { return 1; } }
class ShapeC { int size; }
class ShapeD { long size; int area() { return 1; } }
class ShapeE implements Cloneable { int size; int area() { return 1; } }
final class ShapeF { int size; int area() { return 1; } }
class ShapeG { int size; synchronized int area() { return 1; } }
