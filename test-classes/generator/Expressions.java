import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Emits random expressions: code that leaves one value of a given type on the operand stack.
 *
 * Invariant: each of `variables` holds a value of its type on every path to the current offset.
 * Most divisors, indices and casts are made safe, so that most calls run to their end.
 */
abstract class Expressions {
    record Variable(Type type, int slot, boolean isWritable) { }

    private static final long[] WHOLE = {0, 1, -1, 2, 3, 5, 8, 31, 32, 63, 64, 127, 128, -128, 255, 32767, -32768, 65535, 65536,
        Integer.MAX_VALUE, Integer.MIN_VALUE, 0xffffffffL, 1L << 32, Long.MAX_VALUE, Long.MIN_VALUE};
    private static final double[] REAL = {0, -0d, 1, 2, -1, 0.5, 0.1, -2.5, 3e9, -1e19, Float.MIN_VALUE, Double.MIN_VALUE,
        Float.MAX_VALUE, Double.MAX_VALUE, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};

    /** Methods that a VM may well replace by code of its own. */
    private static final List<Assembler.Method> LIBRARY = Stream.of("Math min II I", "Math max II I", "Math abs I I", "Math min JJ J",
            "Math max JJ J", "Math abs J J", "Math min FF F", "Math max FF F", "Math abs F F", "Math min DD D", "Math max DD D", "Math abs D D",
            "Math sqrt D D", "Math floor D D", "Math ceil D D", "Math rint D D", "Math multiplyHigh JJ J", "Math floorMod II I",
            "Math addExact II I", "Integer bitCount I I", "Integer numberOfLeadingZeros I I", "Integer numberOfTrailingZeros I I",
            "Integer rotateLeft II I", "Integer reverseBytes I I", "Integer compareUnsigned II I", "Long bitCount J I",
            "Long numberOfLeadingZeros J I", "Long numberOfTrailingZeros J I", "Long rotateRight JI J", "Long reverseBytes J J",
            "Long compare JJ I", "Float floatToIntBits F I", "Double doubleToLongBits D J")
            .map(line -> line.split(" "))
            .map(words -> new Assembler.Method(Assembler.INVOKESTATIC, "java/lang/" + words[0], words[1],
                    Stream.of(words[2].split("")).map(Type::new).toList(), new Type(words[3])))
            .toList();

    final Random random;
    final Assembler out;
    final List<Assembler.Method> callees;
    final List<Variable> variables = new ArrayList<>();
    /** New objects of which only the fields are used, except on rare paths. */
    final List<Variable> confined = new ArrayList<>();
    /** For each loop over an array that is under way: code that pushes its index. */
    final List<Runnable> indices = new ArrayList<>();
    /** How many objects await their constructor. The verifier allows no loop or jsr meanwhile. */
    private int unconstructed;

    Expressions(Random random, Assembler out, List<Assembler.Method> callees) {
        this.random = random;
        this.out = out;
        this.callees = callees;
    }

    abstract void statement(int size);

    /** Pops a value into the checksum. */
    abstract void observe(Type type);

    boolean oneIn(int n) { return random.nextInt(n) == 0; }

    <T> T pick(List<T> choices) { return choices.isEmpty() ? null : choices.get(random.nextInt(choices.size())); }

    Type anyType() { return oneIn(10) ? pick(Type.STORED).array() : pick(Type.STORED).computational(); }

    Type storedAs(Type type) { return pick(Type.STORED.stream().filter(stored -> stored.computational().equals(type)).toList()); }

    Variable variable(Type type, boolean toWrite) {
        return pick(variables.stream().filter(v -> v.type().equals(type) && (v.isWritable() || !toWrite)).toList());
    }

