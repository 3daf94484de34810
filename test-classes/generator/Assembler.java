import java.util.ArrayList;
import java.util.List;
import shared.Bytes;

/** Assembles one method, tracking the operand stack's depth so that max_stack is exact. */
final class Assembler {
    static final int NOP = 0, ACONST_NULL = 1, IALOAD = 46, IASTORE = 79, POP = 87, DUP = 89, SWAP = 95, IADD = 96, ISUB = 100, IMUL = 104,
            IDIV = 108, IREM = 112, INEG = 116, ISHL = 120, IAND = 126, IOR = 128, I2L = 133, I2B = 145, LCMP = 148, IFEQ = 153,
            IFGT = 157, IF_ICMPEQ = 159, IF_ICMPNE = 160, IF_ICMPLT = 161, IF_ICMPGE = 162, IF_ICMPGT = 163, IF_ICMPLE = 164,
            IF_ACMPEQ = 165, GOTO = 167, JSR = 168, IRETURN = 172,
            RETURN = 177, GETSTATIC = 178, PUTSTATIC = 179, GETFIELD = 180, PUTFIELD = 181, INVOKEVIRTUAL = 182,
            INVOKESPECIAL = 183, INVOKESTATIC = 184, INVOKEINTERFACE = 185, NEW = 187, NEWARRAY = 188, ANEWARRAY = 189,
            ARRAYLENGTH = 190, ATHROW = 191, CHECKCAST = 192, INSTANCEOF = 193, MONITORENTER = 194, MONITOREXIT = 195,
            MULTIANEWARRAY = 197, IFNULL = 198, GOTO_W = 200, JSR_W = 201;

    static final class Label {
        private int pc, depth = -1;
    }

    record Method(int opcode, String owner, String name, List<Type> parameters, Type result) {
        String descriptor() { return "(" + String.join("", parameters.stream().map(Type::descriptor).toList()) + ")" + result.descriptor(); }
    }

    final ClassBuilder owner;
    final Bytes code = new Bytes();
    int depth;
    private int maxStack, maxLocals;
    private final Bytes handlers = new Bytes(), lines = new Bytes();
    private final List<Runnable> patches = new ArrayList<>();

    Assembler(ClassBuilder owner, int parameterSlots) {
        this.owner = owner;
        maxLocals = parameterSlots;
    }

    /** Starts an instruction that changes the depth by `change` slots. Its line is its offset plus 1, as HotSpot drops a line 0. */
    Bytes op(int opcode, int change) {
        lines.u2(code.size()).u2(code.size() + 1);
        maxStack = Math.max(maxStack, depth += change);
        return code.u1(opcode);
    }

    void classOp(int opcode, int change, String className) { op(opcode, change).u2(owner.classRef(className)); }

    void push(int value) {
        if (value >= -1 && value <= 5) op(3 + value, 1);
        else if (value == (byte) value) op(16, 1).u1(value);
        else if (value == (short) value) op(17, 1).u2(value);
        else ldc(owner.number(3, value));
    }

    void push(long value) {
        if (value == 0 || value == 1) op(9 + (int) value, 2);
        else op(20, 2).u2(owner.number(5, value));
    }

    void push(float value) {
        if (Float.floatToIntBits(value) == 0 || value == 1 || value == 2) op(11 + (int) value, 1);
        else ldc(owner.number(4, Float.floatToIntBits(value)));
    }

    void push(double value) {
        if (Double.doubleToLongBits(value) == 0 || value == 1) op(14 + (int) value, 2);
        else op(20, 2).u2(owner.number(6, Double.doubleToLongBits(value)));
    }

    private void ldc(int index) {
        if (index < 256) op(18, 1).u1(index);
        else op(19, 1).u2(index);
    }

    void load(Type type, int slot) { local(21, 26, type, slot, type.slots()); }

    void store(Type type, int slot) { local(54, 59, type, slot, -type.slots()); }

    private void local(int opcode, int shortOpcode, Type type, int slot, int change) {
        maxLocals = Math.max(maxLocals, slot + type.slots());
        if (slot < 4) op(shortOpcode + 4 * type.kind() + slot, change);
        else withSlot(opcode + type.kind(), slot, change);
    }

    private void withSlot(int opcode, int slot, int change) {
        if (slot < 256) op(opcode, change).u1(slot);
        else op(196, change).u1(opcode).u2(slot);
    }

    void ret(int slot) { withSlot(169, slot, 0); }

    void increment(int slot, int amount) {
        if (slot < 256 && amount == (byte) amount) op(132, 0).u1(slot).u1(amount);
        else op(196, 0).u1(132).u2(slot).u2(amount);
    }

    /** Accesses the field of Cell that is named by `prefix` and a type's letter. */
    void field(int opcode, String prefix, Type type) {
        int change = (opcode == GETSTATIC || opcode == GETFIELD ? type.slots() : -type.slots()) - (opcode >= GETFIELD ? 1 : 0);
        op(opcode, change).u2(owner.member(9, "Cell", prefix + (type.isArray() ? type.element() : type).letter(), type.descriptor()));
    }

    void invoke(Method method) {
        int slots = method.parameters().stream().mapToInt(Type::slots).sum() + (method.opcode() == INVOKESTATIC ? 0 : 1);
        boolean isInterface = method.opcode() == INVOKEINTERFACE;
        op(method.opcode(), method.result().slots() - slots).u2(owner.member(isInterface ? 11 : 10, method.owner(), method.name(), method.descriptor()));
        if (isInterface) code.u1(slots).u1(0);
    }

    void jump(int opcode, int change, Label target) {
        int pc = code.size();
        op(opcode, change);
        offset(pc, opcode >= GOTO_W ? 4 : 2, target);
    }

    /** A tableswitch if the ascending keys are consecutive, and otherwise a lookupswitch. */
    void switchOn(int[] keys, List<Label> targets, Label otherwise) {
        int pc = code.size(), last = keys[keys.length - 1];
        boolean isTable = (long) last - keys[0] == keys.length - 1;
        op(isTable ? 170 : 171, -1);
        while (code.size() % 4 != 0) code.u1(0);
        offset(pc, 4, otherwise);
        if (isTable) code.u4(keys[0]).u4(last);
        else code.u4(keys.length);
        for (int i = 0; i < keys.length; i++) {
            if (!isTable) code.u4(keys[i]);
            offset(pc, 4, targets.get(i));
        }
    }

    private void offset(int pc, int width, Label target) {
        int at = code.size();
        code.writeBytes(new byte[width]);
        target.depth = depth;
        patches.add(() -> code.patch(at, width, target.pc - pc));
    }

    Label place(Label label) {
        label.pc = code.size();
        if (label.depth >= 0) depth = label.depth;
        return label;
    }

    /** Starts a handler here. A null class catches everything. */
    void handle(int start, int end, String className) {
        handlers.u2(start).u2(end).u2(code.size()).u2(className == null ? 0 : owner.classRef(className));
        maxStack = Math.max(maxStack, depth = 1);
    }

    /** The body of the Code attribute. */
    Bytes finish() {
        patches.forEach(Runnable::run);
        return new Bytes().u2(maxStack).u2(maxLocals).u4(code.size()).append(code).u2(handlers.size() / 8).append(handlers)
                .u2(1).u2(owner.text("LineNumberTable")).u4(2 + lines.size()).u2(lines.size() / 4).append(lines);
    }
}
