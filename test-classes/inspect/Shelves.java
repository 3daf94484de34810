// Holds one of each common collection, and text that must not be taken for markup or escapes.
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;

public class Shelves {
    public static void main(String[] args) {
        Object[] all = {
            new ArrayList<>(List.of(1, 2)), new LinkedList<>(List.of("a", "b")), new ArrayDeque<>(List.of(3, 4)),
            new HashMap<>(Map.of("k", 1)), new LinkedHashMap<>(Map.of("l", 2L)), new ConcurrentHashMap<>(Map.of('c', true)),
            new TreeMap<>(Map.of("z", "", "y", "", "x", "")), new TreeSet<>(Set.of("q", "p")), new HashSet<>(Set.of("h")),
            List.of("one"), List.of("1", "2", "3"), Map.of("m", "n"), Arrays.asList("r", null),
            Collections.unmodifiableList(new Vector<>(List.of("u"))), new StringBuilder("é€"), new char[] {'x', '\n'},
        };
        String markup = "</script><img src=x>\033[2J";
        System.out.println(all.length + markup.length());
    }
}
