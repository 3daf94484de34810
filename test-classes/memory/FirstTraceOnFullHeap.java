// flags: -Xmx8m -XX:+UseSerialGC
/** Stack traces still work after the first attempts to get one have run out of memory. */
public class FirstTraceOnFullHeap {
    static Object[] hog;

    static OutOfMemoryError fill() {
        try {
            while (true) hog = new Object[] {hog};
        } catch (OutOfMemoryError e) {
            return e;
        }
    }

    static void free(int links) {
        for (int i = 0; i < links; i++) hog = (Object[]) hog[0];
    }

    public static void main(String[] args) {
        // Resolving the classes of the cast and the handlers takes memory too, so that is done first.
        hog = new Object[] {new Object[] {OutOfMemoryError.class}};
        free(1);
        OutOfMemoryError error = fill();
        // Each try has a little more room than the last, and so fails a little further on.
        for (int freed = 1; freed < 4096; freed *= 4) {
            try {
                error.getStackTrace();
            } catch (OutOfMemoryError again) {
                free(freed);
            }
        }
        hog = null;
        System.out.println(new Exception().getStackTrace()[0].getMethodName());
    }
}
