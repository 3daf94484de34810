// flags: -XX:+UseSerialGC -Xms40m -Xmx40m -Xmn8m -XX:PretenureSizeThreshold=512k
// Large arrays start in the old generation. Dropping every other one leaves gaps that a larger array cannot use.
public class Fragments {
    static final int MB = 1 << 20;

    public static void main(String[] args) {
        byte[][] blocks = new byte[28][];
        for (int i = 0; i < blocks.length; i++) {
            blocks[i] = new byte[MB];
            blocks[i][0] = (byte) i;
        }
        for (int i = 0; i < blocks.length; i += 2) {
            blocks[i] = null;
        }
        System.out.println("14 MB are free, in pieces of 1 MB");

        byte[] large = new byte[10 * MB];
        System.out.println("allocated " + large.length / MB + " MB in one piece");
        System.out.println("the last block still holds " + blocks[27][0]);
    }
}
