package shared;

import java.util.*;

/**
 * A class file under assembly. Nothing is checked, so it can be as broken as a case needs.
 *
 * <p>Code is a list of words: mnemonics (nop*9 repeats one); "name:" labels; numbers of one,
 * two or four bytes (7, #7, ##7); branch offsets of two or four bytes (@name, @@name); "pad" for switches;
 * two-byte constant indexes (kind=value); ".catch from to handler class|any"; and ".frame locals stack", each a
 * comma-separated list of T I F D J N(ull) U(ninitialised this), new@label or class names, or "-" for none.
 */
public final class Assembly {
    public static final int PUBLIC = 1, PRIVATE = 2, PROTECTED = 4, STATIC = 8, FINAL = 0x10, NATIVE = 0x100,
        INTERFACE = 0x200, ABSTRACT = 0x400;
    static final List<String> MNEMONICS = mnemonics();
    final Map<String, Integer> indexes = new HashMap<>();
    public final Bytes pool = new Bytes();
    final List<Bytes> fields = new ArrayList<>(), methods = new ArrayList<>(), attributes = new ArrayList<>();
    final int version, flags;
    final String name;
    final List<String> supers;
    int poolCount = 1;

    public Assembly(int version, int flags, String name, String... supers) {
        this.version = version;
        this.flags = flags;
        this.name = name;
        this.supers = List.of(supers.length == 0 ? new String[] {"java/lang/Object"} : supers);
    }

    static List<String> mnemonics() {
        String table = "nop aconst_null iconst_m1 iconst_{0,1,2,3,4,5} lconst_{0,1} fconst_{0,1,2} dconst_{0,1} bipush sipush "
            + "ldc ldc_w ldc2_w {i,l,f,d,a}load {i,l,f,d,a}load_{0,1,2,3} {i,l,f,d,a,b,c,s}aload {i,l,f,d,a}store "
            + "{i,l,f,d,a}store_{0,1,2,3} {i,l,f,d,a,b,c,s}astore pop pop2 dup dup_x{1,2} dup2 dup2_x{1,2} swap {i,l,f,d}add "
            + "{i,l,f,d}sub {i,l,f,d}mul {i,l,f,d}div {i,l,f,d}rem {i,l,f,d}neg {i,l}shl {i,l}shr {i,l}ushr {i,l}and {i,l}or "
            + "{i,l}xor iinc i2{l,f,d} l2{i,f,d} f2{i,l,d} d2{i,l,f} i2{b,c,s} lcmp {f,d}cmp{l,g} if{eq,ne,lt,ge,gt,le} "
            + "if_icmp{eq,ne,lt,ge,gt,le} if_acmp{eq,ne} goto jsr ret {table,lookup}switch {i,l,f,d,a}return return "
            + "{get,put}static {get,put}field invoke{virtual,special,static,interface,dynamic} new newarray anewarray "
            + "arraylength athrow checkcast instanceof monitor{enter,exit} wide multianewarray if{null,nonnull} goto_w jsr_w";
        List<String> names = new ArrayList<>();
        for (String pattern : table.split(" ")) expand(pattern, names);
        return names;
    }

    static void expand(String pattern, List<String> into) {
        String[] parts = pattern.split("[{}]", 3);
        if (parts.length == 1) into.add(pattern);
        else for (String choice : parts[1].split(",")) expand(parts[0] + choice + parts[2], into);
    }

    public int constant(String word) {
        if (indexes.containsKey(word)) return indexes.get(word);
        String kind = word.substring(0, word.indexOf('=')), value = word.substring(kind.length() + 1);
        int dot = value.indexOf('.'), colon = value.indexOf(':');
        Bytes bytes = new Bytes();
        switch (kind) {
            case "utf8" -> { bytes.u1(1).u2(value.length()); for (char c : value.toCharArray()) bytes.u1(c); }
            case "int" -> bytes.u1(3).u4(Integer.parseInt(value));
            case "long" -> bytes.u1(5).u4((int) (Long.parseLong(value) >> 32)).u4((int) Long.parseLong(value));
            case "class" -> bytes.u1(7).u2(constant("utf8=" + value));
            case "string" -> bytes.u1(8).u2(constant("utf8=" + value));
            case "type" -> bytes.u1(16).u2(constant("utf8=" + value));
            case "member" -> bytes.u1(12).u2(constant("utf8=" + value.substring(0, colon))).u2(constant("utf8=" + value.substring(colon + 1)));
            case "field", "method", "imethod" -> bytes.u1(kind.equals("field") ? 9 : kind.equals("method") ? 10 : 11)
                .u2(constant("class=" + value.substring(0, dot))).u2(constant("member=" + value.substring(dot + 1)));
            case "handle" -> bytes.u1(15).u1(Integer.parseInt(value.substring(0, dot))).u2(constant(value.substring(dot + 1)));
            case "condy", "indy" -> bytes.u1(kind.equals("condy") ? 17 : 18)
                .u2(Integer.parseInt(value.substring(0, dot))).u2(constant("member=" + value.substring(dot + 1)));
            case "raw" -> bytes.writeBytes(HexFormat.of().parseHex(value));
            default -> throw new IllegalArgumentException(word);
        }
        pool.append(bytes);
        indexes.put(word, poolCount);
        poolCount += kind.equals("long") ? 2 : 1;
        return indexes.get(word);
    }

