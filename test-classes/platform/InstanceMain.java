// jdk: 25
// The launcher makes an instance for a main method that is not static, and may pass it no arguments.
public class InstanceMain extends InstanceMainBase {
    InstanceMain() {
        System.out.println("constructed");
    }
}

class InstanceMainBase {
    void main() {
        System.out.println("running in " + getClass());
    }
}
