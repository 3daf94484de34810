package shared;

import java.lang.reflect.InvocationTargetException;
import java.util.HashMap;
import java.util.Map;

/** Loads and runs assembled classes. */
public final class AssemblyLoader extends ClassLoader {
    public final Map<String, byte[]> files = new HashMap<>();

    public AssemblyLoader(Assembly... classes) {
        for (Assembly assembly : classes) files.put(assembly.name.replace('/', '.'), assembly.bytes());
    }

    /** Shows the outcome of calling the first class, in a loader of their own. */
    public static void check(String label, Assembly... classes) {
        Report.show(label, new AssemblyLoader(classes).call(classes[0].name));
    }

    /** Initialises a class and calls its static run(). Gives the result, or the class of the error. */
    public String call(String name) {
        try {
            return String.valueOf(Class.forName(name.replace('/', '.'), true, this).getDeclaredMethod("run").invoke(null));
        } catch (InvocationTargetException e) {
            return "running throws " + e.getCause().getClass().getSimpleName();
        } catch (NoSuchMethodException e) {
            return "accepted";
        } catch (ReflectiveOperationException | LinkageError e) {
            return e.getClass().getSimpleName();
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] file = files.get(name);
        if (file == null) throw new ClassNotFoundException(name);
        return defineClass(name, file, 0, file.length);
    }
}
