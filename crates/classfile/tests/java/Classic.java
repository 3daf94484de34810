import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.Serializable;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/** Seeds for mutation that use only what class-file version 49 has. */
final class Classic {
    interface Shape extends Serializable {
        int SIDES = 4;
        String NAME = "formé\0";

        double area(long scale) throws IOException;
    }

    static final class Numbers {
        static final long BIG = 1L << 40;
        static volatile float last;

        static double mix(int i, long l, float f, double d) {
            long shifted = l << i | l >>> 3 ^ BIG;
            last = f = -f * i % 2.5f;
            for (short s = 0; s < i; s++) {
                d += (byte) s > (char) shifted ? f / l : d - 1e9;
                i -= 300;
            }
            return d < f || l == shifted ? (int) d : (long) f;
        }

        static int choose(int key) {
            switch (key) {
                case 1: return 5;
                case 2: key++; break;
                case 3: return -1;
                default:
            }
            switch (key) {
                case -70000: return 1;
                case 9: return 70000;
                default: return key;
            }
        }
    }

    static final class Tables {
        long total;

        Object fill(int n, boolean[] flags, char[] text) {
            long[] longs = new long[n];
            double[][] grid = new double[n][2];
            String[] names = {"a", null};
            long copy = longs[0] = total++;
            grid[1][0] += longs[1]++ + copy;
            flags[0] = text[n]++ > names[0].length();
            Object[] either = n > 0 ? names : new Integer[n];
            Cloneable any = flags[1] ? grid.clone() : longs;
            return either.length > 1 && any instanceof int[] ? (int[]) any : either[0];
        }
    }

    static final class Guarded extends FilterOutputStream {
        Guarded(boolean small) {
            super(new ByteArrayOutputStream(small ? 1 : 99));
        }

        Guarded() {
            this(false);
        }

        int send(Guarded other, Shape shape) throws IOException {
            int sent = 0;
            try {
                synchronized (other) {
                    other.out.write(sent++);
                    out = other.out;
                }
                super.flush();
                return (int) shape.area(2);
            } catch (IllegalStateException | ArithmeticException e) {
                throw new IOException(e);
            } finally {
                other.write(sent);
            }
        }
    }

    abstract class Inner<T extends Number> extends AbstractList<T> implements Cloneable {
        native void absent();

        Object merge(T value, boolean linked) throws CloneNotSupportedException {
            AbstractList<Object> list = linked ? new LinkedList<Object>() : new ArrayList<Object>(modCount);
            Number number = value;
            while (list.add(Classic.this)) {
                number = number == null ? (Number) Integer.valueOf(1) : (Number) Long.valueOf(number.longValue());
            }
            List<Object> view = list;
            return view.isEmpty() ? clone() : new Object() {
                @Override
                public String toString() {
                    return Inner.class.getName();
                }
            };
        }
    }
}
