// Uses a good part of the JDK, or looks at whether that part has been loaded without being used.
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.Locale;
import java.util.logging.Level;
import java.util.logging.Logger;

public class Preloaded {
    static boolean hasLoggingLoaded() {
        return Arrays.stream(Package.getPackages()).anyMatch(it -> it.getName().equals("java.util.logging"));
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "work" -> {
                String day = LocalDate.of(2024, 3, 28).format(DateTimeFormatter.ofPattern("EEEE", Locale.US));
                System.out.printf(Locale.US, "%,.2f on %s%n", 1234.5, day);
                System.out.println(Logger.getLogger("").getLevel());
            }
            case "await" -> {
                while (!hasLoggingLoaded()) {
                    Thread.sleep(5);
                }
                // The logging system reads this when it is initialised.
                System.setProperty("java.util.logging.config.class", Quiet.class.getName());
                boolean isLate = Logger.getLogger("").getLevel() == Level.OFF;
                System.out.println("loaded early, initialised " + (isLate ? "late" : "early"));
            }
            default -> System.out.println(hasLoggingLoaded() ? "loaded" : "not loaded");
        }
    }

    public static class Quiet {
        public Quiet() throws Exception {
            var settings = new java.io.ByteArrayInputStream(".level=OFF".getBytes());
            java.util.logging.LogManager.getLogManager().readConfiguration(settings);
        }
    }
}
