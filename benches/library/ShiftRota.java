// Stresses java.time, enum collections, PriorityQueue, ArrayDeque and BitSet: many small calls on immutable values.
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAdjusters;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.Set;

public class ShiftRota {
    static final int ROUNDS = 24;
    static final Set<DayOfWeek> WEEKEND = EnumSet.of(DayOfWeek.SATURDAY, DayOfWeek.SUNDAY);

    record Worker(int number, LocalDateTime freeAt) implements Comparable<Worker> {
        @Override
        public int compareTo(Worker other) {
            int order = freeAt.compareTo(other.freeAt);
            return order != 0 ? order : Integer.compare(number, other.number);
        }
    }

    static long plan(LocalDateTime opening, Random random) {
        PriorityQueue<Worker> workers = new PriorityQueue<>();
        for (int number = 0; number < 40; number++) workers.add(new Worker(number, opening.plusMinutes(7L * number)));
        Map<DayOfWeek, Duration> worked = new EnumMap<>(DayOfWeek.class);
        ArrayDeque<String> recent = new ArrayDeque<>();
        BitSet hoursStarted = new BitSet();
        long result = 0;
        for (int shift = 0; shift < 2000; shift++) {
            Worker worker = workers.remove();
            LocalDateTime start = worker.freeAt();
            if (WEEKEND.contains(start.getDayOfWeek())) start = start.with(TemporalAdjusters.next(DayOfWeek.MONDAY));
            Duration length = Duration.ofMinutes(180 + random.nextInt(360));
            worked.merge(start.getDayOfWeek(), length, Duration::plus);
            hoursStarted.set((int) Duration.between(opening, start).toHours());
            if (shift % 8 == 0) recent.addLast(DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(start));
            if (recent.size() > 16) result += LocalDateTime.parse(recent.removeFirst()).getDayOfYear();
            workers.add(new Worker(worker.number(), start.plus(length).plusHours(11)));
        }
        for (Duration total : worked.values()) result = result * 7 + total.toMinutes();
        return result + hoursStarted.cardinality();
    }

    public static void main(String[] args) {
        int scale = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        Random random = new Random(3);
        long checksum = 0;
        for (int round = 0; round < ROUNDS * scale; round++) {
            checksum = checksum * 31 + plan(LocalDateTime.of(2020, 1, 1, 6, 0).plusDays(13L * round), random);
        }
        System.out.println(checksum);
    }
}
