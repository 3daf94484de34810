// flags: -Xmn2m
import static shared.Report.show;

/** A load that is the same in every iteration is safe only after the check that tells its object's class. */
public class EarlyLoads {
    static class Link {
        Object next = "next";
    }

    /** Has a number where a Link has its reference. */
    static class Impostor {
        int bits = 0x7654_3211;
    }

    static Object sink;

    static void afterStore(Link[][] rows, Object candidate) {
        for (Link[] row : rows) {
            sink = new byte[2000];
            ((Object[]) row)[0] = candidate;
            sink = row[0].next;
        }
    }

    static void afterCast(Link[][] rows, Object candidate) {
        for (int i = 0; i < rows.length; i++) {
            sink = new byte[2000];
            sink = ((Link) candidate).next;
        }
    }

    static void afterTest(Link[][] rows, Object candidate) {
        for (int i = 0; i < rows.length; i++) {
            sink = new byte[2000];
            if (candidate instanceof Link link) sink = link.next;
        }
    }

    public static void main(String[] args) {
        Link[][] rows = new Link[8][1];
        int refused = 0;
        for (int round = 0; round < 6000; round++) {
            Object candidate = round < 3000 ? new Link() : new Impostor();
            afterTest(rows, candidate);
            try {
                afterStore(rows, candidate);
            } catch (ArrayStoreException e) {
                refused++;
            }
            try {
                afterCast(rows, candidate);
            } catch (ClassCastException e) {
                refused++;
            }
        }
        show("refused", refused);
    }
}
