// The classes that the VM spins for lambdas, concatenation, records and handles must look and fail like the JDK's.
import static shared.Report.explain;

import java.io.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.function.*;

public class SpunClasses {
    interface Source { Object get(); }
    interface Text { String get(); }
    interface Both extends Source, Text {}
    interface Saved extends Serializable { String apply(List<String> list); }
    interface Greeter {
        private String secret() { return "secret"; }
        default Supplier<String> reveal() { return this::secret; }
        default String greet() { return "hello"; }
    }
    static class Polite implements Greeter {}
    static class Copyable extends ArrayList<String> {
        Supplier<Object> cut() { BiConsumer<Integer, Integer> cut = this::removeRange; return () -> { cut.accept(0, 0); return this; }; }
    }
    static class Lazy {
        static { System.out.println("Lazy initialised"); }
        static int value() { return 1; }
    }
    record Noisy(String name) {
        @Override public String toString() { System.out.print("[" + name + "]"); return name; }
        @Override public int hashCode() { System.out.print("[" + name + "]"); return name.length(); }
        @Override public boolean equals(Object other) { System.out.print("[" + name + "]"); return true; }
    }
    record Empty() {}
    record Pair(Noisy first, Noisy second) {}
    record All(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text, int[] none) {}

    static <T> T same(T value) { return value; }
    static long twice(long value) { return value * 2; }
    static Supplier<String> constant() { return () -> "constant"; }
    static Supplier<String> capturing(String text) { return () -> text; }

    static Object shape(Object lambda) {
        Class<?> c = lambda.getClass();
        return Arrays.asList(c.getName(), c.getModifiers(), c.isHidden(), c.getNestHost(), c.getCanonicalName(), c.getDeclaringClass(),
            c.getProtectionDomain() == SpunClasses.class.getProtectionDomain(), List.of(c.getInterfaces()),
            List.of(c.getDeclaredFields()), List.of(c.getDeclaredConstructors()),
            Arrays.stream(c.getDeclaredMethods()).map(m -> m.getModifiers() + " " + m).sorted().toList());
    }

    static Object serialized(Object lambda) throws Exception {
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        return replace.invoke(lambda);
    }

