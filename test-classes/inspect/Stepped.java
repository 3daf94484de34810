// Five programs for a debugger to step through. They avoid what it hides: static initialisers, and a
// return straight to the same return instruction, which it takes for one step.
import java.util.Arrays;
import java.util.Comparator;

public class Stepped {
    public static class Recursion {
        static long ackermann(int m, long n) {
            long result = m == 0 ? n + 1 : ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
            return result;
        }

        static int countDown(int n) {
            while (n > 2) {
                n--;
            }
            return n == 0 ? 0 : countDown(n - 1) * n;
        }

        public static void main(String[] args) {
            ackermann(2, countDown(5) + 2);
        }
    }

    public static class Handlers {
        static int finished;

        static synchronized int dig(int depth, int[] cells) {
            try {
                return depth == 0 ? cells[2] : dig(depth - 1, cells);
            } finally {
                finished++;
            }
        }

        public static void main(String[] args) {
            for (int[] cells : new int[][] {null, {1}, {1, 2, 3}}) {
                try {
                    synchronized (args) {
                        dig(2, cells);
                    }
                    Integer.parseInt("x");
                } catch (NullPointerException | ArrayIndexOutOfBoundsException e) {
                    finished = 0;
                } catch (NumberFormatException e) {
                    finished = -1;
                }
            }
        }
    }

    public static class Callbacks implements Comparator<String> {
        @Override
        public int compare(String a, String b) {
            return a.length() - b.length();
        }

        public static void main(String[] args) {
            String[] words = {"three", "a", "four", "to"};
            Arrays.sort(words, new Callbacks());
            Arrays.asList(words).forEach(word -> word.charAt(0));
        }
    }

    public static class Switches {
        public static void main(String[] args) {
            double sum = 0;
            for (int i = 0; i < 6; i++) {
                switch (i) {
                    case 0, 1 -> sum += 0.5;
                    case 2 -> sum *= 2;
                    case 3 -> i += 1;
                    default -> sum--;
                }
                switch (i % 2 == 0 ? "even" : "odd") {
                    case "even" -> sum += 1000;
                    case "none" -> sum = 0;
                    default -> sum /= 3;
                }
            }
        }
    }

    public static class Shapes {
        interface Shape {
            float side();

            default float area() {
                return side() * side();
            }
        }

        record Square(float side) implements Shape {}

        static class Tile implements Shape {
            @Override
            public float side() {
                return 2;
            }

            @Override
            public float area() {
                return Shape.super.area() / 2;
            }
        }

        public static void main(String[] args) {
            float total = 0;
            for (Shape shape : new Shape[] {new Square(3), new Tile(), new Square(1)}) {
                total += shape instanceof Square square ? square.area() : shape.area();
            }
        }
    }
}
