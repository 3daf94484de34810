import static shared.Assembly.*;
import static shared.Report.show;

import java.util.Map;
import java.util.concurrent.CountDownLatch;
import shared.*;

/** Two threads each load one of two classes that extend each other, while holding that class's loading lock. */
public class CircularLoading extends ClassLoader {
    static { registerAsParallelCapable(); }

    final CountDownLatch firstIsWaiting = new CountDownLatch(1), secondHasLock = new CountDownLatch(1);
    final Map<String, Assembly> classes;

    CircularLoading(Assembly first, Assembly second) { classes = Map.of("A", first, "B", second); }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (name.equals("B") && Thread.currentThread().getName().equals("A")) {
            firstIsWaiting.countDown();
            try {
                secondHasLock.await();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
        return super.loadClass(name, resolve);
    }

    @Override
    protected Class<?> findClass(String name) {
        if (name.equals("B")) secondHasLock.countDown();
        byte[] file = classes.get(name).bytes();
        return defineClass(name, file, 0, file.length);
    }

    Thread load(String name, String[] outcomes, int index) {
        return Threads.start(name, () -> {
            try {
                outcomes[index] = Class.forName(name, false, this).getName();
            } catch (LinkageError e) {
                outcomes[index] = e.getClass().getSimpleName();
            }
        });
    }

    static void race(String label, Assembly first, Assembly second) throws InterruptedException {
        CircularLoading loader = new CircularLoading(first, second);
        String[] outcomes = new String[2];
        Thread a = loader.load("A", outcomes, 0);
        loader.firstIsWaiting.await();
        loader.load("B", outcomes, 1).join();
        a.join();
        show(label, (Object[]) outcomes);
    }

    public static void main(String[] args) throws InterruptedException {
        int face = PUBLIC | INTERFACE | ABSTRACT;
        String object = "java/lang/Object";
        race("classes", new Assembly(55, PUBLIC, "A", "B"), new Assembly(55, PUBLIC, "B", "A"));
        race("interfaces", new Assembly(55, face, "A", object, "B"), new Assembly(55, face, "B", object, "A"));
        race("no circle", new Assembly(55, PUBLIC, "A", "B"), new Assembly(55, PUBLIC, "B"));
    }
}
