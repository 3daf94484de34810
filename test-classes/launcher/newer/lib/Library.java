package lib;

public class Library {
    public static String edition() {
        return "versioned edition";
    }
}
