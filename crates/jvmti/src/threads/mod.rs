//! Threads as agents see them. A virtual thread and the carrier that it runs on are two threads,
//! each with its own frames, events and suspension.

pub(crate) mod groups;
pub(crate) mod monitors;
pub(crate) mod stack;
pub(crate) mod suspension;
pub(crate) mod virtual_threads;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use jdk::tool_interface::{self, Reference, peer_of};
use runtime::{Handle, KnownField, Object, Peer, Thread, class, field, method, vm};
pub(crate) use virtual_threads::is_switching;

use crate::boundary::{Argument, Block, Call, Callback, Out, OwnedText, set_array};
use crate::environment;
use crate::error::{Error, Result, require};
use crate::events::{Event, post};

const THREAD: &str = "java/lang/Thread";
static INTERRUPTED: KnownField<bool> = KnownField::new(THREAD, "interrupted");

/// `Thread.threadId`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ThreadId(i64);

impl ThreadId {
    pub fn of(thread: Object<'_>) -> ThreadId {
        ThreadId(tool_interface::thread_id(thread))
    }
}

/// That of the virtual thread, if one is mounted. `None` early in boot.
pub(crate) fn current_id(cx: &Thread) -> Option<ThreadId> {
    cx.object_in(&cx.current).map(ThreadId::of)
}

thread_local! {
    /// Whether the current thread has had its last event.
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
    /// Whether this OS thread is the VM's own, of which agents know nothing.
    pub(crate) static IS_SERVICE: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread can be named in an event.
pub(crate) fn is_visible(cx: &Thread) -> bool {
    let is_alive = cx.object_in(&cx.peer().object).and_then(peer_of).is_some();
    is_alive && !HAS_ENDED.get() && !IS_SERVICE.get()
}

/// Native code has attached the current thread.
pub(crate) fn attached(cx: &mut Thread) {
    HAS_ENDED.set(false);
    post(cx, Event::ThreadStart, &[]);
}

/// Sends the current thread's last event, and forgets the thread.
pub(crate) fn end(cx: &mut Thread, event: Event) {
    post(cx, event, &[]);
    HAS_ENDED.set(true);
    if let Some(id) = current_id(cx) {
        environment::all().for_each(|environment| environment.forget(id));
        crate::debugging::frames::take_order(id);
        crate::debugging::variables::make_postponed_writes(cx);
    }
}

/// The thread that a function is about. It need not be alive.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub object: Handle,
    pub id: ThreadId,
    pub is_virtual: bool,
}

impl Target {
    /// Null means the current thread.
    pub fn of(cx: &Thread, reference: Reference) -> Result<Target> {
        if reference.bits() == 0 {
            return Target::current(cx);
        }
        let object = reference.handle(cx).ok_or(Error::InvalidThread)?;
        let is_thread = class!(THREAD).includes(cx.class_of(object));
        require(is_thread, Error::InvalidThread)?;
        Ok(Target::new(cx, object))
    }

    pub fn current(cx: &Thread) -> Result<Target> {
        let object = cx.current_thread().ok_or(Error::UnattachedThread)?;
        Ok(Target::new(cx, object))
    }

    fn new(cx: &Thread, object: Handle) -> Target {
        Target {
            object,
            id: ThreadId::of(cx.get(object)),
            is_virtual: virtual_threads::is_virtual(cx.get(object)),
        }
    }

    pub fn is_current(self, cx: &Thread) -> bool {
        cx.object_in(&cx.current) == Some(cx.get(self.object))
    }

    /// The OS thread that it runs on now.
    pub fn peer(self, cx: &Thread) -> Option<Arc<Peer>> {
        let object = cx.get(self.object);
        if self.is_virtual {
            peer_of(virtual_threads::carrier_of(object)?)
        } else {
            peer_of(object)
        }
    }

    /// The bits of its state that say what it is doing.
    fn status(self, cx: &Thread) -> i32 {
        let object = cx.get(self.object);
        if self.is_virtual {
            return virtual_threads::status(cx, object);
        }
        match peer_of(object) {
            Some(peer) if suspension::is_carrying(&peer) => ALIVE | WAITING_INDEFINITELY,
            Some(peer) => peer.status().bits(),
            None => object.thread_status() & TERMINATED,
        }
    }

    pub fn state(self, cx: &Thread) -> i32 {
        let mut state = self.status(cx);
        if state & ALIVE == 0 {
            return state;
        }
        if suspension::is_suspended(self) {
            state |= SUSPENDED;
        }
        if cx.get(self.object).get(&INTERRUPTED) {
            state |= IS_INTERRUPTED;
        }
        let is_in_c = |peer: Arc<Peer>| peer.is_in_c.load(Relaxed);
        if state & RUNNABLE != 0 && !self.is_current(cx) && self.peer(cx).is_some_and(is_in_c) {
            state |= IN_NATIVE;
        }
        state
    }

    pub fn check_alive(self, cx: &Thread) -> Result {
        let is_alive = if self.is_virtual {
            self.status(cx) & ALIVE != 0
        } else {
            self.peer(cx).is_some()
        };
        require(is_alive || self.is_current(cx), Error::ThreadNotAlive)
    }

    /// Some functions need a thread whose frames stay as they are.
    pub fn check_stopped(self, cx: &Thread) -> Result {
        self.check_alive(cx)?;
        let is_stopped = self.is_current(cx) || suspension::is_suspended(self);
        require(is_stopped, Error::ThreadNotSuspended)
    }
}

