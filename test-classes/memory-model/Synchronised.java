import java.lang.invoke.VarHandle;
import java.math.*;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.*;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.concurrent.locks.*;
import java.util.stream.*;

/** Programs without data races, one to each method that has no parameters. */
public class Synchronised extends Scenario {
    static final int ROUNDS = 500;
    static int counter;

    static Box box(int value) {
        Box box = new Box();
        box.value = value;
        return box;
    }

    static void repeat(Task task) throws InterruptedException {
        twice(() -> {
            for (int i = 0; i < ROUNDS; i++) task.run();
        });
    }

    static void underLock(Lock lock, Task task) throws Exception {
        lock.lock();
        try {
            task.run();
        } finally {
            lock.unlock();
        }
    }

    static void passThrough(Queue<Box> queue) throws InterruptedException {
        together(() -> {
            for (int i = 0; i < ROUNDS; i++) {
                if (queue instanceof BlockingQueue<Box> blocking) blocking.put(box(i));
                else queue.add(box(i));
            }
        }, () -> {
            for (int i = 0; i < ROUNDS; i++) {
                Box box = queue instanceof BlockingQueue<Box> blocking ? blocking.take() : queue.poll();
                for (; box == null; box = queue.poll()) Thread.yield();
                check(box.value++ == i);
            }
        });
    }

    static void submitTo(ExecutorService pool) throws Exception {
        Map<Box, Future<?>> futures = new HashMap<>();
        for (int i = 0; i < ROUNDS; i++) {
            Box box = box(1);
            futures.put(box, pool.submit(() -> box.value++));
        }
        for (var entry : futures.entrySet()) {
            entry.getValue().get();
            check(entry.getKey().value == 2);
        }
        pool.shutdown();
    }

    static void monitors() throws Exception {
        repeat(() -> {
            synchronized (Synchronised.class) {
                counter++;
            }
        });
        check(counter == 2 * ROUNDS);
    }

    static void waitAndNotify() throws Exception {
        Box box = new Box();
        repeat(() -> {
            synchronized (box) {
                int round = box.value++ / 2;
                box.notifyAll();
                while (box.value < 2 * round + 2) box.wait();
            }
        });
    }

    static void volatileFlag() throws Exception {
        Box box = new Box();
        together(() -> {
            box.next = box(7);
            box.isReady = true;
        }, () -> {
            while (!box.isReady) Thread.onSpinWait();
            check(box.next.value == 7);
        });
    }

    static void startJoinAndIsAlive() throws Exception {
        for (int i = 0; i < 1200; i++) {
            counter++;
            Thread thread = start(() -> counter++);
            if (i > 10) thread.join();
            else while (thread.isAlive()) Thread.yield();
        }
    }

    static void interrupt() throws Exception {
        Thread sleeper = start(() -> {
            try {
                new Object() {
                    synchronized void await() throws InterruptedException {
                        for (;;) wait();
                    }
                }.await();
            } catch (InterruptedException e) {
                check(counter == 1);
            }
        });
        counter = 1;
        sleeper.interrupt();
        sleeper.join();
    }

