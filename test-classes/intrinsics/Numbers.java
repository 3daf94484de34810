// BigInteger's products, powers and shifts over odd and even word counts, and Math at its edges.
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongSupplier;

public class Numbers {
    static final Random RANDOM = new Random(1);
    static final double[] EDGES = {0.0, -0.0, 1, -1, 2, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
    static final double[] TIES = {0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, -0.49999999999999994, 0.49999997f, -0.2,
        8388609, 4503599627370497.0, 3e9, -3e9, 1e19, -1e19, Double.MIN_VALUE, -Double.MIN_VALUE, Double.MAX_VALUE};

    static void show(Object... values) {
        System.out.println(Arrays.toString(values));
    }

    static Object attempt(LongSupplier action) {
        try {
            return action.getAsLong();
        } catch (ArithmeticException e) {
            return e.getMessage();
        }
    }

    static BigInteger ones(int bits) {
        return BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
    }

    static void bigIntegers() {
        int[] sizes = {1, 32, 33, 64, 65, 96, 128, 160, 700, 1024, 2080, 4200};
        for (int bits : sizes) {
            for (BigInteger x : List.of(new BigInteger(bits, RANDOM), ones(bits))) {
                for (int other : sizes) {
                    BigInteger y = new BigInteger(other, RANDOM).negate(), power = new BigInteger(20, RANDOM);
                    show(x.multiply(y).hashCode(), x.multiply(ones(other)).hashCode(), x.modPow(power, ones(other)).hashCode(),
                            y.modPow(power, x.setBit(0)).hashCode(), y.modPow(power, x.setBit(1)).hashCode());
                }
                show(x.multiply(x).toString(16), x.pow(5).hashCode());
                for (int distance : new int[] {1, 7, 31, 32, 33, 95}) {
                    show(x.shiftLeft(distance).hashCode(), x.shiftRight(distance).hashCode(),
                            x.negate().shiftRight(distance).hashCode());
                }
            }
        }
        // Around the sizes that the VM squares in one step, where the library would split them.
        for (int bits : new int[] {6880, 6881, 6913, 6944, 80_000, 80_001, 250_000}) {
            for (BigInteger x : List.of(new BigInteger(bits, RANDOM).negate(), ones(bits), BigInteger.ONE.shiftLeft(bits - 1).setBit(0))) {
                BigInteger square = x.multiply(x);
                show(square.hashCode(), square.bitLength());
            }
        }
        // Beyond the size for which the library uses the Montgomery intrinsics.
        show(new BigInteger(16500, RANDOM).modPow(BigInteger.valueOf(5), ones(16501)).hashCode());
    }

    static void exact(double x) {
        float f = (float) x;
        show(Math.floor(x), Math.ceil(x), Math.rint(x), Math.round(x), Math.round(f));
        for (double y : EDGES) {
            show(Math.min(x, y), Math.max(x, y), Math.min(f, (float) y), Math.max(f, (float) y), Math.atan2(x, y),
                    Math.fma(x, y, -x), Math.fma(f, (float) y, -f));
        }
    }

    // Both results may be one ulp from the true value.
    static void close(String name, DoubleBinaryOperator function, DoubleBinaryOperator strict) {
        int far = 0;
        for (int i = 0; i < 500; i++) {
            double x = Math.scalb(RANDOM.nextDouble(), RANDOM.nextInt(16) - 8), y = RANDOM.nextDouble() * 8 - 4;
            double expected = strict.applyAsDouble(x, y);
            far += Math.abs(function.applyAsDouble(x, y) - expected) <= 2 * Math.ulp(expected) ? 0 : 1;
        }
        show(name, far);
        for (double x : EDGES) {
            show(Arrays.stream(EDGES).mapToObj(y -> (float) function.applyAsDouble(x, y)).toArray());
        }
    }

    public static void main(String[] args) {
        bigIntegers();
        Arrays.stream(EDGES).forEach(Numbers::exact);
        Arrays.stream(TIES).forEach(Numbers::exact);
        show(Math.fma(0.1, 10, -1), Math.fma(0.1f, 10, -1));
        close("sin", (x, y) -> Math.sin(x), (x, y) -> StrictMath.sin(x));
        close("cos", (x, y) -> Math.cos(x), (x, y) -> StrictMath.cos(x));
        close("tan", (x, y) -> Math.tan(x), (x, y) -> StrictMath.tan(x));
        close("exp", (x, y) -> Math.exp(x), (x, y) -> StrictMath.exp(x));
        close("log", (x, y) -> Math.log(x), (x, y) -> StrictMath.log(x));
        close("log10", (x, y) -> Math.log10(x), (x, y) -> StrictMath.log10(x));
        close("cbrt", (x, y) -> Math.cbrt(x), (x, y) -> StrictMath.cbrt(x));
        close("pow", Math::pow, StrictMath::pow);
        close("atan2", Math::atan2, StrictMath::atan2);
        // The specification makes these exact.
        for (int n = 0; n <= 22; n++) {
            show(Math.pow(10, n) == Double.parseDouble("1e" + n), Math.log10(Double.parseDouble("1e" + n)), Math.pow(-3, n));
        }
        long[] longs = {0, 1, -1, 3, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE, RANDOM.nextLong()};
        for (long x : longs) {
            show(Long.reverse(x), Integer.reverse((int) x));
            for (long y : longs) {
                show(attempt(() -> Long.divideUnsigned(x, y)) instanceof Long quotient ? quotient : "none",
                        attempt(() -> Long.remainderUnsigned(x, y)) instanceof Long rest ? rest : "none",
                        attempt(() -> Math.multiplyExact(x, y)));
            }
        }
    }
}
