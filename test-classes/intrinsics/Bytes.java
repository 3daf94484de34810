// Digests, checksums, Base64, buffers and array operations, at lengths around every block size.
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

public class Bytes implements Cloneable {
    static final Random RANDOM = new Random(1);
    long number = 7;
    String name = "field";

    static void show(Object... values) {
        System.out.println(Arrays.deepToString(values));
    }

    static void attempt(Callable<Object> action) {
        try {
            Object result = action.call();
            show(result, result == null ? null : result.getClass());
        } catch (Exception e) {
            show(e.getClass().getName());
        }
    }

    static void sums(byte[] bytes) throws Exception {
        int cut = RANDOM.nextInt(bytes.length / 4 + 1);
        for (String name : List.of("MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/256", "SHA3-256")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(bytes, 0, cut);
            digest.update(bytes, cut, bytes.length - cut);
            show(name, Arrays.hashCode(digest.digest()), Arrays.hashCode(digest.digest(bytes)));
        }
        for (Checksum sum : List.of(new CRC32(), new CRC32C(), new Adler32())) {
            sum.update(0x1f0);
            sum.update(bytes, cut, bytes.length - cut);
            sum.update(ByteBuffer.allocateDirect(bytes.length).put(bytes).position(cut));
            show(sum.getValue());
        }
    }

    static void base64(byte[] bytes) {
        var encoders = List.of(Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder());
        for (Base64.Encoder encoder : encoders) {
            byte[] text = encoder.encode(bytes), spoilt = text.clone();
            show(new String(text));
            if (text.length > 0) {
                spoilt[RANDOM.nextInt(text.length)] = (byte) 0xc1;
            }
            for (Base64.Decoder decoder : List.of(Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder())) {
                attempt(() -> Arrays.equals(decoder.decode(text), bytes));
                attempt(() -> Arrays.hashCode(decoder.decode(spoilt)));
            }
        }
    }

    static void compare(byte[] bytes) {
        int n = bytes.length;
        List<Object> results = new ArrayList<>();
        for (int changed : new int[] {-1, 0, n / 2, n - 1}) {
            byte[] other = bytes.clone();
            if (changed >= 0 && changed < n) {
                other[changed] ^= 0x80;
            }
            char[][] chars = new char[2][n];
            short[] shorts = new short[n];
            int[][] ints = new int[2][n];
            double[][] doubles = new double[2][n];
            for (int i = 0; i < n; i++) {
                doubles[0][i] = ints[0][i] = chars[0][i] = (char) bytes[i];
                doubles[1][i] = ints[1][i] = chars[1][i] = (char) (shorts[i] = other[i]);
            }
            results.addAll(List.of(Arrays.equals(bytes, other), Arrays.mismatch(bytes, other),
                    Arrays.mismatch(bytes, n / 3, n, other, n / 3, n), Arrays.equals(chars[0], chars[1]),
                    Arrays.compare(chars[0], chars[1]), Arrays.mismatch(ints[0], ints[1]),
                    Arrays.mismatch(doubles[0], doubles[1]),
                    ByteBuffer.allocateDirect(n).put(bytes).flip().mismatch(ByteBuffer.wrap(other)), Arrays.hashCode(other),
                    Arrays.hashCode(chars[1]), Arrays.hashCode(shorts), Arrays.hashCode(ints[1])));
        }
        show(results);
    }

    static void buffers() {
        for (ByteBuffer buffer : List.of(ByteBuffer.allocate(32), ByteBuffer.allocateDirect(32))) {
            for (int at = 0; at < 16; at++) {
                buffer.order(at < 8 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN).putLong(at, RANDOM.nextLong())
                        .putInt(at + 8, RANDOM.nextInt()).putShort(at + 12, (short) -at).putChar(at + 14, (char) -at);
                show(buffer.getLong(at + 1), buffer.getInt(at + 9), buffer.getShort(at + 12), (int) buffer.getChar(at + 14),
                        buffer.hashCode());
            }
        }
    }

    static void objects() throws Exception {
        String[] strings = {"a", null, "c"};
        Object[] mixed = {"a", 1};
        for (int end : new int[] {-1, 0, 2, 3, 5}) {
            attempt(() -> Arrays.copyOf(strings, end));
            attempt(() -> Arrays.copyOf(strings, end, CharSequence[].class));
            attempt(() -> Arrays.copyOf(mixed, end, String[].class));
            attempt(() -> Array.newInstance(String.class, end));
            attempt(() -> Array.newInstance(long.class, end));
            for (int start : new int[] {-1, 0, 1, 3, 4}) {
                attempt(() -> Arrays.copyOfRange(strings, start, end, Object[].class));
            }
        }
        attempt(() -> Arrays.copyOf((Object[]) null, 1));
        attempt(() -> Arrays.copyOf(strings, 1, null));
        attempt(() -> Array.newInstance(void.class, 1));
        show(Arrays.equals((byte[]) null, null), Arrays.equals(new char[0], null), Arrays.equals(new byte[1], new byte[2]));
        for (Class<?> type : List.of(String.class, Comparable.class, Integer.class, int.class)) {
            attempt(() -> type.cast("text"));
            attempt(() -> type.cast(null));
        }
        Bytes original = new Bytes(), copy = (Bytes) original.clone();
        show(copy != original, copy.number, copy.name, strings.clone(), strings.clone() != strings, new long[] {-1}.clone());
        attempt(new Callable<>() {
            public Object call() throws Exception {
                return clone();
            }
        });
    }

    public static void main(String[] args) throws Exception {
        for (int length : new int[] {0, 1, 2, 3, 4, 7, 8, 9, 16, 17, 55, 56, 63, 64, 65, 127, 128, 129, 256, 1000}) {
            byte[] bytes = new byte[length];
            RANDOM.nextBytes(bytes);
            sums(bytes);
            base64(bytes);
            compare(bytes);
        }
        // More than an intrinsic takes at once.
        show(MessageDigest.getInstance("MD5").digest(new byte[5_000_000]));
        buffers();
        objects();
    }
}
