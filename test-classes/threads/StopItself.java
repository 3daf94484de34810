/** Thread.stop on the calling thread, which JDK 17 allows and later JDKs refuse. */
public class StopItself {
    @SuppressWarnings({"deprecation", "removal"})
    public static void main(String[] args) throws InterruptedException {
        Thread worker = new Thread(() -> {
            try {
                Thread.currentThread().stop();
                System.out.println("went on");
            } catch (ThreadDeath | UnsupportedOperationException thrown) {
                System.out.println(thrown);
            }
        });
        worker.start();
        worker.join();
    }
}
