// Parts of the library that are first used with almost no stack left still work afterwards.
public class FirstUseNearOverflow {
    static Object layer;

    static void recurse() {
        try {
            recurse();
        } catch (StackOverflowError e) {
            layer = ModuleLayer.boot();
        }
    }

    public static void main(String[] args) {
        recurse();
        System.out.println(layer == ModuleLayer.boot());
        System.out.println(ModuleLayer.boot().findModule("java.sql").isPresent());
    }
}
