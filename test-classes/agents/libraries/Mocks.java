import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

/** Mockito's inline mocks attach an agent to their own VM, and retransform a class that is already hot. */
public class Mocks {
    static final class Tariff {
        int price(int units) { return 3 * units; }
    }

    static long bill(Tariff tariff, int days) {
        long total = 0;
        for (int day = 0; day < days; day++) total += tariff.price(day & 1);
        return total;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 300; i++) bill(new Tariff(), 10_000);
        Tariff mocked = mock(Tariff.class);
        when(mocked.price(1)).thenReturn(100);
        System.out.println(bill(mocked, 10) + " " + bill(new Tariff(), 10));
        verify(mocked, times(5)).price(0);
    }
}
