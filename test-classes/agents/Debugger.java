import com.sun.jdi.*;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

/** Does to {@link Till} what an IDE can. The arguments are its source file, and the VM's command. */
public class Debugger {
    static VirtualMachine vm;
    static EventRequestManager requests;
    static ClassType till;
    static List<String> source;

    public static void main(String[] args) throws Exception {
        source = Files.readAllLines(Path.of(args[0]));
        Process process = launch(List.of(args).subList(1, args.length));
        try {
            ClassPrepareRequest prepared = requests.createClassPrepareRequest();
            prepared.addClassFilter("Till");
            till = (ClassType) until(prepared, ClassPrepareEvent.class).referenceType();
            ThreadReference main = runTo("selling");
            variablesAndSteps(main);
            frames(main);
            exceptionsAndMonitors(main);
            hotLoop(main);
            suspendedInQueue();
            if (Runtime.version().feature() >= 21) virtualThread();
            until(requests.createVMDeathRequest(), VMDeathEvent.class);
            vm.resume();
            System.out.print(new String(process.getInputStream().readAllBytes()));
            System.out.println("exit " + process.waitFor());
        } finally {
            process.destroyForcibly();
        }
    }

    static Process launch(List<String> vmCommand) throws Exception {
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(it -> it.transport().name().equals("dt_socket")).findFirst().orElseThrow();
        var arguments = connector.defaultArguments();
        arguments.get("localAddress").setValue("127.0.0.1");
        arguments.get("timeout").setValue("120000");
        String port = connector.startListening(arguments).replaceAll(".*:", "");
        var command = new ArrayList<>(vmCommand);
        command.addAll(List.of("-agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port,
                "-cp", System.getProperty("java.class.path"), "Till"));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        vm = connector.accept(arguments);
        requests = vm.eventRequestManager();
        vm.eventQueue().remove();
        return process;
    }

    static void variablesAndSteps(ThreadReference main) throws Exception {
        show("breakpoint", main);
        step(main, StepRequest.STEP_INTO);
        step(main, StepRequest.STEP_OVER);
        set(main.frame(0), "cents", vm.mirrorOf(55));
        step(main, StepRequest.STEP_OUT);
        var write = until(requests.createModificationWatchpointRequest(till.fieldByName("takings")), ModificationWatchpointEvent.class);
        System.out.println("takings " + write.valueCurrent() + " becomes " + write.valueToBe());
        Method price = till.methodsByName("price").get(0);
        System.out.println("evaluated " + till.invokeMethod(main, price, List.of(vm.mirrorOf("crumpet")), 0));

        ReferenceType receipt = vm.classesByName("Till$Receipt").get(0);
        System.out.println("receipts " + vm.instanceCounts(List.of(receipt))[0]
                + ", held by " + receipt.instances(1).get(0).referringObjects(0).get(0).referenceType().name());
    }

    static void frames(ThreadReference main) throws Exception {
        runTo("priced");
        vm.redefineClasses(Map.of(till, Rewriter.replace(Rewriter.fileOf("Till"), "\u0011\u0012\u0034", "\u0011\u0000\u0007")));
        System.out.println("obsolete " + main.frame(0).location().method().isObsolete() + " " + main.frame(1).location().method().isObsolete());
        main.popFrames(main.frame(0));
        show("dropped", main);
        runTo("priced");
        show("swapped", main);

        runTo("tipping");
        main.popFrames(main.frame(0));
        System.out.println("back in " + main.frame(0).location().method() + " with " + main.ownedMonitors());
        runTo("tipping");
        for (MonitorInfo held : main.ownedMonitorsAndFrames()) {
            System.out.println("holds a monitor in frame " + held.stackDepth() + ", owned by " + held.monitor().owningThread().name());
        }
        main.forceEarlyReturn(vm.mirrorOf(999));
        MethodExitRequest exit = requests.createMethodExitRequest();
        exit.addClassFilter(till);
        var exited = until(exit, MethodExitEvent.class);
        System.out.println(exited.method() + " returns " + exited.returnValue());
    }

