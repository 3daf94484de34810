import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.eclipse.jdt.core.compiler.batch.BatchCompiler;

public class EcjDriver {
    static final String SOURCE = """
        import java.util.*;
        public class Zoo implements Runnable {
            sealed interface Animal permits Cat, Dog {}
            record Cat(String name, int lives) implements Animal {}
            record Dog(String name) implements Animal {}
            enum Size { SMALL, LARGE }
            public void run() {
                List<Animal> animals = List.of(new Cat("Tom", 9), new Dog("Rex"));
                animals.forEach(animal -> {
                    Size size = animal instanceof Cat cat && cat.lives() > 1 ? Size.SMALL : Size.LARGE;
                    System.out.println(animal + " " + switch (size) { case SMALL -> 1L; case LARGE -> 2.5; });
                });
            }
        }
        """;

    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        compile(folder, SOURCE.replace("9", "\"nine\""));
        compile(folder, SOURCE);
        System.out.println(Arrays.hashCode(Files.readAllBytes(folder.resolve("Zoo.class"))));
        try (var loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            ((Runnable) loader.loadClass("Zoo").getConstructor().newInstance()).run();
        }
    }

    static void compile(Path folder, String source) throws Exception {
        String[] words = {"-17", "-proc:none", Files.writeString(folder.resolve("Zoo.java"), source).toString()};
        var text = new StringWriter();
        boolean compiled = BatchCompiler.compile(words, new PrintWriter(text), new PrintWriter(text), null);
        System.out.println(compiled + " " + text.toString().replace(folder.toString(), ""));
    }
}
