// Stresses start-up with the clock, time zones and date formats.
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;

public class DueDates {
    public static void main(String[] args) {
        ZonedDateTime due = LocalDate.parse("2024-03-28").atTime(17, 0).atZone(ZoneId.of("Europe/Paris"));
        ZonedDateTime extended = due.plusDays(5);
        System.out.println(extended.format(DateTimeFormatter.ofPattern("EEEE d MMMM yyyy, HH:mm")));
        System.out.println(Duration.between(due, extended).toHours() + " hours later; past: " + LocalDate.now().isAfter(due.toLocalDate()));
    }
}
