import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;

/**
 * Arguments: FILE FIRST FOLDER. FILE lists mutants, each a command, a class name and that class's
 * damaged bytes. From mutant FIRST on, runs each command on FOLDER's classes with that one replaced,
 * and prints a line about it. A mutant may never end, so after one that takes too long the VM halts.
 */
public class RunMutants extends ClassLoader {
    private static final int SECONDS = 4;

    private final Path folder;
    private final String damagedName;
    private final byte[] damaged;

    private RunMutants(Path folder, String damagedName, byte[] damaged) {
        super("mutant", null);
        this.folder = folder;
        this.damagedName = damagedName;
        this.damaged = damaged;
    }

    public static void main(String[] args) throws Exception {
        PrintStream report = System.out;
        DataInputStream in = new DataInputStream(new BufferedInputStream(new FileInputStream(args[0])));
        for (int number = 0; in.available() > 0; number++) {
            String[] command = in.readUTF().split(" ");
            RunMutants loader = new RunMutants(Path.of(args[2]), in.readUTF(), in.readNBytes(in.readInt()));
            if (number < Integer.parseInt(args[1])) continue;
            FutureTask<String> outcome = new FutureTask<>(() -> loader.run(command));
            new Thread(outcome).start();
            try {
                report.println(outcome.get(SECONDS, TimeUnit.SECONDS));
            } catch (TimeoutException endless) {
                report.println("unfinished");
                Runtime.getRuntime().halt(0);
            }
        }
    }

    private String run(String[] command) {
        try {
            // Asking for its fields links the class.
            loadClass(damagedName).getFields();
        } catch (ClassNotFoundException | LinkageError | SecurityException error) {
            // This is no verdict on the class: HotSpot has verified it, but cannot make its frame maps.
            return String.valueOf(error.getMessage()).startsWith("Illegal class file encountered") ? "unfinished" : "refused";
        }
        CRC32 printed = new CRC32();
        System.setOut(new PrintStream(new CheckedOutputStream(OutputStream.nullOutputStream(), printed)) {
            /** Leaves out identity hashes, such as the loader's in an error message. */
            @Override
            public void print(String text) { super.print(String.valueOf(text).replaceAll("@\\p{XDigit}+", "")); }
        });
        try {
            Object arguments = Arrays.copyOfRange(command, 1, command.length);
            loadClass(command[0]).getMethod("main", String[].class).invoke(null, arguments);
            return "ran " + printed.getValue();
        } catch (Throwable thrown) {
            Throwable cause = thrown.getCause() == null ? thrown : thrown.getCause();
            return "ran " + printed.getValue() + " " + cause.getClass().getName();
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try {
            byte[] bytes = name.equals(damagedName) ? damaged : Files.readAllBytes(folder.resolve(name.replace('.', '/') + ".class"));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException | IllegalArgumentException missing) {
            throw new ClassNotFoundException(name);
        }
    }
}
