// The program that docs/tour.md follows.
public class Tour {
    static int total(int price, Tax tax) {
        return price + tax.on(price);
    }

    public static void main(String[] args) {
        System.out.println(total(50, new Share(10)));
        try {
            total(50, new Share(0));
        } catch (ArithmeticException e) {
            System.out.println("cannot share by zero");
        }
    }
}

class Tax {
    int on(int price) {
        return 0;
    }
}

class Share extends Tax {
    final int parts;

    Share(int parts) {
        this.parts = parts;
    }

    @Override
    int on(int price) {
        return price / parts;
    }
}
