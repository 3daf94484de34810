// On JDKs that have them, access-control contexts follow the stack, doPrivileged and new threads.
import java.security.*;
import java.util.Set;
import java.util.concurrent.FutureTask;
import javax.security.auth.Subject;
import javax.security.auth.x500.X500Principal;

@SuppressWarnings("removal")
public class PrivilegedContexts {
    static String user() {
        Subject subject = Subject.getSubject(AccessController.getContext());
        return subject == null ? "nobody" : subject.getPrincipals().toString();
    }

    static String userOfNewThread() throws Exception {
        FutureTask<String> task = new FutureTask<>(PrivilegedContexts::user);
        new Thread(task).start();
        return task.get();
    }

    public static void main(String[] args) throws Exception {
        try {
            System.out.println(user());
        } catch (UnsupportedOperationException e) {
            System.out.println("no contexts on this JDK");
            return;
        }
        Subject subject = new Subject(true, Set.of(new X500Principal("CN=Duke")), Set.of(), Set.of());
        PrivilegedAction<String> ask = PrivilegedContexts::user;
        int found = 0;
        // Often enough for the calls to be optimised.
        for (int i = 0; i < 3000; i++) found += Subject.doAs(subject, ask).contains("Duke") ? 1 : 0;
        System.out.println(found);
        System.out.println(Subject.doAs(subject, (PrivilegedAction<String>) () -> AccessController.doPrivileged(ask)));
        System.out.println(Subject.doAs(subject, (PrivilegedAction<String>) () -> AccessController.doPrivilegedWithCombiner(ask)));
        System.out.println(Subject.doAs(subject, (PrivilegedExceptionAction<String>) PrivilegedContexts::userOfNewThread));
        try {
            AccessController.checkPermission(new RuntimePermission("anything"));
        } catch (AccessControlException e) {
            System.out.println(e.getMessage());
        }
    }
}