    static void shutdownHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> check(counter == 1)));
        start(() -> counter = 1);
    }

    static class Holder {
        static Box box = box(5);
    }

    static void classInitialization() throws Exception {
        twice(() -> check(Holder.box.value == 5));
    }

    static void neighbours() throws Exception {
        Box box = new Box();
        byte[] bytes = new byte[2];
        together(() -> box.left = bytes[0] = 1, () -> box.right = bytes[1] = 2);
    }

    static void locksAndConditions() throws Exception {
        Lock lock = new ReentrantLock();
        Condition changed = lock.newCondition();
        repeat(() -> underLock(lock, () -> {
            int round = counter++ / 2;
            changed.signalAll();
            while (counter < 2 * round + 2) changed.await();
        }));
    }

    static void readWriteLocks() throws Exception {
        for (ReadWriteLock lock : List.of(new ReentrantReadWriteLock(), new StampedLock().asReadWriteLock())) {
            Map<Integer, Box> map = new TreeMap<>();
            repeat(() -> {
                underLock(lock.writeLock(), () -> map.put(counter++ % 10, box(1)));
                underLock(lock.readLock(), () -> map.values().forEach(box -> check(box.value == 1)));
            });
        }
    }

    static void atomics() throws Exception {
        AtomicBoolean isLocked = new AtomicBoolean();
        AtomicReference<Box> top = new AtomicReference<>(box(0));
        repeat(() -> {
            while (!isLocked.compareAndSet(false, true)) Thread.yield();
            counter++;
            isLocked.lazySet(false);
            top.updateAndGet(box -> box(box.value + 1));
        });
        check(top.get().value == counter);
    }

    static void accessModesAndFences() throws Exception {
        Box box = new Box();
        together(() -> {
            box.value = 1;
            FLAG.setRelease(box, 1);
            box.wide = 2;
            VarHandle.releaseFence();
            FLAG.setOpaque(box, 2);
        }, () -> {
            while ((int) FLAG.getAcquire(box) == 0) Thread.yield();
            check((int) VALUE.get(box) == 1);
            while ((int) FLAG.getOpaque(box) < 2) Thread.yield();
            VarHandle.acquireFence();
            check(box.wide == 2);
        });
    }

    static void blockingQueues() throws Exception {
        passThrough(new ArrayBlockingQueue<>(4));
        passThrough(new LinkedBlockingQueue<>());
        passThrough(new PriorityBlockingQueue<>(4, Comparator.comparingInt(box -> box.value)));
    }

    static void lockFreeQueues() throws Exception {
        passThrough(new ConcurrentLinkedQueue<>());
        passThrough(new ConcurrentLinkedDeque<>());
        passThrough(new SynchronousQueue<>());
        passThrough(new LinkedTransferQueue<>());
    }

    static void concurrentCollections() throws Exception {
        for (Map<Integer, Box> map : List.of(new ConcurrentHashMap<Integer, Box>(), new ConcurrentSkipListMap<Integer, Box>())) {
            repeat(() -> {
                int key = ThreadLocalRandom.current().nextInt(200);
                check(map.computeIfAbsent(key, Synchronised::box).value == key);
                if (key < 5) map.forEach((other, box) -> check(box.value == other));
            });
        }
        List<Box> list = new CopyOnWriteArrayList<>();
        repeat(() -> check(list.add(box(1)) && list.get(list.size() - 1).value == 1));
    }

    static void synchronizedWrappers() throws Exception {
        List<Box> list = Collections.synchronizedList(new ArrayList<>());
        StringBuffer text = new StringBuffer();
        repeat(() -> check(list.add(box(1)) && text.append(list.get(0).value).length() > 0));
    }

    static void threadPools() throws Exception {
        submitTo(Executors.newFixedThreadPool(3));
        submitTo(Executors.newCachedThreadPool());
        submitTo(Executors.newScheduledThreadPool(2));
        submitTo(Executors.newWorkStealingPool(3));
    }

    static void virtualThreads() throws Exception {
        if (Runtime.version().feature() >= 21) {
            submitTo((ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
            Runnable task = () -> {
                counter++;
                LockSupport.parkNanos(1000);
                counter++;
            };
            var start = Thread.class.getMethod("startVirtualThread", Runnable.class);
            for (int i = 0; i < 20; i++, counter++) ((Thread) start.invoke(null, task)).join();
        }
    }

    static void completableFutures() {
        for (int i = 0; i < 50; i++) {
            var sum = CompletableFuture.supplyAsync(() -> box(1)).thenCombineAsync(CompletableFuture.supplyAsync(() -> box(2)), (a, b) -> {
                a.value += b.value;
                return a;
            });
            check(sum.thenApply(box -> box.value++).join() == 3);
        }
    }

    static void parallelStreams() {
        int[] squares = new int[5000];
        IntStream.range(0, squares.length).parallel().forEach(i -> squares[i] = -i * i);
        Arrays.parallelSort(squares);
        List<Box> boxes = Arrays.stream(squares).parallel().mapToObj(Synchronised::box).collect(Collectors.toList());
        check(boxes.parallelStream().collect(Collectors.groupingBy(box -> box.value % 2)).size() == 2);
    }

    static void forkJoin() {
        class Fill extends RecursiveTask<Box> {
            int depth;

            Fill(int depth) {
                this.depth = depth;
            }

            protected Box compute() {
                if (depth == 0) return box(1);
                ForkJoinTask<Box> other = new Fill(depth - 1).fork();
                return box(new Fill(depth - 1).compute().value + other.join().value);
            }
        }
        check(new ForkJoinPool(3).invoke(new Fill(10)).value == 1024);
    }

    static void synchronizers() throws Exception {
        Semaphore permit = new Semaphore(1);
        CyclicBarrier barrier = new CyclicBarrier(2, () -> counter++);
        Phaser phaser = new Phaser(2);
        Exchanger<Box> exchanger = new Exchanger<>();
        repeat(() -> {
            permit.acquire();
            counter++;
            permit.release();
            barrier.await();
            check(counter % 3 == 0);
            phaser.arriveAndAwaitAdvance();
            check(exchanger.exchange(box(1)).value++ == 1);
        });
        CountDownLatch latch = new CountDownLatch(1);
        start(() -> {
            counter = -1;
            latch.countDown();
        });
        latch.await();
        check(counter == -1);
    }

    static void racesOfTheLibrary() throws Exception {
        String text = new StringBuilder("hash").append(counter).toString();
        Map<String, Integer> map = new HashMap<>(Map.of(text, 1));
        BigDecimal number = new BigDecimal("1.25");
        twice(() -> {
            check(text.concat("!").hashCode() != text.hashCode() && number.toString().length() == 4);
            for (var entry : map.entrySet()) check(map.keySet().contains(entry.getKey()));
            check(String.format("%d %s", 1, Thread.State.valueOf("NEW")).matches("1 \\w+"));
        });
    }

    /** These fill caches without a lock. The threads do not overlap, and share nothing that would order them. */
    static void immutableObjectsOfTheJdk() throws Exception {
        BigInteger whole = BigInteger.TEN.pow(30);
        Object[] objects = {
            whole, new BigDecimal(whole, 5), new java.net.URI("file:/a%20b/c?d#e"), new Locale("fi", "FI"),
            java.nio.file.Path.of("/a/b"), new java.io.File("c"), new UUID(1, 2), Optional.of(whole), List.of(1, 2, 3),
            Map.of(1, 2, 3, 4), EnumSet.allOf(DayOfWeek.class), new TreeMap<>(Map.of(1, 2)), Duration.ofDays(1),
            new IllegalStateException("shared"), Runtime.version(), StandardCharsets.UTF_8,
        };
        var pattern = java.util.regex.Pattern.compile("(?<word>[a-z]+)\\s*");
        DateTimeFormatter format = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm").withZone(ZoneOffset.ofHours(2));
        Task use = () -> {
            for (Object object : objects) check(object.hashCode() == object.hashCode() && !object.toString().isEmpty());
            check(whole.bitLength() + whole.bitCount() + whole.getLowestSetBit() > 0);
            check(((BigDecimal) objects[1]).precision() == 31 && ((java.net.URI) objects[2]).getPath().equals("/a b/c"));
            check(((java.nio.file.Path) objects[4]).getNameCount() == 2 && ((Locale) objects[3]).toLanguageTag().equals("fi-FI"));
            check(((TreeMap<?, ?>) objects[11]).descendingMap().keySet().size() == 1);
            check(pattern.matcher("some words").results().count() == 2 && format.format(Instant.EPOCH).length() == 16);
        };
        staggered(use, use);
    }

    static void threadSafeObjectsOfTheJdk() throws Exception {
        var bytes = new java.io.ByteArrayOutputStream();
        var out = new java.io.PrintStream(bytes, true);
        var writer = new java.io.PrintWriter(new java.io.StringWriter());
        Random random = new Random(1);
        Properties properties = new Properties();
        Map<Integer, Integer> table = new Hashtable<>();
        ThreadLocal<StringBuilder> own = ThreadLocal.withInitial(StringBuilder::new);
        ByteBuffer halves = ByteBuffer.allocate(8);
        AtomicInteger next = new AtomicInteger();
        twice(() -> {
            int number = next.getAndIncrement();
            halves.putInt(4 * number, number);
            for (int i = 0; i < 5; i++) {
                out.printf("%d %s%n", random.nextInt(), own.get().append(i));
                writer.println(i);
                properties.setProperty("key", "value");
                table.merge(i, 1, Integer::sum);
            }
        });
        check(bytes.size() > 0 && halves.getInt(4) == 1);
    }

    static void arrayForNativeCodeUnderALock() throws Exception {
        byte[] buffer = new byte[8];
        twice(() -> {
            synchronized (buffer) {
                Unchecked.readInto(buffer);
                check(new String(buffer, StandardCharsets.UTF_8).length() == 8);
            }
        });
    }

    public static void main(String[] args) throws Exception {
        run(Synchronised.class, args[0]);
    }
}
