// Reflective calls, field accesses and arrays, cold and hot, with the messages and frames of their failures.
import static shared.Report.explain;

import java.io.*;
import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.*;

public class ReflectiveAccess {
    @Retention(RetentionPolicy.RUNTIME) @Target({ElementType.TYPE_USE, ElementType.RECORD_COMPONENT})
    @interface Unit { String value(); double scale() default 1.5; char sign() default '\u20ac'; }

    sealed interface Shape permits Point, Bean {
        static String kind() { return "shape"; }
        private int hidden() { return 7; }
        default int sides() { return 0; }
    }
    record Point(@Unit("cm") int x, List<@Unit(value = "m", scale = 2) String> tags) implements Shape {}

    static non-sealed class Bean implements Shape {
        static final Object CONSTANT = new Object();
        static long total;
        private final String name;
        boolean z; byte b; char c; short s; volatile int i; float f; double d;
        Comparable<?> key;

        Bean() { name = "default"; }
        private Bean(String name) { this.name = name.trim(); }
        Bean(int a, long b, double c, String d, boolean e) { name = "" + a + b + c + d + e; }
        static double sum(byte a, short b, char c, int d, long e, float f, double g) { return a + b + c + d + e + f + g; }
        void fail(Object value) { throw (RuntimeException) value; }
        private boolean not(boolean value) { return !value; }
        @Override public String toString() { return name; }
    }
    static class Broken { static int value = Integer.parseInt("x"); static void run() {} }
    static class Parent { String origin = "parent's constructor"; }
    static class Child extends Parent implements Serializable { Child() { origin = "child's constructor"; } }

    static Method method(Class<?> type, String name) {
        return Arrays.stream(type.getDeclaredMethods()).filter(m -> m.getName().equals(name)).findAny().orElseThrow();
    }

    static Object stack() { return Arrays.stream(new Throwable().getStackTrace()).limit(4).map(e -> e.getClassName() + "." + e.getMethodName()).toList(); }
    static Object caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    static long depth(int more) { return more > 0 ? depth(more - 1) : StackWalker.getInstance().walk(frames -> frames.count()); }

    static void calls() {
        Bean bean = new Bean();
        Method sum = method(Bean.class, "sum"), fail = method(Bean.class, "fail"), not = method(Bean.class, "not");
        byte one = 1;
        explain("widened arguments", () -> sum.invoke("ignored", one, one, 'a', 'a', 1, 1L, 1f));
        explain("narrowed argument", () -> sum.invoke(null, 1, one, 'a', 'a', 1, 1L, 1f));
        explain("null for a primitive", () -> not.invoke(bean, (Object) null));
        explain("too few arguments", () -> not.invoke(bean));
        explain("wrong receiver", () -> not.invoke("text", true));
        explain("null receiver", () -> not.invoke(null, true));
        explain("callee's own cast fails", () -> fail.invoke(bean, "text"));
        explain("callee's own null", () -> fail.invoke(bean, (Object) null));
        explain("hot", () -> { boolean value = true; for (int i = 0; i < 101; i++) value = (Boolean) not.invoke(bean, value); return value; });
        explain("interface methods", () -> List.of(method(Shape.class, "kind").invoke(null), method(Shape.class, "hidden").invoke(bean), method(Shape.class, "sides").invoke(bean)));
        explain("Object's method on an array", () -> Object.class.getMethod("getClass").invoke(new int[0]));
        explain("frames", () -> method(ReflectiveAccess.class, "stack").invoke(null));
        explain("caller", () -> method(ReflectiveAccess.class, "caller").invoke(null));
        explain("caller-sensitive", () -> MethodHandles.class.getMethod("lookup").invoke(null));
        explain("signature-polymorphic", () -> method(MethodHandle.class, "invokeExact").invoke(MethodHandles.zero(int.class), (Object) new Object[0]));
        explain("failed initialiser", () -> method(Broken.class, "run").invoke(null));
        explain("many batches of frames", () -> depth(700) - depth(0));
        explain("constructor", () -> Bean.class.getDeclaredConstructor(int.class, long.class, double.class, String.class, boolean.class).newInstance(1, 2, 3, "x", true));
        explain("constructor throws", () -> Bean.class.getDeclaredConstructor(String.class).newInstance((Object) null));
        explain("constructor's argument", () -> Bean.class.getDeclaredConstructor(String.class).newInstance(1));
        explain("abstract class", () -> InputStream.class.getConstructor().newInstance());
        explain("deserialising constructor", () -> {
            var bytes = new ByteArrayOutputStream();
            new ObjectOutputStream(bytes).writeObject(new Child());
            return ((Child) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject()).origin;
        });
    }

