/** A loader that does not delegate cannot find even Object. That is the program's error, not the VM's. */
public class LoaderWithoutObject extends ClassLoader {
    static class Subject {}

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        throw new ClassNotFoundException(name);
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = Subject.class.getResourceAsStream("LoaderWithoutObject$Subject.class").readAllBytes();
        try {
            new LoaderWithoutObject().defineClass(null, bytes, 0, bytes.length);
        } catch (NoClassDefFoundError error) {
            System.out.println(error + " from " + error.getCause());
        }
    }
}
