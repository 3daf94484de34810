import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import shared.Bytes;

/**
 * Emits a random method out of statements: code that leaves the operand stack as it found it.
 *
 * Every loop is counted and no callee calls back, so every method ends. Variables are scoped by
 * block, and later blocks use the same slots for other types.
 */
final class Statements extends Expressions {
    /** Where a break or a continue can go, from code whose stack is that deep. */
    private record Exit(Assembler.Label label, int depth) { }

    private static final List<String> CAUGHT = List.of("java/lang/ArithmeticException", "java/lang/NullPointerException",
            "java/lang/IndexOutOfBoundsException", "java/lang/ClassCastException", "Cell$Failure");

    private final Type result;
    private List<Exit> exits = new ArrayList<>();
    private int freeSlot;
    /** The slot of the running checksum. Callees have none, and use a static field. */
    private int sumSlot = -1;
    /** Whether a monitor is held or a subroutine is running, so that no jump may leave. */
    private boolean isEnclosed;

    Statements(Random random, ClassBuilder owner, Assembler.Method method, List<Assembler.Method> callees) {
        super(random, new Assembler(owner, 1 + method.parameters().stream().mapToInt(Type::slots).sum()), callees);
        result = method.result();
        if (method.opcode() != Assembler.INVOKESTATIC) declare(Type.CELL, false);
        method.parameters().forEach(type -> declare(type.computational(), true));
    }

    /** A body small enough to be inlined, most of the time. */
    Bytes smallBody() {
        switch (random.nextInt(12)) {
            case 0 -> tryCatch(0);
            case 1 -> scoped(() -> synchronize(0));
            case 2, 3, 4 -> statement(1);
            default -> {
                if (result.equals(Type.VOID)) statement(1);
            }
        }
        leave(random.nextInt(3));
        return out.finish();
    }

    Bytes largeBody() {
        if (oneIn(12)) freeSlot = 245 + random.nextInt(12);
        sumSlot = reserve(2);
        out.push(0L);
        out.store(Type.LONG, sumSlot);
        for (int count = 3 + random.nextInt(4); count > 0; count--) {
            if (oneIn(3)) newVariable(2);
            if (oneIn(2)) tryCatch(3);
            else statement(3);
        }
        variables.forEach(this::observe);
        leave(2);
        return out.finish();
    }

    private void leave(int size) {
        if (!result.equals(Type.VOID)) expression(result.computational(), size);
        if (sumSlot >= 0) {
            out.load(Type.LONG, sumSlot);
            out.op(Assembler.IADD + 1, -2);
        }
        out.op(result.equals(Type.VOID) ? Assembler.RETURN : Assembler.IRETURN + result.kind(), -result.slots());
    }

    int reserve(int slots) { return (freeSlot += slots) - slots; }

    Variable declare(Type type, boolean isWritable) {
        Variable variable = new Variable(type, reserve(type.slots()), isWritable);
        variables.add(variable);
        return variable;
    }

    private void newVariable(int size) {
        Type type = anyType();
        expression(type, size);
        out.store(type, declare(type, true).slot());
    }

    private void observe(Variable variable) {
        out.load(variable.type(), variable.slot());
        observe(variable.type());
    }

    @Override
    void observe(Type type) {
        if (type.equals(Type.INT)) out.op(Assembler.I2L, 1);
        else if (!type.equals(Type.LONG)) callCell("hash", type.kind() == 4 ? Type.OBJECT : type, Type.LONG);
        if (sumSlot < 0) {
            callCell("note", Type.LONG, Type.VOID);
            return;
        }
        out.load(Type.LONG, sumSlot);
        out.push(31L);
        out.op(Assembler.IMUL + 1, -2);
        out.op(Assembler.IADD + 1, -2);
        out.store(Type.LONG, sumSlot);
    }

    private void callCell(String name, Type parameter, Type returned) {
        out.invoke(new Assembler.Method(Assembler.INVOKESTATIC, "Cell", name, List.of(parameter), returned));
    }

