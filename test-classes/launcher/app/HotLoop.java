package app;

import java.util.Arrays;

/** Calls {@code halfway} from the middle of a long loop in the JDK. */
public class HotLoop {
    static int halfway() {
        return 0;
    }

    public static void main(String[] args) {
        Arrays.setAll(new int[100_000], i -> i == 50_000 ? halfway() : i);
    }
}