    @SuppressWarnings("unchecked")
    static <T> T copy(T value) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(value); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    static Object trace(Runnable action) {
        try { action.run(); } catch (RuntimeException e) {
            return Arrays.stream(e.getStackTrace()).limit(3).map(StackTraceElement::getMethodName).toList();
        }
        return "no exception";
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void lambdas() {
        long big = 1L << 40; double half = 0.5; char letter = 'q';
        explain("plain shape", () -> shape(constant()));
        explain("capturing shape", () -> shape((Supplier<Object>) () -> big + half + letter));
        explain("bridges", () -> shape((Both) () -> "both"));
        explain("call through a bridge", () -> ((Source) (Both) () -> "both").get());
        explain("serializable shape", () -> shape((Runnable & Serializable) () -> {}));
        explain("one instance", () -> List.of(constant() == constant(), capturing("a") == capturing("a")));
        explain("private interface method", () -> new Polite().reveal().get());
        explain("protected method", () -> new Copyable().cut().get());
        explain("Object's method on an interface", () -> ((Function<Greeter, Class<?>>) Greeter::getClass).apply(new Polite()));
        explain("linking initialises nothing", () -> { IntSupplier lazy = Lazy::value; System.out.println("linked"); return lazy.getAsInt(); });
        explain("dropped results", () -> { ((LongConsumer) SpunClasses::twice).accept(1); ((Runnable) Object::new).run(); return "done"; });
        explain("generic result unboxed", () -> ((ToLongFunction<Integer>) SpunClasses::same).applyAsLong(7));
        explain("widened result", () -> ((IntToDoubleFunction) SpunClasses::twice).applyAsDouble(7));
        explain("boxed argument", () -> ((IntFunction<Object>) SpunClasses::same).apply(7) == Integer.valueOf(7));
        explain("null result unboxed", () -> ((ToIntFunction<Integer>) SpunClasses::same).applyAsInt(null));
        explain("null receiver", () -> ((Function<String, Integer>) String::length).apply(null));
        explain("wrong argument", () -> ((Function) (Function<String, Integer>) String::length).apply(1));
        explain("hidden frames", () -> trace(() -> { throw new IllegalStateException(); }));
        explain("caller-sensitive body", () -> ((Supplier<MethodHandles.Lookup>) MethodHandles::lookup).get().lookupClass().getName());
        Saved saved = list -> "" + list + big + half + letter;
        explain("serialized", () -> serialized(saved));
        explain("serialized interface method", () -> serialized((Saved) List::toString));
        explain("serialized default method", () -> serialized((Function<Polite, String> & Serializable) Polite::greet));
        explain("serialized constructor", () -> serialized((Supplier<Object> & Serializable) Polite::new));
        explain("round trip", () -> copy(saved).apply(List.of("x")));
        explain("not serializable", () -> copy(constant()));
    }

    static void concatenation() {
        String empty = "", wide = "\u20ac\ud800", none = null;
        char latin = '\u00e9', greek = '\u03b1';
        int min = Integer.MIN_VALUE; long max = Long.MAX_VALUE; byte negative = -1; boolean no = false;
        explain("numbers", () -> min + "|" + max + "|" + negative + "|" + no + "|" + none + "|" + 1e-5f * negative + "|" + 1e21 * negative);
        explain("Latin-1 stays compact", () -> (latin + "\u00ff" + min).equals("\u00e9\u00ff-2147483648"));
        explain("wide char", () -> ("\u00e9" + greek + latin + negative).chars().boxed().toList());
        explain("wide text", () -> ("\udc00\0" + latin + wide).chars().boxed().toList());
        explain("long text widened", () -> ("ab\u00e9".repeat(100) + greek).hashCode());
        explain("always a new string", () -> List.of(empty + empty == empty, wide + empty == wide));
        explain("order", () -> new Noisy("a") + "," + new Noisy("b") + min + new Noisy("c"));
    }

    static void records() {
        All all = new All(true, (byte) -1, '\u00e9', (short) -2, 3, 1L << 35, Float.NaN, -0.0, null, null);
        Pair pair = new Pair(new Noisy("first"), new Noisy("second"));
        explain("empty record", () -> List.of(new Empty(), new Empty().hashCode(), new Empty().equals(new Empty()), new Empty().equals(null)));
        explain("all types", () -> List.of(all.toString().chars().sum(), all.hashCode(), all.equals("other")));
        explain("NaN equals itself", () -> all.equals(new All(true, (byte) -1, '\u00e9', (short) -2, 3, 1L << 35, Float.NaN, -0.0, null, null)));
        explain("zeros differ", () -> all.equals(new All(true, (byte) -1, '\u00e9', (short) -2, 3, 1L << 35, Float.NaN, 0.0, null, null)));
        explain("toString order", pair::toString);
        explain("hashCode order", pair::hashCode);
        explain("equals order", () -> pair.equals(new Pair(new Noisy("a"), new Noisy("b"))));
    }

    static class Cell { int count; Object item = "item"; static long total; }

    // Each site meets handles of the class that its descriptor suggests, and others.
    static void handles() throws Exception {
        var lookup = MethodHandles.lookup();
        VarHandle count = lookup.findVarHandle(Cell.class, "count", int.class), item = lookup.findVarHandle(Cell.class, "item", Object.class),
            total = lookup.findStaticVarHandle(Cell.class, "total", long.class), ints = MethodHandles.arrayElementVarHandle(int[].class),
            view = MethodHandles.byteArrayViewVarHandle(int[].class, java.nio.ByteOrder.BIG_ENDIAN);
        Cell cell = new Cell();
        for (VarHandle handle : List.of(count, item, total, count.withInvokeExactBehavior(), item.withInvokeExactBehavior())) {
            explain("ignored result", () -> { for (int i = 0; i < 5000; i++) handle.getAndAdd(cell, 1); return cell.count; });
            explain("result's class", () -> (Integer) handle.get(cell));
            explain("result as text", () -> (String) handle.getAcquire(cell));
            explain("receiver as an object", () -> (int) handle.get((Object) cell));
            explain("static", () -> (long) handle.getAndAdd(5L));
        }
        for (VarHandle handle : List.of(ints, view)) {
            explain("element", () -> (int) handle.get(new int[] {1, 2}, 1));
            explain("view", () -> (int) handle.get(new byte[] {1, 2, 3, 4, 5}, 1));
        }
        MethodHandle twice = lookup.findStatic(SpunClasses.class, "twice", MethodType.methodType(long.class, long.class));
        MethodHandle guarded = MethodHandles.guardWithTest(MethodHandles.constant(boolean.class, true), twice, MethodHandles.identity(long.class));
        explain("hot handle", () -> { long sum = 0; for (long i = 0; i < 5000; i++) sum += (long) guarded.invokeExact(i); return sum; });
        explain("inexact", () -> (long) twice.invokeExact(1));
        explain("converted", () -> (Number) twice.invoke('a'));
        explain("not convertible", () -> (int) twice.invoke(1L));
        explain("null handle", () -> { try { return ((MethodHandle) null).invoke(); } catch (NullPointerException e) { return e.getMessage(); } });
        explain("null variable", () -> { try { return (int) ((VarHandle) null).get(cell); } catch (NullPointerException e) { return e.getMessage(); } });
    }

    public static void main(String[] args) throws Exception {
        handles();
        lambdas();
        concatenation();
        records();
    }
}
