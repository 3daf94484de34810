// Atomic additions and swaps in hot code: each gives the old value, wraps as its type does, loses nothing
// between two threads, and keeps a young object alive from an old one.
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

public class HotAtomics {
    static final int ROUNDS = 60_000;

    static final AtomicInteger narrow = new AtomicInteger(Integer.MAX_VALUE - 100);
    static final AtomicLong wide = new AtomicLong(-5);
    static final AtomicIntegerArray neighbours = new AtomicIntegerArray(3);
    static final AtomicReference<int[]> swapped = new AtomicReference<>(new int[] {-1});
    static volatile int[] published = {-1};

    static long step(int round) {
        long seen = narrow.getAndAdd(round * -77_777) + wide.getAndAdd((long) round << 31);
        seen += neighbours.getAndAdd(1, -round) + neighbours.getAndSet(0, -round);
        if (round % 1000 == 0) {
            seen += wide.getAndSet(Long.MIN_VALUE + round);
            seen += swapped.getAndSet(new int[] {round})[0] + published[0];
            published = new int[] {-round};
        }
        return seen + new byte[200].clone().length;
    }

    static void count() {
        for (int round = 0; round < ROUNDS; round++) {
            narrow.incrementAndGet();
            wide.addAndGet(1L << 32);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        // Makes the holders old.
        System.gc();
        long hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            hash = hash * 31 + step(round);
        }
        System.out.println(hash + " " + neighbours);

        Thread other = new Thread(HotAtomics::count);
        other.start();
        count();
        other.join();
        System.out.println(narrow + " " + wide);
    }
}
