package app;

/** Names its VM, then starts a child JVM the way build tools do, which names its own. */
public class Child {
    public static void main(String[] args) throws Exception {
        String home = System.getProperty("java.home");
        System.out.println(System.getProperty("java.vm.name").contains("minijvm") + " " + home);
        if (args.length == 0) {
            String classPath = System.getProperty("java.class.path");
            new ProcessBuilder(home + "/bin/java", "-cp", classPath, "app.Child", "stop").inheritIO().start().waitFor();
        }
    }
}
