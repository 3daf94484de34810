import java.util.List;
import java.util.function.Supplier;

/** Prints the line and message of a NullPointerException for each kind of null expression. */
final class Nulls {
    static Nulls shared;
    static int[][][][][][][] deep = new int[1][1][1][1][1][1][];
    Nulls next;
    long wide;
    int index;
    Object[] items;

    static Nulls none(String a, StringBuilder b, Object[] c, java.util.Objects d, long e) {
        return null;
    }

    int zero() {
        return 0;
    }

    @SuppressWarnings("null")
    Object fail(int which, long pad, Nulls argument, Nulls changed, int[] ints) {
        Nulls local = null;
        Nulls ring = new Nulls();
        ring.next = ring;
        Nulls[] array = new Nulls[400];
        int[] indices = new int[1];
        changed = null;
        switch (which) {
            case 0: return local.next;
            case 1: argument.wide = pad; break;
            case 2: return changed.zero();
            case 3: return this.next.next;
            case 4: return shared.index;
            case 5: return ints.length;
            case 6: return ints[which];
            case 7: ((double[]) null)[0] = 1; break;
            case 8: return ((boolean[]) (Object) local)[0];
            case 9: items[0] = ring; break;
            case 10: throw null;
            case 11: synchronized (local) { return 1; }
            case 12: return none("", null, null, null, 1).toString();
            case 13: return array[which].index;
            case 14: return array[300].index;
            case 15: return array[indices[indices[0]]].index;
            case 16: return array[zero()].index;
            case 17: return array[which + 1].index;
            case 18: return array[ring.index].index;
            case 19: return ring.next.next.next.next.next.next.items.length;
            case 20: return deep[0][0][0][0][0][0][0];
            case 21: return (which > 0 ? local : argument).index;
            case 22: return new Nulls().next.index;
            case 23: return (new Nulls[1])[0].index;
            case 24: return ((List<?>) null).toArray(new String[0]);
            case 25: return ((String) null).contentEquals(new StringBuffer());
            case 26: return ((StringBuilder) null).append("");
            case 27: return (local = argument).wide++;
            case 28: return array[(int) pad].index;
            case 29: return ((Supplier<Nulls>) () -> null).get().next;
            case 30: return (which > 0 ? ring : this).items[0];
            case 31: try { return 1 / zero(); } catch (ArithmeticException e) { return changed.index; }
            case 32: if (pad > 0) { argument = ring; } return argument.index;
            case 33: if (pad == 0) { argument = null; } else { pad++; } return argument.index;
            case 34: which++; return array[which].index;
            case 35: for (Nulls walker = argument; ; walker = walker.next) { pad += walker.wide; }
            case 36: while (pad < 9) { pad += argument.wide; argument = ring; } break;
            case 37: return (which < 0 ? local : argument).index;
            case 38: return array[which > 0 ? 1 : 2].index;
            case 39: return array[100000 / 1000 * zero()].items[pad > 0 ? 0 : 1];
            case 40: return (new Nulls[100001])[100000].index;
            case 41: return ((int[]) null).clone();
            case 42: if (pad != 0) { pad++; } else { argument = null; } return argument.index;
            default: return null;
        }
        return null;
    }

    public static void main(String[] args) {
        for (int which = 0; which <= 42; which++) {
            try {
                new Nulls().fail(which, 0, null, null, null);
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getLineNumber() + " " + e.getMessage());
            }
        }
    }
}
