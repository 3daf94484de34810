package app;

import sun.misc.Unsafe;

/** Reads address 8, which is never mapped. */
public class Fault {
    public static void main(String[] args) throws Exception {
        var field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        System.out.println(((Unsafe) field.get(null)).getInt(8));
    }
}
