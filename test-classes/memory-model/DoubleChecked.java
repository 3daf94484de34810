/** Double-checked locking, which needs a volatile field. The argument is plain or volatile. */
public class DoubleChecked {
    static class Settings {
        int answer;

        Settings() {
            answer = 42;
        }
    }

    static Settings instance;
    static volatile Settings volatileInstance;

    static Settings get() {
        Settings seen = instance;
        if (seen == null) {
            synchronized (DoubleChecked.class) {
                seen = instance;
                if (seen == null) instance = seen = new Settings();
            }
        }
        return seen;
    }

    static Settings getVolatile() {
        Settings seen = volatileInstance;
        if (seen == null) {
            synchronized (DoubleChecked.class) {
                seen = volatileInstance;
                if (seen == null) volatileInstance = seen = new Settings();
            }
        }
        return seen;
    }

    public static void main(String[] args) throws InterruptedException {
        boolean isVolatile = args.length > 0 && args[0].equals("volatile");
        int[] answers = new int[2];
        Thread a = new Thread(() -> answers[0] = (isVolatile ? getVolatile() : get()).answer, "a");
        Thread b = new Thread(() -> answers[1] = (isVolatile ? getVolatile() : get()).answer, "b");
        a.start();
        b.start();
        a.join();
        b.join();
        System.out.println("answer = " + Math.min(answers[0], answers[1]));
    }
}