    void expression(Type type, int size) {
        if (size <= 0) {
            leaf(type);
            return;
        }
        switch (random.nextInt(20)) {
            case 0 -> leaf(type);
            case 1 -> conditional(type, size - 1);
            case 2 -> shuffle(type, size - 1);
            case 3, 4 -> {
                // The value waits on the stack, often while the variable that it came from changes.
                expression(type, random.nextInt(size));
                Variable target = variable(type, true);
                if (target != null && !oneIn(3)) overwrite(target, size - 1);
                else if (unconstructed == 0) statement(size - 1);
            }
            case 5 -> {
                expression(type, size - 1);
                Variable target = variable(type, true);
                if (target != null) {
                    out.op(Assembler.DUP + 3 * (type.slots() - 1), type.slots());
                    out.store(type, target.slot());
                }
            }
            case 6, 7, 8 -> {
                Assembler.Method callee = pick(callees.stream().filter(m -> m.result().computational().equals(type)).toList());
                if (callee != null) call(callee, size - 1);
                else leaf(type);
            }
            default -> {
                if (type.isArray()) newArray(type.element(), size - 1);
                else if (oneIn(4)) read(storedAs(type), size - 1);
                else if (type.equals(Type.CELL)) cell(size - 1);
                else arithmetic(type, size - 1);
            }
        }
    }

    void overwrite(Variable target, int size) {
        if (target.type().equals(Type.INT) && oneIn(2)) {
            out.increment(target.slot(), oneIn(4) ? (short) random.nextInt() : random.nextInt(7) - 3);
        } else {
            expression(target.type(), size);
            out.store(target.type(), target.slot());
        }
    }

    private void leaf(Type type) {
        Variable variable = variable(type, false);
        if (variable != null && !oneIn(4)) {
            out.load(type, variable.slot());
            return;
        }
        long whole = oneIn(3) ? random.nextLong() >> random.nextInt(64) : WHOLE[random.nextInt(WHOLE.length)];
        double real = oneIn(2) ? random.nextGaussian() * 100 : REAL[random.nextInt(REAL.length)];
        switch (type.letter()) {
            case 'I' -> out.push((int) whole);
            case 'J' -> out.push(whole);
            case 'F' -> out.push((float) real);
            case 'D' -> out.push(real);
            default -> out.field(Assembler.GETSTATIC, type.isArray() ? "array" : "static", type);
        }
    }

    private void arithmetic(Type type, int size) {
        int kind = type.kind(), slots = type.slots(), choice = random.nextInt(15);
        boolean isWhole = kind < 2;
        if (choice < 2) {
            Type from = pick(Type.NUMBERS);
            expression(from, size);
            if (from.kind() == kind) out.op(kind == 0 ? Assembler.I2B + random.nextInt(3) : Assembler.INEG + kind, 0);
            else out.op(Assembler.I2L + 3 * from.kind() + (kind > from.kind() ? kind - 1 : kind), slots - from.slots());
        } else if (choice == 14) {
            call(pick(LIBRARY.stream().filter(method -> method.result().equals(type)).toList()), size);
        } else if (choice < 4 && kind == 0) {
            intFromOthers(size);
        } else {
            expression(type, size);
            if (choice == 4) {
                out.op(Assembler.INEG + kind, 0);
            } else if (choice < 7 && isWhole) {
                expression(Type.INT, size - 1);
                out.op(Assembler.ISHL + 2 * random.nextInt(3) + kind, -1);
            } else {
                expression(type, random.nextInt(size + 1));
                int opcode = isWhole && oneIn(3) ? Assembler.IAND + 2 * random.nextInt(3) : Assembler.IADD + 4 * random.nextInt(5);
                if (isWhole && (opcode == Assembler.IDIV || opcode == Assembler.IREM) && !oneIn(5)) {
                    if (kind == 0) out.push(1);
                    else out.push(1L);
                    out.op(Assembler.IOR + kind, -slots);
                }
                out.op(opcode + kind, -slots);
            }
        }
    }

