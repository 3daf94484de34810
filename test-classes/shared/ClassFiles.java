package shared;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** Reads compiled classes, for cases that define them again. */
public final class ClassFiles {
    public static byte[] bytesOf(String className) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(className + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
