package lib;

public class Library {
    public static String edition() {
        return "base edition";
    }
}
