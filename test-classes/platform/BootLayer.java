// The boot layer is the one that the JDK would build, with each kind of module flag. Every run prints all
// that the public API tells about its modules, in a fixed order.
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ResolvedModule;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

public class BootLayer {
    static final List<String> FLAGS = List.of(
        "-Dnothing",
        "--add-opens=java.base/java.lang=ALL-UNNAMED --add-exports=java.base/jdk.internal.misc=java.sql,missing"
            + " --add-reads=java.logging=java.sql,ALL-UNNAMED --add-modules=java.se --enable-native-access=ALL-UNNAMED",
        "--limit-modules=java.sql",
        "--add-modules=jdk.incubator.vector -Dbrief=true",
        "--add-modules=missing",
        "--add-opens=java.base=ALL-UNNAMED");

    static Set<String> sorted(Stream<?> items) {
        return new TreeSet<>(items.map(Object::toString).toList());
    }

    static void describe(Module module, List<Module> others) throws Exception {
        ModuleDescriptor descriptor = module.getDescriptor();
        ResolvedModule resolved = module.getLayer().configuration().findModule(module.getName()).get();
        ClassLoader loader = module.getClassLoader();
        System.out.println(descriptor.toNameAndVersion() + " of " + (loader == null ? null : loader.getName())
            + " at " + resolved.reference().location() + " " + descriptor.modifiers() + " " + descriptor.mainClass());
        System.out.println("  resolved to read " + sorted(resolved.reads().stream().map(ResolvedModule::name)));
        System.out.println("  reads " + sorted(others.stream().filter(module::canRead).map(Module::getName).map(String::valueOf)));

        // The JDK's own finder and parser give equal descriptors. On JDK 17, HotSpot's archived ones are not.
        ModuleDescriptor found = ModuleFinder.ofSystem().find(module.getName()).get().descriptor();
        try (ModuleReader reader = resolved.reference().open()) {
            ModuleDescriptor parsed = ModuleDescriptor.read(reader.read("module-info.class").get());
            System.out.println("  compared " + descriptor.compareTo(found) + " " + parsed.compareTo(descriptor));
            if (Runtime.version().feature() > 17) {
                System.out.println("  equal " + List.of(descriptor.equals(found), found.equals(descriptor), parsed.equals(descriptor)));
            }
        }

        for (String name : new TreeSet<>(module.getPackages())) {
            List<String> users = new ArrayList<>();
            for (Module other : module.isExported(name) && !module.isOpen(name) ? others.subList(0, 1) : others) {
                if (module.isExported(name, other) && other != module) {
                    users.add(other.getName() + (module.isOpen(name, other) ? " (open)" : ""));
                }
            }
            System.out.println("  " + name + " " + module.isExported(name) + " " + users);
        }
        if (Runtime.version().feature() > 21) {
            System.out.println("  native " + Module.class.getMethod("isNativeAccessEnabled").invoke(module));
        }
    }

    static void report() throws Exception {
        ModuleLayer layer = ModuleLayer.boot();
        System.out.println(sorted(layer.modules().stream()) + " " + layer.parents().equals(List.of(ModuleLayer.empty())));
        System.out.println(sorted(System.getProperties().keySet().stream().filter(key -> key.toString().startsWith("jdk.module"))));
        if (Boolean.getBoolean("brief")) {
            return;
        }
        List<Module> modules = new ArrayList<>(layer.modules());
        modules.sort(Comparator.comparing(Module::getName));
        List<Module> others = new ArrayList<>(modules);
        others.add(0, BootLayer.class.getModule());
        for (Module module : modules) {
            describe(module, others);
        }
        for (String name : List.of("java.util.spi.ToolProvider", "java.security.Provider", "java.nio.file.spi.FileSystemProvider")) {
            System.out.println(sorted(ServiceLoader.load(Class.forName(name)).stream().map(ServiceLoader.Provider::type)));
        }
        // A layer on top of the boot layer resolves against it.
        Configuration child = layer.configuration().resolve(ModuleFinder.of(), ModuleFinder.ofSystem(), Set.of("java.se"));
        for (ResolvedModule module : child.modules().stream().sorted(Comparator.comparing(ResolvedModule::name)).toList()) {
            System.out.println(module.name() + " " + sorted(module.reads().stream().map(ResolvedModule::name)));
        }
        System.out.println(String.class.getModule().getName() == "java.base");
        System.out.println(List.of(Stream.of(new Throwable().getStackTrace()).count(), stackTraceIn(java.sql.Date::valueOf)));
    }

    // A frame shows the version of a module only if `java.base` records no hash of it.
    static String stackTraceIn(java.util.function.Consumer<String> action) {
        try {
            action.accept(null);
            return "no exception";
        } catch (IllegalArgumentException e) {
            return e.getStackTrace()[0].toString();
        }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            report();
            return;
        }
        for (String flags : FLAGS) {
            List<String> command = new ArrayList<>(List.of(ProcessHandle.current().info().command().get()));
            command.addAll(List.of(flags.split(" ")));
            command.addAll(List.of("-cp", System.getProperty("java.class.path"), "BootLayer", "report"));
            ProcessBuilder child = new ProcessBuilder(command).redirectErrorStream(true);
            child.environment().put("JAVA_HOME", System.getProperty("java.home"));
            System.out.println("exit " + child.redirectOutput(ProcessBuilder.Redirect.INHERIT).start().waitFor());
        }
    }
}
