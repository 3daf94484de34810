import com.sun.jna.*;
import com.sun.jna.ptr.LongByReference;
import java.util.Arrays;

public class JnaDriver {
    public interface Order extends Callback { int invoke(Pointer a, Pointer b); }

    public interface Start extends Callback { Pointer invoke(Pointer argument); }

    @Structure.FieldOrder({"quotient", "remainder"})
    public static class Division extends Structure implements Structure.ByValue { public int quotient, remainder; }

    public interface C extends Library {
        Division div(int a, int b);
        int snprintf(byte[] buffer, long size, String format, Object... arguments);
        long wcslen(WString text);
        int close(int descriptor) throws LastErrorException;
        void qsort(int[] items, long count, long size, Order order);
        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);
        int pthread_join(long thread, LongByReference result);
        void no_such_function();
    }

    static class Direct {
        static { Native.register("m"); }
        static native double hypot(double x, double y);
        static native float ldexpf(float x, int exponent);
    }

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        Division division = c.div(47, 5);
        System.out.println(division.quotient + " " + division.remainder + " " + c.wcslen(new WString("größe")));
        byte[] buffer = new byte[64];
        c.snprintf(buffer, buffer.length, "%s %d %.3f", "text", 42, Math.PI);
        System.out.println(Native.toString(buffer) + " " + Direct.hypot(3, 4) + " " + Direct.ldexpf(1.5f, 4));
        int[] items = {5, 3, 9, 1, 7};
        c.qsort(items, items.length, 4, (a, b) -> { System.gc(); return a.getInt(0) - b.getInt(0); });
        System.out.println(Arrays.toString(items));

        Thread main = Thread.currentThread();
        Start start = argument -> argument.share(Thread.currentThread() == main ? 0 : 1);
        LongByReference thread = new LongByReference(), result = new LongByReference();
        c.pthread_create(thread, null, start, new Pointer(41));
        c.pthread_join(thread.getValue(), result);
        java.lang.ref.Reference.reachabilityFence(start);
        System.out.println(result.getValue());
        try { c.close(-1); } catch (LastErrorException e) { System.out.println("errno " + e.getErrorCode()); }
        try { c.no_such_function(); } catch (UnsatisfiedLinkError e) { System.out.println("no such function"); }
    }
}
