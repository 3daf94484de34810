// Stresses narrow types and floats: filters 16-bit samples, then packs their differences bit by bit and unpacks them.
public class SoundCodec {
    static final int ROUNDS = 110;
    static final int SAMPLES = 8192;
    static final float[] TAPS = {0.04f, 0.12f, 0.21f, 0.26f, 0.21f, 0.12f, 0.04f};

    static final class Bits {
        final byte[] bytes = new byte[SAMPLES * 16];
        int position;

        void put(int bit) {
            int mask = 0x80 >> (position & 7);
            if (bit != 0) bytes[position >> 3] |= (byte) mask;
            else bytes[position >> 3] &= (byte) ~mask;
            position++;
        }

        int take() {
            return bytes[position >> 3] >> (7 - (position++ & 7)) & 1;
        }
    }

    static void smooth(short[] from, short[] to) {
        for (int i = TAPS.length; i < from.length; i++) {
            float sum = 0;
            for (int tap = 0; tap < TAPS.length; tap++) sum += TAPS[tap] * from[i - tap];
            to[i] = (short) sum;
        }
    }

    // A Rice code: the high part in unary, then five low bits.
    static void encode(short[] samples, Bits bits) {
        short last = 0;
        for (short sample : samples) {
            int difference = sample - last;
            char folded = (char) (difference << 1 ^ difference >> 31);
            for (int high = folded >> 5; high > 0; high--) bits.put(1);
            bits.put(0);
            for (int bit = 4; bit >= 0; bit--) bits.put(folded >> bit & 1);
            last = sample;
        }
    }

    static long decode(Bits bits) {
        long sum = 0;
        short sample = 0;
        for (int i = 0; i < SAMPLES; i++) {
            int folded = 0;
            while (bits.take() == 1) folded++;
            for (int bit = 0; bit < 5; bit++) folded = folded << 1 | bits.take();
            sample += (short) (folded >>> 1 ^ -(folded & 1));
            sum = sum * 3 + sample;
        }
        return sum;
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        short[] raw = new short[SAMPLES], smoothed = new short[SAMPLES];
        Bits bits = new Bits();
        long checksum = 0;
        for (int round = 0; round < ROUNDS * scale; round++) {
            for (int i = 0; i < SAMPLES; i++) raw[i] = (short) ((byte) (i * (3 + round % 11)) * 2 + (i * i >> 4 & 63));
            smooth(raw, smoothed);
            bits.position = 0;
            encode(smoothed, bits);
            bits.position = 0;
            checksum = checksum * 31 + decode(bits);
        }
        System.out.println(checksum);
    }
}
