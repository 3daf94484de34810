// Bulk reads of big-endian numbers from a direct buffer, as a file format or protocol has them.
import java.nio.ByteBuffer;

public class SwappedCopy {
    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        ByteBuffer page = ByteBuffer.allocateDirect(1 << 18);
        short[] shorts = new short[1 << 17];
        int[] ints = new int[1 << 16];
        long[] longs = new long[1 << 15];
        long sum = 0;
        for (int i = 0; i < 3000 * scale; i++) {
            page.putLong(0, i * 0x0102030405060708L);
            page.asShortBuffer().get(shorts);
            page.asIntBuffer().get(ints);
            page.asLongBuffer().get(longs);
            sum += shorts[1] + ints[1] + longs[0];
        }
        System.out.println(sum);
    }
}
