module shop.prices {
    requires transitive shop;
    exports prices.internal to shop;
    opens prices.internal to shop;
    provides java.util.function.IntSupplier with prices.internal.Tea;
}
