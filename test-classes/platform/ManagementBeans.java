// flags: -XX:+UseSerialGC -Xmx64m -Dgiven=yes
// The platform's beans describe threads and their locks, memory, collections, classes and the runtime.
import static shared.Report.explain;
import static shared.Report.show;

import com.sun.management.GarbageCollectionNotificationInfo;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;
import javax.management.*;
import javax.management.openmbean.CompositeData;

public class ManagementBeans {
    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    static class Outer {}
    static class Inner {}
    static class Awaited {}
    static Object sink;

    public static void main(String[] args) throws Exception {
        locks();
        measures();
        memory();
        notifications();
        runtime();
        everyAttribute();
    }

    static synchronized void hold(Inner inner, Awaited awaited, Lock lock) {
        lock.lock();
        synchronized (inner) {
            synchronized (awaited) {
                try { awaited.wait(); } catch (InterruptedException e) { lock.unlock(); }
            }
        }
    }

    static Thread start(String name, Thread.State state, Runnable body) throws InterruptedException {
        Thread thread = new Thread(body, name);
        thread.setDaemon(true);
        thread.start();
        while (thread.getState() != state) Thread.sleep(1);
        return thread;
    }

    static void locks() throws Exception {
        Outer outer = new Outer();
        Lock lock = new ReentrantLock();
        long started = THREADS.getTotalStartedThreadCount();
        Thread[] threads = {
            start("holder", Thread.State.WAITING, () -> { synchronized (outer) { hold(new Inner(), new Awaited(), lock); } }),
            start("blocked", Thread.State.BLOCKED, () -> { synchronized (outer) { sink = null; } }),
            start("parked", Thread.State.WAITING, lock::lock),
        };
        show("started", THREADS.getTotalStartedThreadCount() - started >= 3, THREADS.getPeakThreadCount() >= 4,
            THREADS.getThreadCount() - THREADS.getDaemonThreadCount());
        long[] ids = Arrays.stream(threads).mapToLong(Thread::getId).toArray();
        for (ThreadInfo info : THREADS.getThreadInfo(ids, true, true)) {
            show(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(),
                info.isDaemon(), info.getBlockedCount() + info.getWaitedCount() > 0, info.getBlockedTime());
            Arrays.stream(info.getLockedMonitors()).map(it -> it.getClassName() + " in " + it.getLockedStackFrame().getMethodName())
                .sorted().forEach(it -> show("  monitor", it));
            for (LockInfo held : info.getLockedSynchronizers()) show("  synchronizer", held.getClassName());
        }
        THREADS.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(20);
        show("waited", THREADS.getThreadInfo(Thread.currentThread().getId()).getWaitedTime() >= 10);
        if (Runtime.version().feature() >= 25) dumpThreads();
        show("depths", THREADS.getThreadInfo(ids[0]).getStackTrace().length, THREADS.getThreadInfo(ids[0], 2).getStackTrace().length);
        show("no deadlock", THREADS.findDeadlockedThreads());
        show("dumped", Arrays.stream(THREADS.dumpAllThreads(false, false)).anyMatch(it -> it.getThreadName().equals("parked")));
        threads[0].interrupt();
        for (Thread thread : threads) thread.join();
        explain("no such id", () -> THREADS.getThreadInfo(new long[] {-1}, true, true));
        show("ended", THREADS.getThreadInfo(ids[0]), THREADS.getThreadCpuTime(ids[0]), THREADS.getThreadAllocatedBytes(ids[0]));
    }

