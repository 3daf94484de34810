// The loops that `cargo bench` times. Arguments: a loop's name, and how often to run it. Prints nanoseconds.
public class Loops {
    interface Shape { int area(); }
    record Square(int side) implements Shape { public int area() { return side * side; } }
    record Strip(int length) implements Shape { public int area() { return length; } }
    record Node(Node left, Node right) {}

    static long sink;
    static Object kept;

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int sieve() {
        boolean[] composite = new boolean[20_000];
        int primes = 0;
        for (int i = 2; i < composite.length; i++) {
            if (!composite[i]) {
                primes++;
                for (int multiple = 2 * i; multiple < composite.length; multiple += i) {
                    composite[multiple] = true;
                }
            }
        }
        return primes;
    }

    static int hash() {
        int hash = 1;
        for (int i = 0; i < 50_000; i++) {
            hash = (hash ^ i) * 0x01000193 + (hash >>> 15);
        }
        return hash;
    }

    static long orbit() {
        double x = 1, y = 0, vx = 0, vy = 1;
        for (int i = 0; i < 20_000; i++) {
            vx -= x * 0.001;
            vy -= y * 0.001;
            x += vx * 0.001;
            y += vy * 0.001;
        }
        return (long) (1e9 * (x + y));
    }

    static int interfaceCalls() {
        Shape[] shapes = {new Square(3), new Strip(5), new Square(7), new Square(2)};
        int total = 0;
        for (int i = 0; i < 30_000; i++) {
            total += shapes[i & 3].area();
        }
        return total;
    }

    static void shortLived() {
        for (int i = 0; i < 10_000; i++) {
            kept = new Square(i);
            kept = new int[i & 15];
        }
    }

    static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1));
    }

    public static void main(String[] args) {
        long rounds = Long.parseLong(args[1]);
        Node[] survivors = new Node[32];
        long start = System.nanoTime();
        for (long round = 0; round < rounds; round++) {
            switch (args[0]) {
                case "fib" -> sink += fib(21);
                case "sieve" -> sink += sieve();
                case "hash" -> sink += hash();
                case "orbit" -> sink += orbit();
                case "interface_calls" -> sink += interfaceCalls();
                case "short_lived" -> shortLived();
                case "surviving" -> survivors[(int) (round % survivors.length)] = tree(14);
                case "define_class" -> sink += Definer.defineAndLink();
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
        System.out.println(System.nanoTime() - start);
    }

    /** Parses, verifies and initialises a fresh copy of the class Loops. */
    static class Definer extends ClassLoader {
        static final byte[] BYTES;

        static {
            try (java.io.InputStream in = Loops.class.getResourceAsStream("Loops.class")) {
                BYTES = in.readAllBytes();
            } catch (java.io.IOException e) {
                throw new java.io.UncheckedIOException(e);
            }
        }

        static int defineAndLink() {
            Definer loader = new Definer();
            loader.defineClass("Loops", BYTES, 0, BYTES.length);
            try {
                return Class.forName("Loops", true, loader).getModifiers();
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
