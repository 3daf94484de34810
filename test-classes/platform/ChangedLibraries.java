// Code that meets other versions of the classes it was compiled against, and loaders that disagree about a class.
// A loader gives each class named Old… the bytes of its New… twin.
import java.io.*;
import java.lang.invoke.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.*;

public class ChangedLibraries {
    public static class Token {}
    public static class Issuer {
        public static Token shared;
        public static Token issue() { return new Token(); }
        public Token renew() { return null; }
    }

    public static class UsesMethod implements Runnable { public void run() { new Token(); Issuer.issue(); } }
    public static class UsesField implements Runnable { public void run() { new Token(); Issuer.shared = null; } }
    public static class LoadsLate implements Runnable { public void run() { Issuer.shared = null; new Token(); } }
    public static class Overrides extends Issuer implements Runnable {
        @Override public Token renew() { return new Token(); }
        public void run() { ((Issuer) this).renew(); }
    }

    public static class Client implements IntFunction<Object> {
        public Object apply(int step) {
            OldLibrary library = new OldLibrary();
            switch (step) {
                case 0: return library.gone(1, null);
                case 1: return library.goneField;
                case 2: return library.nowPrivate();
                case 3: return library.nowPrivateField;
                case 4: return library.nowStatic();
                case 5: return OldLibrary.nowVirtual();
                case 6: return library.nowStaticField;
                case 7: return library.nowFinal = 1;
                case 8: return new OldConcrete();
                case 9: return OldKind.make();
                case 10: return ((OldTask) library).start();
                case 11: return ((OldTask) new OldWorker()).start();
                case 12: return new Extender();
                case 13: return new Outsider();
                case 14: return (IntSupplier) library::nowPrivate;
                case 15: return (IntSupplier) OldLibrary::nowVirtual;
                case 16: return (BiFunction<Integer, String[], Object>) library::gone;
                case 17: return (OldSealed) () -> {};
                case 18: return new OldHost.Member().peek();
                case 19: return new OldTorn() { @Override public int start() { return super.start(); } }.start();
                default: return new OldLibrary(1);
            }
        }
    }

    static class Loader extends ClassLoader {
        final Predicate<String> owns;

        Loader(Predicate<String> owns) { super("changed", ChangedLibraries.class.getClassLoader()); this.owns = owns; }

        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.contains(".") || !owns.test(name)) return super.loadClass(name, resolve);
            Class<?> loaded = findLoadedClass(name);
            if (loaded != null) return loaded;
            InputStream twin = getResourceAsStream(name.replace("Old", "New") + ".class");
            try (InputStream in = twin != null ? twin : getResourceAsStream(name + ".class")) {
                byte[] bytes = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("New", "Old").getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }

        Object make(Class<?> type) throws Exception { return loadClass(type.getName()).getConstructor().newInstance(); }
    }

    /** Addresses, and explanations that a VM may add. */
    static final String DETAIL = "\\$\\d+|[+/]0x\\p{XDigit}+| @\\p{XDigit}+|, \\(Type .*| Old\\w+\\.start";

    @SuppressWarnings("unchecked")
    public static void main(String[] args) throws Exception {
        var client = (IntFunction<Object>) new Loader(name -> true).make(Client.class);
        // Each step twice, since a failed link must fail again.
        for (int step = 0; step < 42; step++) {
            try {
                System.out.println(step / 2 + ": " + client.apply(step / 2).getClass());
            } catch (LinkageError | InternalError e) {
                System.out.println(step / 2 + ": " + e.toString().replaceAll(DETAIL, ""));
            }
        }
        Issuer.issue();
        for (Class<?> type : List.of(UsesMethod.class, UsesField.class, LoadsLate.class, Overrides.class)) {
            try {
                ((Runnable) new Loader(Set.of(type.getName(), Token.class.getName())::contains).make(type)).run();
                System.out.println(type.getSimpleName() + ": no error");
            } catch (LinkageError e) {
                System.out.println(type.getSimpleName() + ": " + e.getClass() + ", " + e.getMessage().split(":")[0]);
            }
        }
    }
}

class OldLibrary implements OldTask {
    int goneField, nowPrivateField, nowStaticField, nowFinal;
    OldLibrary() {}
    OldLibrary(int size) {}
    Object gone(int count, String[] names) { return null; }
    int nowPrivate() { return 0; }
    int nowStatic() { return 0; }
    static int nowVirtual() { return 0; }
}
class NewLibrary {
    private int nowPrivateField;
    static int nowStaticField;
    final int nowFinal = 0;
    private int nowPrivate() { return 0; }
    static int nowStatic() { return 0; }
    int nowVirtual() { return 0; }
}

class OldConcrete {}
abstract class NewConcrete {}

class OldKind { static Object make() { return null; } }
interface NewKind { static Object make() { return null; } }

interface OldTask { default int start() { return 0; } }
interface NewTask { int start(); }
class OldWorker implements OldTask {}

interface OldLeft extends OldTask {}
interface NewLeft extends OldTask { default int start() { return 1; } }
interface OldRight extends OldTask {}
interface NewRight extends OldTask { default int start() { return 2; } }
class OldTorn implements OldLeft, OldRight {}

class OldBase {}
final class NewBase {}
class Extender extends OldBase {}

interface OldSealed { void run(); }
sealed interface NewSealed { void run(); }
record Insider() implements NewSealed { public void run() {} }
class Outsider implements OldSealed { public void run() {} }

class OldHost {
    private static int secret;
    static class Member { int peek() { return secret; } }
}
class NewHost { private static int secret; }
