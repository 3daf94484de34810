import java.io.ByteArrayOutputStream;

/** A growing run of big-endian numbers. */
class Bytes extends ByteArrayOutputStream {
    Bytes u1(int value) {
        write(value);
        return this;
    }

    Bytes u2(int value) { return u1(value >> 8).u1(value); }

    Bytes u4(int value) { return u2(value >> 16).u2(value); }

    Bytes append(Bytes other) {
        write(other.buf, 0, other.count);
        return this;
    }

    void patch(int at, int width, int value) {
        for (int i = 0; i < width; i++) buf[at + i] = (byte) (value >> 8 * (width - 1 - i));
    }
}
