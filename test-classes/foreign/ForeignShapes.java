// Calls each function of shapes.c through java.lang.foreign, and is called back in the same shapes.
import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;
import java.lang.invoke.*;
import java.nio.file.Path;
import java.util.*;

public class ForeignShapes {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.ofShared();
    static SymbolLookup library;
    static Thread guest;

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(library.find(name).orElseThrow(), type, options);
    }

    static MethodHandle own(String name, FunctionDescriptor type) throws Exception {
        return MethodHandles.lookup().findStatic(ForeignShapes.class, name, type.toMethodType());
    }

    static MemorySegment first(MemorySegment x, MemorySegment y) {
        System.gc();
        return ARENA.allocate(x.byteSize(), 8).copyFrom(x);
    }

    static String bits(Object struct) {
        return Arrays.toString(((MemorySegment) struct).toArray(JAVA_LONG));
    }

    static void struct(String name, MemoryLayout... members) throws Throwable {
        StructLayout layout = MemoryLayout.structLayout(members);
        MemorySegment x = ARENA.allocate(layout), y = ARENA.allocate(layout);
        for (int offset = 0; offset < layout.byteSize(); offset += 4) {
            x.set(JAVA_FLOAT, offset, 1.5f + offset);
            y.set(JAVA_FLOAT, offset, 0.25f * offset);
        }
        FunctionDescriptor type = FunctionDescriptor.of(layout, layout, layout);
        MemorySegment callback = LINKER.upcallStub(own("first", type), type, ARENA);
        System.out.println(name + " " + bits(function("add_" + name, type).invoke(ARENA, x, y)) + " "
            + bits(function("through_" + name, type.insertArgumentLayouts(0, ADDRESS)).invoke(ARENA, callback, x, y)));
    }

    static double weigh(byte a, float b, short c, double d, int e, float f, long g, double h, char i, float j,
            long k, double l, int m, float n, long o, double p, boolean q, float r, int s) {
        System.out.println(List.of(a, b, c, d, e, f, g, h, (int) i, j, k, l, m, n, o, p, q, r, s));
        return -0.5;
    }

    static void visit(int number) {
        Thread thread = Thread.currentThread();
        System.out.println("call " + number + ", daemon " + thread.isDaemon() + ", seen before " + (thread == guest));
        guest = thread;
    }

    static int constant(int value) { return value; }

    static void fail(int number) { throw new IllegalStateException("from an upcall"); }

    public static void main(String[] args) throws Throwable {
        library = SymbolLookup.libraryLookup(Path.of(args[0]), ARENA);
        struct("Longs", JAVA_LONG, JAVA_LONG);
        struct("Doubles", JAVA_DOUBLE, JAVA_DOUBLE);
        struct("Mixed", JAVA_DOUBLE, JAVA_LONG);
        struct("Floats", JAVA_FLOAT, JAVA_FLOAT);
        struct("Large", JAVA_LONG, JAVA_LONG, JAVA_LONG);

        FunctionDescriptor many = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_BYTE, JAVA_FLOAT, JAVA_SHORT, JAVA_DOUBLE,
            JAVA_INT, JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE, JAVA_CHAR, JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE, JAVA_INT,
            JAVA_FLOAT, JAVA_LONG, JAVA_DOUBLE, JAVA_BOOLEAN, JAVA_FLOAT, JAVA_INT);
        System.out.println(function("weigh", many)
            .invoke((byte) -1, 2, (short) -3, 4, 5, 6, 7, 8, '\uffff', 10, 11, 12, 13, 14, 15, 16, true, 18, 19));
        System.out.println(function("weigh_through", FunctionDescriptor.of(JAVA_DOUBLE, ADDRESS))
            .invoke(LINKER.upcallStub(own("weigh", many), many, ARENA)));
        System.out.println(function("narrow", FunctionDescriptor.of(JAVA_BYTE, JAVA_INT)).invoke(0x1280));

        FunctionDescriptor pairs = FunctionDescriptor.of(JAVA_DOUBLE, JAVA_INT);
        List<Object> values = new ArrayList<>(List.of(10));
        for (long i = 1; i <= 10; i++) {
            pairs = pairs.appendArgumentLayouts(JAVA_LONG, JAVA_DOUBLE);
            values.addAll(List.of(i, 1.0 / (1 << i)));
        }
        System.out.println(function("sum_pairs", pairs, Linker.Option.firstVariadicArg(1)).invokeWithArguments(values));

        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        FunctionDescriptor failing = FunctionDescriptor.of(MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG), JAVA_INT);
        Object failure = function("fail_with", failing, Linker.Option.captureCallState("errno")).invoke(ARENA, state, 42);
        System.out.println(bits(failure) + " errno " + state.get(JAVA_INT, 0));

        if (Runtime.version().feature() > 21) {
            var critical = (Linker.Option) Linker.Option.class.getMethod("critical", boolean.class).invoke(null, true);
            int[] numbers = {1, 2, 3, 4, 5};
            function("reverse", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT), critical)
                .invoke(MemorySegment.ofArray(numbers).asSlice(4), 4);
            System.out.println(Arrays.toString(numbers));
        }

        // More stubs than fit a page, twice, so that freed ones are used again.
        MethodHandle call = LINKER.downcallHandle(FunctionDescriptor.of(JAVA_INT));
        MethodHandle constant = own("constant", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
        for (int round = 1; round <= 2; round++) {
            try (Arena arena = Arena.ofConfined()) {
                List<MemorySegment> stubs = new ArrayList<>();
                for (int i = 0; i < 300; i++) {
                    MethodHandle target = MethodHandles.insertArguments(constant, 0, round * i);
                    stubs.add(LINKER.upcallStub(target, FunctionDescriptor.of(JAVA_INT), arena));
                }
                int sum = 0;
                for (MemorySegment stub : stubs) sum += (int) call.invokeExact(stub);
                System.out.println(sum);
            }
        }

        FunctionDescriptor visitor = FunctionDescriptor.ofVoid(JAVA_INT);
        MethodHandle onNewThread = function("on_new_thread", FunctionDescriptor.ofVoid(ADDRESS));
        onNewThread.invoke(LINKER.upcallStub(own("visit", visitor), visitor, ARENA));
        System.out.println("alive after its end " + guest.isAlive());
        onNewThread.invoke(LINKER.upcallStub(own("fail", visitor), visitor, ARENA));
        System.out.println("not reached: an exception in an upcall ends the VM");
    }
}
