// flags: -Xss512k
// Each thread has a stack of its own size, and can go on after overflowing it.
public class StackDepth {
    static int depth;

    static void descend() {
        depth++;
        descend();
    }

    static void overflow() {
        depth = 0;
        try {
            descend();
        } catch (StackOverflowError e) {
            System.out.println("caught StackOverflowError in " + Thread.currentThread().getName());
        }
    }

    public static void main(String[] args) throws InterruptedException {
        overflow();
        int inMain = depth;

        Thread roomy = new Thread(null, StackDepth::overflow, "roomy", 16 << 20);
        roomy.start();
        roomy.join();
        System.out.println("the larger stack held more frames: " + (depth > 4 * inMain));
    }
}
