// The Java half of table.c, which calls every function in JNI's table and prints what it sees.
import java.io.InputStream;
import java.nio.ByteBuffer;

public class JniTable {
    static class Base {
        boolean z = true; byte b = -2; char c = '\uffee'; short s = -300; int i = 1 << 30;
        long j = -1L << 40; float f = 1.5f; double d = -2.25; Object l = "field";
        static boolean sz = true; static byte sb = -3; static char sc = '\u8001'; static short ss = -400; static int si = -5;
        static long sj = 1L << 50; static float sf = 0.25f; static double sd = 1e100; static Object sl = "static field";

        Base() { }
        Base(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
            this.l = "built from " + z + b + (int) c + s + i + j + f + d + l;
        }

        // The arguments are of the kinds that C's variadic calls promote.
        boolean z(byte x, float y) { return x < y; }
        byte b(byte x, float y) { return (byte) (x * y); }
        char c(byte x, float y) { return (char) (x * y); }
        short s(byte x, float y) { return (short) (x * y); }
        int i(byte x, float y) { return (int) (x * y); }
        long j(byte x, float y) { return (long) (x * y) << 33; }
        float f(byte x, float y) { return x * y; }
        double d(byte x, float y) { return x / (double) y; }
        Object l(byte x, float y) { return x + " " + y; }
        void v(byte x, float y) { System.out.println("Base.v " + x + " " + y); }

        static boolean sz(byte x, float y) { return x > y; }
        static byte sb(byte x, float y) { return (byte) (x + y); }
        static char sc(byte x, float y) { return (char) (x + y); }
        static short ss(byte x, float y) { return (short) (x + y); }
        static int si(byte x, float y) { return (int) (x + y); }
        static long sj(byte x, float y) { return (long) (x + y) << 33; }
        static float sf(byte x, float y) { return x + y; }
        static double sd(byte x, float y) { return x - (double) y; }
        static Object sl(byte x, float y) { return y + " " + x; }
        static void sv(byte x, float y) { System.out.println("Base.sv " + x + " " + y); }

        @Override public String toString() { return getClass().getSimpleName() + " " + l + " " + i; }
    }

    static class Derived extends Base implements Runnable {
        @Override int i(byte x, float y) { return 1000; }
        @Override Object l(byte x, float y) { return "overridden"; }
        @Override void v(byte x, float y) { System.out.println("Derived.v"); }
        @Override public void run() {
            Thread thread = Thread.currentThread();
            System.out.println("run on " + thread.getName() + ", daemon " + thread.isDaemon() + ", locked " + Thread.holdsLock(this));
        }
    }

    static class DefinedFromC {
        static { System.out.println("DefinedFromC is initialised"); }
        static int answer = 42;
    }

    static void fail() { throw new IllegalStateException("from Java"); }
    static int bounce(int depth) { return depth == 0 ? 0 : 1 + recurse(depth - 1); }

    static native void classes(byte[] definition, ClassLoader loader);
    static native void members(Derived object);
    static native void strings(String text);
    static native void arrays();
    static native void references();
    static native void exceptions();
    static native void threads(Derived object);
    static native ByteBuffer buffers(ByteBuffer direct, ByteBuffer onHeap);
    static native void register(boolean on);
    static native int registered(int x);
    static native int recurse(int depth);
    static native int overloaded(int x);
    static native int overloaded(String[] texts);
    static native byte narrow_é(int x);
    synchronized native double spilled(byte a, double b, short c, float d, char e, double f, int g, float h, long i, double j,
            boolean k, float l, Object m, double n, int o, float p, long q, double r);

    public static void main(String[] args) throws Exception {
        System.loadLibrary("table");
        try (InputStream in = JniTable.class.getResourceAsStream("JniTable$DefinedFromC.class")) {
            classes(in.readAllBytes(), new ClassLoader(null) { });
        }
        members(new Derived());
        strings("a\0é€\ud83d\ude00z");
        arrays();
        references();
        try {
            exceptions();
        } catch (ArithmeticException e) {
            System.out.println(e + ", thrown in a native frame: " + e.getStackTrace()[0].isNativeMethod());
        }
        threads(new Derived());
        ByteBuffer direct = ByteBuffer.allocateDirect(8);
        ByteBuffer wrapped = buffers(direct, ByteBuffer.allocate(8));
        System.out.println(direct.get(3) + " " + wrapped.capacity() + " " + (char) wrapped.get(1));
        System.out.println(recurse(50) + " " + overloaded(4) + " " + overloaded(new String[3]) + " " + narrow_é(0x1280));
        System.out.println(new JniTable().spilled((byte) -1, 2, (short) -3, 4, '\uffff', 6, 7, 8, 9, 10, true, 12, "m", 14, 15, 16, 17, 18));
        try {
            recurse(Integer.MAX_VALUE);
        } catch (StackOverflowError e) {
            System.out.println("recursion through C overflows the stack");
        }
        for (boolean on : new boolean[] {true, false}) {
            register(on);
            try {
                System.out.println(registered(20));
            } catch (UnsatisfiedLinkError e) {
                System.out.println(e);
            }
        }
    }
}
