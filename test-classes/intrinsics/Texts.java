// Strings and builders in both coders, at lengths around every block size, and with bad arguments.
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

public class Texts {
    static final Random RANDOM = new Random(1);
    static final int[] LENGTHS = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130};
    // The last has characters whose bytes, taken across a boundary, look like one another.
    static final String[] ALPHABETS = {"ab", "ab\u007f\u0080\u00ff", "ab\u00ff\u0100\uffff", "a\u6100\u6161"};

    static void show(Object... values) {
        StringBuilder line = new StringBuilder();
        for (char c : Arrays.deepToString(values).toCharArray()) {
            line.append(c >= ' ' && c <= '~' ? String.valueOf(c) : "<" + (int) c + ">");
        }
        System.out.println(line);
    }

    static void fails(Runnable action) {
        try {
            action.run();
            show("no exception");
        } catch (RuntimeException e) {
            show(e.getClass().getName());
        }
    }

    static String text(String alphabet, int length) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) {
            chars[i] = alphabet.charAt(RANDOM.nextInt(alphabet.length()));
        }
        return new String(chars);
    }

    static void compare(String left, String right) {
        int from = RANDOM.nextInt(left.length() + 3) - 1;
        show(left.equals(right), left.compareTo(right), right.compareTo(left), left.indexOf(right),
                left.indexOf(right, from), new StringBuilder(left).indexOf(right, from), (left + right).indexOf(right));
    }

    static void convert(String text) {
        char[] chars = new char[text.length() + 3];
        text.getChars(0, text.length(), chars, 2);
        show(chars, new String(chars, 2, text.length()).equals(text), text.hashCode());
        for (int c : new int[] {'b', 0xff, 0x100, 0x6161, 0x10061, -1}) {
            show(text.indexOf(c), text.indexOf(c, text.length() / 2), text.indexOf(c, -5));
        }
        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            byte[] bytes = text.getBytes(charset);
            ByteBuffer encoded = charset.encode(CharBuffer.wrap(chars));
            show(bytes, new String(bytes, charset), encoded.hashCode(), charset.decode(encoded));
        }
    }

    static void build(String alphabet) {
        List<StringBuilder> builders = List.of(new StringBuilder(), new StringBuilder(0), new StringBuilder(5),
                new StringBuilder(text(alphabet, 3)));
        for (StringBuilder builder : builders) {
            for (int step = 0; step < 40; step++) {
                switch (RANDOM.nextInt(7)) {
                    case 0, 1 -> builder.append(text(alphabet, 1).charAt(0));
                    case 2 -> builder.append(RANDOM.nextInt() >> RANDOM.nextInt(32));
                    case 3 -> builder.append(text(alphabet, RANDOM.nextInt(20)));
                    case 4 -> builder.append(text("x\u00e9", RANDOM.nextInt(50)));
                    case 5 -> builder.append((String) null);
                    default -> builder.setLength(RANDOM.nextInt(builder.length() + 1) / 2);
                }
                // `equals` fails if a string has the wrong coder.
                String built = builder.toString();
                show(built.hashCode(), builder.capacity(), built.equals(new String(built.toCharArray())));
            }
        }
        StringBuffer buffer = new StringBuffer(text(alphabet, 9));
        show(buffer.capacity(), buffer.append(1).append('c').append("s"), buffer.toString(), new StringBuffer().capacity(),
                new StringBuffer(3).capacity());
    }

    public static void main(String[] args) {
        for (String alphabet : ALPHABETS) {
            for (int length : LENGTHS) {
                String text = text(alphabet, length);
                convert(text);
                convert("a".repeat(length) + text(alphabet, 3));
                List<String> others = new ArrayList<>(List.of(new String(text.toCharArray()), text.substring(length / 2),
                        text.substring(0, length / 2)));
                for (String other : ALPHABETS) {
                    others.add(text(other, RANDOM.nextInt(4)));
                    others.add(text.substring(0, Math.max(length - 1, 0)) + text(other, 1));
                }
                others.forEach(other -> compare(text, other));
            }
            build(alphabet);
        }
        // A search so slow that it is left to the bytecode.
        compare("\u0100".repeat(4200) + "a", "\u0100".repeat(2100) + "a");
        for (int number : new int[] {0, -1, 9, 10, 99, 100, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
            show(Integer.toString(number), new StringBuilder("\u0100").append(number));
        }
        show(new StringBuilder().toString() == "");
        fails(() -> new StringBuilder(-1));
        fails(() -> new StringBuilder((String) null));
        for (String text : List.of("abc", "ab\u0100")) {
            fails(() -> text.getChars(0, 3, new char[2], 0));
            fails(() -> text.getChars(0, 3, new char[3], -1));
            fails(() -> text.getChars(0, 3, null, 0));
            fails(() -> text.indexOf(null));
            fails(() -> new String(text.toCharArray(), 2, 2));
        }
    }
}
