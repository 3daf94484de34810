import static shared.Report.show;

import java.lang.management.*;
import java.util.concurrent.locks.*;
import shared.*;

/** Asks about single threads, while they run, block and end, and while others collect and ask too. */
public class LookAtOneThread {
    static final com.sun.management.ThreadMXBean BEAN = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static volatile boolean isDone;
    static volatile Object sink;

    static void churn() {
        while (!isDone) sink = new int[100];
    }

    static void describe(Thread thread) {
        for (int depth : new int[] {0, 2}) {
            ThreadInfo info = BEAN.getThreadInfo(thread.getId(), depth);
            show(thread.getName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(), info.getStackTrace().length);
        }
    }

    public static void main(String[] args) throws Exception {
        Object monitor = new Object(), idle = new StringBuilder();
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        synchronized (monitor) {
            describe(Waiting.await(Threads.start("entering", () -> { synchronized (monitor) {} }), Thread.State.BLOCKED));
            describe(Waiting.await(Threads.start("parked", lock::lock), Thread.State.WAITING));
            Thread waiting = Waiting.await(Threads.start("waiting", () -> { synchronized (idle) { idle.wait(); } }), Thread.State.WAITING);
            describe(waiting);
            synchronized (idle) {
                describe(waiting);
            }
        }

        Thread busy = Threads.start("busy", LookAtOneThread::churn);
        Threads.inParallel(2, id -> {
            for (int i = 0; i < 100; i++) {
                Thread brief = Threads.start("brief", () -> {});
                brief.getStackTrace();
                BEAN.getThreadInfo(brief.getId(), 3);
                long allocated = BEAN.getThreadAllocatedBytes(busy.getId());
                if (allocated < 0 || BEAN.getThreadInfo(busy.getId(), 5) == null) show("lost the busy thread");
                busy.getStackTrace();
            }
        });
        isDone = true;
        busy.join();
        long id = busy.getId();
        while (BEAN.getThreadInfo(id) != null) Thread.sleep(1);
        show("ended", BEAN.getThreadAllocatedBytes(id), BEAN.getThreadCpuTime(id), busy.getStackTrace().length);
    }
}
