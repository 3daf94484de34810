import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/**
 * Runs javac once per line of standard input. A line holds the output folder and then javac's
 * arguments, with NULs between them. Output is drafted in the folder that the argument names.
 */
public class CompileEach {
    public static void main(String[] args) throws IOException {
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            List<String> words = new ArrayList<>(List.of(line.split("\0")));
            Path folder = Path.of(words.remove(0));
            Path draft = Files.createTempDirectory(Path.of(args[0]), "unit");
            words.addAll(List.of("-g", "-nowarn", "-proc:none", "-encoding", "UTF-8", "-d", draft.toString()));
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, words.toArray(String[]::new)) == 0) {
                // This fails only if another process has just put the same classes there.
                draft.toFile().renameTo(folder.toFile());
            }
        }
    }
}
