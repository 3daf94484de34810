//! The life of a platform thread: starting or attaching, ending, and the wait for the last one.
//!
//! Invariant: while a `java.lang.Thread` is alive, its `eetop` holds the id of its [`Peer`].

use std::sync::{Arc, OnceLock, mpsc};

use heap::Ref;
use parking_lot::RwLock;
use runtime::{
    Global, Handle, KnownField, Object, Peer, Thread, ThreadStatus, Thrown, Throws, Unstarted, VmStack,
    class, exception, field, method, vm,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::os;

static PEER_ID: KnownField<i64> = KnownField::new("java/lang/Thread", "eetop");
const TERMINATED: i32 = 2;
const NORMAL_PRIORITY: i32 = 5;

/// Native stack beyond the size that a thread asks for: loading a class takes far more than a call.
const NATIVE_HEADROOM: usize = 1 << 20;

struct Live {
    /// Each live thread by id, and whether it keeps the VM from exiting.
    threads: FxHashMap<u64, (Arc<Peer>, bool)>,
    non_daemons: usize,
    awaiting_last: Option<Arc<Peer>>,
    totals: Totals,
}

/// What `ThreadMXBean` reports of threads that may have ended.
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    pub started: usize,
    pub peak: usize,
    pub allocated_by_ended: u64,
}

static LIVE: RwLock<Live> = RwLock::new(Live {
    threads: FxHashMap::with_hasher(FxBuildHasher),
    non_daemons: 0,
    awaiting_last: None,
    totals: Totals { started: 0, peak: 0, allocated_by_ended: 0 },
});

/// The thread groups "system" and "main".
static GROUPS: OnceLock<[Global; 2]> = OnceLock::new();

/// The peer of a live platform thread.
pub(crate) fn peer_of(thread: Object<'_>) -> Option<Arc<Peer>> {
    LIVE.read().threads.get(&(thread.get(&PEER_ID) as u64)).map(|(peer, _)| peer.clone())
}

/// The live platform threads, oldest first.
pub(crate) fn all() -> Vec<Arc<Peer>> {
    let mut peers: Vec<_> = LIVE.read().threads.values().map(|(peer, _)| peer.clone()).collect();
    peers.sort_by_key(|peer| peer.id);
    peers
}

/// The object that holds a platform thread's `daemon` and `stackSize`, and those fields.
fn settings(thread: Object<'_>) -> (Object<'_>, &'static KnownField<bool>, &'static KnownField<i64>) {
    if vm().options.java_version == 17 {
        return (
            thread,
            field!("java/lang/Thread", "daemon", bool),
            field!("java/lang/Thread", "stackSize", i64),
        );
    }
    const HOLDER: &str = "java/lang/Thread$FieldHolder";
    let holder = thread.reference(field!("java/lang/Thread", "holder")).expect("a platform thread");
    (holder, field!(HOLDER, "daemon", bool), field!(HOLDER, "stackSize", i64))
}

pub(crate) fn is_daemon(thread: Object<'_>) -> bool {
    let (holder, daemon, _) = settings(thread);
    holder.get(daemon)
}

fn enlist(cx: &Thread, thread: Object<'_>, peer: &Arc<Peer>) {
    let keeps_vm = !is_daemon(thread);
    peer.object.set(thread.to_ref());
    let mut live = LIVE.write();
    live.non_daemons += usize::from(keeps_vm);
    live.threads.insert(peer.id, (peer.clone(), keeps_vm));
    live.totals.started += 1;
    live.totals.peak = live.totals.peak.max(live.threads.len());
    thread.set(&PEER_ID, peer.id as i64);
    peer.set_status(cx, ThreadStatus::Runnable);
}

fn delist(cx: &Thread) {
    let mut live = LIVE.write();
    live.totals.allocated_by_ended += cx.tlab.allocated();
    let keeps_vm = live.threads.remove(&cx.peer.id).is_some_and(|(_, keeps_vm)| keeps_vm);
    live.non_daemons -= usize::from(keeps_vm);
    if let Some(waiter) = live.awaiting_last.as_ref().filter(|_| keeps_vm) {
        waiter.wake();
    }
}

/// A VM stack for a thread that asks for `size` bytes. Compiled frames on HotSpot are about half
/// the size of ours, and a recursion that fits there must fit here.
pub fn new_stack(size: usize) -> std::io::Result<VmStack> {
    VmStack::new(size.saturating_mul(2))
}

/// `Thread.start`.
pub(crate) fn start(cx: &mut Thread, thread: Handle) -> Throws<()> {
    let (holder, _, stack_size) = settings(cx.get(thread));
    let size = usize::try_from(holder.get(stack_size)).ok().filter(|size| *size > 0);
    let size = size.unwrap_or(vm().options.stack_size);
    let native_size = size.saturating_add(NATIVE_HEADROOM);
    let (sender, receiver) = mpsc::sync_channel::<Unstarted>(1);
    let body =
        move || run(receiver.recv().expect("the starter sends the thread").start(native_size - (64 << 10)));
    let spawn = move || std::thread::Builder::new().stack_size(native_size).spawn(body).map(drop);
    let started = cx.in_safe_region(|| {
        let stack = new_stack(size)?;
        match runtime::SCHEDULER.get() {
            Some(scheduler) => scheduler.spawn(Box::new(spawn))?,
            None => spawn()?,
        }
        std::io::Result::Ok(Unstarted::new(stack))
    });
    let Ok(unstarted) = started else {
        let message =
            "unable to create native thread: possibly out of memory or process/resource limits reached";
        return Err(cx.throw(exception::OUT_OF_MEMORY, message));
    };
    enlist(cx, cx.get(thread), unstarted.peer());
    runtime::notify(|listener| listener.thread_starting(cx, unstarted.peer()));
    sender.send(unstarted).expect("the new thread waits for this");
    Ok(())
}