    private void intFromOthers(int size) {
        switch (random.nextInt(4)) {
            case 0 -> {
                expression(pick(Type.STORED).array(), size);
                out.op(Assembler.ARRAYLENGTH, 0);
            }
            case 1 -> {
                expression(oneIn(4) ? pick(Type.STORED).array() : Type.CELL, size);
                out.classOp(Assembler.INSTANCEOF, 0, pick(List.of("Cell", "Cell$Twin", "Weighable", "[I", "[LWeighable;", out.owner.name)));
            }
            default -> compare(size);
        }
    }

    private void compare(int size) {
        Type type = Type.NUMBERS.get(1 + random.nextInt(3));
        expression(type, size);
        expression(type, size - 1);
        out.op(Assembler.LCMP + (type.kind() == 1 ? 0 : 2 * type.kind() - 3 + random.nextInt(2)), 1 - 2 * type.slots());
    }

    /** Jumps to `target`, or does not. */
    void branch(Assembler.Label target, int size) {
        int choice = random.nextInt(8);
        Type type = choice < 6 ? Type.INT : Type.CELL;
        if (choice < 2) compare(size);
        else expression(type, size);
        switch (choice) {
            case 0, 1, 2 -> out.jump(Assembler.IFEQ + random.nextInt(6), -1, target);
            case 6 -> out.jump(Assembler.IFNULL + random.nextInt(2), -1, target);
            default -> {
                expression(type, size - 1);
                out.jump(choice == 7 ? Assembler.IF_ACMPEQ + random.nextInt(2) : Assembler.IF_ICMPEQ + random.nextInt(6), -2, target);
            }
        }
    }

    void jump(Assembler.Label target) { out.jump(oneIn(12) ? Assembler.GOTO_W : Assembler.GOTO, 0, target); }

    private void conditional(Type type, int size) {
        Assembler.Label otherwise = new Assembler.Label(), end = new Assembler.Label();
        branch(otherwise, size - 1);
        if (oneIn(4)) branch(otherwise, 0);
        expression(type, size);
        jump(end);
        out.place(otherwise);
        if (type.equals(Type.CELL) && oneIn(12)) out.op(Assembler.ACONST_NULL, 1);
        else expression(type, size - 1);
        out.place(end);
    }

    /** Any form of dup, or swap, over values of any types. The deepest value that results is kept. */
    private void shuffle(Type type, int size) {
        int copied = type.slots() == 2 ? 2 : 1 + random.nextInt(2), skipped = random.nextInt(3);
        boolean isSwap = copied == 1 && skipped == 1 && oneIn(2);
        List<Type> under = fill(new ArrayList<>(), skipped), top = fill(new ArrayList<>(List.of(type)), copied - type.slots());
        List<Type> stack = new ArrayList<>(under);
        stack.addAll(top);
        stack.forEach(value -> expression(value, random.nextInt(size + 1) - 1));
        out.op(isSwap ? Assembler.SWAP : Assembler.DUP + 3 * (copied - 1) + skipped, isSwap ? 0 : copied);
        if (isSwap) stack.remove(1);
        stack.addAll(0, top);
        while (stack.size() > 1) {
            Type value = stack.remove(stack.size() - 1);
            Variable target = variable(value, true);
            if (oneIn(6)) {
                boolean popsTwo = value.slots() == 1 && stack.size() > 1 && stack.get(stack.size() - 1).slots() == 1;
                int slots = value.slots() + (popsTwo ? stack.remove(stack.size() - 1).slots() : 0);
                out.op(Assembler.POP + slots - 1, -slots);
            } else if (target != null && oneIn(2)) {
                out.store(value, target.slot());
            } else {
                observe(value);
            }
        }
    }

    private List<Type> fill(List<Type> types, int slots) {
        while (slots > 0) {
            Type type = anyType();
            if (type.slots() <= slots) {
                types.add(type);
                slots -= type.slots();
            }
        }
        return types;
    }

    void call(Assembler.Method callee, int size) {
        if (callee.opcode() != Assembler.INVOKESTATIC) receiver(callee, size);
        callee.parameters().forEach(type -> expression(type.computational(), random.nextInt(Math.max(size, 0) + 1)));
        out.invoke(callee);
    }

