import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/** Something for the tools to look at, until its input ends. With an argument it first fills the heap. */
public class Idle {
    static class Ticket {}

    static final Ticket[] tickets = new Ticket[1234];
    static final byte[] line = "ready\n".getBytes();
    static final FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    static final FileInputStream in = new FileInputStream(FileDescriptor.in);
    static Object[] kept;

    static void tellAndWait(int length) throws IOException {
        out.write(line, 0, length);
        in.read(line, 0, length);
    }

    public static void main(String[] args) throws Exception {
        Arrays.setAll(tickets, i -> new Ticket());
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        kept = new Object[] {lock};
        // A rehearsal, since linking these calls takes room in the heap.
        tellAndWait(0);
        try {
            while (args.length > 0) {
                kept = new Object[] {kept};
            }
        } catch (OutOfMemoryError expected) {
            // The heap stays full.
        }
        tellAndWait(line.length);
        kept = null;
    }
}
