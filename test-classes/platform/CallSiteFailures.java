import static shared.Report.*;

import java.lang.invoke.*;
import java.util.function.*;
import shared.ClassFiles;

/** A call site that fails to link has run each loader and initialiser once, and reports what they threw. */
public class CallSiteFailures {
    static int fail() { throw new IllegalStateException("no"); }

    interface Plain { int VALUE = fail(); void run(); default void other() {} }
    interface Capturing { int VALUE = fail(); void run(); default void other() {} }

    public static class Item {}

    public static class ByLambda {
        public static Object run() { return (Function<Item, Item>) item -> item; }
    }

    public static class ByReference {
        public static Object run() { return (Supplier<Object>) Item::new; }
    }

    public static class ByHandle {
        public static Object run() throws Throwable { return (Item) MethodHandles.constant(Object.class, null).invoke(); }
    }

    /** Fails only the first time that it is asked for `Item`. */
    static class Flaky extends ClassLoader {
        final boolean isUnchecked;
        int requests;

        Flaky(boolean isUnchecked) { this.isUnchecked = isUnchecked; }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("$Item") && requests++ == 0) {
                if (isUnchecked) fail();
                throw new ClassNotFoundException(name);
            }
            if (!name.startsWith("CallSiteFailures")) return super.loadClass(name, resolve);
            byte[] file = ClassFiles.bytesOf(name);
            return defineClass(name, file, 0, file.length);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            explain("interface fails to initialise", () -> (Plain) () -> {});
            explain("the same, capturing", () -> (Capturing) () -> args.clone());
        }
        for (String user : new String[] {"ByLambda", "ByReference", "ByHandle"}) {
            for (boolean isUnchecked : new boolean[] {false, true}) {
                Flaky loader = new Flaky(isUnchecked);
                Class<?> caller = loader.loadClass("CallSiteFailures$" + user);
                MethodHandle run = MethodHandles.publicLookup().findStatic(caller, "run", MethodType.methodType(Object.class));
                explain(user, () -> run.invoke());
                // A failed resolution stays failed (JVMS 5.4.3), but HotSpot tries a handle's call again.
                if (!user.equals("ByHandle")) probe("again", () -> run.invoke());
                show("requests", loader.requests);
            }
        }
    }
}
