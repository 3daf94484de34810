import static net.bytebuddy.matcher.ElementMatchers.isDeclaredBy;
import static net.bytebuddy.matcher.ElementMatchers.named;

import java.lang.invoke.MethodHandles;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.Callable;
import net.bytebuddy.ByteBuddy;
import net.bytebuddy.ClassFileVersion;
import net.bytebuddy.asm.Advice;
import net.bytebuddy.dynamic.loading.ClassLoadingStrategy;
import net.bytebuddy.implementation.FixedValue;
import net.bytebuddy.implementation.MethodDelegation;
import net.bytebuddy.implementation.bind.annotation.*;

public class BuddyDriver {
    static final ClassLoader LOADER = BuddyDriver.class.getClassLoader();

    public static class Account {
        public long deposit(long amount, double rate) { return (long) (amount * rate); }
        public String owner() { throw new IllegalStateException("nobody"); }
    }

    public static class Spy {
        @RuntimeType
        public static Object around(@Origin Method method, @AllArguments Object[] arguments, @SuperCall Callable<?> body)
                throws Exception {
            System.out.println("calling " + method.getName() + Arrays.toString(arguments));
            return body.call();
        }
    }

    public static class Rescue {
        @Advice.OnMethodExit(onThrowable = IllegalStateException.class)
        static void exit(@Advice.Return(readOnly = false) String result, @Advice.Thrown(readOnly = false) Throwable thrown) {
            result = "rescued from " + thrown;
            thrown = null;
        }
    }

    public static void main(String[] args) throws Exception {
        var buddy = new ByteBuddy(ClassFileVersion.JAVA_V11);
        Account spied = buddy.subclass(Account.class).method(isDeclaredBy(Account.class)).intercept(MethodDelegation.to(Spy.class))
            .make().load(LOADER, ClassLoadingStrategy.UsingLookup.of(MethodHandles.lookup()))
            .getLoaded().getConstructor().newInstance();
        System.out.println(spied.deposit(200, 1.5));
        Class<?> advised = buddy.redefine(Account.class).visit(Advice.to(Rescue.class).on(named("owner")))
            .make().load(LOADER, ClassLoadingStrategy.Default.CHILD_FIRST).getLoaded();
        System.out.println(advised.getMethod("owner").invoke(advised.getConstructor().newInstance()));
        WeakReference<?> dropped = useOnce(buddy);
        System.gc();
        System.out.println("unloaded: " + (dropped.get() == null));
    }

    static WeakReference<?> useOnce(ByteBuddy buddy) throws Exception {
        Class<?> made = buddy.subclass(Object.class).method(named("toString")).intercept(FixedValue.value("made"))
            .make().load(LOADER, ClassLoadingStrategy.Default.WRAPPER).getLoaded();
        System.out.println(made.getConstructor().newInstance());
        return new WeakReference<>(made);
    }
}
