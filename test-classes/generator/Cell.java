import java.util.Arrays;

/** What generated code works on: fields and arrays of every type, and methods to call and override. */
public class Cell implements Weighable {
    /** A second class for virtual calls, casts and array stores to meet. */
    public static final class Twin extends Cell {
        @Override public int weigh(int x) { return x * 3 - fieldI; }
        @Override public Cell follow() { return this; }
    }

    public static final class Failure extends RuntimeException {
        Failure() { super(null, null, false, false); }
    }

    // Generated code finds a field by its type's descriptor.
    boolean fieldZ; byte fieldB; char fieldC; short fieldS; int fieldI; long fieldJ; float fieldF; double fieldD;
    Cell fieldL;
    static boolean staticZ; static byte staticB; static char staticC; static short staticS; static int staticI;
    static volatile long staticJ; static float staticF; static double staticD; static Cell staticL;
    static boolean[] arrayZ; static byte[] arrayB; static char[] arrayC; static short[] arrayS; static int[] arrayI;
    static long[] arrayJ; static float[] arrayF; static double[] arrayD; static Cell[] arrayL;

    /** The checksum of what callees saw. */
    static long noted;
    /** Whether hashes cover stack traces, array elements and every field, which is too slow to do always. */
    static boolean thorough;

    /** True in a few late calls, so that optimized code meets paths which it has left out. */
    static boolean rareZ;
    /** Zero, except in some of those calls. Loops add it to their bounds. */
    static int rareI;
    /** An instance of the generated class, until `ticks` runs out and one of its subclass takes over. */
    static Cell peerL;
    static int ticks;
    /** Too many classes for a call to be inlined, so the subclass loads while optimized callers wait. */
    private static final Runnable[] CLOCKS = {() -> countDown(), () -> countDown(), () -> countDown(), () -> countDown()};

    public Cell() { fieldL = this; }

    /** The one constructor that stores `this` nowhere, and so lets the object stay confined. */
    Cell(Cell next, int i) {
        fieldL = next;
        fieldI = i;
    }

    Cell(int i, double d) {
        this();
        fieldI = i;
        fieldD = d;
    }

    /** The generated method. */
    long run(int i, long j, float f, double d, Cell cell) { return 0; }

    @Override public int weigh(int x) { return x + fieldI; }
    public Cell follow() { return fieldL; }
    public double scale(double x, long y) { return x * fieldF + y; }

    static void reset(int salt) {
        staticZ = true; staticB = -3; staticC = 0xfff0; staticS = -300; staticI = salt; staticJ = -salt; staticF = 1.5f; staticD = -0.75;
        staticL = new Cell(salt, 2);
        arrayZ = new boolean[] {true, false, false, true, true, false, true, false};
        arrayB = new byte[] {0, 1, -1, 127, -128, 5, -77, (byte) salt};
        arrayC = new char[] {0, 1, 0xffff, 0x8000, 'a', 255, 256, (char) salt};
        arrayS = new short[] {0, 1, -1, 32767, -32768, 300, -77, (short) salt};
        arrayI = new int[] {0, 1, -1, Integer.MAX_VALUE, Integer.MIN_VALUE, 33, -77, salt};
        arrayJ = new long[] {0, 1, -1, Long.MAX_VALUE, Long.MIN_VALUE, 1L << 32, -77, salt};
        arrayF = new float[] {0, -0f, 1, Float.NaN, Float.NEGATIVE_INFINITY, 3e9f, -0.3f, salt};
        arrayD = new double[] {0, -0d, 1, Double.NaN, Double.POSITIVE_INFINITY, -1e19, 0.3, salt};
        arrayL = new Cell[8];
        Arrays.setAll(arrayL, i -> i % 3 == 0 ? new Twin() : new Cell(i, salt));
    }

    static void tick() { CLOCKS[ticks & 3].run(); }

    private static void countDown() {
        if (--ticks == 0) loadLateClass();
    }

    static void loadLateClass() {
        try {
            peerL = (Cell) Class.forName(peerL.getClass().getName().replace("Method", "Late")).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void note(long value) { noted = noted * 31 + value; }

    // Every NaN hashes alike: the specification leaves its bits open.
    static long hash(float value) { return Float.floatToIntBits(value); }
    static long hash(double value) { return Double.doubleToLongBits(value); }

    static long hash(Object value) {
        if (!thorough) {
            return value instanceof Cell c ? c.fieldI : value == null ? 0 : value.getClass().getName().hashCode();
        }
        if (value instanceof Cell c) {
            return (c.fieldZ ? 1 : 0) + c.fieldB * 3 + c.fieldC * 5 + c.fieldS * 7 + c.fieldI * 11L + c.fieldJ * 13
                    + hash(c.fieldF) * 17 + hash(c.fieldD) * 19;
        }
        if (value instanceof Throwable thrown) {
            long hash = thrown.getClass().getName().hashCode();
            for (StackTraceElement frame : thrown.getStackTrace()) {
                hash = hash * 31 + frame.getMethodName().hashCode() + frame.getLineNumber();
            }
            return hash;
        }
        if (value instanceof Cell[] cells) {
            return cells.length == 0 ? 0 : hash(cells[0]) + hash(cells[cells.length - 1]);
        }
        return Arrays.deepHashCode(new Object[] {value});
    }

    /** Covers all that generated code can store to. */
    static long hashStatics() {
        thorough = true;
        Object[] primitives = {staticZ, staticB, staticC, staticS, staticI, staticJ, staticF, staticD,
            arrayZ, arrayB, arrayC, arrayS, arrayI, arrayJ, arrayF, arrayD};
        return Arrays.deepHashCode(primitives) + hash(staticL) * 3 + hash(arrayL) * 5 + noted;
    }
}
