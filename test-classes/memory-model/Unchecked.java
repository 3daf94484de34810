import java.io.FileInputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Programs at the limits of the race detector, one to each method that has no parameters. */
public class Unchecked extends Scenario {
    static int counter;

    /** Starts more threads than there are clocks. Each does {@code task} and then waits for good. */
    static void crowd(Runnable task) throws InterruptedException {
        CountDownLatch arrived = new CountDownLatch(1100);
        for (int i = 0; i < 1100; i++) {
            Thread thread = new Thread(() -> {
                task.run();
                arrived.countDown();
                while (true) LockSupport.park();
            });
            thread.setDaemon(true);
            thread.start();
        }
        arrived.await();
    }

    static void idleCrowd() throws Exception {
        crowd(() -> {});
        twice(() -> counter++);
    }

    static void busyCrowd() throws Exception {
        crowd(() -> new Box().value++);
        twice(() -> counter++);
    }

    static void directBuffer() throws Exception {
        ByteBuffer buffer = ByteBuffer.allocateDirect(8);
        twice(() -> buffer.putInt(0, 1));
    }

    static void readInto(byte[] buffer) throws IOException {
        try (FileInputStream in = new FileInputStream("/dev/zero")) {
            check(in.read(buffer) == buffer.length);
        }
    }

    static void nativeRead() throws Exception {
        byte[] buffer = new byte[8];
        staggered(() -> readInto(buffer), () -> check(buffer[0] == 0));
    }

    static void reflectedArray() throws Exception {
        int[] array = new int[1];
        staggered(() -> array[0] = 1, () -> Array.setInt(array, 0, 2));
    }

    static class Registering {
        static int number = ++counter;
    }

    static void classInitializer() throws Exception {
        staggered(() -> check(Registering.number == 1), () -> check(counter <= 1));
    }

    public static void main(String[] args) throws Exception {
        Unchecked.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
