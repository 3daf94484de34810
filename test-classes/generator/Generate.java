import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/**
 * Arguments: FIRST COUNT SEED FOLDER. Writes the classes Method<FIRST> and so on, each with one
 * large random method and the small ones that it calls. Each has a subclass, Late<FIRST> and so on,
 * that overrides some of those. A class depends only on its number and the seed.
 */
public class Generate {
    private static final int PUBLIC = 0x1, STATIC = 0x8, FINAL = 0x10, SYNCHRONIZED = 0x20;

    private static final Assembler.Method RUN = new Assembler.Method(Assembler.INVOKEVIRTUAL, "Cell", "run",
            List.of(Type.INT, Type.LONG, Type.FLOAT, Type.DOUBLE, Type.CELL), Type.LONG);
    private static final List<Assembler.Method> INHERITED = List.of(
            new Assembler.Method(Assembler.INVOKEINTERFACE, "Weighable", "weigh", List.of(Type.INT), Type.INT),
            new Assembler.Method(Assembler.INVOKEVIRTUAL, "Cell", "follow", List.of(), Type.CELL),
            new Assembler.Method(Assembler.INVOKEVIRTUAL, "Cell", "scale", List.of(Type.DOUBLE, Type.LONG), Type.DOUBLE));

    public static void main(String[] args) throws IOException {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]);
        for (int number = first; number < first + count; number++) {
            ClassBuilder builder = new ClassBuilder("Method" + number, "Cell"), late = new ClassBuilder("Late" + number, builder.name);
            fill(builder, late, new Random(new SplittableRandom((Long.parseLong(args[2]) << 32) + number).nextLong()));
            for (ClassBuilder each : List.of(builder, late)) Files.write(Path.of(args[3], each.name + ".class"), each.toBytes());
        }
    }

    private static void addConstructor(ClassBuilder builder) {
        Assembler constructor = new Assembler(builder, 1);
        constructor.load(Type.CELL, 0);
        constructor.invoke(new Assembler.Method(Assembler.INVOKESPECIAL, builder.parentName, "<init>", List.of(), Type.VOID));
        constructor.op(Assembler.RETURN, 0);
        builder.addMethod(PUBLIC, "<init>", "()V", constructor.finish());
    }

    private static void fill(ClassBuilder builder, ClassBuilder late, Random random) {
        // A long constant pool brings ldc_w.
        for (int padding = random.nextInt(10) == 0 ? 200 : 0; padding > 0; padding--) builder.text("padding" + padding);
        addConstructor(builder);
        addConstructor(late);

        // Each method may call those before it. The static ones come first, since they lack `this`.
        List<Assembler.Method> methods = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            int opcode = i < 4 ? Assembler.INVOKESTATIC : i == 4 ? Assembler.INVOKESPECIAL : Assembler.INVOKEVIRTUAL;
            // The verifier lets any int stand for a byte or the like, so callers do not narrow theirs.
            List<Type> parameters = Stream.generate(() -> stored(random)).limit(random.nextInt(4)).toList();
            methods.add(new Assembler.Method(opcode, builder.name, "small" + i, parameters, random.nextInt(8) == 0 ? Type.VOID : stored(random)));
        }
        methods.addAll(INHERITED);
        methods.add(RUN);
        for (int i = 0; i < methods.size(); i++) {
            Assembler.Method method = methods.get(i);
            if (INHERITED.contains(method) && random.nextInt(3) == 0) continue;
            Statements body = new Statements(random, builder, method, methods.subList(0, i));
            int access = PUBLIC | (method.opcode() == Assembler.INVOKESTATIC ? STATIC : random.nextInt(4) == 0 ? FINAL : 0)
                    | (random.nextInt(12) == 0 ? SYNCHRONIZED : 0);
            builder.addMethod(access, method.name(), method.descriptor(), method == RUN ? body.largeBody() : body.smallBody());
            boolean isVirtual = method.opcode() == Assembler.INVOKEVIRTUAL || method.opcode() == Assembler.INVOKEINTERFACE;
            if (isVirtual && method != RUN && (access & FINAL) == 0) {
                late.addMethod(PUBLIC, method.name(), method.descriptor(), new Statements(random, late, method, methods.subList(0, i)).smallBody());
            }
        }
    }

    private static Type stored(Random random) { return Type.STORED.get(random.nextInt(Type.STORED.size())); }
}
