import static shared.Assembly.*;
import static shared.Report.probe;

import java.lang.reflect.InvocationTargetException;
import java.security.Permission;
import shared.*;

/** On JDKs that can have a security manager, it is asked about the package of each class that code names. */
@SuppressWarnings("removal")
public class PackageAccess extends SecurityManager {
    @Override
    public void checkPermission(Permission permission) {}

    @Override
    public void checkPackageAccess(String name) {
        if (name.equals("secret")) throw new SecurityException(name);
    }

    static void attempt(String label, Assembly user) {
        Assembly secret = new Assembly(49, PUBLIC, "secret/Vault").constructor().run("I", "iconst_1 ireturn");
        // This loader does not itself ask the manager, as the built-in ones do.
        AssemblyLoader loader = new AssemblyLoader(user, secret);
        probe(label, () -> {
            try {
                return loader.loadClass("User").getDeclaredMethod("run").invoke(null);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }

    static void attemptAll() {
        attempt("call", new Assembly(49, PUBLIC, "User").run("I", "invokestatic method=secret/Vault.run:()I ireturn"));
        attempt("array", new Assembly(49, PUBLIC, "User").run("I", "aconst_null checkcast class=User pop ldc_w class=[Lsecret/Vault; pop iconst_2 ireturn"));
        attempt("superclass", new Assembly(49, PUBLIC, "User", "secret/Vault").run("I", "iconst_3 ireturn"));
        attempt("signature", new Assembly(49, PUBLIC, "User").run("Lsecret/Vault;", "aconst_null areturn"));
        attempt("harmless", new Assembly(49, PUBLIC, "User").run("I", "iconst_4 ireturn"));
    }

    public static void main(String[] args) {
        attemptAll();
        try {
            System.setSecurityManager(new PackageAccess());
        } catch (UnsupportedOperationException e) {
            return;
        }
        attemptAll();
    }
}
