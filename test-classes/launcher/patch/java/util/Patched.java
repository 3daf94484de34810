package java.util;

/** Joins java.base through --patch-module. */
public class Patched {
    public static void main(String[] args) {
        System.out.println(Patched.class.getModule() + " " + HashMap.tableSizeFor(100));
    }
}
