// flags: -XX:MaxMetaspaceSize=2m
// Classes fill the method area for as long as their loaders are reachable.
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

public class MethodArea {
    static class Plugin {}

    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }

    public static void main(String[] args) throws IOException {
        byte[] file = MethodArea.class.getResourceAsStream("MethodArea$Plugin.class").readAllBytes();
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) {
                kept.add(new Loader().define(file));
            }
        } catch (OutOfMemoryError e) {
            int fitted = kept.size();
            kept.clear();
            System.out.println("caught: " + e.getMessage());

            for (int i = 0; i < 3 * fitted; i++) {
                new Loader().define(file);
            }
            System.out.println("three times as many fit if they are dropped");
        }
    }
}
