// Math's elementary functions may differ between VMs in the last digit, but only within their specification.
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;

public class Elementary {
    record Function(String name, DoubleUnaryOperator math, DoubleUnaryOperator strict) {}

    static final List<Function> FUNCTIONS = List.of(
        new Function("sin", Math::sin, StrictMath::sin),
        new Function("cos", Math::cos, StrictMath::cos),
        new Function("tan", Math::tan, StrictMath::tan),
        new Function("exp", Math::exp, StrictMath::exp),
        new Function("log", Math::log, StrictMath::log),
        new Function("log10", Math::log10, StrictMath::log10),
        new Function("cbrt", Math::cbrt, StrictMath::cbrt),
        new Function("pow", x -> Math.pow(Math.abs(x), x / 7), x -> StrictMath.pow(Math.abs(x), x / 7)),
        new Function("atan2", x -> Math.atan2(x, 1 - x), x -> StrictMath.atan2(x, 1 - x)));

    static final double[] SPECIAL = {
        Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 0.0, -0.0, 1, -1, 2, -2, 4, -4,
    };

    /** With an argument, prints Math's own digits, on which only the engines of one VM must agree. */
    public static void main(String[] args) {
        for (Function function : FUNCTIONS) {
            Random random = new Random(1);
            long digits = 0;
            int far = 0;
            for (int i = 0; i < 5000; i++) {
                double x = Math.scalb(random.nextDouble() - 0.5, random.nextInt(i % 10 == 0 ? 1000 : 12));
                double result = function.math.applyAsDouble(x);
                double strict = function.strict.applyAsDouble(x);
                digits = digits * 31 + Double.doubleToLongBits(args.length > 0 ? result : strict);
                // Each is within one unit in the last place of the true value.
                far += Math.abs(Double.doubleToLongBits(result) - Double.doubleToLongBits(strict)) > 2 ? 1 : 0;
            }
            System.out.print(function.name + " " + digits + " " + far);
            for (int i = 0; i < 5; i++) {
                System.out.print(" " + function.math.applyAsDouble(SPECIAL[i]));
            }
            System.out.println();
        }
        for (double x : SPECIAL) {
            for (double y : SPECIAL) {
                System.out.print(Math.pow(x, y) + " " + Math.atan2(x, y) + " ");
            }
            System.out.println(Math.pow(x * x, 0.5) + " " + Math.pow(-1 / x, 3));
        }
        int inexact = 0;
        for (long base = -300; base <= 300; base++) {
            long power = 1;
            for (int exponent = 0; exponent < 60 && Math.abs(power) <= 1L << 53; exponent++, power *= base) {
                inexact += Math.pow(base, exponent) == power ? 0 : 1;
            }
        }
        for (int exponent = 0; exponent <= 22; exponent++) {
            inexact += Math.log10(Double.parseDouble("1e" + exponent)) == exponent ? 0 : 1;
        }
        System.out.println(inexact + " inexact");
    }
}
