// Keeps two threads allocating and computing for as many rounds as the argument says, then may sleep.
public class Busy {
    record Link(int value, Link next) {}

    static int mix(int value) {
        for (int i = 0; i < 4; i++) {
            value = value * 31 + i;
        }
        return value;
    }

    static int churn(int rounds) {
        Link kept = new Link(0, null);
        for (int round = 0; round < rounds; round++) {
            byte[] scratch = new byte[4000];
            kept = new Link(mix(scratch.length + round), round % 4 == 0 ? null : kept);
        }
        return kept.value();
    }

    public static void main(String[] args) throws InterruptedException {
        int rounds = Integer.parseInt(args[0]);
        Thread helper = new Thread(() -> churn(rounds), "helper");
        helper.start();
        int result = churn(rounds);
        helper.join();
        System.out.println("result " + result);
        if (args.length > 1) {
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
