//! The life of the VM: booting the class library, running the main thread, and shutting down.

use std::time::{Duration, Instant};

use runtime::{
    Backtrace, Class, Thread, Thrown, Throws, Value, VmStack, class, exception, field, method, vm,
};

use crate::extension::{self, EXTENSIONS};
use crate::platform::{self, memory, process};
use crate::table::natives;
use crate::{boot_layer, config, jni, report, signals, threads};

const FAILURE: &str = "Error occurred during initialization of VM";

/// Boots the class library, runs `main` as the thread "main", waits for the other threads and ends the
/// process. `main` gives the exit code, which is 1 if it throws. Returns only if no thread can run it.
pub fn run(
    stack: VmStack,
    main: impl FnOnce(&mut Thread) -> Throws<i32> + Send + 'static,
) -> std::io::Error {
    memory::prepare_malloc();
    // The process's first thread starts soonest, but `-Xss` may ask for more stack than it has.
    let native_size = threads::native_stack_size(vm().options.stack_size);
    if native_size <= process::main_stack_room() {
        run_here(stack, process::main_stack_room(), main);
    }
    let builder = std::thread::Builder::new().stack_size(native_size);
    if let Err(error) = builder.spawn(move || run_here(stack, process::stack_room(), main)) {
        return error;
    }
    loop {
        std::thread::park();
    }
}

fn run_here(
    stack: VmStack,
    native_room: usize,
    main: impl FnOnce(&mut Thread) -> Throws<i32>,
) -> ! {
    let cx = Box::leak(threads::attach(stack, native_room));
    if !start(cx) {
        halt(1);
    }
    let code = cx.scope(main).unwrap_or_else(|thrown| {
        threads::report_uncaught(cx, thrown);
        1
    });
    shut_down(cx);
    exit(cx, code)
}

/// Sets the process up, and boots the class library. If that fails, it has told why.
pub(crate) fn start(cx: &mut Thread) -> bool {
    jni::embedding::set_alive();
    if !config().keep_open_file_limit {
        process::raise_open_file_limit();
    }
    platform::signals::install(config().is_embedded, !config().reduce_signal_usage);
    process::at_exit(extension::announce_end);
    if let Err(why) = EXTENSIONS.iter().try_for_each(|it| it.starting(cx)) {
        report(format_args!("{FAILURE}\n{why}"));
        return false;
    }
    cx.scope(boot).unwrap_or_else(|thrown| {
        report_failure(cx, thrown);
        false
    })
}

/// Ends the process, as `Runtime.halt` does.
///
/// While a child process runs, HotSpot lingers for a moment with Java code stopped. Scripts have come
/// to rely on that: Gradle returns without waiting for its single-use daemon to close its files.
pub(crate) fn exit(cx: &mut Thread, code: i32) -> ! {
    const GRACE: Duration = Duration::from_millis(300);
    extension::announce_death(cx);
    if !process::has_running_child() {
        halt(code);
    }
    // These may need the other threads, so they come first.
    vm().heap.log_exit();
    let status = runtime::announce_exit(code);
    extension::announce_end();
    cx.stop_the_world(|_, _| {
        let start = Instant::now();
        while process::has_running_child() && start.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(2));
        }
        std::process::exit(status)
    })
}

/// Ends the process at once.
pub(crate) fn halt(code: i32) -> ! {
    vm().heap.log_exit();
    runtime::exit(code)
}

/// False if the module system has failed to boot, which it reports itself.
fn boot(cx: &mut Thread) -> Throws<bool> {
    const SYSTEM: &str = "java/lang/System";
    vm().bootstrap(cx)?;
    jni::start(cx)?;
    initialize(cx, "java/lang/String")?;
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
        return Ok(false);
    }
    EXTENSIONS.iter().for_each(|it| it.modules_booted(cx));
    method!(SYSTEM, "initPhase3", "()V").call(cx, &[])?;
    for extension in EXTENSIONS.iter() {
        extension.booted(cx)?;
    }
    Ok(true)
}

pub(crate) const UNSAFE_CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";

natives! {
    "jdk/internal/misc/UnsafeConstants" {
        "<clinit>" => describe_the_machine,
    }
}

/// The JDK leaves these final fields to the VM. They must be right by the time that the class counts as
/// initialised, since translation then treats them as constants.
fn describe_the_machine(cx: &mut Thread) -> Throws<()> {
    let class = class!(UNSAFE_CONSTANTS).get(cx)?;
    for (name, value) in [
        ("ADDRESS_SIZE0", size_of::<usize>() as i32),
        ("PAGE_SIZE", memory::page_size() as i32),
        ("BIG_ENDIAN", cfg!(target_endian = "big").into()),
        ("UNALIGNED_ACCESS", true.into()),
    ] {
        set_static(cx, class, name, value.into());
    }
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

/// Prints why the VM could not start, without the help of Java code, which may not work.
fn report_failure(cx: &mut Thread, thrown: Thrown) {
    const THROWABLE: &str = "java/lang/Throwable";
    report(FAILURE);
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
}

/// Ends the main thread, waits for the others that are no daemons, and runs the shutdown hooks.
pub(crate) fn shut_down(cx: &mut Thread) {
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
