/** The target of generated interface calls. */
public interface Weighable {
    int weigh(int x);
}
