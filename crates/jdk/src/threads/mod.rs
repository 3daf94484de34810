//! The life of a platform thread: starting or attaching, and ending.

mod live;

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::{OnceLock, mpsc};

pub(crate) use live::{await_others, census, objects, others_remain, peer_with_id, reset_peak};
pub use live::{peer_of, peers};
use parking_lot::Mutex;
use runtime::{
    Global, Handle, Object, Thread, Thrown, Throws, Unstarted, VmStack, class, exception, field,
    method, vm,
};

use crate::platform::process;
use crate::{EXTENSIONS, report};

const THREAD: &str = "java/lang/Thread";
const TERMINATED: i32 = 2;
const NORMAL_PRIORITY: i32 = 5;

/// Native stack beyond the size that a thread asks for: loading a class takes far more than a call.
const NATIVE_HEADROOM: usize = 1 << 20;

/// The thread groups "system" and "main".
static GROUPS: OnceLock<[Global; 2]> = OnceLock::new();

thread_local!(static CURRENT: Cell<Option<NonNull<Thread>>> = const { Cell::new(None) });

/// One of a platform thread's settings: the object that holds it, and the field. From JDK 21 on, a
/// thread that is still attaching has none.
macro_rules! setting {
    ($thread:expr, $name:literal, $type:ty) => {
        match vm().options.java_version {
            17 => Some(($thread, field!(THREAD, $name, $type))),
            _ => ($thread.reference(field!(THREAD, "holder"))).zip(Some(field!(
                "java/lang/Thread$FieldHolder",
                $name,
                $type
            ))),
        }
    };
}

pub fn is_daemon(thread: Object<'_>) -> bool {
    setting!(thread, "daemon", bool).is_some_and(|(holder, field)| holder.get(field))
}

pub fn priority(thread: Object<'_>) -> i32 {
    setting!(thread, "priority", i32).map_or(0, |(holder, field)| holder.get(field))
}

/// `Thread.threadId`.
pub fn id_of(thread: Object<'_>) -> i64 {
    thread.get(field!(THREAD, "tid", i64))
}

/// The calling OS thread's state, if it is attached: for code that C calls, or a fault.
pub(crate) fn current() -> Option<NonNull<Thread>> {
    CURRENT.get()
}

/// Makes `cx` the [`current`] thread, which it must outlive or be detached through this module.
fn adopt(cx: &mut Thread) {
    cx.peer()
        .os_id
        .store(process::thread_id(), std::sync::atomic::Ordering::Relaxed);
    CURRENT.set(Some(cx.into()));
}

/// A VM stack for a thread that asks for `size` bytes. Compiled frames on HotSpot are about half
/// the size of ours, and a recursion that fits there must fit here.
pub fn new_stack(size: usize) -> std::io::Result<VmStack> {
    VmStack::new(size.saturating_mul(2))
}

/// The native stack for a thread that asks for `size` bytes.
pub(crate) fn native_stack_size(size: usize) -> usize {
    size.saturating_add(NATIVE_HEADROOM)
}

/// `Thread.start`.
pub(crate) fn start(cx: &mut Thread, thread: Handle) -> Throws<()> {
    start_with(cx, thread, call_run)
}

/// The ids of the threads that agents have started.
static AGENT_THREADS: Mutex<Vec<i64>> = Mutex::new(Vec::new());

/// Such a thread is left out of the lists that a program can ask for.
pub fn is_agent_thread(thread: Object<'_>) -> bool {
    AGENT_THREADS.lock().contains(&id_of(thread))
}

/// Starts `thread` as a daemon that runs `body`, and not its `run` method.
pub fn start_agent_thread(
    cx: &mut Thread,
    thread: Handle,
    priority: i32,
    body: Box<dyn FnOnce(&mut Thread) + Send>,
) -> Throws<()> {
    let object = cx.get(thread);
    setting!(object, "daemon", bool).inspect(|(holder, field)| holder.set(field, true));
    setting!(object, "priority", i32).inspect(|(holder, field)| holder.set(field, priority));
    let id = id_of(object);
    AGENT_THREADS.lock().push(id);
    start_with(cx, thread, move |cx| {
        body(cx);
        AGENT_THREADS.lock().retain(|other| *other != id);
    })
}

