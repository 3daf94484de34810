// flags: -XX:TLABSize=64k
// Four threads allocate at once, and no two are ever given the same memory.
public class AllocationBuffers {
    record Link(int owner, Link next) {}

    public static void main(String[] args) throws InterruptedException {
        Link[] chains = new Link[4];
        Thread[] threads = new Thread[chains.length];
        for (int i = 0; i < threads.length; i++) {
            int owner = i;
            threads[i] = new Thread(() -> {
                for (int count = 0; count < 250_000; count++) {
                    chains[owner] = new Link(owner, chains[owner]);
                }
            });
            threads[i].start();
        }
        for (int i = 0; i < threads.length; i++) {
            threads[i].join();
            int own = 0;
            for (Link link = chains[i]; link != null && link.owner() == i; link = link.next()) {
                own++;
            }
            System.out.println("thread " + i + " made " + own + " links");
        }
    }
}
