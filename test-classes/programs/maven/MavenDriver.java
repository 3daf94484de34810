import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.apache.maven.cli.MavenCli;

public class MavenDriver {
    public static void main(String[] args) {
        System.setProperty("maven.multiModuleProjectDirectory", args[1]);
        for (String goal : new String[] {"validate", "no-such-phase"}) {
            var log = new ByteArrayOutputStream();
            var stream = new PrintStream(log);
            String[] words = {"--offline", "--batch-mode", "-Dmaven.repo.local=" + args[1], "-f", args[0], goal};
            int status = new MavenCli().doMain(words, args[1], stream, stream);
            System.out.println(goal + ": " + status);
            log.toString().lines().filter(line -> line.matches(".*(Building|BUILD|Unknown).*")).forEach(System.out::println);
        }
    }
}
