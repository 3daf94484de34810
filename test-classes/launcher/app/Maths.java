package app;

/** Has static methods to call, and no main method. */
public class Maths {
    static int fib(int n) {
        return n < 2 ? n : fib(n - 1) + fib(n - 2);
    }

    static String describe(String unit, double amount, long times, boolean negate) {
        return (negate ? -amount : amount) * times + " " + unit;
    }
}