    private void receiver(Assembler.Method callee, int size) {
        boolean isGenerated = callee.owner().startsWith("Method");
        if (callee.opcode() != Assembler.INVOKESPECIAL && oneIn(3)) {
            out.field(Assembler.GETSTATIC, "peer", Type.CELL);
            if (isGenerated) out.classOp(Assembler.CHECKCAST, 0, callee.owner());
        } else if (isGenerated) {
            out.load(Type.CELL, 0);
        } else {
            holder(size - 1);
        }
    }

    /** A Cell to use the fields or methods of. */
    private void holder(int size) {
        if (confined.isEmpty() || oneIn(4)) expression(Type.CELL, size);
        else out.load(Type.CELL, pick(confined).slot());
    }

    private void read(Type stored, int size) {
        int place = anyPlace();
        address(place, stored, size);
        access(place, stored, false);
    }

    /** Pushes what locates a static (place 0), a field (1) or an element (2): that many slots. */
    void address(int place, Type stored, int size) {
        if (place == 1) holder(size - 1);
        if (place < 2) return;
        expression(stored.array(), size - 1);
        if (!indices.isEmpty() && oneIn(2)) pick(indices).run();
        else masked(oneIn(8) ? pick(List.of(15, -1, 0x80000007)) : 7, size);
    }

    /** Favours fields while there are confined objects. */
    int anyPlace() { return !confined.isEmpty() && oneIn(2) ? 1 : random.nextInt(3); }

    void access(int place, Type stored, boolean isStore) {
        if (place < 2) out.field(Assembler.GETSTATIC + 2 * place + (isStore ? 1 : 0), place == 0 ? "static" : "field", stored);
        else if (isStore) out.op(Assembler.IASTORE + stored.arrayKind(), -2 - stored.slots());
        else out.op(Assembler.IALOAD + stored.arrayKind(), stored.slots() - 2);
    }

    /** An int with only the bits of `mask`. */
    void masked(int mask, int size) {
        if (oneIn(4)) {
            out.push(random.nextInt() & mask);
            return;
        }
        expression(Type.INT, size);
        if (mask != -1) {
            out.push(mask);
            out.op(Assembler.IAND, -1);
        }
    }

    private void cell(int size) {
        switch (random.nextInt(3)) {
            case 0 -> construct(pick(List.of("Cell$Twin", out.owner.name)), List.of(), size);
            case 1 -> construct("Cell", List.of(Type.INT, Type.DOUBLE), size);
            default -> {
                expression(Type.CELL, size);
                out.classOp(Assembler.CHECKCAST, 0, oneIn(6) ? out.owner.name : "Weighable");
                out.classOp(Assembler.CHECKCAST, 0, "Cell");
            }
        }
    }

    void construct(String className, List<Type> parameters, int size) {
        out.classOp(Assembler.NEW, 1, className);
        out.op(Assembler.DUP, 1);
        unconstructed++;
        parameters.forEach(type -> expression(type, size));
        unconstructed--;
        out.invoke(new Assembler.Method(Assembler.INVOKESPECIAL, className, "<init>", parameters, Type.VOID));
    }

    private void newArray(Type element, int size) {
        int dimensions = oneIn(5) ? 2 : 1;
        if (dimensions == 2) out.push(2);
        if (oneIn(6)) masked(pick(List.of(15, 0x8000000f)), size);
        else out.push(8);
        if (dimensions == 2) {
            out.classOp(Assembler.MULTIANEWARRAY, -1, element.array().array().descriptor());
            out.code.u1(2);
            masked(1, size - 1);
            access(2, Type.CELL, false);
        } else if (element.equals(Type.CELL)) {
            out.classOp(Assembler.ANEWARRAY, 0, oneIn(3) ? "Cell$Twin" : "Cell");
        } else {
            out.op(Assembler.NEWARRAY, 0).u1(4 + "ZCFDBSIJ".indexOf(element.letter()));
        }
    }
}
