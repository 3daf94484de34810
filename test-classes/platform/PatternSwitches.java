// jdk: 21
// Pattern switches: every kind of label, restarts after failed guards, and null.
import static shared.Report.explain;

import java.util.*;

public class PatternSwitches {
    sealed interface Card permits Suit, Joker {}
    enum Suit implements Card { CLUBS, HEARTS { @Override public String toString() { return "hearts"; } }, SPADES; static { System.out.println("Suit initialised"); } }
    record Joker(int rank) implements Card {}

    static String card(Card card) {
        return switch (card) {
            case Suit.CLUBS -> "clubs";
            case Suit.HEARTS -> "hearts";
            case Joker(int rank) when rank > 1 -> "high joker";
            case Joker joker -> "joker";
            case Suit other -> "other";
        };
    }

    static String suit(Suit suit, boolean trump) {
        return switch (suit) {
            case null -> "null";
            case HEARTS -> "hearts";
            case Suit any when trump -> "trump";
            case SPADES -> "spades";
            case Suit any -> "any";
        };
    }

    static String object(Object object) {
        return switch (object) {
            case null -> "null";
            case String s when s.isEmpty() -> "empty";
            case CharSequence s when s.length() > 3 -> "long";
            case int[] array -> "ints";
            case Object[] array when array.length > 0 -> "objects";
            case Comparable<?> c when c instanceof Number -> "number";
            default -> "default";
        };
    }

    static String text(String text) {
        return switch (text) { case "a", "\u20ac" -> "listed"; case String s when s.length() == 1 -> "short"; default -> "other"; };
    }

    static String number(Integer number) {
        return switch (number) { case -1, 100_000 -> "listed"; case Integer i when i < 0 -> "negative"; case Integer i -> "other"; };
    }

    static String character(Character character) {
        return switch (character) { case 'a' -> "listed"; case Character c when c > 'z' -> "high"; default -> "other"; };
    }

    public static void main(String[] args) {
        explain("before the enum is initialised", () -> card(new Joker(2)) + ", " + card(new Joker(1)));
        explain("qualified constants", () -> Arrays.stream(Suit.values()).map(PatternSwitches::card).toList());
        explain("null without a case", () -> card(null));
        explain("enum", () -> Arrays.asList(Suit.CLUBS, Suit.HEARTS, Suit.SPADES, null).stream().map(s -> suit(s, false) + "/" + suit(s, true)).toList());
        explain("types", () -> Arrays.asList(null, "", "four", "one", new int[0], new String[1], new String[0], 1.5).stream().map(PatternSwitches::object).toList());
        explain("strings", () -> List.of(text("a"), text("\u20ac"), text("b"), text("bb")));
        explain("numbers", () -> List.of(number(-1), number(100_000), number(-2), number(2)));
        explain("characters", () -> List.of(character('a'), character('~'), character('b')));
    }
}
