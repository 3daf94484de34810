import com.sun.tools.attach.VirtualMachine;
import java.util.jar.JarFile;

/** Loads the agent in the jar that the argument names into its own VM, unless the launcher already has. */
public class Attaches {
    static class Loaded {
        static String name() { return "before"; }
    }

    public static class Shadowed {}

    public static void main(String[] args) throws Exception {
        System.out.println(Loaded.name());
        if (Rewriter.vm == null) {
            VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
            self.loadAgent(args[0], "from within");
            self.detach();
        }
        Rewriter.transform("Attaches$Loaded", true, file -> Rewriter.replace(file, "before", "after!"));
        Rewriter.vm.retransformClasses(Loaded.class);
        System.out.println(Loaded.name());

        // The class path has this class too, but the bootstrap loader is asked first.
        Rewriter.vm.appendToBootstrapClassLoaderSearch(new JarFile(args[0]));
        System.out.println(Shadowed.class.getClassLoader());
    }
}
