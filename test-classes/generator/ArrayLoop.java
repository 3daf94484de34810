import java.util.List;

/**
 * Emits one counted loop over an array: the kind from which an optimizer takes the bounds checks.
 *
 * The counter is the index plus `base`, which may put it next to an overflow. In rare calls a bound
 * or an offset slips, so that a late iteration fails. Every iteration starts with an access at the
 * counter's index, and that ends even a loop whose counter has wrapped around or missed its limit.
 */
final class ArrayLoop {
    private static final List<Integer> BASES = List.of(0, 0, 0, 0, 0, 0, 1, -3, Integer.MAX_VALUE - 9, Integer.MAX_VALUE - 8,
            Integer.MAX_VALUE - 7, Integer.MIN_VALUE, Integer.MIN_VALUE + 1, Integer.MIN_VALUE + 2);

    private final Statements method;
    private final Assembler out;
    private final Type element;
    private final int base, step;
    /** How far the index stays from either end of the array, and so how large an offset may be. */
    private final int margin;
    private final boolean isInclusive;
    private int array, counter, slip;

    ArrayLoop(Statements method) {
        this.method = method;
        out = method.out;
        element = method.pick(Type.STORED);
        base = method.pick(BASES);
        step = method.pick(List.of(1, 1, 1, 1, 2, 3, -1, -1, -1, -2));
        margin = method.random.nextInt(2);
        isInclusive = method.oneIn(2);
    }

    /** With a negative size, the body has nothing but accesses. */
    void emit(int size) {
        method.expression(element.array(), method.oneIn(4) ? 1 : 0);
        out.store(element.array(), array = method.declare(element.array(), false).slot());
        out.field(Assembler.GETSTATIC, "rare", Type.INT);
        out.store(Type.INT, slip = method.reserve(1));
        int limit = method.reserve(1);
        boolean limitSlips = method.oneIn(2), isLimitKept = method.oneIn(2), testsFirst = !method.oneIn(4);
        Runnable computeLimit = () -> bound(step > 0, isInclusive ? 0 : Integer.signum(step), limitSlips);
        computeLimit.run();
        out.store(Type.INT, limit);
        bound(step < 0, 0, method.oneIn(4));
        out.store(Type.INT, counter = method.declare(Type.INT, false).slot());
        Runnable pushLimit = isLimitKept ? () -> out.load(Type.INT, limit) : computeLimit;

        Assembler.Label top = out.place(new Assembler.Label()), next = new Assembler.Label(), end = new Assembler.Label();
        if (testsFirst) test(pushLimit, false, end);
        method.indices.add(this::index);
        method.withExits(next, end, () -> {
            for (int count = 1 + method.random.nextInt(3); count > 0; count--) access();
            if (size >= 0 && !method.oneIn(3)) method.block(size);
            if (method.oneIn(3)) access();
        });
        method.indices.remove(method.indices.size() - 1);
        out.place(next);
        out.increment(counter, step);
        if (testsFirst) method.jump(top);
        else test(pushLimit, true, top);
        out.place(end);
        out.load(Type.INT, counter);
        method.observe(Type.INT);
    }

    /** Pushes the counter's value at the first or last index, plus `beyond`. */
    private void bound(boolean isUpper, int beyond, boolean slips) {
        if (isUpper) {
            out.load(element.array(), array);
            out.op(Assembler.ARRAYLENGTH, 0);
            add(base - 1 - margin + beyond);
        } else {
            out.push(base + margin + beyond);
        }
        if (slips) addSlip();
    }

    /** Jumps to `target` if whether the loop goes on is as `goesOn` says. */
    private void test(Runnable pushLimit, boolean goesOn, Assembler.Label target) {
        boolean isSwapped = method.oneIn(4);
        if (isSwapped) pushLimit.run();
        out.load(Type.INT, counter);
        if (!isSwapped) pushLimit.run();
        int opcode;
        if (!isInclusive && Math.abs(step) == 1 && method.oneIn(6)) opcode = Assembler.IF_ICMPNE;
        else if (step > 0 != isSwapped) opcode = isInclusive ? Assembler.IF_ICMPLE : Assembler.IF_ICMPLT;
        else opcode = isInclusive ? Assembler.IF_ICMPGE : Assembler.IF_ICMPGT;
        // Each comparison's opposite is its neighbour.
        out.jump(goesOn ? opcode : Assembler.IF_ICMPEQ + (opcode - Assembler.IF_ICMPEQ ^ 1), -2, target);
    }

    private void index() {
        out.load(Type.INT, counter);
        add(margin * (method.random.nextInt(3) - 1) - base);
        if (method.oneIn(5)) addSlip();
    }

    private void add(int constant) {
        if (constant == 0) return;
        boolean subtracts = method.oneIn(2);
        out.push(subtracts ? -constant : constant);
        out.op(subtracts ? Assembler.ISUB : Assembler.IADD, -1);
    }

    private void addSlip() {
        out.load(Type.INT, slip);
        out.op(method.oneIn(2) ? Assembler.ISUB : Assembler.IADD, -1);
    }

    private void access() {
        boolean isStore = method.oneIn(2);
        out.load(element.array(), array);
        index();
        if (isStore && method.oneIn(2)) {
            out.load(element.array(), array);
            index();
            method.access(2, element, false);
        } else if (isStore) {
            method.expression(element.computational(), 0);
        }
        method.access(2, element, isStore);
        if (!isStore) method.observe(element.computational());
    }
}
