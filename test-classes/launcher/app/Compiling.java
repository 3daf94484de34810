package app;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import javax.management.ObjectName;

/** Prints what the VM says about its compiler. */
public class Compiling {
    public static void main(String[] args) throws Exception {
        // HotSpot adds whether it shares class data.
        String mode = System.getProperty("java.vm.info").split(",")[0];
        String dump = (String) ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), "threadPrint",
            new Object[] {new String[0]}, new String[] {String[].class.getName()});
        System.out.println(mode + ", in the thread dump " + dump.contains(mode));
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments());
        HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        System.out.println("UseCompiler " + flags.getVMOption("UseCompiler").getValue());

        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        if (compiler == null) {
            System.out.println("no compiler");
            return;
        }
        System.out.println("in the background " + flags.getVMOption("BackgroundCompilation").getValue());
        System.out.println("reserved " + flags.getVMOption("ReservedCodeCacheSize").getValue());
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getName().equals("CodeCache")) {
                System.out.println("at most " + pool.getUsage().getMax());
            }
        }
        // This makes more and more code hot.
        for (int i = 0; compiler.getTotalCompilationTime() == 0; i++) {
            String.format("%x %s", i, i / 3.0);
        }
        System.out.println("time was spent");
    }
}
