import static shared.Report.probe;

import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.concurrent.*;
import shared.*;

/** A loader that, as in OSGi, shows its classes nothing of the JDK but `java.*`, and has one lock for all names. */
public class StrictLoader extends ClassLoader {
    public static class Plugin {
        public static long total;
        public int count;

        public record Pair(int first, Object second) {}

        public Plugin(long start) { total = start; }

        public static double half(int x) { return x / 2.0; }

        public static String everything() throws Throwable {
            VarHandle count = MethodHandles.lookup().findVarHandle(Plugin.class, "count", int.class);
            MethodHandle half = MethodHandles.lookup().findStatic(Plugin.class, "half", MethodType.methodType(double.class, int.class));
            Plugin plugin = new Plugin(1);
            count.set(plugin, 5);
            Callable<Object> pair = () -> new Pair(plugin.count, 1.5f);
            return pair.call() + " " + pair.call().equals(pair.call()) + " " + (double) half.invokeExact(3);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.startsWith("java.")) return super.loadClass(name, resolve);
        // JDK 17's own reflection needs this package.
        if (name.startsWith("jdk.internal.reflect.")) return super.loadClass(name, resolve);
        if (!name.startsWith("StrictLoader")) throw new ClassNotFoundException(name);
        byte[] file = ClassFiles.bytesOf(name);
        return defineClass(name, file, 0, file.length);
    }

    public static void main(String[] args) throws Exception {
        StrictLoader loader = new StrictLoader();
        Class<?> plugin = Class.forName("StrictLoader$Plugin", true, loader);
        Method half = plugin.getMethod("half", int.class);
        Constructor<?> make = plugin.getConstructor(long.class);
        Field total = plugin.getField("total");
        // Reflection has no need of the loader any more, so it does not wait for its lock.
        synchronized (loader) {
            Threads.start("caller", () -> {
                probe("method", () -> half.invoke(null, 7));
                probe("constructor", () -> make.newInstance(9).getClass());
                probe("field", () -> total.get(null));
            }).join();
        }
        probe("call sites", () -> plugin.getMethod("everything").invoke(null));
    }
}
