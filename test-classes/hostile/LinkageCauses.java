import static shared.Assembly.*;
import static shared.Report.*;

import java.util.Arrays;
import shared.*;

/** Linkage errors come when the specification says, and lead back to their causes. */
public class LinkageCauses {
    public static class Item {}
    public static class Base { public Item make() { return null; } }
    public static class PackageBase { Item make() { return null; } }
    public interface Api { Item make(); }
    public interface Defaults { default Item make() { return null; } }

    public static class PluginByClass extends Base { public Item make() { return null; } }
    public static class PluginByInterface implements Api { public Item make() { return null; } }
    public static class PluginByDefault implements Defaults { public Item make() { return null; } }
    public interface PluginApi { Item make(); }
    public static class PluginByInheritance extends Base implements PluginApi {}
    public static class PluginNotOverriding extends PackageBase { Item make() { return null; } }
    public static class PluginInheriting extends Base {}

    /** Has its own copy of `Item`. */
    static class Plugin extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.endsWith("$Item") && !name.contains("$Plugin")) return super.loadClass(name, resolve);
            Class<?> known = findLoadedClass(name);
            if (known != null) return known;
            byte[] file = ClassFiles.bytesOf(name);
            return defineClass(name, file, 0, file.length);
        }
    }

    static void overriding() {
        new Item();
        for (String kind : "ByClass ByInterface ByDefault ByInheritance NotOverriding Inheriting".split(" ")) {
            String name = "LinkageCauses$Plugin" + kind;
            Plugin early = new Plugin(), late = new Plugin();
            probe(kind + ", linked after its Item", () -> {
                early.loadClass("LinkageCauses$Item");
                return Class.forName(name, true, early);
            });
            probe(kind + ", linked before", () -> Class.forName(name, true, late));
            probe(kind + ", then its Item", () -> late.loadClass("LinkageCauses$Item"));
        }
    }

    static class Config {
        static int port = parse();

        static int parse() { throw new IllegalStateException("bad port"); }
    }

    static int first() { return Config.port; }

    static void failedInitialiser() {
        try {
            first();
        } catch (ExceptionInInitializerError expected) {
            try {
                Config.port++;
            } catch (NoClassDefFoundError e) {
                show("failed before", e.getCause(), Arrays.stream(e.getCause().getStackTrace()).map(f -> f.getMethodName()).toList());
            }
        }
    }

    static void nest(String label, String host, Assembly... others) {
        Assembly member = new Assembly(55, PUBLIC, "Member").attribute("NestHost", "class=" + host)
            .run("I", "getstatic field=Owner.secret:I ireturn");
        Assembly[] classes = Arrays.copyOf(others, others.length + 2);
        classes[others.length] = member;
        classes[others.length + 1] = new Assembly(55, PUBLIC, "Owner").field(PRIVATE | STATIC, "secret:I");
        explain(label, () -> {
            try {
                return new AssemblyLoader(classes).loadClass("Member").getMethod("run").invoke(null);
            } catch (java.lang.reflect.InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    public static void main(String[] args) {
        overriding();
        failedInitialiser();
        nest("missing host", "Gone");
        nest("host that does not list it", "Owner");
        nest("host in another package", "p/Host", new Assembly(55, PUBLIC, "p/Host"));
    }
}
