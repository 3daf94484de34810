package shop;

import java.util.Arrays;

public class Till {
    static int total(String... prices) { return Arrays.stream(prices).mapToInt(Integer::parseInt).sum(); }

    public static void main(String[] args) { System.out.println("total " + total(args)); }
}
