import java.util.List;

/** A type, by its descriptor. The only classes are Cell, which generated code computes with, and Object. */
record Type(String descriptor) {
    static final Type INT = new Type("I"), LONG = new Type("J"), FLOAT = new Type("F"), DOUBLE = new Type("D"),
            CELL = new Type("LCell;"), OBJECT = new Type("Ljava/lang/Object;"), VOID = new Type("V");
    static final List<Type> NUMBERS = List.of(INT, LONG, FLOAT, DOUBLE);
    /** What fields and arrays hold. */
    static final List<Type> STORED = List.of(INT, LONG, FLOAT, DOUBLE, CELL, new Type("B"), new Type("C"), new Type("S"), new Type("Z"));

    char letter() { return descriptor.charAt(0); }

    int slots() { return letter() == 'V' ? 0 : letter() == 'J' || letter() == 'D' ? 2 : 1; }

    boolean isArray() { return letter() == '['; }

    Type array() { return new Type("[" + descriptor); }

    Type element() { return new Type(descriptor.substring(1)); }

    /** What a value of this type is on the operand stack. */
    Type computational() { return "ZBCS".indexOf(letter()) >= 0 ? INT : this; }

    /** The distance from an int opcode such as iload to this type's. */
    int kind() { return isArray() ? 4 : "IJFDL".indexOf(computational().letter()); }

    /** The same for iaload and iastore. */
    int arrayKind() { return "IJFDLBCS".indexOf(letter() == 'Z' ? 'B' : letter()); }
}
