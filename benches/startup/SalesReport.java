// Stresses start-up with the default locale's number formats.
import java.math.BigDecimal;
import java.text.NumberFormat;
import java.util.Map;
import java.util.TreeMap;

public class SalesReport {
    public static void main(String[] args) {
        Map<String, BigDecimal> sales = new TreeMap<>(Map.of("north", new BigDecimal("1250.50"), "south", new BigDecimal("98765.25")));
        BigDecimal total = sales.values().stream().reduce(BigDecimal.ZERO, BigDecimal::add);
        sales.forEach((region, sum) -> System.out.printf("%-8s %,12.2f %5.1f%%%n", region, sum, 100 * sum.doubleValue() / total.doubleValue()));
        System.out.println("total " + NumberFormat.getInstance().format(total));
    }
}
