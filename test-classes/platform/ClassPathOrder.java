// Every class comes from the first entry of the class path that has it, with that entry's domain, version and seal.
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;

public class ClassPathOrder {
    static final String[] RACED = IntStream.range(0, 40).mapToObj(i -> "raced.R" + i).toArray(String[]::new);

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            load();
            return;
        }
        compile("early", "p.C", "p.F", "p.G");
        compile("base", "p.A", "p.B", "p.C", "p.D", "p.E", "p.F", "p.G");
        compile("newer", "p.D");
        compile("sealed", "q.A", "q.B", "q.C");
        compile("late", "p.E", "p.H", "p.I", "q.D", "q.E", "javax.sql.Extra", "javax.sql.Other", "javax.sql.Third");
        compile("raced", RACED);
        Files.writeString(Path.of("seal.txt"), "Sealed: true\n");
        run("jar", "-cf", "a b.jar", "-C", "base", ".", "--release", "17", "-C", "newer", ".");
        run("jar", "-cfm", "sealed.jar", "seal.txt", "-C", "sealed", ".");
        run("jar", "-cf0", "raced.jar", "-C", "raced", ".");
        String path = System.getProperty("java.class.path") + ":early:missing.jar:a b.jar:sealed.jar:late:raced.jar";
        var child = new ProcessBuilder(ProcessHandle.current().info().command().get(), "-cp", path, "ClassPathOrder", "load");
        child.environment().put("JAVA_HOME", System.getProperty("java.home"));
        System.out.println("exit " + child.inheritIO().start().waitFor());
    }

    static void compile(String folder, String... names) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-d", folder, "-source", "17", "-target", "17", "-Xlint:none", "--limit-modules", "java.base"));
        for (String name : names) {
            int dot = name.lastIndexOf('.');
            Path source = Files.createDirectories(Path.of("sources", folder, name.substring(0, dot))).resolve(name.substring(dot + 1) + ".java");
            Files.writeString(source, "package " + name.substring(0, dot) + "; public class " + name.substring(dot + 1)
                + " { public static String origin = \"" + folder + "\"; }");
            arguments.add(source.toString());
        }
        run("javac", arguments.toArray(String[]::new));
    }

    static void run(String tool, String... arguments) {
        System.out.println(tool + " " + ToolProvider.findFirst(tool).get().run(System.out, System.out, arguments));
    }

    static void load() throws Exception {
        String names = "p.A p.B p.C p.D p.E p.F p.G p.H p.I p.Z q.A q.B q.C q.D q.E javax.sql.Extra javax.sql.Other javax.sql.Third";
        List<Object> domains = new ArrayList<>();
        for (String name : names.split(" ")) {
            try {
                Class<?> loaded = Class.forName(name);
                domains.add(loaded.getProtectionDomain());
                String source = new File(loaded.getProtectionDomain().getCodeSource().getLocation().getPath()).getName();
                System.out.println(name + " " + loaded.getField("origin").get(null) + " " + source + " "
                    + domains.indexOf(loaded.getProtectionDomain()) + " " + loaded.getPackage().isSealed());
            } catch (ClassNotFoundException | SecurityException e) {
                System.out.println(name + " " + e);
            }
        }
        var pool = Executors.newFixedThreadPool(2);
        for (String name : RACED) {
            Callable<Object> byVm = () -> Class.forName(name);
            Callable<Object> byLoader = () -> ClassLoader.getSystemClassLoader().loadClass(name);
            var both = pool.invokeAll(List.of(byVm, byLoader));
            System.out.print(both.get(0).get() == both.get(1).get() ? "=" : "!");
        }
        pool.shutdown();
        System.out.println();
    }
}
