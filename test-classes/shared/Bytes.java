package shared;

import java.io.ByteArrayOutputStream;

/** A growing run of big-endian numbers. */
public final class Bytes extends ByteArrayOutputStream {
    public Bytes u1(int value) {
        write(value);
        return this;
    }

    public Bytes u2(int value) { return u1(value >> 8).u1(value); }

    public Bytes u4(int value) { return u2(value >> 16).u2(value); }

    public Bytes append(Bytes other) {
        write(other.buf, 0, other.count);
        return this;
    }

    public void patch(int at, int width, int value) {
        for (int i = 0; i < width; i++) buf[at + i] = (byte) (value >> 8 * (width - 1 - i));
    }
}
