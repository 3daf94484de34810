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