    private void scoped(Runnable body) {
        int count = variables.size(), slot = freeSlot;
        body.run();
        variables.subList(count, variables.size()).clear();
        freeSlot = slot;
    }

    void block(int size) {
        scoped(() -> {
            boolean hasVariable = oneIn(3);
            if (hasVariable) newVariable(size);
            statement(size);
            if (hasVariable && oneIn(2)) retypeLastVariable(size);
            if (oneIn(2)) statement(size - 1);
            if (hasVariable && oneIn(2)) observe(variables.get(variables.size() - 1));
        });
    }

    /** Stores another type into a variable's slot, or its upper half, with its old value on the stack. */
    private void retypeLastVariable(int size) {
        Variable old = variables.get(variables.size() - 1);
        out.load(old.type(), old.slot());
        Type type = anyType();
        expression(type, size);
        variables.remove(old);
        freeSlot = old.slot() + random.nextInt(old.type().slots());
        out.store(type, declare(type, true).slot());
        observe(old.type());
    }

    private void enclosedBlock(int size) {
        List<Exit> outerExits = exits;
        boolean wasEnclosed = isEnclosed;
        exits = new ArrayList<>();
        isEnclosed = true;
        block(size);
        exits = outerExits;
        isEnclosed = wasEnclosed;
    }

    @Override
    void statement(int size) {
        switch (random.nextInt(size <= 0 ? 8 : 27)) {
            case 0, 1, 8 -> write(size);
            case 2 -> {
                Assembler.Method callee = pick(callees);
                if (callee == null) out.op(Assembler.NOP, 0);
                else call(callee, size);
                if (callee != null && !callee.result().equals(Type.VOID)) observe(callee.result().computational());
            }
            case 9, 10 -> ifElse(size - 1);
            case 11, 12, 13 -> scoped(() -> loop(size - 1));
            case 14 -> switchCases(size - 1);
            case 15 -> tryCatch(size - 1);
            case 16 -> scoped(() -> synchronize(size - 1));
            case 17 -> scoped(() -> {
                // An optimizer may give up on a method with a subroutine, so few have one.
                if (oneIn(6)) subroutine(size - 1);
                else ifElse(size - 1);
            });
            case 18, 19 -> earlyExit(size - 1);
            case 20, 21, 22 -> {
                // More levels than these would take too long.
                if (indices.size() < (sumSlot < 0 ? 1 : 2)) scoped(() -> new ArrayLoop(this).emit(sumSlot < 0 ? -1 : size - 1));
                else write(size);
            }
            case 23, 24 -> scoped(() -> confine(size - 1));
            case 25 -> rarely(() -> escape(size - 1));
            case 26 -> out.invoke(new Assembler.Method(Assembler.INVOKESTATIC, "Cell", "tick", List.of(), Type.VOID));
            default -> {
                Type type = anyType();
                Variable target = variable(type, true);
                if (target != null && !oneIn(3)) {
                    overwrite(target, size + 1);
                } else {
                    expression(type, size + 1);
                    observe(type);
                }
            }
        }
    }

    /** An assignment to a static, a field or an element: plain, compound, or with its value kept. */
    private void write(int size) {
        Type stored = pick(Type.STORED), type = stored.computational();
        int place = anyPlace();
        address(place, stored, size);
        boolean isCompound = type.kind() < 4 && oneIn(3), isKept = oneIn(4);
        if (isCompound) {
            if (place > 0) out.op(Assembler.DUP + 3 * (place - 1), place);
            access(place, stored, false);
        }
        expression(type, size);
        if (isCompound) out.op(Assembler.IADD + 4 * random.nextInt(3) + type.kind(), -type.slots());
        if (isKept) out.op(Assembler.DUP + 3 * (type.slots() - 1) + place, type.slots());
        access(place, stored, true);
        if (isKept) observe(type);
    }

