// System.arraycopy copies as if through a buffer, checks in a fixed order, and says what was wrong.
import java.util.Arrays;

public class ArrayCopyChecks {
    static void copy(Object source, int from, Object target, int to, int count) {
        try {
            System.arraycopy(source, from, target, to, count);
            System.out.print("copied");
        } catch (NullPointerException e) {
            System.out.print("null");
        } catch (RuntimeException e) {
            System.out.print(e);
        }
        System.out.println(target == null ? "" : " " + Arrays.deepToString(new Object[] {target}));
    }

    public static void main(String[] args) {
        int[] ints = {1, 2, 3, 4, 5};
        copy(ints, 0, ints, 1, 4);
        copy(ints, 2, ints, 0, 3);
        copy(ints, 5, ints, 5, 0);
        copy(null, 0, ints, 0, 0);
        copy(ints, 0, null, 0, 0);
        copy("text", 0, ints, 0, 0);
        copy("text", 0, "text", 0, 0);
        copy(ints, 0, "text", 0, 0);
        copy(ints, -1, new long[1], 0, 0);
        copy(new byte[1], 0, new boolean[1], 0, 1);
        copy(ints, 0, new Object[1], 0, 1);
        copy(new Object[1], 0, ints, 0, 1);
        for (Object array : new Object[] {new char[] {'a', 'b'}, new String[] {"a", "b"}}) {
            copy(array, -1, array, -1, -1);
            copy(array, 0, array, -1, -1);
            copy(array, 0, array, 0, -1);
            copy(array, 1, array, 1, 2);
            copy(array, 0, array, 1, 2);
            copy(array, Integer.MAX_VALUE, array, 0, Integer.MAX_VALUE);
        }
        copy(new String[] {"a", "b"}, 0, new Object[2], 0, 2);
        copy(new Object[] {"a", null, 1, "d"}, 0, new String[] {"w", "x", "y", "z"}, 0, 4);
        copy(new Integer[] {null, 1}, 0, new String[] {"x", "y"}, 0, 2);
        copy(new int[][] {ints}, 0, new long[1][], 0, 1);
    }
}
