// Loops that are hot already run off the end of a mapped file. Each throws at exactly that access,
// with its variables as they were, and goes on once the file has grown back.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Field;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import sun.misc.Unsafe;

public class HotMapping {
    static final int KEPT = 4096, SIZE = 2 * KEPT;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** Has a loop for each kind of access, so that each is compiled by itself. It counts the bytes passed. */
    abstract static class Sweep {
        int passed;

        abstract void over(ByteBuffer map);
    }

    /** Here the optimizer cannot know whether the place is in the heap. */
    static class EitherPlace extends Sweep {
        final long[] array = new long[1];

        void over(ByteBuffer map) {
            long address = addressOf(map);
            for (int at = 0; at < SIZE; at += 8, passed += 8) {
                copy(array, Unsafe.ARRAY_LONG_BASE_OFFSET);
                copy(null, address + at);
            }
        }

        static void copy(Object base, long offset) {
            UNSAFE.putLong(base, offset, UNSAFE.getLong(base, offset));
        }

        static long addressOf(ByteBuffer map) {
            try {
                return UNSAFE.getLong(map, UNSAFE.objectFieldOffset(Buffer.class.getDeclaredField("address")));
            } catch (NoSuchFieldException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final List<Sweep> SWEEPS = List.of(
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8) passed += 8 + map.get(at) + map.getChar(at) + map.getShort(at);
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8, passed += 8) map.getLong(at);
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                double sum = 0;
                int at = 0;
                try {
                    for (; at < SIZE; at += 8) sum += 4 + map.getDouble(at);
                } finally {
                    passed = (int) sum + at / 2;
                }
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8, passed += 8) map.put(at, (byte) 0).putShort(at, (short) 0);
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                try {
                    for (map.rewind(); map.hasRemaining(); ) map.putInt(0).putFloat(0);
                } finally {
                    // A put moves the position before it stores.
                    passed = map.position() / 8 * 8;
                }
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8, passed += 8) INTS.setVolatile(map, at, 0);
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8) passed += LONGS.compareAndSet(map, at, 0L, 0L) ? 8 : 0;
            }
        },
        new Sweep() {
            void over(ByteBuffer map) {
                for (int at = 0; at < SIZE; at += 8) passed += 8 + (int) INTS.getAndAdd(map, at, 0);
            }
        },
        new EitherPlace());

    static String outcome(Sweep sweep, ByteBuffer map) {
        sweep.passed = 0;
        try {
            sweep.over(map);
            return "passes " + sweep.passed;
        } catch (InternalError expected) {
            return "fails at " + sweep.passed;
        }
    }

    public static void main(String[] args) throws Exception {
        FileChannel file = FileChannel.open(Path.of(args[0]), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        ByteBuffer map = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
        for (Sweep sweep : SWEEPS) {
            for (int round = 0; round < 200; round++) outcome(sweep, map);
            file.truncate(KEPT);
            String first = outcome(sweep, map), second = outcome(sweep, map);
            file.write(ByteBuffer.allocate(1), SIZE - 1);
            System.out.println(first + ", " + second + ", " + outcome(sweep, map));
        }
    }
}
