import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.text.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.regex.*;
import java.util.stream.IntStream;

/** Programs with data races. Each "Race:" comment gives words from the reports that it must get. */
public class Racy extends Scenario {
    static int counter;
    static boolean done;
    static Box published;
    static Frozen frozen;

    static class Frozen {
        final int[] digits = {1, 2, 3};
    }

    /** Holds each thread that comes until both have, so that they are two. Only what came before is ordered. */
    static void meet(CyclicBarrier barrier) {
        try {
            barrier.await();
        } catch (InterruptedException | BrokenBarrierException e) {
            throw new AssertionError(e);
        }
    }

    // Race: Racy.counter
    static void staticField() throws Exception {
        twice(() -> counter++);
    }

    // Race: Box.wide
    static void instanceField() throws Exception {
        Box box = new Box();
        together(() -> box.wide = 1, () -> check(box.wide < 2));
    }

    // Race: element 3 of int[8]
    static void element() throws Exception {
        int[] array = new int[8];
        together(() -> array[2] = array[3] = 1, () -> array[4] = array[3] = 2);
    }

    // Race: Racy.done; Racy.counter
    static void plainFlag() throws Exception {
        staggered(() -> {
            counter = 1;
            done = true;
        }, () -> {
            boolean isDone = done;
            check(counter <= 1 || isDone);
        });
    }

    // Race: Racy.published; Box.value
    static void unsafePublication() throws Exception {
        staggered(() -> {
            Box box = new Box();
            box.value = 1;
            published = box;
        }, () -> {
            Box box;
            while ((box = published) == null) Thread.yield();
            check(box.value <= 1);
        });
    }

    // Race: Racy.frozen
    static void finalFieldsAreSafeButTheirHolderIsNot() throws Exception {
        staggered(() -> frozen = new Frozen(), () -> {
            Frozen seen;
            while ((seen = frozen) == null) Thread.yield();
            check(seen.digits[2] == 3);
        });
    }

    // Race: holding Object#
    static void differentMonitors() throws Exception {
        twice(() -> {
            synchronized (new Object()) {
                counter++;
            }
        });
    }

    // Race: holding ReentrantLock#
    static void readWithoutTheLock() throws Exception {
        Lock lock = new ReentrantLock();
        together(() -> {
            lock.lock();
            counter = 1;
            lock.unlock();
        }, () -> check(counter <= 1));
    }

    // Race: Racy.counter
    static void writeUnderReadLock() throws Exception {
        Lock lock = new ReentrantReadWriteLock().readLock();
        CyclicBarrier barrier = new CyclicBarrier(2);
        twice(() -> {
            lock.lock();
            meet(barrier);
            counter++;
            lock.unlock();
        });
    }

    // Race: Box.value
    static void writeAfterVolatile() throws Exception {
        Box box = new Box();
        staggered(() -> {
            box.isReady = true;
            box.value = 1;
        }, () -> check(box.isReady && box.value <= 1));
    }

    // Race: element 0 of long[1]
    static void elementOfVolatileArray() throws Exception {
        AtomicReference<long[]> array = new AtomicReference<>(new long[1]);
        twice(() -> array.get()[0]++);
    }

    // Race: Racy.counter
    static void writeAfterStart() throws Exception {
        Thread reader = start(() -> check(counter <= 1));
        counter = 1;
        reader.join();
    }

    // Race: java.util.ArrayList.add
    static void arrayList() throws Exception {
        List<Integer> list = new ArrayList<>();
        staggered(() -> list.add(1), () -> list.add(2));
    }

    // Race: java.util.HashMap.get
    static void hashMap() throws Exception {
        Map<String, Integer> map = new HashMap<>();
        staggered(() -> map.put("a", 1), () -> map.get("a"));
    }

    // Race: java.lang.StringBuilder.append
    static void stringBuilder() throws Exception {
        StringBuilder text = new StringBuilder();
        staggered(() -> text.append("a"), () -> text.append("b"));
    }

    // Race: java.text.SimpleDateFormat.format
    static void dateFormat() throws Exception {
        SimpleDateFormat format = new SimpleDateFormat("yyyy");
        staggered(() -> format.format(new Date(1)), () -> format.format(new Date(2)));
    }

    // Race: java.util.HashMap.get
    static void firstPutIntoHashMap() throws Exception {
        Map<String, Integer> map = new HashMap<>();
        staggered(() -> map.get("a"), () -> map.put("a", 1));
    }

