import java.io.FileInputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Shows what a flag or a limit has done to the process. Each argument names one thing to try. */
public class Show {
    static final CountDownLatch finalized = new CountDownLatch(1);
    static Object[] kept;

    static class Finalizable {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            finalized.countDown();
        }
    }

    /** Each level passes through the VM, and so takes native stack. */
    static class Nested extends ClassLoader {
        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            int depth = Integer.parseInt(name.substring(1));
            return depth == 0 ? null : Class.forName("C" + (depth - 1), false, this);
        }
    }

    static int traceDepth(int levels) {
        return levels == 0 ? new Throwable().getStackTrace().length : traceDepth(levels - 1);
    }

    static Object show(String what) throws Exception {
        switch (what) {
            case "heap":
                return Runtime.getRuntime().maxMemory() >> 20;
            case "box":
                return Integer.valueOf(1000) == Integer.valueOf(1000);
            case "trace":
                return traceDepth(2000);
            case "hidden":
                Runnable lambda = () -> kept = new Throwable().getStackTrace();
                lambda.run();
                return kept.length;
            case "finalizer":
                new Finalizable();
                System.gc();
                return finalized.await(200, TimeUnit.MILLISECONDS);
            case "collect":
                System.gc();
                return "done";
            case "fill":
                while (true) {
                    kept = new Object[] {kept, new byte[10_000]};
                }
            case "array":
                return new byte[120 << 20].length;
            case "stack":
                try {
                    return Class.forName("C10000", false, new Nested());
                } catch (ClassNotFoundException | StackOverflowError e) {
                    return e.getClass();
                }
            case "threads":
                CountDownLatch all = new CountDownLatch(50);
                for (int i = 0; i < 50; i++) {
                    Thread thread = new Thread(() -> {
                        all.countDown();
                        java.util.concurrent.locks.LockSupport.parkNanos(Long.MAX_VALUE);
                    });
                    thread.setDaemon(true);
                    thread.start();
                }
                all.await();
                return "started";
            case "files":
                List<InputStream> open = new ArrayList<>();
                while (open.size() < 200) {
                    open.add(new FileInputStream("/dev/null"));
                }
                return open.size();
            case "jars":
                for (int i = 0; i < 80; i++) {
                    Class.forName("p" + i + ".A");
                    Class.forName("p" + i + ".B");
                }
                return "loaded";
            default:
                return System.getProperty(what);
        }
    }

    public static void main(String[] args) throws Exception {
        for (String what : args) {
            System.out.println(what + " " + show(what));
        }
    }
}
