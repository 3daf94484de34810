// Java code handles signals, the VM keeps some for itself, and SIGTERM runs the shutdown hooks.
import java.util.concurrent.Semaphore;
import sun.misc.Signal;
import sun.misc.SignalHandler;

public class SignalHandlers {
    public static void main(String[] args) throws Exception {
        Semaphore handled = new Semaphore(0);
        Signal signal = new Signal("USR1");
        SignalHandler handler = received -> {
            System.out.println("received " + received + " " + received.getNumber());
            handled.release();
        };
        System.out.println(Signal.handle(signal, handler) == SignalHandler.SIG_DFL);
        for (int i = 0; i < 2; i++) {
            Signal.raise(signal);
            handled.acquire();
        }
        System.out.println(Signal.handle(signal, SignalHandler.SIG_IGN) == handler);
        for (String name : new String[] {"QUIT", "SEGV", "KILL", "NONSENSE"}) {
            try {
                Signal.handle(new Signal(name), handler);
            } catch (IllegalArgumentException e) {
                System.out.println(e.getMessage());
            }
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        Signal.raise(new Signal("TERM"));
        handled.acquire();
    }
}