    class Code {
        final Map<String, Integer> labels = new HashMap<>();
        final List<Bytes> handlers = new ArrayList<>(), frames = new ArrayList<>();
        final Bytes out = new Bytes();

        Code(String text) {
            pass(text); // finds the labels
            pass(text);
        }

        int at(String label) { return labels.getOrDefault(label, 0); }

        void pass(String text) {
            out.reset();
            handlers.clear();
            frames.clear();
            int instruction = 0, lastFrame = -1;
            for (Iterator<String> words = List.of(text.strip().split("\\s+")).iterator(); words.hasNext(); ) {
                String word = words.next();
                if (word.isEmpty()) continue;
                if (word.contains("=")) out.u2(constant(word));
                else if (word.endsWith(":")) labels.put(word.substring(0, word.length() - 1), out.size());
                else if (word.startsWith("@@")) out.u4(at(word.substring(2)) - instruction);
                else if (word.startsWith("@")) out.u2(at(word.substring(1)) - instruction);
                else if (word.startsWith("##")) out.u4(Integer.parseInt(word.substring(2)));
                else if (word.startsWith("#")) out.u2(Integer.parseInt(word.substring(1)));
                else if (word.contains("*")) {
                    int opcode = MNEMONICS.indexOf(word.substring(0, word.indexOf('*')));
                    for (int n = Integer.parseInt(word.substring(word.indexOf('*') + 1)); n > 0; n--) out.u1(opcode);
                } else if (word.equals("pad")) while (out.size() % 4 != 0) out.u1(0);
                else if (word.equals(".catch")) {
                    Bytes range = new Bytes().u2(at(words.next())).u2(at(words.next())).u2(at(words.next()));
                    String caught = words.next();
                    handlers.add(range.u2(caught.equals("any") ? 0 : constant("class=" + caught)));
                } else if (word.equals(".frame")) {
                    frames.add(new Bytes().u1(255).u2(out.size() - lastFrame - 1).append(types(words.next())).append(types(words.next())));
                    lastFrame = out.size();
                } else if (MNEMONICS.contains(word)) {
                    instruction = out.size();
                    out.u1(MNEMONICS.indexOf(word));
                } else out.u1(Integer.parseInt(word));
            }
        }

        Bytes types(String list) {
            List<Bytes> items = new ArrayList<>();
            for (String type : list.equals("-") ? new String[0] : list.split(",")) {
                int tag = type.length() == 1 ? "TIFDJNU".indexOf(type) : -1;
                items.add(tag >= 0 ? new Bytes().u1(tag)
                    : type.startsWith("new@") ? new Bytes().u1(8).u2(at(type.substring(4))) : new Bytes().u1(7).u2(constant("class=" + type)));
            }
            return table(items);
        }
    }

    static Bytes table(List<Bytes> items) {
        Bytes bytes = new Bytes().u2(items.size());
        items.forEach(bytes::append);
        return bytes;
    }

    Bytes named(String name, Bytes body) { return new Bytes().u2(constant("utf8=" + name)).u4(body.size()).append(body); }

    Bytes member(int flags, String signature, List<Bytes> attributes) {
        String[] parts = signature.split(":");
        return new Bytes().u2(flags).u2(constant("utf8=" + parts[0])).u2(constant("utf8=" + parts[1])).append(table(attributes));
    }

    public Assembly attribute(String name, String words) { attributes.add(named(name, new Code(words).out)); return this; }

    public Assembly field(int flags, String signature, String... constantValue) {
        fields.add(member(flags, signature, Arrays.stream(constantValue).map(value -> named("ConstantValue", new Code(value).out)).toList()));
        return this;
    }

    public Assembly declare(int flags, String signature) { methods.add(member(flags, signature, List.of())); return this; }

    public Assembly method(int flags, String signature, int maxStack, int maxLocals, String text) {
        Code code = new Code(text);
        Bytes body = new Bytes().u2(maxStack).u2(maxLocals).u4(code.out.size()).append(code.out).append(table(code.handlers))
            .append(table(code.frames.isEmpty() ? List.of() : List.of(named("StackMapTable", table(code.frames)))));
        methods.add(member(flags, signature, List.of(named("Code", body))));
        return this;
    }

    public Assembly run(String result, String text) { return method(PUBLIC | STATIC, "run:()" + result, 8, 8, text); }

    public Assembly constructor() { return method(PUBLIC, "<init>:()V", 1, 1, "aload_0 invokespecial method=" + supers.get(0) + ".<init>:()V return"); }

    public byte[] bytes() {
        Bytes rest = new Bytes().u2(flags).u2(constant("class=" + name)).u2(constant("class=" + supers.get(0))).u2(supers.size() - 1);
        for (String s : supers.subList(1, supers.size())) rest.u2(constant("class=" + s));
        rest.append(table(fields)).append(table(methods)).append(table(attributes));
        return new Bytes().u4(0xCAFEBABE).u4(version).u2(poolCount).append(pool).append(rest).toByteArray();
    }
}
