// Stresses pointer chasing and field updates: Dijkstra's algorithm over linked edges, with a pairing heap.
public class RoutePlanner {
    static final int ROUNDS = 90;
    static final int TOWNS = 3000;

    static final class Road {
        final Town to;
        final int length;
        final Road next;

        Road(Town to, int length, Road next) {
            this.to = to;
            this.length = length;
            this.next = next;
        }
    }

    static final class Town {
        Road roads;
        int distance;
        boolean queued;
        Town child, sibling, previous;
    }

    static Town meld(Town a, Town b) {
        if (a == null) return b;
        if (b == null) return a;
        Town top = a.distance <= b.distance ? a : b;
        Town below = top == a ? b : a;
        below.previous = top;
        below.sibling = top.child;
        if (top.child != null) top.child.previous = below;
        top.child = below;
        return top;
    }

    static Town withoutTop(Town top) {
        Town pairs = null;
        for (Town a = top.child; a != null; ) {
            Town b = a.sibling;
            Town rest = b == null ? null : b.sibling;
            Town pair = meld(a, b);
            pair.sibling = pairs;
            pairs = pair;
            a = rest;
        }
        top.child = null;
        Town result = null;
        while (pairs != null) {
            Town next = pairs.sibling;
            pairs.sibling = null;
            result = meld(result, pairs);
            pairs = next;
        }
        return result;
    }

    static void cut(Town town) {
        if (town.previous.child == town) town.previous.child = town.sibling;
        else town.previous.sibling = town.sibling;
        if (town.sibling != null) town.sibling.previous = town.previous;
        town.sibling = null;
    }

    static long totalDistanceFrom(Town start, Town[] towns) {
        for (Town town : towns) {
            town.distance = Integer.MAX_VALUE;
            town.queued = false;
            town.sibling = null;
        }
        start.distance = 0;
        long total = 0;
        for (Town queue = start; queue != null; ) {
            Town nearest = queue;
            queue = withoutTop(nearest);
            total += nearest.distance;
            for (Road road = nearest.roads; road != null; road = road.next) {
                Town to = road.to;
                if (nearest.distance + road.length < to.distance) {
                    to.distance = nearest.distance + road.length;
                    if (to == queue) continue;
                    if (to.queued) cut(to);
                    to.queued = true;
                    queue = meld(queue, to);
                }
            }
        }
        return total;
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        Town[] towns = new Town[TOWNS];
        for (int i = 0; i < TOWNS; i++) towns[i] = new Town();
        int seed = 11;
        for (int i = 0; i < TOWNS * 6; i++) {
            seed = seed * 1103515245 + 12345;
            Town from = towns[i % TOWNS];
            from.roads = new Road(towns[(seed >>> 8) % TOWNS], 1 + (seed >>> 24), from.roads);
        }
        long checksum = 0;
        for (int round = 0; round < ROUNDS * scale; round++) {
            checksum = checksum * 31 + totalDistanceFrom(towns[round * 37 % TOWNS], towns);
        }
        System.out.println(checksum);
    }
}
