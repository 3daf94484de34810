import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Seeds for mutation that use the constants and attributes of recent class-file versions. */
sealed interface Modern {
    @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
    @interface Marked {
        Deprecated[] nested() default {};

        Colour colour() default Colour.RED;
    }

    enum Colour { RED, GREEN }

    @Marked(nested = {@Deprecated(since = "1"), @Deprecated}, colour = Colour.GREEN)
    @SuppressWarnings("unused")
    @Deprecated
    record Pair<T>(T first, long second) implements Modern {
        @Override
        public String describe() throws IllegalStateException {
            return Modern.super.describe() + first + '\ud800' + second;
        }
    }

    final class Lambdas implements Modern {
        private int count;

        Supplier<Object> make(double scale, Object value) {
            LongSupplier next = () -> (long) (count++ * scale);
            Function<CharSequence, Integer> length = CharSequence::length;
            return value instanceof String text && length.apply(text) > 0 ? next::getAsLong : Lambdas::new;
        }
    }

    default String describe() {
        return secret(of());
    }

    private String secret(Modern other) {
        return other == this ? "same" : "😀";
    }

    static Modern of() {
        return new Pair<>(Colour.RED, 2);
    }
}
