// flags: -Xmx8m -XX:MaxDirectMemorySize=32m
// Direct buffers lie outside the heap, have their own limit, and are freed when unreachable.
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

public class DirectBuffers {
    public static void main(String[] args) {
        List<ByteBuffer> buffers = new ArrayList<>();
        try {
            while (true) {
                buffers.add(ByteBuffer.allocateDirect(10 << 20));
            }
        } catch (OutOfMemoryError e) {
            System.out.println("caught OutOfMemoryError after " + buffers.size() + " buffers");
        }
        buffers.clear();
        System.out.println("then there was room for " + ByteBuffer.allocateDirect(30 << 20).capacity() + " bytes");
    }
}