    private void ifElse(int size) {
        Assembler.Label otherwise = new Assembler.Label(), end = new Assembler.Label();
        branch(otherwise, size);
        block(size);
        boolean hasElse = oneIn(2);
        if (hasElse) jump(end);
        out.place(otherwise);
        if (hasElse) block(size);
        out.place(end);
    }

    /** Counts up or down, tests at the top or the bottom, and may also be entered in its middle. */
    private void loop(int size) {
        Assembler.Label top = new Assembler.Label(), middle = new Assembler.Label(), next = new Assembler.Label(), end = new Assembler.Label();
        int form = random.nextInt(3), rounds = 1 + random.nextInt(4), limit = reserve(1);
        if (oneIn(2)) masked(3, size);
        else out.push(rounds);
        out.store(Type.INT, limit);
        out.push(form == 0 ? rounds : 0);
        int counter = declare(Type.INT, false).slot();
        out.store(Type.INT, counter);
        Runnable compare = () -> {
            out.load(Type.INT, counter);
            if (oneIn(2)) out.load(Type.INT, limit);
            else out.push(rounds);
        };
        // An optimizer may give up on a loop with two ways in, so few methods have one.
        if (oneIn(30)) branch(middle, 0);
        out.place(top);
        if (form == 1) {
            compare.run();
            out.jump(Assembler.IF_ICMPGE, -2, end);
        }
        withExits(next, end, () -> {
            block(size);
            out.place(middle);
            if (oneIn(2)) block(size - 1);
        });
        out.place(next);
        out.increment(counter, form == 0 ? -1 : 1 + random.nextInt(2));
        if (form == 0) {
            out.load(Type.INT, counter);
            out.jump(Assembler.IFGT, -1, top);
        } else if (form == 1) {
            jump(top);
        } else {
            compare.run();
            out.jump(Assembler.IF_ICMPLT, -2, top);
        }
        out.place(end);
    }

    /** Emits a loop's body, in which a continue goes to `next` and a break to `end`. */
    void withExits(Assembler.Label next, Assembler.Label end, Runnable body) {
        exits.addAll(List.of(new Exit(next, out.depth), new Exit(end, out.depth)));
        body.run();
        exits.subList(exits.size() - 2, exits.size()).clear();
    }

    /** Makes an object, which may hold another such, and works on its fields. */
    private void confine(int size) {
        Variable object = new Variable(Type.CELL, reserve(1), false), inner = pick(confined);
        out.classOp(Assembler.NEW, 1, "Cell");
        out.op(Assembler.DUP, 1);
        if (inner != null) out.load(Type.CELL, inner.slot());
        else expression(Type.CELL, 0);
        expression(Type.INT, 0);
        out.invoke(new Assembler.Method(Assembler.INVOKESPECIAL, "Cell", "<init>", List.of(Type.CELL, Type.INT), Type.VOID));
        out.store(Type.CELL, object.slot());
        confined.add(object);
        write(0);
        if (size > 0 && oneIn(3)) scoped(() -> confine(size - 1));
        else block(size);
        write(0);
        rarely(() -> escape(size - 1));
        confined.remove(object);
    }

    private void rarely(Runnable body) {
        Assembler.Label end = new Assembler.Label();
        out.field(Assembler.GETSTATIC, "rare", new Type("Z"));
        out.jump(Assembler.IFEQ, -1, end);
        scoped(body);
        out.place(end);
    }

    /** Lets the confined objects be used like any other. */
    private void escape(int size) {
        variables.addAll(confined);
        if (!confined.isEmpty() && oneIn(2)) {
            out.load(Type.CELL, pick(confined).slot());
            out.field(Assembler.PUTSTATIC, "static", Type.CELL);
        }
        block(size);
        // Only the innermost is named, so that the others may be reached through it alone.
        if (confined.isEmpty()) return;
        Variable innermost = confined.get(confined.size() - 1);
        observe(innermost);
        out.load(Type.CELL, innermost.slot());
        out.field(Assembler.GETFIELD, "field", Type.CELL);
        observe(Type.CELL);
    }