    static void exceptionsAndMonitors(ThreadReference main) throws Exception {
        runTo("refusing");
        MethodEntryRequest entry = requests.createMethodEntryRequest();
        entry.addClassFilter(till);
        System.out.println("enters " + until(entry, MethodEntryEvent.class).method());
        ExceptionRequest exception = requests.createExceptionRequest(null, true, true);
        exception.addClassFilter(till);
        var thrown = until(exception, ExceptionEvent.class);
        System.out.println(thrown.exception().referenceType().name() + " from " + thrown.location() + " to " + thrown.catchLocation());
        main.popFrames(main.frame(0));
        show("dropped at the throw", main);
        exception = requests.createExceptionRequest(null, true, true);
        exception.addClassFilter(till);
        until(exception, ExceptionEvent.class);
        step(main, StepRequest.STEP_OVER);
        var read = until(requests.createAccessWatchpointRequest(till.fieldByName("drawer")), AccessWatchpointEvent.class);
        System.out.println("reads " + read.field() + " at " + read.location());
        MonitorWaitedRequest waited = requests.createMonitorWaitedRequest();
        waited.addThreadFilter(main);
        System.out.println("timed out " + until(waited, MonitorWaitedEvent.class).timedout());
    }

    static void hotLoop(ThreadReference main) throws Exception {
        vm.resume();
        while (((LongValue) till.getValue(till.fieldByName("rounds"))).value() < 2_000_000) Thread.sleep(10);
        vm.suspend();
        StackFrame stir = main.frame(main.frameCount() - 2);
        System.out.println("paused in " + stir.location().method() + " " + stir.getValue(stir.visibleVariableByName("spoon"))
                + " " + main.isSuspended() + " " + main.status() + " " + main.threadGroup().name());
        set(stir, "spoon", vm.mirrorOf("iron"));
        System.out.println("now " + stir.getValue(stir.visibleVariableByName("spoon")));
        // The loop has this method inlined by now.
        until(requests.createBreakpointRequest(till.methodsByName("weigh").get(0).location()), BreakpointEvent.class);
        System.out.println("sees its argument " + main.frame(0).getArgumentValues().equals(
                List.of(main.frame(1).getValue(main.frame(1).visibleVariableByName("i")))));
        System.out.println("still " + main.frame(1).getValue(main.frame(1).visibleVariableByName("spoon")));
        set(main.frame(1), "spoon", vm.mirrorOf("silver"));
    }

    /** Whichever of two blocked threads is first in turn, the one that is not suspended gets the monitor. */
    static void suspendedInQueue() throws Exception {
        for (String suspended : List.of("first", "second")) {
            runTo("queued");
            ThreadReference clerk = vm.allThreads().stream().filter(it -> it.name().equals(suspended)).findFirst().orElseThrow();
            System.out.println(suspended + " waits for a monitor of " + clerk.currentContendedMonitor().owningThread().name());
            clerk.suspend();
            System.out.println(runTo("entered").name() + " has entered");
            clerk.resume();
        }
    }

    static void virtualThread() throws Exception {
        ThreadReference thread = runTo("serving");
        System.out.println("in " + thread.referenceType().name() + " of " + thread.threadGroup().name());
        // The second step parks the thread, which then goes on wherever it is mounted.
        for (int i = 0; i < 3; i++) step(thread, StepRequest.STEP_OVER);
        set(thread.frame(0), "table", vm.mirrorOf(9));
    }

    static ThreadReference runTo(String comment) throws Exception {
        int line = 1;
        while (!source.get(line - 1).endsWith("// " + comment)) line++;
        return until(requests.createBreakpointRequest(till.locationsOfLine(line).get(0)), BreakpointEvent.class).thread();
    }

    static void step(ThreadReference thread, int depth) throws Exception {
        StepRequest step = requests.createStepRequest(thread, StepRequest.STEP_LINE, depth);
        step.addClassExclusionFilter("java.*");
        until(step, StepEvent.class);
        show("step", thread);
    }

    static void set(StackFrame frame, String name, Value value) throws Exception {
        frame.setValue(frame.visibleVariableByName(name), value);
    }

    static <E extends Event> E until(EventRequest request, Class<E> kind) throws Exception {
        request.enable();
        while (true) {
            vm.resume();
            for (Event event : vm.eventQueue().remove()) {
                if (kind.isInstance(event)) {
                    requests.deleteEventRequest(request);
                    return kind.cast(event);
                }
            }
        }
    }

    static void show(String why, ThreadReference thread) throws Exception {
        for (StackFrame frame : thread.frames()) {
            if (!frame.location().declaringType().equals(till)) break;
            var locals = new TreeMap<String, Object>();
            frame.getValues(frame.visibleVariables()).forEach((local, value) ->
                    locals.put(local.name(), value instanceof ArrayReference array ? array.getValues() : value));
            System.out.println(why + ": " + frame.location() + " " + locals);
        }
    }
}
