/** A thread loops until a flag is set. The argument is plain or volatile. */
public class Visibility {
    static boolean stop;
    static volatile boolean volatileStop;

    static void loop() {
        while (!stop) {}
    }

    static void loopVolatile() {
        while (!volatileStop) {}
    }

    public static void main(String[] args) throws InterruptedException {
        boolean isVolatile = args.length > 0 && args[0].equals("volatile");
        Thread looper = new Thread(isVolatile ? Visibility::loopVolatile : Visibility::loop, "looper");
        looper.setDaemon(true);
        looper.start();
        Thread.sleep(1);
        if (isVolatile) volatileStop = true;
        else stop = true;
        looper.join(1000);
        System.out.println(looper.isAlive() ? "still looping a second later" : "stopped");
    }
}