    // Race: java.text.NumberFormat.format
    static void decimalFormat() throws Exception {
        DecimalFormat format = new DecimalFormat("#.##");
        staggered(() -> format.format(1.234), () -> format.format(5.678));
    }

    // Race: java.security.MessageDigest.update
    static void messageDigest() throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        staggered(() -> digest.update((byte) 1), () -> digest.update((byte) 2));
    }

    // Race: java.util.regex.Matcher.find
    static void matcher() throws Exception {
        Matcher matcher = Pattern.compile("a").matcher("banana");
        staggered(matcher::find, matcher::find);
    }

    // Race: java.nio.Buffer.position
    static void byteBuffer() throws Exception {
        ByteBuffer buffer = ByteBuffer.allocate(8);
        staggered(() -> buffer.put((byte) 1), () -> buffer.put((byte) 2));
    }

    // Race: element 7 of byte[8]
    static void overlapInByteBuffer() throws Exception {
        ByteBuffer buffer = ByteBuffer.allocate(8);
        staggered(() -> buffer.putLong(0, 1), () -> buffer.get(7));
    }

    // Race: java.util.SplittableRandom.seed
    static void anyClassOfTheJdk() throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        staggered(random::nextInt, random::nextInt);
    }

    // Race: element 1 of char[2]; java.lang.String.<init>
    static void stringFromArray() throws Exception {
        char[] text = {'a', 'b'};
        staggered(() -> text[1] = 'c', () -> new String(text));
    }

    // Race: element 0 of char[2]; java.lang.String.getChars
    static void arrayFromString() throws Exception {
        char[] text = new char[2];
        twice(() -> "a".getChars(0, 1, text, 0));
    }

    // Race: element 0 of int[1]
    static void cloning() throws Exception {
        int[] array = new int[1];
        staggered(array::clone, () -> array[0] = 1);
    }

    // Race: Box.value
    static void oneOfManyReaders() throws Exception {
        Box box = new Box();
        Task read = () -> check(box.value <= 1);
        staggered(read, () -> {
            together(read, read, read, read, read);
            box.value = 1;
        });
    }

    // Race: Racy.counter
    static void fencesOrderButStillRace() throws Exception {
        staggered(() -> {
            counter = 1;
            VarHandle.fullFence();
        }, () -> {
            VarHandle.fullFence();
            check(counter == 1);
        });
    }

    static class Registering {
        static int number = ++counter;
    }

    // Race: Racy.counter
    static void inClassInitializer() throws Exception {
        staggered(() -> counter = 1, () -> check(Registering.number > 0));
    }

    // Race: element 1 of char[4]
    static void arrayCopy() throws Exception {
        char[] target = new char[4];
        together(() -> System.arraycopy(new char[2], 0, target, 0, 2), () -> target[1] = 'x');
    }

    // Race: Racy.counter
    static void executor() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        CyclicBarrier barrier = new CyclicBarrier(2);
        Callable<Integer> task = () -> {
            meet(barrier);
            return counter++;
        };
        pool.invokeAll(List.of(task, task));
        pool.shutdown();
    }

    // Race: Box.value
    static void changeAfterHandOver() throws Exception {
        BlockingQueue<Box> queue = new LinkedBlockingQueue<>();
        staggered(() -> {
            Box box = new Box();
            queue.put(box);
            box.value = 1;
        }, () -> check(queue.take().value <= 1));
    }

    // Race: Racy.counter
    static void parallelStream() {
        CyclicBarrier barrier = new CyclicBarrier(2);
        IntStream.range(0, 2).parallel().forEach(i -> {
            meet(barrier);
            counter += i;
        });
    }

    // Race: Box.value
    static void opaqueFlag() throws Exception {
        Box box = new Box();
        staggered(() -> {
            box.value = 1;
            FLAG.setOpaque(box, 1);
        }, () -> check((int) FLAG.getOpaque(box) >= box.value));
    }

    // Race: Box.value
    static void plainVarHandle() throws Exception {
        Box box = new Box();
        together(() -> VALUE.set(box, 1), () -> check(box.value <= 1));
    }

    // Race: Box.left
    static void acrossCollections() throws Exception {
        Box box = new Box();
        staggered(() -> box.left = 1, () -> {
            System.gc();
            box.left = 2;
        });
    }

    // Race: Racy.counter
    static void inOptimizedCode() throws Exception {
        twice(() -> {
            for (int i = 0; i < 20_000; i++) touch(i == 19_999);
        });
    }

    private static void touch(boolean isShared) {
        if (isShared) counter = 1;
    }

    public static void main(String[] args) throws Exception {
        run(Racy.class, args[0]);
    }
}
