import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

public class DerbyDriver {
    public static String shelf(int book) { return "shelf " + (char) ('A' + book % 4); }

    public static void main(String[] args) throws Exception {
        System.setProperty("derby.locks.waitTimeout", "0");
        System.setProperty("derby.system.durability", "test");
        String url = "jdbc:derby:" + args[0];
        try (var first = DriverManager.getConnection(url + ";create=true"); var second = DriverManager.getConnection(url)) {
            run(first, "create table books (id int primary key, price decimal(6, 2), loans int default 0)");
            run(first, "create table loans (book int references books)");
            run(first, "create trigger lent after insert on loans referencing new as loan for each row"
                + " update books set loans = loans + 1 where id = loan.book");
            run(first, "create function shelf(book int) returns varchar(9) language java parameter style java"
                + " no sql external name 'DerbyDriver.shelf'");
            first.setAutoCommit(false);
            try (var insert = first.prepareStatement("insert into books (id, price) values (?, ?)")) {
                for (int id = 0; id < 300; id++) {
                    insert.setInt(1, id);
                    insert.setDouble(2, id * 37 % 101 / 4.0);
                    insert.executeUpdate();
                }
            }
            run(first, "insert into loans select id / 3 from books where price > 20");
            run(first, "insert into loans values -1");
            run(second, "select count(*) from books");
            first.commit();
        }
        try {
            DriverManager.getConnection(url + ";shutdown=true");
        } catch (SQLException e) {
            System.out.println("shut down: " + e.getSQLState());
        }
        try (var again = DriverManager.getConnection(url)) {
            run(again, "select place || ' ' || char(sum(price)) || char(sum(loans)) from"
                + " (select shelf(id) place, price, loans from books join loans on id = book) lent group by place order by 1");
        }
    }

    static void run(Connection connection, String sql) {
        try (var statement = connection.createStatement()) {
            if (!statement.execute(sql)) System.out.println(statement.getUpdateCount() + " rows");
            for (var rows = statement.getResultSet(); rows != null && rows.next(); ) System.out.println(rows.getString(1));
        } catch (SQLException e) {
            System.out.println("refused: " + e.getSQLState());
        }
    }
}
