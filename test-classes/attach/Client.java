import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Looks into a VM as a console does. The argument is a process's number, or the address of its JMX port. */
public class Client {
    public static void main(String[] args) throws Exception {
        String address = args[0];
        if (!address.startsWith("service:")) {
            VirtualMachine vm = VirtualMachine.attach(args[0]);
            System.out.println(vm.getSystemProperties().get("shift"));
            System.out.println(vm.getAgentProperties().get("sun.java.command"));
            address = vm.startLocalManagementAgent();
            vm.detach();
        }
        try (JMXConnector connector = JMXConnectorFactory.connect(new JMXServiceURL(address))) {
            MBeanServerConnection beans = connector.getMBeanServerConnection();
            System.out.println(beans.getAttribute(new ObjectName("java.lang:type=Runtime"), "VmName"));

            ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
            Object[] arguments = {new String[] {"-l"}};
            Object dump = beans.invoke(commands, "threadPrint", arguments, new String[] {String[].class.getName()});
            System.out.println(dump.toString().contains("at Idle.main"));
            System.out.println(beans.getMBeanInfo(commands).toString().contains("gcHeapDump"));

            var diagnostic = ManagementFactory.getPlatformMXBean(beans, HotSpotDiagnosticMXBean.class);
            diagnostic.setVMOption("HeapDumpOnOutOfMemoryError", "true");
            System.out.println(diagnostic.getVMOption("HeapDumpOnOutOfMemoryError").getValue());
        }
    }
}
