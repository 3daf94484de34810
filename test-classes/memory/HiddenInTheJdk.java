import static shared.Report.show;

import java.lang.invoke.*;
import java.lang.management.*;
import java.lang.reflect.Field;
import shared.*;

// flags: -Xms1g -Xmx1g -XX:+UseSerialGC --add-opens java.base/java.lang.invoke=ALL-UNNAMED
/** Hidden classes are unloaded as they pile up, the bootstrap loader's too, though the heap needs no collection. */
public class HiddenInTheJdk {
    public static void main(String[] args) throws Exception {
        Field trusted = MethodHandles.Lookup.class.getDeclaredField("IMPL_LOOKUP");
        trusted.setAccessible(true);
        MethodHandles.Lookup lookup = ((MethodHandles.Lookup) trusted.get(null)).in(String.class);
        byte[] file = new Assembly(55, Assembly.PUBLIC, "java/lang/Bulky").run("V", "nop*30000 return").bytes();
        for (int i = 0; i < 1500; i++) lookup.defineHiddenClass(file, false);
        show("unloaded", ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() > 100);
    }
}
