import static shared.Report.show;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.*;

/** Checksums of arrays and direct buffers, up to sizes that an intrinsic may decline. */
public class LongChecksums {
    public static void main(String[] args) {
        byte[] bytes = new byte[5 << 20];
        byte[] start = new byte[4099];
        new Random(1).nextBytes(start);
        for (int at = 0; at + start.length <= bytes.length; at += start.length) System.arraycopy(start, 0, bytes, at, start.length);
        ByteBuffer direct = ByteBuffer.allocateDirect(bytes.length).put(bytes);
        for (Checksum sum : new Checksum[] {new CRC32(), new Adler32()}) {
            for (int length : new int[] {0, 1, 63, 70_001, bytes.length - 5}) {
                sum.update(bytes, 3, length);
                long ofArray = sum.getValue();
                sum.update(direct.clear().position(5).limit(5 + length));
                show(sum.getClass().getSimpleName(), length, ofArray, sum.getValue(), direct.remaining());
            }
        }
    }
}