    static Object set(Class<?> type, String name, Object target, Object value) throws Exception {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        field.set(target, value);
        return field.get(target);
    }

    static void fields() {
        Bean bean = new Bean();
        for (String name : List.of("z", "b", "c", "s", "i", "total", "f", "d", "key", "name")) {
            for (Object value : Arrays.asList(true, (byte) -1, 'x', "text", new int[0], null)) {
                explain("set " + name, () -> set(Bean.class, name, bean, value));
            }
        }
        explain("static final", () -> set(Bean.class, "CONSTANT", null, "x"));
        explain("record component", () -> set(Point.class, "x", new Point(1, null), 2));
        explain("wrong holder", () -> Bean.class.getDeclaredField("i").getLong("text"));
    }

    static void arrays() {
        explain("widened element", () -> Array.getDouble(new char[] {'a'}, 0));
        explain("narrowed element", () -> Array.getShort(new char[] {'a'}, 0));
        explain("primitive of objects", () -> Array.getInt(new Integer[] {1}, 0));
        explain("not an array", () -> Array.getLength("text"));
        explain("index", () -> Array.get(new int[1], 1));
        explain("store", () -> { Array.set(new String[1], 0, 1); return null; });
        explain("store null", () -> { Array.set(new long[1], 0, null); return null; });
        explain("store widened", () -> { float[] array = {0}; Array.setLong(array, 0, 3); return array[0]; });
        explain("dimensions", () -> Array.newInstance(int[].class, 2, 1));
        explain("negative length", () -> Array.newInstance(int.class, 2, -1));
        explain("void", () -> Array.newInstance(void.class, 1));
        explain("too deep", () -> Array.newInstance(int[].class, new int[255]));
    }

    static void metadata() {
        for (String name : List.of("", "int", "[V", "[I", "[[Ljava.lang.String;", "[Lnone;", "Ljava.lang.String;", "java/lang/String", "java..lang", "no.Such")) {
            explain("forName " + name, () -> Class.forName(name));
            explain("forName in the boot loader", () -> Class.forName(name, false, null));
        }
        explain("permitted", () -> Arrays.asList(List.of(Shape.class.getPermittedSubclasses()), Bean.class.getPermittedSubclasses()));
        explain("nest", () -> Arrays.stream(Point.class.getNestMembers()).map(Class::getSimpleName).sorted().toList());
        explain("member classes", () -> Arrays.stream(ReflectiveAccess.class.getDeclaredClasses()).map(Class::getSimpleName).toList());
        explain("constructors", () -> Arrays.stream(Bean.class.getDeclaredConstructors()).map(Object::toString).sorted().toList());
        for (RecordComponent component : Point.class.getRecordComponents()) {
            explain("component", () -> List.of(component, component.getAccessor(), component.getGenericType(), component.getAnnotations().length));
        }
        explain("type annotation", () -> {
            var type = (AnnotatedParameterizedType) Point.class.getDeclaredField("tags").getAnnotatedType();
            Unit unit = type.getAnnotatedActualTypeArguments()[0].getAnnotation(Unit.class);
            return List.of(unit.value(), unit.scale(), (int) unit.sign());
        });
        explain("parameters", () -> Point.class.getDeclaredConstructors()[0].getParameters());
        explain("proxy of a sealed interface", () -> Proxy.newProxyInstance(Shape.class.getClassLoader(), new Class<?>[] {Shape.class}, (p, m, a) -> null));
        explain("proxy's default method", () -> ((Comparator<?>) Proxy.newProxyInstance(null, new Class<?>[] {Comparator.class}, InvocationHandler::invokeDefault)).reversed() != null);
    }

    public static void main(String[] args) {
        calls();
        fields();
        arrays();
        metadata();
    }
}
