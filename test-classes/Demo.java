// A short tour: a loop, recursion, records, a stream, an exception and a second thread.
import java.util.List;

public class Demo {
    record Planet(String name, int moons) {}

    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static int sumTo(int limit) {
        int sum = 0;
        for (int i = 1; i <= limit; i++) {
            sum += i;
        }
        return sum;
    }

    public static void main(String[] args) throws InterruptedException {
        System.out.println("Hello from " + System.getProperty("java.vm.name"));
        System.out.println("1 + 2 + 3 + 4 = " + sumTo(4));
        System.out.println("fib(5) = " + fib(5));

        List<Planet> planets = List.of(new Planet("Venus", 0), new Planet("Earth", 1), new Planet("Mars", 2));
        System.out.println("With moons: " + planets.stream().filter(p -> p.moons() > 0).map(Planet::name).toList());

        try {
            System.out.println(1 / planets.get(0).moons());
        } catch (ArithmeticException e) {
            System.out.println("Caught " + e);
        }

        Thread other = new Thread(() -> System.out.println("Goodbye from " + Thread.currentThread().getName()), "another thread");
        other.start();
        other.join();
    }
}
