//! What a Java thread, platform or virtual, knows of the others.

use std::cell::RefCell;
use std::sync::Arc;

use runtime::{Object, Thread, field};

use super::clock::{self, Clock, Epoch};
use super::policy::Mode;
use super::shadow::{self, START, Shadow};
use crate::program;

/// A read that is under way. What it acquires is known only when it is over.
pub struct Pending {
    pub shadow: Arc<Shadow>,
    pub variable: usize,
    pub mode: Mode,
}

/// All that decides which writes a thread must see.
#[derive(Clone, Default, PartialEq)]
pub struct View {
    pub clock: Clock,
    /// `None` until the thread has taken a lane. Earlier epochs there were other threads'.
    pub first_epoch: Option<Epoch>,
    /// The thread's own last epoch before its last acquire fence.
    pub before_acquire_fence: Epoch,
}

impl View {
    pub fn is_own(&self, epoch: Epoch) -> bool {
        self.first_epoch.is_some_and(|first| epoch.covers(first))
    }
}

#[derive(Clone)]
pub struct Identity {
    /// `Thread.threadId`.
    pub id: i64,
    pub name: Arc<str>,
    pub is_carrier: bool,
}

#[derive(Default)]
pub struct Actor {
    pub view: View,
    /// Without one the thread passes order on, but its accesses are not checked.
    pub identity: Option<Identity>,
    last_epoch: Epoch,
    /// Whether further actions may still belong to `last_epoch`.
    is_epoch_open: bool,
    /// Set by each release, for the picture of working memory to clear.
    pub has_released: bool,
    /// The clock at the last release fence, which the writes since then pass on.
    pub at_release_fence: Option<Clock>,
    /// What opaque and plain reads have been passed. The next acquire fence takes it in.
    until_acquire_fence: Clock,
    pub pending: Option<Pending>,
    /// The result that the read under way is to have instead.
    pub stale: Option<u64>,
    /// Only the main thread acts after its end: it waits for the others, and starts the shutdown hooks.
    pub has_ended: bool,
    /// How many of the program's class initialisers the thread is in.
    pub initializers: u32,
    /// The objects whose constructors have set a final field but not yet returned, each with the
    /// class word of that field's class.
    pub unfinished: Vec<(Arc<Shadow>, u32)>,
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
    /// From now on the accesses of `thread`, whose actor this is, are checked.
    pub fn enrol(&mut self, thread: Object<'_>) {
        self.identity = Some(Identity {
            id: thread.get(field!("java/lang/Thread", "tid", i64)),
            name: program::name_of(thread).into(),
            is_carrier: thread.class().name == "jdk/internal/misc/CarrierThread",
        });
    }

    pub fn retire(&mut self) {
        self.identity = None;
        if let Some(first) = self.view.first_epoch.take() {
            clock::leave_lane(first.lane());
        }
    }

    /// The actor of a thread that this one is starting.
    pub fn child(&mut self) -> Actor {
        let mut child = Actor::default();
        child.view.clock.join(self.publish());
        child
    }

    /// The epoch of an action that happens now.
    #[inline]
    pub fn epoch(&mut self) -> Option<Epoch> {
        let name = &self.identity.as_ref()?.name;
        if !self.is_epoch_open {
            self.last_epoch = match self.view.first_epoch {
                Some(first) => clock::tick(first.lane(), name, false),
                None => clock::tick(clock::take_lane(&self.view.clock), name, true),
            };
            self.is_epoch_open = true;
            self.view.first_epoch.get_or_insert(self.last_epoch);
            self.view.clock.add(self.last_epoch);
        }
        Some(self.last_epoch)
    }

    /// Ends the epoch, so that later actions can be told from those so far. Returns the last of those.
    pub fn close_epoch(&mut self) -> Epoch {
        self.is_epoch_open = false;
        self.last_epoch
    }

    /// The clock, for others to learn from.
    pub fn publish(&mut self) -> &Clock {
        self.close_epoch();
        self.has_released = true;
        &self.view.clock
    }

    pub fn release(&mut self, shadow: &Shadow, variable: usize) {
        shadow.release(variable, self.publish());
    }

    pub fn acquire(&mut self, shadow: &Shadow, variable: usize) {
        self.read(shadow, variable, Mode::Volatile);
    }

    /// Takes in what the writes to a variable have passed on.
    pub fn read(&mut self, shadow: &Shadow, variable: usize, mode: Mode) {
        if let Some(passed) = shadow.notes.lock().clocks.get(&variable) {
            self.receive(passed, mode);
        }
    }

    /// Takes in a clock that came with a value read in `mode`.
    pub fn receive(&mut self, passed: &Clock, mode: Mode) {
        match mode {
            Mode::Plain => self.until_acquire_fence.observe(passed),
            Mode::Opaque => self.until_acquire_fence.join(passed),
            _ => self.view.clock.join(passed),
        }
    }

    pub fn acquire_fence(&mut self) {
        self.view.clock.join(&self.until_acquire_fence);
        self.view.before_acquire_fence = self.close_epoch();
    }

    pub fn release_fence(&mut self) {
        self.at_release_fence = Some(self.publish().clone());
    }
}

/// A virtual thread's actor ends with its `Thread` object.
impl Drop for Actor {
    fn drop(&mut self) {
        self.retire();
    }
}

/// `thread` is about to become the current one. The carrier learns all that a virtual thread knew,
/// since it announces that thread's end, but does not tell the next one that it mounts.
pub fn switch_to(cx: &Thread, thread: Object<'_>) {
    with(|actor| {
        if cx.is_virtual()
            && let Some(mounted) = cx.object_in(&cx.current)
        {
            let mut unmounted = std::mem::replace(actor, CARRIER.take());
            unmounted.close_epoch();
            actor.view.clock.join(&unmounted.view.clock);
            shadow::of(mounted).notes.lock().actor = Some(Box::new(unmounted));
        }
        if cx.object_in(&cx.peer().object) != Some(thread) {
            let kept = shadow::of(thread).notes.lock().actor.take();
            let is_new = kept.is_none();
            CARRIER.set(std::mem::replace(actor, *kept.unwrap_or_default()));
            if is_new {
                actor.acquire(shadow::of(thread), START);
                actor.enrol(thread);
            }
        }
    });
}