fn run(mut cx: Box<Thread>) {
    adopt(&mut cx);
    cx.current.set(cx.peer.object.get());
    os::name_thread(&cx.name());
    runtime::notify(|listener| listener.thread_started(&mut cx));
    let thread = cx.current_thread();
    if let Err(thrown) = method!("java/lang/Thread", "run", "()V").call(&mut cx, &[thread.into()]) {
        report_uncaught(&mut cx, thrown);
    }
    detach_current(cx);
}

/// Lets native code and the crash handler find `cx` from its OS thread.
pub(crate) fn adopt(cx: &mut Thread) {
    crate::jni::set_current(cx);
    crate::crash::set_current(cx);
}

/// Makes the calling OS thread a Java thread, by default in the group "main", if there is memory for it.
pub(crate) fn attach_current(
    name: Option<&str>,
    group: Option<&Global>,
    daemon: bool,
) -> Option<Box<Thread>> {
    let mut cx = Thread::attach(new_stack(vm().options.stack_size).ok()?, os::stack_room());
    adopt(&mut cx);
    if cx.scope(|cx| create_current(cx, name, group, daemon)).is_ok() {
        return Some(cx);
    }
    delist(&cx);
    release(cx);
    None
}

/// Ends the calling thread as far as Java can tell.
pub(crate) fn detach_current(mut cx: Box<Thread>) {
    end_current(&mut cx);
    release(cx);
}

fn release(cx: Box<Thread>) {
    crate::crash::clear_current();
    cx.detach();
}

pub(crate) fn system_group() -> &'static Global {
    &GROUPS.get().expect("the VM has booted")[0]
}

pub(crate) fn create_groups(cx: &mut Thread) -> Throws<()> {
    const GROUP: &str = "java/lang/ThreadGroup";
    let system = method!(GROUP, "<init>", "()V").construct(cx, &[])?;
    let arguments = [system.into(), cx.interned("main")?.into()];
    let main =
        method!(GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V").construct(cx, &arguments)?;
    GROUPS.get_or_init(|| [system, main].map(|group| Global::new(cx.get(group))));
    Ok(())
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
    let class = class!("java/lang/Thread").get(cx)?;
    let thread = cx.new_instance(class)?;
    cx.current.set(cx.get(thread).to_ref());
    cx.peer.object.set(cx.current.get());
    let is_17 = vm().options.java_version == 17;
    if is_17 {
        cx.get(thread).set(field!("java/lang/Thread", "priority", i32), NORMAL_PRIORITY);
    }
    let constructor = match name {
        Some(_) => method!("java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V"),
        None => method!("java/lang/Thread", "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V"),
    };
    let name = name.map(|name| cx.new_string(name)).transpose()?;
    constructor.call(cx, &[thread.into(), group.into(), name.into()])?;
    let (holder, is_daemon, _) = settings(cx.get(thread));
    holder.set(is_daemon, daemon);
    enlist(cx, cx.get(thread), &cx.peer);
    // The first thread is added by `System.initPhase1`.
    if is_17 && LIVE.read().threads.len() > 1 {
        method!("java/lang/ThreadGroup", "add", "(Ljava/lang/Thread;)V")
            .call(cx, &[group.into(), thread.into()])?;
    }
    Ok(())
}

/// Hands an exception that ended the current thread to its handler.
pub(crate) fn report_uncaught(cx: &mut Thread, thrown: Thrown) {
    let arguments = [cx.current_thread().into(), cx.catch(thrown).into()];
    let dispatch = method!("java/lang/Thread", "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");
    if let Err(thrown) = dispatch.call(cx, &arguments) {
        let (class, name) = (cx.thrown_class(&thrown), cx.name());
        cx.clear_exception();
        os::report(format_args!(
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
    _ = cx.as_chore(|cx| method!("java/lang/Thread", "exit", "()V").call(cx, &[thread.into()]));
    runtime::notify(|listener| listener.thread_ending(cx));
    _ = cx.synchronized(thread, |cx| {
        cx.get(thread).set_thread_status(TERMINATED);
        cx.get(thread).set(&PEER_ID, 0);
        cx.peer.object.set(Ref::NULL);
        delist(cx);
        cx.notify(thread, true)
    });
    cx.clear_exception();
}

pub(crate) fn totals() -> Totals {
    LIVE.read().totals
}

pub(crate) fn reset_peak() {
    let mut live = LIVE.write();
    live.totals.peak = live.threads.len();
}

pub(crate) fn non_daemons() -> usize {
    LIVE.read().non_daemons
}

/// Whether any thread but the caller keeps the VM from exiting.
pub(crate) fn others_remain(cx: &Thread) -> bool {
    let live = LIVE.read();
    live.non_daemons > live.threads.get(&cx.peer.id).map_or(0, |(_, keeps_vm)| usize::from(*keeps_vm))
}

pub(crate) fn await_others(cx: &mut Thread) {
    LIVE.write().awaiting_last = Some(cx.peer.clone());
    cx.block_until(None, |cx| !others_remain(cx));
}
