// flags: -XX:+IgnoreUnrecognizedVMOptions -Dsun.misc.unsafe.memory.access=allow
// Unsafe reads and writes fields, statics, elements and native memory, aligned or not.
import static shared.Report.show;

import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import sun.misc.Unsafe;

@SuppressWarnings({"removal", "deprecation"})
public class UnsafeAccess {
    static String shared = "static";
    boolean flag;
    byte small = -2;
    char letter = '\uffee';
    short medium = -3;
    float single;
    long wide = -1L << 40;
    Object reference;
    int constructed = 7;

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        Unsafe u = (Unsafe) field.get(null);
        long[] at = new long[7];
        String[] names = {"flag", "small", "letter", "medium", "single", "wide", "reference"};
        for (int i = 0; i < at.length; i++) at[i] = u.objectFieldOffset(UnsafeAccess.class.getDeclaredField(names[i]));

        UnsafeAccess o = new UnsafeAccess();
        show("read", u.getByte(o, at[1]), (int) u.getCharVolatile(o, at[2]), u.getShort(o, at[3]), u.getLong(o, at[5]));
        u.putBooleanVolatile(o, at[0], true);
        u.putFloat(o, at[4], -1.5f);
        show("written", o.flag, o.small, o.single);
        show("swap", u.compareAndSwapLong(o, at[5], 0, 1), u.compareAndSwapLong(o, at[5], -1L << 40, 2), o.wide);
        System.gc();
        show("old to young", u.compareAndSwapObject(o, at[6], null, new int[] {42}));
        for (int i = 0; i < 2000; i++) shared = new String(new char[10_000]).substring(9_999) + "static";
        show("survived", o.reference);

        Field statics = UnsafeAccess.class.getDeclaredField("shared");
        u.putObject(u.staticFieldBase(statics), u.staticFieldOffset(statics), "replaced");
        show("static", shared);
        show("no constructor", ((UnsafeAccess) u.allocateInstance(UnsafeAccess.class)).constructed);
        for (Class<?> type : new Class<?>[] {Runnable.class, Number.class, int[].class, Class.class}) {
            try {
                u.allocateInstance(type);
            } catch (Exception e) {
                show("refused", e.getClass());
            }
        }

        byte[] bytes = new byte[12];
        long base = u.arrayBaseOffset(byte[].class), memory = u.reallocateMemory(u.allocateMemory(4), 16);
        u.setMemory(memory, 16, (byte) 9);
        u.putLong(memory + 3, 0x0102030405060708L);
        u.copyMemory(null, memory + 1, bytes, base, 12);
        u.freeMemory(memory);
        show("unaligned", bytes, u.getInt(bytes, base + 1), u.getBoolean(bytes, base + 2), u.arrayIndexScale(long[].class));
        ByteBuffer swapped = ByteBuffer.allocateDirect(32).order(ByteOrder.BIG_ENDIAN);
        swapped.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8});
        show("swapped", swapped.get(3), swapped.get(28), swapped.get(31));
        short[] shorts = new short[15];
        long[] longs = new long[3];
        swapped.position(1).asShortBuffer().get(shorts);
        swapped.position(3).asLongBuffer().get(longs);
        show("swapped at odd addresses", shorts, longs);
    }
}
