import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Prints HotSpot's verdict on each class in a batch, one per line. No class is initialised.
 *
 * <p>The arguments are a folder of classes and the batch. Each entry is a length and then either a
 * class file, which gets a loader of its own, or the name of a class in the folder.
 */
public final class Judge extends URLClassLoader {
    private Judge(URL folder) {
        super(new URL[] {folder}, ClassLoader.getPlatformClassLoader());
    }

    public static void main(String[] args) throws IOException {
        URL folder = Path.of(args[0]).toUri().toURL();
        Judge shared = new Judge(folder);
        StringBuilder verdicts = new StringBuilder();
        try (var batch = new DataInputStream(new BufferedInputStream(Files.newInputStream(Path.of(args[1]))))) {
            while (batch.available() > 0) {
                boolean byName = batch.readBoolean();
                byte[] entry = batch.readNBytes(batch.readInt());
                try (Judge own = new Judge(folder)) {
                    link(byName ? shared.loadClass(new String(entry, "UTF-8")) : own.defineClass(null, entry, 0, entry.length));
                    verdicts.append("accepted\n");
                } catch (LinkageError | ReflectiveOperationException | SecurityException e) {
                    verdicts.append(e.toString().replaceAll("[^ -~]+", " ")).append('\n');
                }
            }
        }
        System.out.print(verdicts);
    }

    /** Looking for a field links the class. Unlike reflection, it loads nothing else. */
    private static void link(Class<?> subject) throws IllegalAccessException {
        try {
            MethodHandles.privateLookupIn(subject, MethodHandles.lookup()).findStaticGetter(subject, "no field", int.class);
        } catch (NoSuchFieldException | IllegalAccessException e) {
            if (e.getCause() instanceof LinkageError cause && !(cause instanceof NoSuchFieldError)) {
                throw cause;
            }
        }
    }
}
