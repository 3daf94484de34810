import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import shared.Bytes;

/** Writes a subclass of Cell as a class file of version 49, which needs no stack maps and allows jsr. */
final class ClassBuilder {
    final String name, parentName;
    private final Bytes pool = new Bytes(), methods = new Bytes();
    private final Map<String, Integer> indices = new HashMap<>();
    private int poolCount = 1, methodCount;

    ClassBuilder(String name, String parentName) {
        this.name = name;
        this.parentName = parentName;
    }

    private int constant(Bytes entry, int slots) {
        return indices.computeIfAbsent(entry.toString(StandardCharsets.ISO_8859_1), key -> {
            pool.append(entry);
            return (poolCount += slots) - slots;
        });
    }

    int text(String ascii) {
        Bytes entry = new Bytes().u1(1).u2(ascii.length());
        ascii.chars().forEach(entry::u1);
        return constant(entry, 1);
    }

    int classRef(String className) { return constant(new Bytes().u1(7).u2(text(className)), 1); }

    /** The tag is 3 for an int, 4 for a float, 5 for a long and 6 for a double. */
    int number(int tag, long bits) {
        Bytes entry = new Bytes().u1(tag);
        if (tag >= 5) entry.u4((int) (bits >> 32));
        return constant(entry.u4((int) bits), tag >= 5 ? 2 : 1);
    }

    /** The tag is 9 for a field, 10 for a method and 11 for an interface's method. */
    int member(int tag, String owner, String memberName, String descriptor) {
        int nameAndType = constant(new Bytes().u1(12).u2(text(memberName)).u2(text(descriptor)), 1);
        return constant(new Bytes().u1(tag).u2(classRef(owner)).u2(nameAndType), 1);
    }

    void addMethod(int access, String methodName, String descriptor, Bytes code) {
        methods.u2(access).u2(text(methodName)).u2(text(descriptor)).u2(1).u2(text("Code")).u4(code.size()).append(code);
        methodCount++;
    }

    byte[] toBytes() {
        int self = classRef(name), parent = classRef(parentName);
        return new Bytes().u4(0xCAFEBABE).u4(49).u2(poolCount).append(pool)
                .u2(0x21).u2(self).u2(parent).u2(0).u2(0).u2(methodCount).append(methods).u2(0).toByteArray();
    }
}
