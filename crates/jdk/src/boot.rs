//! The life of the VM: booting the class library, running the main thread, and shutting down.

use runtime::{
    Backtrace, Class, Thread, Thrown, Throws, Value, VmStack, class, exception, field, method, vm,
};

use crate::platform::{self, memory};
use crate::{boot_layer, jni, report, signals, threads};

/// Boots the class library on this thread, runs `main` as the thread "main", waits for the other
/// threads and ends the process. `main` gives the exit code, which is 1 if it throws.
pub fn run(stack: VmStack, main: impl FnOnce(&mut Thread) -> Throws<i32>) -> ! {
    memory::prepare_malloc();
    let cx = threads::attach_first(stack);
    platform::signals::install();
    if let Err(thrown) = cx.scope(boot) {
        fail(cx, thrown);
    }
    let code = cx.scope(main).unwrap_or_else(|thrown| {
        threads::report_uncaught(cx, thrown);
        1
    });
    shut_down(cx);
    halt(code)
}

/// Ends the process at once, as `Runtime.halt` does.
pub(crate) fn halt(code: i32) -> ! {
    vm().heap.log_exit();
    runtime::exit(code)
}

fn boot(cx: &mut Thread) -> Throws<()> {
    const SYSTEM: &str = "java/lang/System";
    vm().bootstrap(cx)?;
    jni::start(cx)?;
    initialize(cx, "java/lang/String")?;
    let constants = initialize(cx, "jdk/internal/misc/UnsafeConstants")?;
    set_static(
        cx,
        constants,
        "ADDRESS_SIZE0",
        (size_of::<usize>() as i32).into(),
    );
    set_static(
        cx,
        constants,
        "PAGE_SIZE",
        (memory::page_size() as i32).into(),
    );
    set_static(
        cx,
        constants,
        "BIG_ENDIAN",
        cfg!(target_endian = "big").into(),
    );
    set_static(cx, constants, "UNALIGNED_ACCESS", true.into());
    initialize(cx, SYSTEM)?;
    initialize(cx, "java/lang/Class")?;
    threads::create_groups(cx)?;
    threads::create_current(cx, Some("main"), None, false)?;
    signals::start_dispatcher().map_err(|error| cx.throw(exception::INTERNAL, error))?;
    initialize(cx, "java/lang/Module")?;
    // These two hand the rest of the library its ways into their packages.
    initialize(cx, "java/lang/reflect/AccessibleObject")?;
    initialize(cx, "java/lang/ref/Reference")?;
    method!(SYSTEM, "initPhase1", "()V").call(cx, &[])?;
    // Left until first needed, `Throwable` could fail to initialise for lack of stack or heap.
    initialize(cx, "java/lang/StackOverflowError")?;
    initialize(cx, exception::OUT_OF_MEMORY)?;
    if !boot_layer::boot(cx)? {
        halt(1);
    }
    method!(SYSTEM, "initPhase3", "()V").call(cx, &[])?;
    Ok(())
}

pub(crate) fn initialize(cx: &mut Thread, name: &str) -> Throws<&'static Class> {
    let class = vm().boot_loader.load_class(cx, name)?;
    class.initialize(cx).map(|()| class)
}

/// Sets a static field of one of the JDK's classes, even a final one.
pub(crate) fn set_static(cx: &Thread, class: &Class, name: &str, value: Value) {
    let field = class
        .field_named(name)
        .unwrap_or_else(|| panic!("this JDK has no {class}.{name}"));
    cx.get(class.mirror(cx)).set_field(cx, field, value);
}

/// Prints why the VM could not start, without the help of Java code, which may not work, and halts.
fn fail(cx: &mut Thread, thrown: Thrown) -> ! {
    const THROWABLE: &str = "java/lang/Throwable";
    report("Error occurred during initialization of VM");
    let causes = std::iter::successors(Some(cx.catch(thrown)), |&throwable| {
        cx.read(throwable, field!(THROWABLE, "cause"))
            .filter(|&cause| cx.get(cause) != cx.get(throwable))
    });
    for (depth, throwable) in causes.take(10).enumerate() {
        report(format_args!(
            "{}{}",
            if depth > 0 { "Caused by: " } else { "" },
            cx.describe(throwable)
        ));
        let frames = Backtrace::of(cx.get(throwable)).map(Backtrace::locations);
        frames
            .into_iter()
            .flatten()
            .for_each(|frame| report(format_args!("\tat {frame}")));
    }
    halt(1)
}

/// Ends the main thread, waits for the others that are no daemons, and runs the shutdown hooks.
fn shut_down(cx: &mut Thread) {
    // Adding a hook loads this class.
    let may_have_hooks = || class!("java/lang/Shutdown").loaded().is_some();
    if !threads::others_remain(cx) && !may_have_hooks() {
        return;
    }
    threads::end_current(cx);
    // With a full heap this fails, but the others must still be waited for, and may free memory.
    let become_thread = |cx: &mut Thread| {
        threads::create_current(cx, Some("DestroyJavaVM"), None, false)
            .map_err(|_| cx.clear_exception())
            .is_ok()
    };
    let is_thread = become_thread(cx);
    threads::await_others(cx);
    if may_have_hooks() && (is_thread || become_thread(cx)) {
        _ = method!("java/lang/Shutdown", "shutdown", "()V").call(cx, &[]);
    }
}
