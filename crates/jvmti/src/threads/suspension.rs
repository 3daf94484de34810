//! Suspending and resuming threads.
//!
//! Agents suspend Java threads, but the runtime [holds](Peer::hold) OS threads. An OS thread is held
//! while the Java thread that it runs is suspended: the virtual one if it carries one, else its own.
//! A suspended virtual thread that is not mounted stops the carrier that next tries to mount it.
//!
//! Invariant: one thread holds another only while the world is stopped. So once a function that
//! suspends has returned, its target is in a safe region, and stays there.

use std::sync::LazyLock;

use jdk::tool_interface::{self, Pointer, Reference};
use parking_lot::Mutex;
use runtime::{Peer, Thread};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Target, ThreadId};
use crate::boundary::{Call, read_array};
use crate::error::{Error, Result, code_of, require};

#[derive(Default)]
struct Suspended {
    platform: FxHashSet<ThreadId>,
    /// Whether virtual threads are suspended, even those that have yet to start.
    all_virtual: bool,
    /// The virtual threads of which the opposite is true.
    exceptions: FxHashSet<ThreadId>,
    /// The virtual thread on each carrier, by the id of the carrier's peer.
    mounted: FxHashMap<u64, ThreadId>,
}

static SUSPENDED: LazyLock<Mutex<Suspended>> = LazyLock::new(Mutex::default);

impl Suspended {
    fn has_virtual(&self, id: ThreadId) -> bool {
        self.all_virtual != self.exceptions.contains(&id)
    }

    fn has(&self, thread: Target) -> bool {
        if thread.is_virtual {
            self.has_virtual(thread.id)
        } else {
            self.platform.contains(&thread.id)
        }
    }

    fn change(&mut self, thread: Target, suspends: bool) -> Result {
        match (self.has(thread), suspends) {
            (true, true) => return Err(Error::ThreadSuspended),
            (false, false) => return Err(Error::ThreadNotSuspended),
            _ => {}
        }
        let set = if thread.is_virtual {
            &mut self.exceptions
        } else {
            &mut self.platform
        };
        if !set.remove(&thread.id) {
            set.insert(thread.id);
        }
        Ok(())
    }

    fn hold_if_suspended(&self, cx: &Thread, peer: &Peer) {
        let own = cx.object_in(&peer.object).map(ThreadId::of);
        peer.hold(match self.mounted.get(&peer.id) {
            Some(mounted) => self.has_virtual(*mounted),
            None => own.is_some_and(|own| self.platform.contains(&own)),
        });
    }
}

pub(crate) fn is_suspended(thread: Target) -> bool {
    SUSPENDED.lock().has(thread)
}

pub(super) fn is_carrying(peer: &Peer) -> bool {
    SUSPENDED.lock().mounted.contains_key(&peer.id)
}

/// Notes which virtual thread the caller carries from now on, and waits if what it runs is suspended.
pub(super) fn set_mounted(cx: &mut Thread, mounted: Option<ThreadId>) {
    let mut suspended = SUSPENDED.lock();
    match mounted {
        Some(id) => suspended.mounted.insert(cx.peer().id, id),
        None => suspended.mounted.remove(&cx.peer().id),
    };
    suspended.hold_if_suspended(cx, cx.peer());
    drop(suspended);
    cx.in_safe_region(|| ());
}

/// Makes a change and applies it. If that suspends the caller, this returns once it is resumed.
fn apply<R>(cx: &mut Thread, change: impl FnOnce(&Thread, &mut Suspended) -> R) -> R {
    let result = cx.stop_the_world(|cx, _| {
        let mut suspended = SUSPENDED.lock();
        let result = change(cx, &mut suspended);
        for peer in tool_interface::peers() {
            suspended.hold_if_suspended(cx, &peer);
        }
        result
    });
    cx.in_safe_region(|| ());
    result
}

pub(crate) fn change_one<const SUSPENDS: bool>(cx: &mut Call, thread: Target) -> Result {
    apply(cx, |cx, suspended| {
        thread.check_alive(cx)?;
        suspended.change(thread, SUSPENDS)
    })
}

pub(crate) fn change_list<const SUSPENDS: bool>(
    cx: &mut Call,
    count: i32,
    list: Pointer<Reference>,
    results: Pointer<i32>,
) -> Result {
    let list = read_array(count, list)?;
    require(results.address() != 0, Error::NullPointer)?;
    apply(cx, |cx, suspended| {
        let change = |reference| {
            let thread = Target::of(cx, reference)?;
            thread.check_alive(cx)?;
            suspended.change(thread, SUSPENDS)
        };
        results.write(&Vec::from_iter(list.into_iter().map(change).map(code_of)));
    });
    Ok(())
}

/// The listed threads stay as they are.
pub(crate) fn change_virtual<const SUSPENDS: bool>(
    cx: &mut Call,
    count: i32,
    spared: Pointer<Reference>,
) -> Result {
    let spared = read_array(count, spared)?.into_iter();
    let spared = spared.map(|reference| Target::of(cx, reference));
    let spared = spared.collect::<Result<Vec<_>>>()?;
    require(spared.iter().all(|it| it.is_virtual), Error::InvalidThread)?;
    apply(cx, |_, suspended| {
        let ids = spared.iter().map(|thread| thread.id);
        let unlike = ids.filter(|id| suspended.has_virtual(*id) != SUSPENDS);
        suspended.exceptions = unlike.collect();
        suspended.all_virtual = SUSPENDS;
    });
    Ok(())
}
