import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.function.UnaryOperator;

/** A Java agent for the other programs here. It edits class files as text, so it needs no library. */
public class Rewriter {
    static Instrumentation vm;

    public static void premain(String options, Instrumentation instrumentation) {
        System.out.println("premain " + options);
        vm = instrumentation;
    }

    public static void agentmain(String options, Instrumentation instrumentation) {
        System.out.println("agentmain " + options);
        vm = instrumentation;
    }

    /** Replaces some bytes, which must be there, by as many others. */
    static byte[] replace(byte[] file, String from, String to) {
        String text = new String(file, StandardCharsets.ISO_8859_1);
        if (!text.contains(from) || from.length() != to.length()) throw new AssertionError(from);
        return text.replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
    }

    static byte[] fileOf(String name) {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The file of a class whose name differs from the target's in its last letter, under the target's name. */
    static ClassDefinition version(Class<?> target, char letter) {
        String name = target.getName();
        String other = name.substring(0, name.length() - 1) + letter;
        return new ClassDefinition(target, replace(fileOf(other), other, name));
    }

    static ClassFileTransformer transform(String target, boolean canRetransform, UnaryOperator<byte[]> change) {
        var transformer = new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
                return target.equals(name) ? change.apply(file) : null;
            }
        };
        vm.addTransformer(transformer, canRetransform);
        return transformer;
    }
}
