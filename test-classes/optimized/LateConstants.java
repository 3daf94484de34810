import static shared.Report.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigInteger;
import java.util.List;

/** The JDK fills some fields of a constant object at their first use, which may come after the code is hot. */
public class LateConstants {
    static final int HOT = 30_000;
    static final VarHandle ELEMENTS = MethodHandles.arrayElementVarHandle(int[].class);
    static final List<String> NAMES = List.of("zero", "one", "two");
    static final String TEXT = new StringBuilder("late").append(" hash").toString();
    static final BigInteger NUMBER = BigInteger.ONE.shiftLeft(100);

    /** A handle links each way of access when that is first used. */
    static int access(int[] array, int way) {
        switch (way) {
            case 0: return (int) ELEMENTS.get(array, 0);
            case 1: return (int) ELEMENTS.getAndAdd(array, 0, 1);
            default: return (int) ELEMENTS.getAndBitwiseXor(array, 0, 0x55);
        }
    }

    static int cached(int way) {
        return way == 0 ? TEXT.length() : way == 1 ? TEXT.hashCode() : NUMBER.bitLength();
    }

    static int name(int way) {
        try {
            return (way == 0 ? NAMES.get(1) : way == 1 ? NAMES.get(3) : NAMES.get(-1)).length();
        } catch (IndexOutOfBoundsException e) {
            return -way;
        }
    }

    public static void main(String[] args) {
        int[] array = {7};
        for (int way = 0; way < 3; way++) {
            long accessed = 0, read = 0, named = 0;
            for (int i = 0; i < HOT; i++) {
                accessed += access(array, way);
                read += cached(way);
                named += name(i % 1000 == 999 ? way : 0);
            }
            show("way " + way, accessed, read, named);
        }
    }
}
