// Changes its own class files after the VM has drafted the classes, and before it uses them.
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.util.logging.Logger;

public class Drafted {
    public static void main(String[] args) throws Exception {
        if (args[0].equals("first")) {
            // This work keeps the next run's own methods far from the three classes in the list.
            javax.xml.parsers.SAXParserFactory.newInstance().newSAXParser();
            paint();
            javax.xml.xpath.XPathFactory.newInstance().newXPath().compile("a/b");
            java.sql.DriverManager.getDrivers();
            Logger.getLogger("").getLevel();
            return;
        }
        while (!hasLoggingLoaded()) {
            Thread.sleep(5);
        }
        File own = new File(System.getProperty("java.class.path"), args[1] + ".class");
        if (args[0].equals("delete")) {
            own.delete();
        } else if (args[0].equals("replace")) {
            try (var in = new FileInputStream(new File(args[2], own.getName())); var out = new FileOutputStream(own)) {
                in.transferTo(out);
            }
        }
        paint();
    }

    static boolean hasLoggingLoaded() {
        for (Package each : Package.getPackages()) {
            if (each.getName().equals("java.util.logging")) {
                return true;
            }
        }
        return false;
    }

    static void paint() {
        try {
            System.out.println(Painter.paint());
        } catch (LinkageError error) {
            System.out.println(error.getClass().getSimpleName());
        }
    }
}

class Painter {
    static {
        System.out.print("initialised: ");
    }

    static String paint() {
        // To verify this call, the VM must know that a square is a shape.
        return describe(new Square());
    }

    static String describe(Shape shape) {
        return shape.toString();
    }
}

class Shape {
    String name() {
        return "plain";
    }
}

class Square extends Shape {
    int side = 3;

    @Override
    public String toString() {
        return name().concat(Integer.toString(side));
    }
}
