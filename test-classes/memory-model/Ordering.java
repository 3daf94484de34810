/** One thread writes {@code i} and then a flag; another reads them. The argument is plain or volatile. */
public class Ordering {
    static int i, j;
    static boolean flag;
    static volatile boolean volatileFlag;

    static void write() {
        i = 1;
        flag = true;
    }

    static void read() {
        if (flag) j = i + 2;
    }

    static void writeVolatile() {
        i = 1;
        volatileFlag = true;
    }

    static void readVolatile() {
        if (volatileFlag) j = i + 2;
    }

    public static void main(String[] args) throws InterruptedException {
        boolean isVolatile = args.length > 0 && args[0].equals("volatile");
        Thread writer = new Thread(isVolatile ? Ordering::writeVolatile : Ordering::write, "writer");
        Thread reader = new Thread(isVolatile ? Ordering::readVolatile : Ordering::read, "reader");
        writer.start();
        reader.start();
        writer.join();
        reader.join();
        System.out.println("j = " + j);
    }
}
