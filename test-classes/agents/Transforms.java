import java.lang.instrument.ClassFileTransformer;
import java.util.Arrays;
import java.util.List;

/** Transformation as classes load, and retransformation, of the program's classes and of the JDK's. */
public class Transforms {
    static class Greeter {
        static String greet() { return "one two"; }
    }

    static class Broken {
        static int answer() { return 0x1234; }
    }

    static class Late {}

    static int hotBitCount(int n) {
        int total = 0;
        for (int i = 0; i < n; i++) total += Integer.bitCount(i);
        return total;
    }

    public static void main(String[] args) throws Exception {
        // The VM reads this class itself, since it is not the first of its package.
        Rewriter.transform("Transforms$Greeter", false, file -> Rewriter.replace(file, "one", "ONE"));
        ClassFileTransformer second = Rewriter.transform("Transforms$Greeter", true, file -> Rewriter.replace(file, "two", "TWO"));
        System.out.println(Greeter.greet());
        Rewriter.vm.retransformClasses(Greeter.class);
        System.out.println(Greeter.greet());
        Rewriter.vm.removeTransformer(second);
        Rewriter.vm.retransformClasses(Greeter.class);
        System.out.println(Greeter.greet());

        // `ireturn` becomes `areturn`.
        Rewriter.transform("Transforms$Broken", false, file -> Rewriter.replace(file, "\u0012\u0034\u00ac", "\u0012\u0034\u00b0"));
        try {
            System.out.println(Broken.answer());
        } catch (VerifyError e) {
            System.out.println("refused by the verifier");
        }

        Rewriter.transform("java/util/concurrent/Phaser", false, file -> Rewriter.replace(file, "[phase = ", "[stage = "));
        System.out.println(new java.util.concurrent.Phaser(1).toString().replaceAll("@\\w+", ""));

        // An intrinsic stands in for this method. `bipush 63, iand, ireturn` becomes `bipush 3`.
        System.out.println(hotBitCount(20_000));
        ClassFileTransformer mask = Rewriter.transform(
                "java/lang/Integer", true, file -> Rewriter.replace(file, "\u0010\u003f\u007e\u00ac", "\u0010\u0003\u007e\u00ac"));
        Rewriter.vm.retransformClasses(Integer.class);
        System.out.println(hotBitCount(20_000));
        Rewriter.vm.removeTransformer(mask);
        Rewriter.vm.retransformClasses(Integer.class);
        System.out.println(hotBitCount(20_000));

        // The VM often loads a class without calling its loader, but not once an agent has changed that.
        Rewriter.transform("jdk/internal/loader/BuiltinClassLoader", true, file -> Rewriter.replace(file, "\u0000\u0006.class", "\u0000\u0006.klass"));
        Rewriter.vm.retransformClasses(Class.forName("jdk.internal.loader.BuiltinClassLoader"));
        try {
            System.out.println(new Late());
        } catch (NoClassDefFoundError e) {
            System.out.println("the changed loader finds no " + e.getMessage());
        }

        List<Class<?>> loaded = Arrays.asList(Rewriter.vm.getAllLoadedClasses());
        Runnable lambda = () -> {};
        for (Class<?> type : List.of(Greeter.class, String[].class, int.class, lambda.getClass())) {
            System.out.println(loaded.contains(type) + " " + Rewriter.vm.isModifiableClass(type));
        }
        System.out.println(Arrays.asList(Rewriter.vm.getInitiatedClasses(Transforms.class.getClassLoader())).contains(String.class));
        System.out.println(Rewriter.vm.getObjectSize(new long[100]));
    }
}
