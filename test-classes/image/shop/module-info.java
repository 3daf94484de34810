// With shop.prices, a program to link into an image: an open module, a service and a qualified export.
open module shop {
    requires static java.sql;
    exports shop;
    uses java.util.function.IntSupplier;
}