// Bits of a thread's state.
const ALIVE: i32 = 0x1;
const TERMINATED: i32 = 0x2;
const RUNNABLE: i32 = 0x4;
const WAITING_INDEFINITELY: i32 = 0x90;
const SUSPENDED: i32 = 0x10_0000;
const IS_INTERRUPTED: i32 = 0x20_0000;
const IN_NATIVE: i32 = 0x40_0000;

pub(crate) fn state(cx: &mut Call, thread: Target, result: Out<i32>) -> Result {
    result.set(thread.state(cx))
}

pub(crate) fn current(cx: &mut Call, result: Out<Reference>) -> Result {
    let thread = cx.current_thread();
    result.set(cx.give(thread))
}

/// The live platform threads, oldest first.
fn platform_threads(cx: &Thread) -> Vec<Handle> {
    let peers = tool_interface::peers().into_iter();
    let visible = peers.filter(|peer| !crate::heap::is_service(peer));
    visible.filter_map(|it| cx.handle_of(&it.object)).collect()
}

pub(crate) fn all(cx: &mut Call, count: Out<i32>, list: Out<Block<Reference>>) -> Result {
    let threads = platform_threads(cx);
    set_array(count, list, cx.give_all(threads))
}

/// A `jvmtiThreadInfo`.
#[repr(C)]
pub(crate) struct ThreadInfo {
    name: OwnedText,
    priority: i32,
    is_daemon: bool,
    group: Reference,
    context_class_loader: Reference,
}

pub(crate) fn info(cx: &mut Call, thread: Target, result: Out<ThreadInfo>) -> Result {
    const NORMAL_PRIORITY: i32 = 5;
    let group = match thread.status(cx) {
        TERMINATED => None,
        _ if thread.is_virtual => virtual_threads::group(cx)?,
        _ => group_of(cx.get(thread.object)).map(|group| cx.handle(group)),
    };
    let object = cx.get(thread.object);
    let name = object.reference(field!(THREAD, "name"));
    let name = Block::text(&name.map(Object::to_name).unwrap_or_default())?;
    let (priority, is_daemon) = if thread.is_virtual {
        (NORMAL_PRIORITY, true)
    } else {
        (
            tool_interface::priority(object),
            tool_interface::is_daemon(object),
        )
    };
    let loader = cx.read(thread.object, field!(THREAD, "contextClassLoader"));
    result.set(ThreadInfo {
        name,
        priority,
        is_daemon,
        group: cx.give(group),
        context_class_loader: cx.give(loader),
    })
}

/// That of a platform thread.
fn group_of(thread: Object<'_>) -> Option<Object<'_>> {
    if vm().options.java_version == 17 {
        return thread.reference(field!(THREAD, "group"));
    }
    let holder = thread.reference(field!(THREAD, "holder"))?;
    holder.reference(field!("java/lang/Thread$FieldHolder", "group"))
}

pub(crate) fn stop(cx: &mut Call, thread: Target, throwable: Handle) -> Result {
    let is_throwable = class!("java/lang/Throwable").includes(cx.class_of(throwable));
    require(is_throwable, Error::InvalidObject)?;
    thread.check_alive(cx)?;
    if thread.is_virtual {
        thread.check_stopped(cx)?;
    }
    let peer = thread.peer(cx).ok_or(Error::OpaqueFrame)?;
    cx.order_stop(&peer, throwable);
    Ok(())
}

pub(crate) fn interrupt(cx: &mut Call, thread: Target) -> Result {
    thread.check_alive(cx)?;
    if thread.is_virtual {
        method!(THREAD, "interrupt", "()V").call(cx, &[thread.object.into()])?;
    } else if let Some(peer) = thread.peer(cx) {
        cx.get(thread.object).set(&INTERRUPTED, true);
        peer.unpark();
    }
    Ok(())
}

/// Clears the current thread's interrupt, and returns whether there was one.
pub(crate) fn take_interrupt(cx: &Thread) -> bool {
    // A virtual thread's carrier has a copy of its flag.
    let threads = [&cx.current, &cx.peer().object].map(|root| cx.object_in(root));
    let is_interrupted = threads[0].is_some_and(|thread| thread.get(&INTERRUPTED));
    if is_interrupted {
        let threads = threads.into_iter().flatten();
        threads.for_each(|thread| thread.set(&INTERRUPTED, false));
    }
    is_interrupted
}

#[expect(unsafe_code)]
pub(crate) fn run_agent_thread(
    cx: &mut Call,
    thread: Target,
    body: Callback,
    argument: usize,
    priority: i32,
) -> Result {
    require(!thread.is_virtual, Error::UnsupportedOperation)?;
    require(thread.status(cx) == 0, Error::InvalidThread)?;
    require((1..=10).contains(&priority), Error::InvalidPriority)?;
    let environment = cx.environment;
    let run = move |cx: &mut Thread| {
        // SAFETY: these are the arguments of a `jvmtiStartFunction`.
        unsafe { body.call_with_jni(cx, environment, &[Argument::Word(argument as u64)]) }
    };
    tool_interface::start_agent_thread(cx, thread.object, priority, Box::new(run))
        .map_err(|_| Error::OutOfMemory)
}
