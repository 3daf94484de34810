/** Two threads take two locks. The argument is opposite, or same for the order that is safe. */
public class LockOrder {
    static class Fork {}

    static class Knife {}

    static void eat(Object first, Object second) {
        synchronized (first) {
            synchronized (second) {}
        }
    }

    public static void main(String[] args) throws InterruptedException {
        boolean isSame = args.length > 0 && args[0].equals("same");
        Object fork = new Fork(), knife = new Knife();
        Thread a = new Thread(() -> eat(fork, knife), "a");
        Thread b = new Thread(() -> eat(isSame ? fork : knife, isSame ? knife : fork), "b");
        a.start();
        b.start();
        a.join();
        b.join();
        System.out.println("both ate");
    }
}
