// AES in each mode, and ChaCha20 with and without Poly1305: every key size, messages cut at random places,
// input and output that overlap, buffers of each kind, and counters that wrap round.
import java.nio.ByteBuffer;
import java.security.spec.AlgorithmParameterSpec;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import java.util.zip.CRC32;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class Ciphers {
    static final Random RANDOM = new Random(15);
    static final int[] LENGTHS = {0, 1, 15, 16, 17, 63, 64, 65, 127, 128, 200, 1023, 1024, 1040, 2049, 3333};

    record Setting(String name, byte[] key, AlgorithmParameterSpec parameters) {
        Cipher start(int mode) throws Exception {
            Cipher cipher = Cipher.getInstance(name);
            cipher.init(mode, new SecretKeySpec(key, name.split("[/-]")[0]), parameters);
            if (isAuthenticated()) {
                cipher.updateAAD(key, 0, key[0] & 15);
                cipher.updateAAD(key);
            }
            return cipher;
        }

        boolean isAuthenticated() {
            return name.contains("GCM") || name.contains("Poly");
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    // All ones is the worst case for carries.
    static byte[] ones(int length) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) -1);
        return bytes;
    }

    static byte[] inPieces(Cipher cipher, byte[] input) throws Exception {
        byte[] output = new byte[input.length + 40];
        int read = 0, written = 0;
        while (read < input.length) {
            int length = Math.min(input.length - read, RANDOM.nextInt(RANDOM.nextBoolean() ? 20 : 700));
            written += cipher.update(input, read, length, output, written);
            read += length;
        }
        return Arrays.copyOf(output, written + cipher.doFinal(output, written));
    }

    static byte[] inOneArray(Cipher cipher, byte[] input, int from, int to) throws Exception {
        byte[] array = new byte[input.length + 80];
        System.arraycopy(input, 0, array, from, input.length);
        return Arrays.copyOfRange(array, to, to + cipher.doFinal(array, from, input.length, array, to));
    }

    static byte[] inDirectBuffers(Cipher cipher, byte[] input) throws Exception {
        ByteBuffer output = ByteBuffer.allocateDirect(input.length + 40);
        byte[] result = new byte[cipher.doFinal(ByteBuffer.allocateDirect(input.length).put(input).flip(), output)];
        output.flip().get(result);
        return result;
    }

    static void check(Setting setting, byte[] plain, CRC32 sum) throws Exception {
        byte[] sealed = setting.start(Cipher.ENCRYPT_MODE).doFinal(plain);
        sum.update(sealed);
        for (int mode : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
            byte[] input = mode == Cipher.ENCRYPT_MODE ? plain : sealed;
            byte[] expected = mode == Cipher.ENCRYPT_MODE ? sealed : plain;
            byte[] result = switch (RANDOM.nextInt(6)) {
                case 0 -> inOneArray(setting.start(mode), input, 3, 3);
                case 1 -> inOneArray(setting.start(mode), input, 21, 2);
                // The JDK's ChaCha20 does not allow for output that is ahead of its input.
                case 2 -> inOneArray(setting.start(mode), input, 2, setting.name.startsWith("ChaCha") ? 0 : 21);
                case 3 -> inDirectBuffers(setting.start(mode), input);
                default -> inPieces(setting.start(mode), input);
            };
            if (!Arrays.equals(result, expected)) {
                System.out.println(setting.name + " differs at length " + plain.length + " in mode " + mode);
            }
        }
        if (setting.isAuthenticated()) {
            sealed[RANDOM.nextInt(sealed.length)] ^= 4;
            try {
                setting.start(Cipher.DECRYPT_MODE).doFinal(sealed);
                System.out.println(setting.name + " accepts a forgery");
            } catch (AEADBadTagException e) {
                sum.update(1);
            }
        }
    }

    static void run(String name, int keyLength, AlgorithmParameterSpec parameters) throws Exception {
        CRC32 sum = new CRC32();
        for (int length : LENGTHS) {
            check(new Setting(name, bytes(keyLength), parameters), length % 2 == 0 ? bytes(length) : ones(length), sum);
        }
        System.out.println(name + " " + keyLength + " " + Long.toHexString(sum.getValue()));
    }

    public static void main(String[] args) throws Exception {
        for (int keyLength : new int[] {16, 24, 32}) {
            run("AES/ECB/PKCS5Padding", keyLength, null);
            run("AES/CBC/PKCS5Padding", keyLength, new IvParameterSpec(bytes(16)));
            run("AES/CTR/NoPadding", keyLength, new IvParameterSpec(keyLength == 24 ? ones(16) : bytes(16)));
            run("AES/GCM/NoPadding", keyLength, new GCMParameterSpec(128, bytes(keyLength == 24 ? 40 : 12)));
        }
        // These use single blocks.
        run("AES/OFB/NoPadding", 16, new IvParameterSpec(bytes(16)));
        run("AES/PCBC/PKCS5Padding", 32, new IvParameterSpec(bytes(16)));
        // The modes take other ciphers too.
        run("DES/CBC/PKCS5Padding", 8, new IvParameterSpec(bytes(8)));
        run("DES/CTR/NoPadding", 8, new IvParameterSpec(bytes(8)));
        for (int counter : new int[] {0, 7, -1, -20}) {
            run("ChaCha20", 32, new ChaCha20ParameterSpec(bytes(12), counter));
        }
        for (int round = 0; round < 3; round++) {
            run("ChaCha20-Poly1305", 32, new IvParameterSpec(bytes(12)));
        }

        // FIPS 197, appendix C.1.
        HexFormat hex = HexFormat.of();
        Setting known = new Setting("AES/ECB/NoPadding", hex.parseHex("000102030405060708090a0b0c0d0e0f"), null);
        System.out.println(hex.formatHex(known.start(Cipher.ENCRYPT_MODE).doFinal(hex.parseHex("00112233445566778899aabbccddeeff"))));
    }
}