fn start_with(
    cx: &mut Thread,
    thread: Handle,
    work: impl FnOnce(&mut Thread) + Send + 'static,
) -> Throws<()> {
    let asked =
        setting!(cx.get(thread), "stackSize", i64).map_or(0, |(holder, field)| holder.get(field));
    let size = if asked > 0 {
        asked as usize
    } else {
        vm().options.stack_size
    };
    let native_size = native_stack_size(size);
    // As on HotSpot, `start` waits for the OS thread, so threads tend to begin in the order of their starts.
    // The JDK's own daemons would only slow start-up by that, and a scheduler spawns when it chooses.
    let waits = !is_daemon(cx.get(thread)) && runtime::HOOKS.scheduler.get().is_none();
    let ((sender, receiver), (ready, is_ready)) = (mpsc::channel::<Unstarted>(), mpsc::channel());
    // It sleeps again after it has woken the starter, who would otherwise wait behind it for a processor.
    let body = move || {
        _ = ready.send(());
        let unstarted = receiver.recv().expect("the starter sends the thread");
        // SAFETY: this OS thread is new, and `run` ends by detaching.
        run(unsafe { unstarted.start(native_size - (64 << 10)) }, work)
    };
    let spawn = move || {
        std::thread::Builder::new()
            .stack_size(native_size)
            .spawn(body)
            .map(drop)
    };
    let started = cx.in_safe_region(|| {
        let stack = new_stack(size)?;
        match runtime::HOOKS.scheduler.get() {
            Some(scheduler) => scheduler.spawn(Box::new(spawn))?,
            None => spawn()?,
        }
        if waits {
            _ = is_ready.recv();
        }
        std::io::Result::Ok(Unstarted::new(stack))
    });
    let Ok(unstarted) = started else {
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        return Err(cx.throw(exception::OUT_OF_MEMORY, message));
    };
    unstarted.set_platform_thread(cx.get(thread));
    live::enlist(cx, cx.get(thread), unstarted.peer());
    runtime::notify(|listener| listener.thread_starting(cx, unstarted.peer()));
    sender
        .send(unstarted)
        .expect("the new thread waits for this");
    Ok(())
}

fn run(mut cx: Box<Thread>, work: impl FnOnce(&mut Thread)) {
    adopt(&mut cx);

    process::name_thread(&cx.name());
    runtime::notify(|listener| listener.thread_started(&mut cx));
    work(&mut cx);
    detach_current(cx);
}

fn call_run(cx: &mut Thread) {
    let thread = cx.current_thread();
    if let Err(thrown) = method!(THREAD, "run", "()V").call(cx, &[thread.into()]) {
        report_uncaught(cx, thrown);
    }
}

/// Callers end the thread with [`detach_current`] or [`release`], or never.
pub(crate) fn attach(stack: VmStack, native_room: usize) -> Box<Thread> {
    // SAFETY: as said above.
    let mut cx = unsafe { Thread::attach(stack, native_room) };
    adopt(&mut cx);
    cx
}

/// Makes the calling OS thread a Java thread, by default in the group "main", if there is memory for it.
pub(crate) fn attach_current(
    name: Option<&str>,
    group: Option<&Global>,
    daemon: bool,
) -> Option<Box<Thread>> {
    let mut cx = attach(
        new_stack(vm().options.stack_size).ok()?,
        process::stack_room(),
    );
    if cx
        .scope(|cx| create_current(cx, name, group, daemon))
        .is_ok()
    {
        return Some(cx);
    }
    abandon(cx);
    None
}

/// The same for one of the VM's own daemons.
pub(crate) fn attach_to_system_group(name: &str) -> Option<Box<Thread>> {
    attach_current(Some(name), Some(&GROUPS.get()?[0]), true)
}

/// Runs `body` as one of the VM's own daemons. If the heap is too full for that, the thread has no
/// `java.lang.Thread`, and must run no Java code. `None` if there is no memory even for its stack.
pub fn run_as_service<R>(name: &str, body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    let Some(mut cx) = attach_to_system_group(name) else {
        return Some(Thread::while_attached(
            new_stack(0).ok()?,
            process::stack_room(),
            body,
        ));
    };
    let result = cx.scope(body);
    detach_current(cx);
    Some(result)
}

