// jdk: 21
// flags: -Djdk.virtualThreadScheduler.parallelism=1
import static shared.Report.show;

import java.lang.management.*;
import java.util.Arrays;
import shared.*;

/** A carrier is reported as waiting for the virtual thread that it carries, with its own frames and locks. */
public class CarrierInfo {
    static final Object LOCK = new Object();
    static volatile boolean isSpinning, isDone;

    static void spin() {
        synchronized (LOCK) {
            isSpinning = true;
            while (!isDone) Thread.onSpinWait();
        }
    }

    static void describe(String label, ThreadInfo info, Thread virtual) {
        show(label, info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(),
            info.getLockOwnerId() == virtual.threadId(), info.getLockedMonitors().length, info.isInNative());
        show(label, Arrays.stream(info.getStackTrace()).limit(2).map(StackTraceElement::getMethodName).toList());
    }

    public static void main(String[] args) throws Exception {
        Thread virtual = Thread.ofVirtual().name("passenger").start(CarrierInfo::spin);
        while (!isSpinning) Thread.sleep(1);
        Thread blocked = Waiting.await(Threads.start("blocked", CarrierInfo::spin), Thread.State.BLOCKED);
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        for (ThreadInfo info : bean.dumpAllThreads(true, true)) {
            if (!info.getThreadName().contains("worker")) continue;
            describe("in a dump", info, virtual);
            describe("by itself", bean.getThreadInfo(info.getThreadId(), 1), virtual);
        }
        show("owner of its monitor", bean.getThreadInfo(blocked.threadId()).getLockOwnerName());
        show("deadlocks", bean.findDeadlockedThreads(), bean.findMonitorDeadlockedThreads());
        show("its own frames", Arrays.stream(virtual.getStackTrace()).anyMatch(f -> f.getMethodName().equals("spin")));
        isDone = true;
    }
}
