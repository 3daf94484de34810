import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.*;

/**
 * Runs litmus tests, and prints on one line the outcomes that each had. The first argument says how
 * often to run each. Every other is a test's threads, in the notation of table.txt.
 */
public class Litmus {
    static int s, t;
    int x, y;
    final int[] elements = new int[2];
    volatile int v, w;
    final AtomicInteger a = new AtomicInteger(), b = new AtomicInteger();
    IntSupplier published;
    volatile int[] handed;

    static final VarHandle X = handle("x"), Y = handle("y");
    static final int NOTHING = -1, NULL = -2;

    static VarHandle handle(String name) {
        try {
            return MethodHandles.lookup().findVarHandle(Litmus.class, name, int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Plain implements IntSupplier {
        int value = 1;

        public int getAsInt() { return value; }
    }

    static class Final implements IntSupplier {
        final int value;

        Final(int value) { this.value = value; }

        public int getAsInt() { return value; }
    }

    static class FinalArray implements IntSupplier {
        final int[] values;

        FinalArray(int[] values) { this.values = values; }

        FinalArray(boolean takesLock) {
            values = new int[1];
            if (takesLock) synchronized (this) {}
            values[0] = 1;
        }

        public int getAsInt() { return values[0]; }
    }

    /** Only the final field of the JDK's Optional protects the value. */
    static class InOptional implements IntSupplier {
        Optional<Plain> optional;

        public int getAsInt() {
            Optional<Plain> seen = optional;
            return seen == null ? NULL : seen.get().value;
        }
    }

    static ToIntFunction<Litmus> action(Consumer<Litmus> action) {
        return it -> {
            action.accept(it);
            return NOTHING;
        };
    }

    int look(boolean isFenced) {
        IntSupplier seen = published;
        if (isFenced) VarHandle.acquireFence();
        return seen == null ? NULL : seen.getAsInt();
    }

    /** Each step gives what it has read. */
    static ToIntFunction<Litmus> step(String word) {
        return switch (word) {
            case "fullFence" -> action(it -> VarHandle.fullFence());
            case "acquireFence" -> action(it -> VarHandle.acquireFence());
            case "releaseFence" -> action(it -> VarHandle.releaseFence());
            case "loadLoadFence" -> action(it -> VarHandle.loadLoadFence());
            case "storeStoreFence" -> action(it -> VarHandle.storeStoreFence());
            case "publishPlain" -> action(it -> it.published = new Plain());
            case "publishFinal" -> action(it -> it.published = new Final(1));
            case "publishArray" -> action(it -> it.published = new FinalArray(false));
            case "publishAfterLock" -> action(it -> it.published = new FinalArray(true));
            case "publishChanged" -> action(it -> {
                FinalArray array = new FinalArray(false);
                array.values[0] = 2;
                it.published = array;
            });
            case "handOver" -> action(it -> it.handed = new int[] {1});
            case "publishHanded" -> action(it -> {
                int[] values = it.handed;
                if (values != null) it.published = new FinalArray(values);
            });
            case "publishOptional" -> action(it -> {
                InOptional holder = new InOptional();
                holder.optional = Optional.of(new Plain());
                it.published = holder;
            });
            case "publishFenced" -> action(it -> {
                Plain object = new Plain();
                VarHandle.releaseFence();
                it.published = object;
            });
            case "look" -> it -> it.look(false);
            case "lookFenced" -> it -> it.look(true);
            default -> {
                String mode = word.contains(".") ? word.substring(word.indexOf('.') + 1) : "";
                char name = word.charAt(0);
                yield word.contains("=") ? action(write(name, word.charAt(2) - '0', mode)) : read(name, mode);
            }
        };
    }

    static Consumer<Litmus> write(char name, int value, String mode) {
        VarHandle handle = name == 'x' ? X : Y;
        boolean isAtomic = name <= 'b';
        Function<Litmus, AtomicInteger> atomic = it -> name == 'a' ? it.a : it.b;
        return switch (mode) {
            case "" -> it -> it.set(name, value);
            case "locked" -> it -> { synchronized (it) { it.set(name, value); } };
            case "handle" -> isAtomic ? it -> atomic.apply(it).setPlain(value) : it -> handle.set(it, value);
            case "opaque" -> isAtomic ? it -> atomic.apply(it).setOpaque(value) : it -> handle.setOpaque(it, value);
            case "release" -> isAtomic ? it -> atomic.apply(it).setRelease(value) : it -> handle.setRelease(it, value);
            case "volatile" -> it -> handle.setVolatile(it, value);
            default -> throw new IllegalArgumentException(mode);
        };
    }

    static ToIntFunction<Litmus> read(char name, String mode) {
        VarHandle handle = name == 'x' ? X : Y;
        boolean isAtomic = name <= 'b';
        Function<Litmus, AtomicInteger> atomic = it -> name == 'a' ? it.a : it.b;
        return switch (mode) {
            case "" -> it -> it.get(name);
            case "locked" -> it -> { synchronized (it) { return it.get(name); } };
            case "handle" -> isAtomic ? it -> atomic.apply(it).getPlain() : it -> (int) handle.get(it);
            case "opaque" -> isAtomic ? it -> atomic.apply(it).getOpaque() : it -> (int) handle.getOpaque(it);
            case "acquire" -> isAtomic ? it -> atomic.apply(it).getAcquire() : it -> (int) handle.getAcquire(it);
            case "volatile" -> it -> (int) handle.getVolatile(it);
            case "add" -> it -> (int) handle.getAndAdd(it, 1);
            default -> throw new IllegalArgumentException(mode);
        };
    }

    void set(char name, int value) {
        switch (name) {
            case 'x' -> x = value;
            case 'y' -> y = value;
            case 's' -> s = value;
            case 't' -> t = value;
            case 'v' -> v = value;
            case 'w' -> w = value;
            default -> elements[name - 'e'] = value;
        }
    }

    int get(char name) {
        return switch (name) {
            case 'x' -> x;
            case 'y' -> y;
            case 's' -> s;
            case 't' -> t;
            case 'v' -> v;
            case 'w' -> w;
            default -> elements[name - 'e'];
        };
    }

    /** A thread's steps. Its fields are final, so that reading them is no chance to switch threads. */
    record Steps(ToIntFunction<Litmus> first, Steps rest) {
        static Steps of(List<String> words) {
            return words.isEmpty() ? null : new Steps(step(words.get(0)), of(words.subList(1, words.size())));
        }

        String run(Litmus variables) {
            int read = first.applyAsInt(variables);
            String later = rest == null ? "" : rest.run(variables);
            return (read == NOTHING ? "" : read == NULL ? "-" : String.valueOf(read)).concat(later);
        }
    }

    record Test(List<Steps> threads, Steps last) {
        static Test of(String text) {
            List<Steps> threads = new ArrayList<>();
            Steps last = null;
            for (String thread : text.split("\\|")) {
                List<String> words = List.of(thread.trim().split(" "));
                if (words.get(0).equals("finally")) last = Steps.of(words.subList(1, words.size()));
                else threads.add(Steps.of(words));
            }
            return new Test(threads, last);
        }

        /** The threads start from the one at {@code first}, so that each gets its chance to be early. */
        String run(int first) throws InterruptedException {
            Litmus variables = new Litmus();
            s = t = 0;
            String[] reads = new String[threads.size()];
            Thread[] started = new Thread[reads.length];
            for (int i = 0; i < reads.length; i++) {
                int number = (first + i) % reads.length;
                Steps steps = threads.get(number);
                started[i] = new Thread(() -> reads[number] = steps.run(variables));
            }
            for (Thread thread : started) thread.start();
            for (Thread thread : started) thread.join();
            return String.join("", reads).concat(last == null ? "" : last.run(variables));
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<Test> tests = new ArrayList<>();
        for (int i = 1; i < args.length; i++) tests.add(Test.of(args[i]));
        int rounds = Integer.parseInt(args[0]);
        StringJoiner line = new StringJoiner(" ");
        for (Test test : tests) {
            Set<String> outcomes = new TreeSet<>();
            for (int round = 0; round < rounds; round++) outcomes.add(test.run(round));
            line.add(String.join(",", outcomes));
        }
        System.out.println(line);
    }
}
