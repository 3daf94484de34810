import static shared.Report.*;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Modifier;
import shared.ClassFiles;

/** Only its own `this_class` entry names a hidden class. The same text elsewhere means the loader's class. */
public class HiddenClassNames {
    protected static class Member {}

    static Class<?> hide(String name) throws Exception {
        return MethodHandles.lookup().defineHiddenClass(ClassFiles.bytesOf(name), true).lookupClass();
    }

    public static void main(String[] args) {
        class Local {}
        probe("passes itself as a parameter", () -> hide("PassesItself"));
        probe("stores itself in a field", () -> hide("StoresItself"));
        probe("uses its own members", () -> hide("UsesItself").getDeclaredConstructor().newInstance().toString());
        for (String name : new String[] {Member.class.getName(), Local.class.getName(), "UsesItself"}) {
            probe(name + " modifiers", () -> Modifier.toString(hide(name).getModifiers()));
            probe(name + " declaring class", () -> hide(name).getDeclaringClass());
            probe(name + " enclosing class", () -> hide(name).getEnclosingClass());
            probe(name + " simple name", () -> hide(name).getSimpleName().replaceAll("/.*", ""));
            probe(name + " members", () -> hide(name).getDeclaredClasses());
        }
    }
}

class PassesItself {
    void take(PassesItself other) {}

    void run() { take(this); }
}

class StoresItself {
    static StoresItself last;

    void run() { last = this; }
}

class UsesItself {
    static class Nested {}

    static int count = 6;

    public String toString() { return count + " " + (getClass() == UsesItself.class); }
}
