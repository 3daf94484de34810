package app;

import java.lang.management.ManagementFactory;
import java.util.List;

/** Prints what the launcher gave it, then ends in the way that the property `end` names. */
public class Report {
    public static void main(String[] args) throws Exception {
        System.out.println("arguments: " + List.of(args));
        System.out.println("flags: " + ManagementFactory.getRuntimeMXBean().getInputArguments());
        for (String key : List.of("java.class.path", "sun.java.command", "java.home", "colour", "empty")) {
            System.out.println(key + ": " + System.getProperty(key));
        }
        System.out.println("assertions: " + Report.class.desiredAssertionStatus() + " " + String.class.desiredAssertionStatus());
        System.out.println("java.util is open: " + List.class.getModule().isOpen("java.util", Report.class.getModule()));
        try {
            Class<?> library = Class.forName("lib.Library");
            System.out.println(library.getMethod("edition").invoke(null) + ", boot: " + (library.getClassLoader() == null));
        } catch (ClassNotFoundException e) {
            System.out.println("no library");
        }
        switch (System.getProperty("end", "return")) {
            case "exit" -> System.exit(42);
            case "halt" -> Runtime.getRuntime().halt(7);
            case "throw" -> throw new IllegalStateException("on purpose");
            default -> { }
        }
    }
}
