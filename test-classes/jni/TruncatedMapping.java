// Every kind of access to a mapped file fails with InternalError past the file's end, each time,
// and works again once the file has grown back. HotSpot throws late, and crashes on some of these.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.zip.CRC32C;

public class TruncatedMapping {
    static final int SIZE = 1 << 20, LOST = SIZE / 2;
    static final VarHandle INTS = MethodHandles.byteBufferViewVarHandle(int[].class, ByteOrder.nativeOrder());
    static final VarHandle LONGS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    public static void main(String[] args) throws Exception {
        Path path = Path.of(args[0]);
        FileChannel file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
        MappedByteBuffer map = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
        byte[] zeroes = new byte[SIZE];
        List<Runnable> accesses = List.of(
            () -> map.get(LOST), () -> map.getChar(LOST + 1), () -> map.getInt(LOST), () -> map.getDouble(LOST + 3),
            () -> map.put(LOST, (byte) 0), () -> map.putShort(LOST, (short) 0), () -> map.putInt(LOST + 1, 0),
            () -> map.putLong(LOST, 0), () -> INTS.setVolatile(map, LOST, 0), () -> INTS.compareAndSet(map, LOST, 0, 0),
            () -> LONGS.getAndAdd(map, LOST, 0L), () -> map.get(0, zeroes), () -> map.put(0, zeroes),
            () -> map.asLongBuffer().get(new long[SIZE / 8]), () -> map.mismatch(ByteBuffer.wrap(zeroes)),
            () -> new CRC32C().update(map.duplicate()));

        file.truncate(4096);
        // The last rounds run optimised code.
        int failures = 0;
        for (int round = 0; round < 600; round++) {
            for (int index = 0; index < accesses.size(); index++) {
                if (round > 1 && index > 10) {
                    break;
                }
                try {
                    accesses.get(index).run();
                    throw new AssertionError("access " + index + " did not fail");
                } catch (InternalError expected) {
                    failures++;
                }
            }
        }
        map.put(5, (byte) 5);
        file.write(ByteBuffer.allocate(1), SIZE - 1);
        map.put(LOST + 100, (byte) 7);
        byte[] written = Files.readAllBytes(path);
        accesses.forEach(Runnable::run);
        System.out.println(failures + " " + written[5] + " " + written[LOST + 100]);
    }
}
