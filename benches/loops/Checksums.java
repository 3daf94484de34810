// Stresses long and byte arithmetic: checksums, hashes, modular powers, Collatz chains and a cellular automaton.
public class Checksums {
    static final int[] TABLE = new int[256];
    static long state = 42;

    static int crc(byte[] data) {
        int crc = -1;
        for (byte b : data) crc = TABLE[(crc ^ b) & 0xff] ^ (crc >>> 8);
        return ~crc;
    }

    static long hash(byte[] data) {
        long hash = 0xcbf29ce484222325L;
        for (int i = 0; i < data.length; i++) hash = (hash ^ (data[i] & 0xff)) * 0x100000001b3L;
        return hash;
    }

    static long mix() {
        long z = state += 0x9e3779b97f4a7c15L;
        z = (z ^ (z >>> 30)) * 0xbf58476d1ce4e5b9L;
        z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
        return z ^ (z >>> 31);
    }

    static long power(long base, long exponent, long modulus) {
        long result = 1;
        for (; exponent > 0; exponent >>= 1, base = base * base % modulus) {
            if ((exponent & 1) == 1) result = result * base % modulus;
        }
        return result;
    }

    static int chain(long n) {
        int length = 1;
        for (; n != 1; length++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        return length;
    }

    static int generation(byte[] from, byte[] to, int width) {
        int alive = 0;
        for (int y = 1; y < width - 1; y++) {
            for (int x = 1; x < width - 1; x++) {
                int around = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) around += from[(y + dy) * width + x + dx] & 1;
                }
                alive += to[y * width + x] = (byte) (around == 3 || around == 4 && from[y * width + x] != 0 ? 1 : 0);
            }
        }
        return alive;
    }

    static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        for (int i = 0; i < 256; i++) {
            TABLE[i] = i;
            for (int bit = 0; bit < 8; bit++) TABLE[i] = (TABLE[i] & 1) != 0 ? 0xedb88320 ^ (TABLE[i] >>> 1) : TABLE[i] >>> 1;
        }
        byte[] data = new byte[128 * 128], next = new byte[64 * 64];
        long checksum = 0;
        for (int round = 0; round < 150 * scale; round++) {
            for (int i = 0; i < data.length; i++) data[i] = (byte) mix();
            checksum = checksum * 31 + crc(data) + hash(data) + generation(data, next, 64) + fibonacci(20);
            for (int i = 1; i < 300; i++) checksum += power(i, 1_000_003 + round, 1_000_000_007) + chain(i + round);
        }
        System.out.println(checksum);
    }
}
