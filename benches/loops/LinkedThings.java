// Stresses linked objects: a search tree, a hash table with chains, an expression tree and a small stack machine.
public class LinkedThings {
    static final class Node {
        final int key;
        int height = 1, count;
        Node left, right;

        Node(int key) { this.key = key; }
    }

    static int height(Node n) { return n == null ? 0 : n.height; }

    static Node insert(Node n, int key) {
        if (n == null) return new Node(key);
        if (key < n.key) n.left = insert(n.left, key);
        else if (key > n.key) n.right = insert(n.right, key);
        else n.count++;
        n.height = 1 + Math.max(height(n.left), height(n.right));
        return n;
    }

    static long sum(Node n) { return n == null ? 0 : sum(n.left) + n.key + n.count + sum(n.right); }

    static final class Table {
        private final Node[] buckets = new Node[512];
        private int size;

        void add(int key) {
            int index = (key ^ key >>> 9) & (buckets.length - 1);
            for (Node n = buckets[index]; n != null; n = n.right) {
                if (n.key == key) {
                    n.count++;
                    return;
                }
            }
            Node added = new Node(key);
            added.right = buckets[index];
            buckets[index] = added;
            size++;
        }
    }

    interface Term { int value(int[] variables); }
    record Constant(int number) implements Term { public int value(int[] v) { return number; } }
    record Variable(int index) implements Term { public int value(int[] v) { return v[index]; } }
    record Sum(Term left, Term right) implements Term { public int value(int[] v) { return left.value(v) + right.value(v); } }
    record Product(Term left, Term right) implements Term { public int value(int[] v) { return left.value(v) * right.value(v); } }

    static Term term(int depth, int n) {
        if (depth == 0) return n % 2 == 0 ? new Constant(n) : new Variable(n % 4);
        return n % 3 == 0 ? new Product(term(depth - 1, n + 1), term(depth - 1, n * 2)) : new Sum(term(depth - 1, n + 2), term(depth - 1, n + 5));
    }

    static final class Machine {
        private final int[] stack = new int[16];
        private int top;

        void push(int value) { stack[top++] = value; }
        int pop() { return stack[--top]; }

        int run(byte[] code, int input) {
            push(input);
            for (int pc = 0; pc < code.length; ) {
                switch (code[pc++]) {
                    case 0 -> push(code[pc++]);
                    case 1 -> push(pop() + pop());
                    case 2 -> push(pop() * pop());
                    case 3 -> push(stack[top - 1]);
                    default -> push(pop() >> 1);
                }
            }
            return pop();
        }
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        Term term = term(6, 1);
        Machine machine = new Machine();
        byte[] code = {3, 2, 0, 7, 1, 4, 3, 0, 3, 2, 1, 4};
        long checksum = 0;
        for (int round = 0, seed = 5; round < 200 * scale; round++) {
            Node tree = null;
            Table table = new Table();
            for (int i = 0; i < 1500; i++) {
                seed = seed * 1664525 + 1013904223;
                tree = insert(tree, seed >>> 21);
                table.add(seed >>> 20);
                checksum += machine.run(code, i);
            }
            for (int i = 0; i < 150; i++) checksum += term.value(new int[] {i, round, 3, -i});
            checksum = checksum * 31 + sum(tree) + table.size;
        }
        System.out.println(checksum);
    }
}
