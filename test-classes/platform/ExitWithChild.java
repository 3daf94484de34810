// A child process that outlives the VM neither holds up its exit for good nor changes the status.
public class ExitWithChild {
    static volatile long spins;

    public static void main(String[] args) throws Exception {
        // The child ends when the VM does, and its input with it.
        Process child = new ProcessBuilder("/bin/cat").start();
        new Thread(() -> {
            while (true) spins++;
        }).start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("child is alive: " + child.isAlive())));
        System.exit(4);
    }
}
