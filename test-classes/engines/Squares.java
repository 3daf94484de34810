/** Two reads of a plain field may be one. Two of a volatile field may not. */
public class Squares {
    int plain;
    volatile int shared;

    int ofPlain() { return plain * plain; }

    int ofVolatile() { return shared * shared; }
}
