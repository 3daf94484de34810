// The module system is ready when a program starts. Each probe is the first thing that a new VM does.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.module.ModuleDescriptor;
import java.lang.reflect.Proxy;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.spi.ToolProvider;

public class FirstUseOfModules {
    static final Module BASE = Object.class.getModule();
    static final Module OWN = FirstUseOfModules.class.getModule();
    static final ClassLoader LOADER = ClassLoader.getSystemClassLoader();

    static final List<Callable<Object>> PROBES = List.of(
        () -> ModuleLayer.boot().findModule("java.base").get() == BASE,
        () -> BASE + " " + BASE.getClassLoader() + " " + BASE.getDescriptor().exports().size(),
        () -> BASE.getLayer().modules().size() + " " + BASE.getPackages().size(),
        FirstUseOfModules::exportsBeforeAndAfter,
        () -> BASE.canUse(java.nio.file.spi.FileSystemProvider.class),
        () -> java.sql.Date.class.getModule() + " " + java.sql.Date.class.getClassLoader().getName(),
        () -> Class.forName("java.util.logging.Level", false, null).getModule(),
        () -> LOADER.loadClass("com.sun.source.tree.Tree").getModule(),
        () -> LOADER.loadClass("java.util.Missing"),
        () -> Class.forName(BASE, "java.util.BitSet") + " " + Class.forName(BASE, "java.sql.Date"),
        () -> LOADER.getResource("java/sql/Date.class"),
        () -> Object.class.getResource("Object.class"),
        () -> Object.class.getResourceAsStream("Object.class").read(),
        () -> LOADER.getResourceAsStream("java/sql/Date.class").readAllBytes().length + " " + LOADER.getResource("java/sql/x"),
        () -> String.class.getPackage() + " " + String.class.getPackage().isSealed(),
        () -> ServiceLoader.load(ToolProvider.class).stream().anyMatch(tool -> tool.get().name().equals("jar")),
        () -> Charset.forName("IBM037"),
        () -> String.class.getMethod("length").invoke("four"),
        () -> String.class.getDeclaredField("value").trySetAccessible(),
        () -> Class.forName("jdk.internal.misc.VM").getMethod("isBooted").invoke(null),
        () -> MethodHandles.publicLookup().findVirtual(String.class, "length", MethodType.methodType(int.class)),
        () -> MethodHandles.privateLookupIn(String.class, MethodHandles.lookup()),
        () -> Proxy.newProxyInstance(LOADER, new Class<?>[] {Runnable.class}, (a, b, c) -> null).getClass().getModule().canRead(BASE),
        () -> ModuleDescriptor.newModule("m").build().requires().size(),
        FirstUseOfModules::stackTrace,
        () -> System.setProperty("jdk.module.limitmods", "java.base") + " " + ModuleLayer.boot().modules().size(),
        () -> System.getProperties().put("jdk.module.main", "missing") + " " + ModuleLayer.boot().modules().size()
            + " " + System.getProperty("jdk.module.main"),
        FirstUseOfModules::otherProperties,
        FirstUseOfModules::fullHeap,
        FirstUseOfModules::fullNativeStack,
        FirstUseOfModules::manyThreads,
        () -> ModuleLayer.empty().modules() + " " + fullStack());

    static Object exportsBeforeAndAfter() {
        List<Boolean> answers = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            for (String name : List.of("java.lang", "java/lang", "jdk.internal.misc", "java.sql", "")) {
                answers.addAll(List.of(BASE.isExported(name), BASE.isExported(name, OWN), BASE.isExported(name, BASE)));
                answers.addAll(List.of(BASE.isOpen(name), BASE.isOpen(name, OWN), BASE.isOpen(name, BASE)));
            }
            answers.addAll(List.of(BASE.canRead(OWN), OWN.canRead(BASE)));
            ModuleLayer.boot();
        }
        return answers;
    }

    static Object stackTrace() {
        try {
            return Integer.parseInt("x");
        } catch (NumberFormatException e) {
            StackTraceElement top = e.getStackTrace()[0];
            return top + " " + top.getModuleName() + " " + top.getModuleVersion();
        }
    }

    static Object otherProperties() {
        Properties properties = new Properties();
        properties.put("jdk.module.main", "missing");
        System.setProperties(properties);
        return ModuleLayer.boot().modules().size();
    }

    static Object manyThreads() throws Exception {
        Object[] results = new Object[12];
        CyclicBarrier start = new CyclicBarrier(results.length);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < results.length; i++) {
            int index = i;
            threads.add(new Thread(() -> results[index] = outcome(() -> {
                start.await();
                return PROBES.get(index).call();
            })));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return List.of(results);
    }

    static Object fullStack() {
        try {
            return fullStack();
        } catch (StackOverflowError e) {
            return ModuleLayer.boot().modules().size();
        }
    }

    static Object[] hoard;

    static Object fullHeap() {
        byte[][] spare = {new byte[100_000]};
        for (int length = 1 << 20; length > 1 << 8; length >>= 6) {
            try {
                while (true) {
                    hoard = new Object[] {hoard, new byte[length]};
                }
            } catch (OutOfMemoryError e) {
                // Smaller arrays may still fit.
            }
        }
        spare[0] = null;
        try {
            ModuleLayer.boot();
        } catch (OutOfMemoryError e) {
            // A VM may need memory here, but must go on once there is some.
        }
        hoard = null;
        return ModuleLayer.boot().modules().size() + String.format(" %.1f", 1.5);
    }

    // Each level of this recursion passes through the VM's own code.
    static class Nesting extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            try {
                return Class.forName(name, false, new Nesting());
            } catch (StackOverflowError e) {
                ModuleLayer.boot();
                return Object.class;
            }
        }
    }

    static Object fullNativeStack() throws Exception {
        return new Nesting().loadClass("java.lang.Object") + " " + ModuleLayer.boot().modules().size();
    }

    static Object outcome(Callable<Object> probe) {
        try {
            return probe.call();
        } catch (Exception e) {
            return e.getClass();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            System.out.println(args[0] + ": " + outcome(PROBES.get(Integer.parseInt(args[0]))));
            return;
        }
        String vm = ProcessHandle.current().info().command().get();
        for (int i = 0; i < PROBES.size(); i++) {
            var child = new ProcessBuilder(vm, "-Xmx300m", "-cp", System.getProperty("java.class.path"), "FirstUseOfModules", "" + i);
            child.environment().put("JAVA_HOME", System.getProperty("java.home"));
            System.out.println("exit " + child.inheritIO().start().waitFor());
        }
    }
}