    private void switchCases(int size) {
        int count = 1 + random.nextInt(4), low = pick(List.of(0, 0, 1, -2, Integer.MIN_VALUE, Integer.MAX_VALUE - count + 1));
        int[] keys = oneIn(2) ? IntStream.range(0, count).map(i -> low + i).toArray()
                : IntStream.concat(IntStream.of(low), random.ints(count, -4, 9)).distinct().sorted().toArray();
        List<Assembler.Label> cases = Stream.generate(Assembler.Label::new).limit(keys.length).toList();
        Assembler.Label otherwise = new Assembler.Label(), end = new Assembler.Label();
        masked(pick(List.of(3, 7, -1)), size);
        out.switchOn(keys, cases, otherwise);
        for (Assembler.Label label : cases) {
            out.place(label);
            block(size - 1);
            if (!oneIn(3)) jump(end);
        }
        out.place(otherwise);
        if (oneIn(2)) block(size - 1);
        out.place(end);
    }

    private void tryCatch(int size) {
        int start = out.code.size();
        // A handler starts with an empty stack, so it could not rejoin code that has values waiting.
        boolean canCatch = out.depth == 0;
        block(size);
        if (!canCatch) return;
        int end = out.code.size();
        Assembler.Label after = new Assembler.Label();
        for (int remaining = 1 + random.nextInt(2); remaining > 0; remaining--) {
            jump(after);
            out.handle(start, end, remaining > 1 || oneIn(6) ? pick(CAUGHT) : oneIn(2) ? null : "java/lang/RuntimeException");
            observe(Type.OBJECT);
            if (oneIn(2)) block(size - 2);
        }
        out.place(after);
    }

    private void synchronize(int size) {
        expression(Type.CELL, size);
        int slot = reserve(1);
        out.op(Assembler.DUP, 1);
        out.store(Type.CELL, slot);
        out.op(Assembler.MONITORENTER, -1);
        int start = out.code.size();
        enclosedBlock(size);
        int end = out.code.size();
        Runnable unlock = () -> {
            out.load(Type.CELL, slot);
            out.op(Assembler.MONITOREXIT, -1);
        };
        Assembler.Label after = new Assembler.Label();
        unlock.run();
        jump(after);
        out.handle(start, end, null);
        unlock.run();
        out.op(Assembler.ATHROW, -1);
        out.place(after);
    }

    /** Calls one subroutine from several places, each with its own type in a slot that it leaves alone. */
    private void subroutine(int size) {
        Assembler.Label entry = new Assembler.Label(), after = new Assembler.Label();
        int spare = reserve(2);
        for (int calls = 1 + random.nextInt(3); calls > 0; calls--) {
            Type type = anyType();
            expression(type, 0);
            out.store(type, spare);
            out.jump(oneIn(8) ? Assembler.JSR_W : Assembler.JSR, 1, entry);
            out.depth--;
            observe(new Variable(type, spare, false));
        }
        jump(after);
        out.place(entry);
        int returnAddress = reserve(1);
        out.store(Type.OBJECT, returnAddress);
        enclosedBlock(size);
        out.ret(returnAddress);
        out.place(after);
    }

    /** A break, a continue, a throw or a return, now and then. */
    private void earlyExit(int size) {
        Exit exit = pick(exits.stream().filter(candidate -> candidate.depth() == out.depth).toList());
        if (exit != null) {
            branch(exit.label(), size);
            return;
        }
        Assembler.Label stay = new Assembler.Label();
        branch(stay, size);
        branch(stay, 0);
        if (isEnclosed || oneIn(2)) {
            construct("Cell$Failure", List.of(), 0);
            out.op(Assembler.ATHROW, -1);
        } else {
            leave(size);
        }
        out.place(stay);
    }
}
