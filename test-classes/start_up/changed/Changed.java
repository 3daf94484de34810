// Other versions of two classes of ../Drafted.java.

// Its field lies where a draft of the old Square has its own.
class Shape {
    int corners = 4;

    String name() {
        return "corners".concat(Integer.toString(corners)).concat("side");
    }
}

// No longer a Shape.
class Square {}
