// Stresses int arrays and branches: sorting, searching, a sieve, a knapsack and a union-find.
public class Sorters {
    static int seed = 17;

    static int next() {
        seed ^= seed << 13;
        seed ^= seed >>> 17;
        seed ^= seed << 5;
        return seed & 0x7fffffff;
    }

    static void swap(int[] a, int i, int j) {
        int kept = a[i];
        a[i] = a[j];
        a[j] = kept;
    }

    static void quick(int[] a, int low, int high) {
        if (low >= high) return;
        int pivot = a[(low + high) >>> 1], i = low, j = high;
        while (i <= j) {
            while (a[i] < pivot) i++;
            while (a[j] > pivot) j--;
            if (i <= j) swap(a, i++, j--);
        }
        quick(a, low, j);
        quick(a, i, high);
    }

    static void merge(long[] a, long[] spare, int low, int high) {
        if (high - low < 2) return;
        int middle = (low + high) / 2;
        merge(a, spare, low, middle);
        merge(a, spare, middle, high);
        for (int k = low, i = low, j = middle; k < high; k++) spare[k] = j >= high || i < middle && a[i] <= a[j] ? a[i++] : a[j++];
        for (int k = low; k < high; k++) a[k] = spare[k];
    }

    static int search(int[] a, int key) {
        int low = 0, high = a.length - 1;
        while (low <= high) {
            int middle = (low + high) >> 1;
            if (a[middle] < key) low = middle + 1;
            else if (a[middle] > key) high = middle - 1;
            else return middle;
        }
        return -low - 1;
    }

    static int primes(int limit) {
        boolean[] composite = new boolean[limit + 1];
        int count = 0;
        for (int i = 2; i <= limit; i++) {
            if (composite[i]) continue;
            count++;
            for (int j = i + i; j <= limit; j += i) composite[j] = true;
        }
        return count;
    }

    static int knapsack(int items, int room) {
        int[] best = new int[room + 1];
        for (int item = 0; item < items; item++) {
            int weight = 1 + next() % 50, value = next() % 90;
            for (int w = room; w >= weight; w--) best[w] = Math.max(best[w], best[w - weight] + value);
        }
        return best[room];
    }

    static int root(int[] parent, int i) {
        while (parent[i] != i) i = parent[i] = parent[parent[i]];
        return i;
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        int[] values = new int[4000], parent = new int[4000];
        long[] keys = new long[3000], spare = new long[3000];
        long checksum = 0;
        for (int round = 0; round < 70 * scale; round++) {
            for (int i = 0; i < values.length; i++) values[parent[i] = i] = next() % 100_000;
            for (int i = 0; i < keys.length; i++) keys[i] = (long) next() * next() % 1_000_000_007L;
            quick(values, 0, values.length - 1);
            merge(keys, spare, 0, keys.length);
            for (int i = 0; i < 3000; i++) {
                checksum += search(values, next() % 100_000);
                parent[root(parent, next() % 4000)] = root(parent, i);
            }
            checksum = checksum * 31 + primes(30_000) + knapsack(50, 1000) + keys[round % 3000] + root(parent, 0);
        }
        System.out.println(checksum);
    }
}
