package greeter;

public class Main {
    public static void main(String[] args) {
        System.out.println(Main.class.getModule() + " greets " + String.join(" and ", args));
        System.out.println(System.getProperty("jdk.module.main") + " [" + System.getProperty("java.class.path") + "]");
        System.out.println("java.sql is resolved: " + ModuleLayer.boot().findModule("java.sql").isPresent());
    }
}
