// jdk: 21
// The high half of an unsigned product.
public class UnsignedProducts {
    public static void main(String[] args) {
        long[] longs = {0, 1, -1, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE, 0x9e3779b97f4a7c15L};
        for (long x : longs) {
            for (long y : longs) {
                System.out.println(Math.unsignedMultiplyHigh(x, y));
            }
        }
    }
}
