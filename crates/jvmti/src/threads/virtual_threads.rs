//! Virtual threads, which the class library runs. It tells the VM, through a few natives, when one
//! starts and ends, and when a carrier begins and finishes switching to it or from it.

use std::cell::Cell;

use jdk::tool_interface::peer_of;
use runtime::ThreadStatus::{self, *};
use runtime::{Handle, Location, Method, NativeFn, Object, Thread, Throws};
use runtime::{field, method, native};

use super::{HAS_ENDED, TERMINATED, ThreadId, suspension};
use crate::capabilities::{self, VIRTUAL_THREADS};
use crate::events::{Event, post};

const CLASS: &str = "java/lang/VirtualThread";

thread_local!(static IS_CARRYING: Cell<bool> = const { Cell::new(false) });

/// Without an agent that needs them, these natives do nothing.
pub(crate) fn native(method: &Method) -> Option<NativeFn> {
    let is_needed = capabilities::were_taken(VIRTUAL_THREADS) || capabilities::is_debugging();
    if !is_needed || method.class().name != CLASS {
        return None;
    }
    Some(match method.name {
        "notifyJvmtiStart" => native!(|cx: &mut Thread| post(cx, Event::VirtualThreadStart, &[])),
        "notifyJvmtiEnd" => native!(|cx: &mut Thread| super::end(cx, Event::VirtualThreadEnd)),
        "notifyJvmtiMount" => native!(mounting),
        "notifyJvmtiUnmount" => native!(unmounting),
        _ => return None,
    })
}

fn mounting(cx: &mut Thread, thread: Handle, is_beginning: bool) {
    if is_beginning {
        IS_CARRYING.set(true);
        let id = ThreadId::of(cx.get(thread));
        suspension::set_mounted(cx, Some(id));
    }
}

fn unmounting(cx: &mut Thread, _: Handle, is_beginning: bool) {
    if !is_beginning {
        IS_CARRYING.set(false);
        HAS_ENDED.set(false);
        suspension::set_mounted(cx, None);
    }
}

/// Whether the OS thread is between a carrier and a virtual thread. That code belongs to neither, so
/// it has no events.
pub(crate) fn is_switching(cx: &Thread) -> bool {
    if !IS_CARRYING.get() {
        return false;
    }
    let is_running = cx.find_frame(|Location { method, .. }| match method.name {
        _ if method.class().name != CLASS => None,
        "yieldContinuation" | "mount" | "unmount" => Some(false),
        "run" => Some(true),
        _ => None,
    });
    is_running != Some(true) || !cx.is_virtual()
}

pub(super) fn is_virtual(thread: Object<'_>) -> bool {
    thread.class().name == CLASS
}

pub(super) fn carrier_of(thread: Object<'_>) -> Option<Object<'_>> {
    thread.reference(field!(CLASS, "carrierThread"))
}

/// It has the virtual thread's frames while that is not mounted.
pub(super) fn continuation_of(thread: Object<'_>) -> Option<Object<'_>> {
    thread.reference(field!(CLASS, "cont"))
}

pub(super) fn group(cx: &mut Thread) -> Throws<Option<Handle>> {
    let group = method!(
        "java/lang/Thread",
        "virtualThreadGroup",
        "()Ljava/lang/ThreadGroup;"
    );
    Ok(group.call(cx, &[])?.reference())
}

/// The library's names for the states in which a virtual thread waits without a carrier.
const WAITS: [(&str, ThreadStatus); 5] = [
    ("PARKED", Parked),
    ("TIMED_PARKED", TimedParked),
    ("BLOCKED", Blocked),
    ("WAIT", Waiting),
    ("TIMED_WAIT", TimedWaiting),
];

/// The bits of a virtual thread's state that say what it is doing.
pub(super) fn status(cx: &Thread, thread: Object<'_>) -> i32 {
    // The states' numbers differ between the JDK's releases, so they are read from its constants.
    let state = thread.get(field!(CLASS, "state", i32));
    let is_in = |name| {
        let class = thread.class();
        let constant = class
            .field_named(name)
            .zip(cx.object_in(class.mirror_root()));
        constant.is_some_and(|(field, mirror)| mirror.field(cx, field).int() == state)
    };
    if is_in("NEW") {
        0
    } else if is_in("TERMINATED") {
        TERMINATED
    } else if let Some(carrier) = carrier_of(thread).and_then(peer_of) {
        carrier.status().bits()
    } else {
        let wait = WAITS.iter().find(|(name, _)| is_in(name));
        wait.map_or(Runnable, |(_, status)| *status).bits()
    }
}
