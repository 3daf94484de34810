//! What a Java thread, platform or virtual, knows of the others.

use std::cell::RefCell;
use std::sync::Arc;

use runtime::{Object, Thread, field};

use super::clock::{Clock, Epoch};
use super::shadow::{self, START, Shadow};

/// An acquire that waits for its read to be over.
pub struct Pending {
    pub shadow: Arc<Shadow>,
    pub variable: usize,
    /// If so, it takes effect only at the next acquire fence.
    pub is_opaque: bool,
}

#[derive(Default)]
pub struct Actor {
    pub clock: Clock,
    /// Without one the thread passes order on, but its accesses are not checked.
    lane: Option<usize>,
    /// Whether no other thread can know of the present epoch.
    is_epoch_private: bool,
    /// The clock at the last release fence, which opaque writes release.
    pub at_release_fence: Option<Clock>,
    /// What opaque reads have seen.
    pub until_acquire_fence: Clock,
    pub pending: Option<Pending>,
    /// The result that the read under way is to have instead.
    pub stale: Option<u64>,
    /// Only the main thread acts after its end: it waits for the others, and starts the shutdown hooks.
    pub has_ended: bool,
    /// How many of the program's class initialisers the thread is in.
    pub initializers: u32,
    /// The locks of `java.util.concurrent` that it owns, and their labels.
    pub owned: Vec<(Arc<Shadow>, u32)>,
    /// The labels of those and of its monitors; `None` after a change.
    pub lock_labels: Option<Vec<u32>>,
}

thread_local! {
    static CURRENT: RefCell<Actor> = RefCell::default();
    /// The platform thread's own, while a virtual thread is mounted on it.
    static CARRIER: RefCell<Actor> = RefCell::default();
}

/// `body` must not block or run Java.
#[inline]
pub fn with<R>(body: impl FnOnce(&mut Actor) -> R) -> R {
    CURRENT.with_borrow_mut(body)
}

impl Actor {
    pub fn enrol(&mut self, name: String) {
        self.lane = self.clock.take_lane(name);
    }

    pub fn retire(&mut self) {
        if let Some(lane) = self.lane.take() {
            self.clock.leave_lane(lane);
        }
    }

    /// The actor of `thread`, which this one is starting.
    pub fn child(&mut self, thread: Object<'_>, is_checked: bool) -> Actor {
        let mut child = Actor::default();
        child.clock.join(self.publish());
        if is_checked {
            child.enrol(name_of(thread));
        }
        child
    }

    /// The epoch of an action that happens now.
    #[inline]
    pub fn epoch(&mut self) -> Option<Epoch> {
        let lane = self.lane?;
        if !std::mem::replace(&mut self.is_epoch_private, true) {
            self.clock.tick(lane);
        }
        Some(self.clock.epoch(lane))
    }

    /// The clock, for others to learn from.
    pub fn publish(&mut self) -> &Clock {
        self.is_epoch_private = false;
        &self.clock
    }

    pub fn release(&mut self, shadow: &Shadow, variable: usize) {
        shadow.release(variable, self.publish());
    }

    pub fn acquire(&mut self, shadow: &Shadow, variable: usize) {
        shadow.add_clock_to(variable, &mut self.clock);
    }

    /// Whether a read of one of `shadow`'s variables must see a write in `epoch`.
    #[inline]
    pub fn must_see(&self, epoch: Epoch, shadow: &Shadow) -> bool {
        self.clock.knows(epoch) || shadow.frozen.get().covers(epoch)
    }
}

/// A virtual thread's actor ends with its `Thread` object.
impl Drop for Actor {
    fn drop(&mut self) {
        self.retire();
    }
}

fn name_of(thread: Object<'_>) -> String {
    match thread
        .reference(field!("java/lang/Thread", "name"))
        .map(|name| name.to_name())
    {
        Some(name) if name.is_empty() => {
            format!("#{}", thread.get(field!("java/lang/Thread", "tid", i64)))
        }
        name => name.unwrap_or_default(),
    }
}

/// `thread` is about to become the current one. The carrier learns all that a virtual thread knew,
/// since it announces that thread's end, but does not tell the next one that it mounts.
pub fn switch_to(cx: &Thread, thread: Object<'_>) {
    with(|actor| {
        if let Some(mounted) = cx.object_in(&cx.current).filter(|_| cx.is_virtual()) {
            let mut unmounted = std::mem::replace(actor, CARRIER.take());
            actor.clock.join(unmounted.publish());
            shadow::of(mounted).notes.lock().actor = Some(Box::new(unmounted));
        }
        if cx.object_in(&cx.peer().object) != Some(thread) {
            let kept = shadow::of(thread).notes.lock().actor.take();
            let is_new = kept.is_none();
            CARRIER.set(std::mem::replace(actor, *kept.unwrap_or_default()));
            if is_new {
                actor.acquire(shadow::of(thread), START);
                actor.enrol(name_of(thread));
            }
        }
    });
}
