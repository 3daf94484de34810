package prices.internal;

public class Tea implements java.util.function.IntSupplier {
    private int cents = 250;

    @Override
    public int getAsInt() {
        return cents;
    }
}