    static void dumpThreads() throws Exception {
        Path file = Path.of("threads.txt").toAbsolutePath();
        Class<?> format = Class.forName("com.sun.management.HotSpotDiagnosticMXBean$ThreadDumpFormat");
        HotSpotDiagnosticMXBean.class.getMethod("dumpThreads", String.class, format).invoke(
            ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class), file.toString(), format.getEnumConstants()[0]);
        Files.readAllLines(file).stream().filter(line -> line.contains("- ") && line.contains("<ManagementBeans"))
            .map(line -> line.replaceAll("@.*", "")).sorted().forEach(System.out::println);
        Files.delete(file);
    }

    static void measures() {
        long id = Thread.currentThread().getId(), before = THREADS.getCurrentThreadAllocatedBytes();
        sink = new byte[1 << 20];
        show("allocated MB", THREADS.getThreadAllocatedBytes(new long[] {id})[0] - before >> 20);
        for (long time = THREADS.getCurrentThreadUserTime(); THREADS.getThreadUserTime(id) == time; ) sink = new int[100];
        show("CPU time", THREADS.getCurrentThreadCpuTime() > 0);
        THREADS.setThreadCpuTimeEnabled(false);
        show("switched off", THREADS.getCurrentThreadCpuTime());
    }

    static MemoryPoolMXBean pool(String name) {
        return ManagementFactory.getMemoryPoolMXBeans().stream().filter(it -> it.getName().equals(name)).findAny().orElseThrow();
    }

    static void memory() {
        for (String name : List.of("Eden Space", "Survivor Space", "Tenured Gen", "Metaspace")) {
            MemoryPoolMXBean pool = pool(name);
            pool.resetPeakUsage();
            show(name, pool.getType(), new TreeSet<>(List.of(pool.getMemoryManagerNames())), pool.isUsageThresholdSupported(),
                pool.isCollectionUsageThresholdSupported(), pool.getCollectionUsage() != null, pool.getPeakUsage().getMax() > 0);
        }
        show("code is counted apart", ManagementFactory.getMemoryPoolMXBeans().stream().anyMatch(it -> it.getName().startsWith("Code")
            && it.getMemoryManagerNames()[0].equals("CodeCacheManager") && it.getUsage().getUsed() > 0));
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        show("heap", memory.getHeapMemoryUsage().getMax() == Runtime.getRuntime().maxMemory(),
            memory.getNonHeapMemoryUsage().getUsed() > 0, memory.isVerbose());
    }

    static void notifications() throws Exception {
        sink = new byte[2 << 20];
        BlockingQueue<Notification> received = new LinkedBlockingQueue<>();
        NotificationListener listener = (notification, handback) -> received.add(notification);
        var full = ManagementFactory.getPlatformMXBeans(com.sun.management.GarbageCollectorMXBean.class).stream()
            .filter(it -> it.getName().equals("MarkSweepCompact")).findAny().orElseThrow();
        ((NotificationEmitter) full).addNotificationListener(listener, null, null);
        System.gc();
        var info = GarbageCollectionNotificationInfo.from((CompositeData) received.take().getUserData());
        show("notified", info.getGcName(), info.getGcAction(), info.getGcCause(), info.getGcInfo().getId() == full.getLastGcInfo().getId(),
            info.getGcInfo().getMemoryUsageAfterGc().get("Tenured Gen").getUsed() > 1 << 20);
        show("collector threads", info.getGcInfo().get("GcThreadCount"), full.getLastGcInfo().get("GcThreadCount"));
        ((NotificationEmitter) full).removeNotificationListener(listener);

        ((NotificationEmitter) ManagementFactory.getMemoryMXBean()).addNotificationListener(listener, null, null);
        MemoryPoolMXBean old = pool("Tenured Gen");
        old.setUsageThreshold(1 << 20);
        show("threshold", received.take().getType(), old.isUsageThresholdExceeded(), old.getUsageThresholdCount());
        old.setCollectionUsageThreshold(1 << 20);
        System.gc();
        show("threshold", received.take().getType(), old.isCollectionUsageThresholdExceeded());
    }

    static void runtime() {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("runtime", runtime.getInputArguments(), runtime.getPid() == ProcessHandle.current().pid(),
            Math.abs(runtime.getStartTime() + runtime.getUptime() - System.currentTimeMillis()) < 60_000);
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        long loaded = classes.getTotalLoadedClassCount();
        sink = new Object() {};
        show("classes", classes.getTotalLoadedClassCount() - loaded, classes.isVerbose());
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        show("system", system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors(),
            system.getTotalMemorySize(), system.getProcessCpuTime() > 0);
        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        show("sizes", diagnostic.getVMOption("MaxHeapSize"), diagnostic.getVMOption("MaxDirectMemorySize").getValue());
        show("options", diagnostic.getVMOption("UseCompressedOops").getValue(), diagnostic.getVMOption("ObjectAlignmentInBytes"));
        try {
            diagnostic.getVMOption("NoSuchOption");
        } catch (IllegalArgumentException e) {
            show("unknown", e.getMessage());
        }
    }

    /** As a monitoring tool does. */
    static void everyAttribute() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        Set<String> refused = new TreeSet<>();
        for (ObjectName name : server.queryNames(new ObjectName("java.lang:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    refused.add(attribute.getName());
                }
            }
        }
        show("refused", refused);
    }
}
