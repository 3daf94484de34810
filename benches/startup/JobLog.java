// Stresses start-up with java.util.logging, whose messages go to standard error.
import java.util.logging.Level;
import java.util.logging.Logger;

public class JobLog {
    private static final Logger LOG = Logger.getLogger(JobLog.class.getName());

    public static void main(String[] args) {
        LOG.info("starting");
        LOG.log(Level.WARNING, "{0} of {1} records were skipped", new Object[] {3, 1200});
        System.out.println("done");
    }
}
