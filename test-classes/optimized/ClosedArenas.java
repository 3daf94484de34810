// jdk: 25
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static shared.Report.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.concurrent.CountDownLatch;
import shared.Threads;

/** A hot loop notices that another thread has closed its arena, and never touches the freed memory. */
public class ClosedArenas {
    /** So large that freeing it unmaps it. */
    static final int SIZE = 40 << 20;

    static void throughSegment(MemorySegment segment, long rounds) {
        for (long i = 0; i < rounds; i++) segment.set(JAVA_LONG, 8 * (i & 63), segment.get(JAVA_LONG, 0) + i);
    }

    static void throughBuffer(ByteBuffer buffer, long rounds) {
        for (long i = 0; i < rounds; i++) buffer.putLong(8 * (int) (i & 63), buffer.getLong(0) + i);
    }

    static void use(MemorySegment segment, boolean asBuffer, long rounds) {
        if (asBuffer) {
            throughBuffer(segment.asByteBuffer(), rounds);
        } else {
            throughSegment(segment, rounds);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; round < 4; round++) {
            boolean asBuffer = round % 2 == 0;
            Arena arena = Arena.ofShared();
            MemorySegment segment = arena.allocate(SIZE, 8);
            CountDownLatch hot = new CountDownLatch(1);
            Thread user = Threads.start("user", () -> {
                for (int i = 0; i < 500; i++) use(segment, asBuffer, 500);
                hot.countDown();
                use(segment, asBuffer, Long.MAX_VALUE);
            });
            hot.await();
            Thread.sleep(50);
            arena.close();
            user.join();
            show("alive", segment.scope().isAlive());
        }
    }
}
