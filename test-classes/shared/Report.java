package shared;

import java.util.Arrays;
import java.util.function.Function;

/** Prints a case's findings, one labelled line each. */
public final class Report {
    public interface Probe {
        Object run() throws Throwable;
    }

    /** Uses no lambda or string concatenation, so that the cases in core need no invokedynamic. */
    public static void show(String label, Object... values) {
        StringBuilder line = new StringBuilder(label).append(':');
        for (Object value : values) line.append(' ').append(text(value));
        System.out.println(line);
    }

    /** Shows the result, or the class of what was thrown. */
    public static void probe(String label, Probe probe) {
        show(label, outcome(probe, thrown -> thrown.getClass().getName()));
    }

    /** Shows the result, or what was thrown with its message and cause. Addresses and hashes are left out. */
    public static void explain(String label, Probe probe) {
        String outcome = outcome(probe, thrown ->
            thrown + (thrown.getCause() == null ? "" : " from " + thrown.getCause().getClass().getName()));
        show(label, outcome.replaceAll("(\\$\\d+)?/0x\\p{XDigit}+| ?@\\p{XDigit}{4,}", ""));
    }

    private static String outcome(Probe probe, Function<Throwable, String> describe) {
        try {
            return text(probe.run());
        } catch (Throwable thrown) {
            return "throws " + describe.apply(thrown);
        }
    }

    private static String text(Object value) {
        // The wrapper lets one call show an array of any type.
        String wrapped = Arrays.deepToString(new Object[] {value});
        return wrapped.substring(1, wrapped.length() - 1);
    }
}
