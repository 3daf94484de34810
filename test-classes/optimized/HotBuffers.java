import static shared.Report.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Buffers and handles store through `Unsafe`. Every other way of reading the same bytes sees that. */
public class HotBuffers {
    static final VarHandle INTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final VarHandle FLAGS = MethodHandles.arrayElementVarHandle(boolean[].class);

    static long everyType(ByteBuffer buffer, int seed) {
        buffer.clear().put((byte) -seed).putShort((short) -seed).putChar((char) -seed).putInt(-seed * 65_599)
            .putLong(-seed * 0x1234_5678_9abcL).putFloat(seed / 3f).putDouble(seed / -7.0).flip();
        return buffer.get() + buffer.getShort() + buffer.getChar() + buffer.getInt() + buffer.getLong()
            + Float.floatToIntBits(buffer.getFloat()) + Double.doubleToLongBits(buffer.getDouble());
    }

    static int throughItsArray(ByteBuffer buffer, byte[] array) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += array[3];
            buffer.putInt(0, i);
            sum = 31 * sum + array[3];
            array[2] = (byte) sum;
            sum += buffer.getInt(0);
        }
        return sum;
    }

    static int throughAnotherBuffer(ByteBuffer buffer, ByteBuffer same) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += same.get(7);
            buffer.putLong(0, i);
            sum = 31 * sum + same.get(7);
        }
        return sum;
    }

    static int throughHandles(int[] numbers, boolean[] flags) {
        int sum = 0;
        for (int i = 0; i < 100; i++) {
            sum += numbers[0] + (flags[0] ? 1 : 0);
            INTS.setRelease(numbers, 0, i);
            FLAGS.setOpaque(flags, 0, i % 3 == 0);
            sum = 31 * sum + numbers[0] + (flags[0] ? 1 : 0);
        }
        return sum;
    }

    public static void main(String[] args) {
        ByteBuffer heap = ByteBuffer.allocate(64), direct = ByteBuffer.allocateDirect(64);
        // The last two share a call site with the first two, and with each other.
        for (List<ByteBuffer> buffers : List.of(List.of(direct), List.of(heap), List.of(direct, heap), List.of(heap, direct))) {
            long sum = 0;
            for (int round = 0; round < 2_000; round++) {
                ByteBuffer buffer = buffers.get(round % buffers.size());
                buffer.order(round % 3 == 0 ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
                sum = 31 * sum + everyType(buffer, round) + throughAnotherBuffer(buffer, buffer.duplicate());
            }
            show("buffers", sum);
        }
        long sum = 0;
        for (int round = 0; round < 2_000; round++) {
            sum = 31 * sum + throughItsArray(heap, heap.array()) + throughHandles(new int[1], new boolean[1]);
        }
        show("arrays", sum);
    }
}
