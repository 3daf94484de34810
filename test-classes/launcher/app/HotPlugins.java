package app;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** Prints how many copies of a class fit in the method area, if each is called a given number of times. */
public class HotPlugins {
    public static class Plugin implements IntSupplier {
        private int state = 1;

        @Override
        public int getAsInt() {
            state ^= state << 13;
            state ^= state >>> 17;
            return state ^= state << 5;
        }
    }

    static class Loader extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass(null, file, 0, file.length);
        }
    }

    public static void main(String[] args) throws Exception {
        int calls = Integer.parseInt(args[0]);
        byte[] file = HotPlugins.class.getResourceAsStream("HotPlugins$Plugin.class").readAllBytes();
        List<IntSupplier> kept = new ArrayList<>();
        try {
            while (true) {
                IntSupplier plugin = (IntSupplier) new Loader().define(file).getConstructor().newInstance();
                for (int i = 0; i < calls; i++) {
                    plugin.getAsInt();
                }
                kept.add(plugin);
            }
        } catch (OutOfMemoryError e) {
            int fitted = kept.size();
            kept.clear();
            System.out.println(fitted);
        }
    }
}
