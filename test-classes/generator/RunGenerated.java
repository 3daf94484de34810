/** Arguments: FIRST COUNT CALLS. Calls each generated method that often, and prints a checksum for it. */
public class RunGenerated {
    public static void main(String[] args) throws ReflectiveOperationException {
        int first = Integer.parseInt(args[0]), count = Integer.parseInt(args[1]), calls = Integer.parseInt(args[2]);
        Cell.reset(0);
        int[] ints = Cell.arrayI;
        long[] longs = Cell.arrayJ;
        float[] floats = Cell.arrayF;
        double[] doubles = Cell.arrayD;
        for (int number = first; number < first + count; number++) {
            Class<?> generated = Class.forName("Method" + number);
            Cell subject = (Cell) generated.getConstructor().newInstance(), other = (Cell) generated.getConstructor().newInstance();
            long sum = Cell.noted = 0, random = number;
            int threw = 0;
            Cell.peerL = subject;
            Cell.ticks = -1;
            for (int call = 0; call < calls; call++) {
                // Starting afresh keeps fields from all sinking into NaN or null.
                if (call % 128 == 0) {
                    sum += call == 0 ? 0 : Cell.hashStatics();
                    Cell.reset(call);
                    subject.fieldL = other.fieldL = Cell.staticL;
                }
                random = random * 6364136223846793005L + 1442695040888963407L;
                int bits = (int) (random >> 32), small = bits >> 27;
                Cell.rareZ = call > calls / 3 && (bits >> 12 & 15) == 0;
                Cell.rareI = Cell.rareZ ? bits << 13 >> 29 : 0;
                Cell.thorough = Cell.rareZ || call % 31 == 0;
                if (call == calls / 2) Cell.ticks = 1 + (bits & 7);
                if (call == calls * 7 / 8) {
                    Cell.loadLateClass();
                    subject = Cell.peerL;
                }
                // Other receivers and nulls come late, so that they meet code already tuned for the first.
                Cell cell = call < calls * 3 / 4 ? other : small == 0 ? null : Cell.arrayL[bits & 7];
                try {
                    sum = sum * 31 + switch (call & 3) {
                        case 0 -> subject.run(ints[bits & 7], longs[bits >> 3 & 7], floats[bits >> 6 & 7], doubles[bits >> 9 & 7], cell);
                        case 1 -> subject.run(bits, random, bits / 7f, random / 3d, cell);
                        default -> subject.run(small, (byte) bits >> 4, small / 2f, (byte) bits / 16d, cell);
                    };
                } catch (RuntimeException thrown) {
                    sum = sum * 31 + Cell.hash(thrown);
                    threw++;
                }
            }
            System.out.println(generated.getName() + " " + (sum + Cell.hashStatics() + Cell.hash(subject) + Cell.hash(other)) + " threw " + threw);
        }
    }
}
