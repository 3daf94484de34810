package shop;

import java.util.ServiceLoader;
import java.util.TreeSet;
import java.util.function.IntSupplier;

public class Main {
    public static void main(String[] args) throws Exception {
        Module own = Main.class.getModule();
        System.out.println(new TreeSet<>(own.getLayer().modules().stream().map(Module::getName).toList()));
        System.out.println(own.getDescriptor().toNameAndVersion() + " " + own.getDescriptor().modifiers() + " " + own.isOpen("shop"));
        for (IntSupplier price : ServiceLoader.load(IntSupplier.class)) {
            Module other = price.getClass().getModule();
            System.out.println(other.getDescriptor().toNameAndVersion() + " " + other.canRead(own) + " " + own.canRead(other));
            System.out.println(price.getClass().getDeclaredField("cents").trySetAccessible() + " " + other.isExported("prices.internal"));
            System.out.printf("%.2f%n", price.getAsInt() / 100.0);
        }
    }
}