/// Detaches the calling thread without running any more Java code.
pub(crate) fn abandon(cx: Box<Thread>) {
    live::delist(&cx);
    release(cx);
}

/// Ends the calling thread as far as Java can tell.
pub(crate) fn detach_current(mut cx: Box<Thread>) {
    end_current(&mut cx);
    release(cx);
}

fn release(cx: Box<Thread>) {
    CURRENT.set(None);
    crate::jni::free_locals();
    cx.detach();
}

pub(crate) fn create_groups(cx: &mut Thread) -> Throws<()> {
    const GROUP: &str = "java/lang/ThreadGroup";
    let system = method!(GROUP, "<init>", "()V").construct(cx, &[])?;
    let arguments = [system.into(), cx.interned("main")?.into()];
    let main = method!(
        GROUP,
        "<init>",
        "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"
    )
    .construct(cx, &arguments)?;
    GROUPS.get_or_init(|| [system, main].map(|group| Global::new(cx.get(group))));
    Ok(())
}

/// The root of the thread groups.
pub fn system_group(cx: &Thread) -> Option<Handle> {
    Some(cx.handle(GROUPS.get()?[0].get(cx)?))
}

/// Gives `cx` a `java.lang.Thread`, whose constructor already needs it to be the current one.
pub(crate) fn create_current(
    cx: &mut Thread,
    name: Option<&str>,
    group: Option<&Global>,
    daemon: bool,
) -> Throws<()> {
    let group = group.unwrap_or(&GROUPS.get().expect("the groups come first")[1]);
    let group = group.get(cx).map(|group| cx.handle(group));
    let class = class!(THREAD).get(cx)?;
    let thread = cx.new_instance(class)?;
    cx.set_platform_thread(Some(cx.get(thread)));
    let is_17 = vm().options.java_version == 17;
    if is_17 {
        cx.get(thread)
            .set(field!(THREAD, "priority", i32), NORMAL_PRIORITY);
    }
    let constructor = match name {
        Some(_) => method!(
            THREAD,
            "<init>",
            "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"
        ),
        None => method!(
            THREAD,
            "<init>",
            "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"
        ),
    };
    let name = name.map(|name| cx.new_string(name)).transpose()?;
    constructor.call(cx, &[thread.into(), group.into(), name.into()])?;
    if let Some((holder, field)) = setting!(cx.get(thread), "daemon", bool) {
        holder.set(field, daemon);
    }
    live::enlist(cx, cx.get(thread), cx.peer());
    // The first thread is added by `System.initPhase1`.
    if is_17 && census().started > 1 {
        method!("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V")
            .call(cx, &[group.into(), thread.into()])?;
    }
    EXTENSIONS.iter().for_each(|it| it.thread_attached(cx));
    Ok(())
}

/// Hands an exception that ended the current thread to its handler.
pub(crate) fn report_uncaught(cx: &mut Thread, thrown: Thrown) {
    let arguments = [cx.current_thread().into(), cx.catch(thrown).into()];
    let dispatch = method!(
        THREAD,
        "dispatchUncaughtException",
        "(Ljava/lang/Throwable;)V"
    );
    if let Err(thrown) = dispatch.call(cx, &arguments) {
        let (class, name) = (cx.thrown_class(&thrown), cx.name());
        cx.clear_exception();
        report(format_args!(
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
        ));
    }
}

/// Marks the current `java.lang.Thread` as terminated, and wakes those that join it.
pub(crate) fn end_current(cx: &mut Thread) {
    let thread = cx.current_thread().expect("a Java thread");
    if let Err(thrown) = cx.check_exception() {
        report_uncaught(cx, thrown);
    }
    // A thread that cannot tidy up, for lack of memory, must still end.
    _ = cx.as_internal_call(|cx| method!(THREAD, "exit", "()V").call(cx, &[thread.into()]));
    runtime::notify(|listener| listener.thread_ending(cx));
    _ = cx.synchronized(thread, |cx| {
        cx.get(thread).set_thread_status(TERMINATED);
        live::delist(cx);
        cx.notify(thread, true)
    });
    cx.clear_exception();
}
