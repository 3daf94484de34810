//! Monitors for virtual threads, which from JDK 25 on unmount rather than block their carrier.
//!
//! Such a thread queues like any other, but then tells `java.lang.VirtualThread`, through its state
//! field, why its continuation is about to yield. Waking it means handing it to the library's
//! unblocker thread. It may also run again for other reasons, so it checks why it has.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use heap::mark::CONTENDED;
use parking_lot::Mutex;

use super::monitor::{Sleeper, Waiter};
use crate::{Global, Handle, KnownField, Object, Peer, Thread, Throws, field, vm};

const VIRTUAL_THREAD: &str = "java/lang/VirtualThread";
static STATE: KnownField<i32> = KnownField::new(VIRTUAL_THREAD, "state");
static NOTIFIED: KnownField<bool> = KnownField::new(VIRTUAL_THREAD, "notified");

const RUNNING: i32 = 2;
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// Threads whose turn has come, and the unblocker thread once it has asked for one.
static UNBLOCKING: Mutex<(VecDeque<Global>, Option<Arc<Peer>>)> =
    Mutex::new((VecDeque::new(), None));

/// What an unmounted thread is in the middle of.
pub struct Suspension {
    object: Global,
    waiter: Arc<Waiter>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Entering,
    Waiting,
    /// Taking the monitor back after a wait.
    Reentering {
        notified: bool,
    },
}

pub(crate) fn unblock(thread: Object<'_>) {
    let (queue, unblocker) = &mut *UNBLOCKING.lock();
    queue.push_back(Global::new(thread));
    unblocker.iter().for_each(|unblocker| unblocker.wake());
}

pub(crate) fn notify(thread: Object<'_>) {
    thread.set(&NOTIFIED, true);
    std::sync::atomic::fence(SeqCst);
    _ = thread.atomic(&STATE).fetch_update(SeqCst, SeqCst, |state| {
        matches!(state, WAIT | TIMED_WAIT).then_some(BLOCKED)
    });
}

impl Thread {
    pub fn is_virtual(&self) -> bool {
        self.current.get() != self.peer.object.get()
    }

    pub fn can_unmount_to_block(&self) -> bool {
        self.is_virtual()
            && vm().options.java_version >= 25
            && self.virtual_thread().get(&STATE) == RUNNING
    }

    fn virtual_thread(&self) -> Object<'_> {
        self.object_in(&self.current).expect("a current thread")
    }

    /// Enters a monitor that this thread does not hold, or else the caller must unmount.
    pub fn enter_monitor_unmounted(&mut self, object: Handle) -> Option<Suspension> {
        self.let_scheduler_switch();
        self.try_acquire_unmounted(object, 0, Stage::Entering)
    }

    fn try_acquire_unmounted(
        &mut self,
        object: Handle,
        contended: u32,
        stage: Stage,
    ) -> Option<Suspension> {
        let sleeper = || Sleeper::Virtual(Global::new(self.virtual_thread()));
        let Some(waiter) = self.acquire_or_queue(self.get(object), contended, sleeper) else {
            if stage == Stage::Entering {
                self.record_lock(self.get(object).to_ref());
            }
            return None;
        };
        self.virtual_thread().set(&STATE, BLOCKING);
        Some(Suspension {
            object: Global::new(self.get(object)),
            waiter,
            stage,
        })
    }

    /// The first half of `Object.wait`, after which the caller must unmount. Zero means no time-out.
    pub fn begin_unmounted_wait(
        &mut self,
        object: Handle,
        timeout: Duration,
    ) -> Throws<Suspension> {
        self.virtual_thread().set(&NOTIFIED, false);
        let waiter =
            self.begin_wait(object, Sleeper::Virtual(Global::new(self.virtual_thread())))?;
        self.release(self.get(object));
        self.virtual_thread().set(
            field!(VIRTUAL_THREAD, "timeout", i64),
            timeout.as_millis() as i64,
        );
        self.virtual_thread().set(
            &STATE,
            if timeout.is_zero() {
                WAITING
            } else {
                TIMED_WAITING
            },
        );
        Ok(Suspension {
            object: Global::new(self.get(object)),
            waiter,
            stage: Stage::Waiting,
        })
    }

    /// Carries on once mounted again. If there is more to wait for, the caller must unmount again.
    pub fn resume_unmounted(&mut self, mut suspension: Suspension) -> Throws<Option<Suspension>> {
        let object = self.handle(suspension.object.get(self).expect("a strong root"));
        let mut is_queued = true;
        if suspension.stage == Stage::Waiting {
            is_queued = self.end_wait(object, &suspension.waiter);
            suspension.stage = Stage::Reentering {
                notified: is_queued,
            };
        }
        if is_queued && !suspension.waiter.is_woken() {
            self.virtual_thread().set(&STATE, BLOCKING);
            return Ok(Some(suspension));
        }
        let again = self.try_acquire_unmounted(object, CONTENDED, suspension.stage);
        if again.is_none() && suspension.stage == (Stage::Reentering { notified: false }) {
            self.check_interrupt(None)?;
        }
        Ok(again)
    }

    /// For the unblocker thread: waits for a virtual thread whose turn has come.
    pub fn take_unblocked_thread(&mut self) -> Handle {
        UNBLOCKING.lock().1 = Some(self.peer.clone());
        self.block_until(None, |_| !UNBLOCKING.lock().0.is_empty());
        let root = UNBLOCKING
            .lock()
            .0
            .pop_front()
            .expect("only this thread takes them");
        let thread = root.get(self).expect("a strong root");
        thread.set(field!(VIRTUAL_THREAD, "onWaitingList", bool), true);
        self.handle(thread)
    }
}
