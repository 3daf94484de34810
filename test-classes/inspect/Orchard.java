// A small program to trace and step: calls, fields, a callback, an exception and a collection.
import java.util.ArrayList;
import java.util.List;

public class Orchard {
    static class Tree {
        final String kind;
        long apples;
        Tree next;

        Tree(String kind, Tree next) {
            this.kind = kind;
            this.next = next;
        }

        boolean grow(long more, double sun) {
            apples += (long) (more * sun);
            return apples > 5;
        }
    }

    static int harvests;

    static int share(int apples, int people) {
        return apples / people;
    }

    public static void main(String[] args) {
        Tree row = new Tree("Gala", new Tree("Fuji", null));
        List<Tree> trees = new ArrayList<>(List.of(row, row.next));
        System.gc();
        int[] baskets = {3, 4};
        trees.forEach(tree -> tree.grow(4, 1.5));
        char grade = row.grow(2, 0.5) ? 'A' : 'B';
        try {
            harvests = share(baskets[0], 0);
        } catch (ArithmeticException e) {
            harvests = 7;
        }
        System.out.println(grade + " " + harvests);
    }
}
