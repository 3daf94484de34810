//! Monitors (JVMS 2.11.10, JLS 17.1 and 17.2): `synchronized`, `wait` and `notify`.
//!
//! Every object has a monitor, which one thread at a time may own, and which its owner may enter again.
//! Few are ever contended, so a monitor takes no memory beyond two bits of its object's header:
//!
//! - `LOCKED` says that some thread owns it. That thread's lock stack has a record of each entry.
//! - `CONTENDED` says that others are queued. The queues, to enter and to be notified, are in a side
//!   table, which has an entry for an object only while some thread is queued on it.
//!
//! So `monitorenter` and `monitorexit` are usually one compare-and-swap each.
//!
//! Invariant: while threads are queued to enter, either `CONTENDED` is set, which sends the owner's
//! exit to the table, or a thread that was woken is on its way to set it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use hashbrown::HashTable;
use heap::Ref;
use heap::mark::{CONTENDED, LOCKED};
use parking_lot::Mutex;

use super::virtual_thread;
use crate::{
    Global, HOOKS, Handle, Object, Peer, Root, Thread, ThreadStatus, Throws, exception, vm,
};

/// One entry into a monitor.
pub struct LockRecord {
    pub object: Root,
    /// Whether an older record holds the same monitor.
    recursive: bool,
    /// The engine's name for the frame that entered it; 0 if there is none or that is not known.
    pub entered_by: usize,
}

pub(crate) struct Waiter {
    sleeper: Sleeper,
    state: AtomicU8,
}

pub(crate) enum Sleeper {
    Platform(Arc<Peer>),
    /// An unmounted `VirtualThread`.
    Virtual(Global),
}

impl Waiter {
    fn is_held(&self) -> bool {
        matches!(&self.sleeper, Sleeper::Platform(peer) if peer.is_held())
    }

    fn is_platform(&self) -> bool {
        matches!(self.sleeper, Sleeper::Platform(_))
    }

    pub(crate) fn is_woken(&self) -> bool {
        self.state.load(Acquire) == WOKEN
    }
}

const WAITING: u8 = 0;
const ENTERING: u8 = 1;
const WOKEN: u8 = 2;

struct Queues {
    object: Global,
    hash: u64,
    entering: VecDeque<Arc<Waiter>>,
    waiting: VecDeque<Arc<Waiter>>,
    /// False only if no platform thread is entering.
    has_platform: bool,
    /// How many at the front of `entering` have their turn fixed.
    admitted: usize,
}

impl Queues {
    fn enqueue(&mut self, waiter: Arc<Waiter>) {
        self.has_platform |= waiter.is_platform();
        self.entering.push_back(waiter);
    }

    fn take_platform_thread(&mut self) -> Option<Arc<Waiter>> {
        if !self.has_platform {
            return None;
        }
        let index = self.entering.iter().position(|waiter| waiter.is_platform());
        self.has_platform = index.is_some();
        self.entering.remove(index?)
    }

    /// The order is HotSpot's. Before JDK 25, that admits newcomers in batches, the latest first.
    fn next_to_enter(&mut self) -> Option<Arc<Waiter>> {
        if self.admitted == 0 && vm().options.java_version < 25 {
            self.entering.make_contiguous().reverse();
            self.admitted = self.entering.len();
        }
        self.admitted = self.admitted.saturating_sub(1);
        self.entering.pop_front()
    }
}

#[derive(Default)]
pub(crate) struct MonitorTable(Mutex<HashTable<Queues>>);

impl MonitorTable {
    /// Runs `body` on the queues of `object`, with the table locked.
    fn with<R>(&self, cx: &Thread, object: Object<'_>, body: impl FnOnce(&mut Queues) -> R) -> R {
        let hash = (object.identity_hash(cx) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut table = self.0.lock();
        let mut entry = table
            .entry(
                hash,
                |queues| queues.hash == hash && queues.object.get(cx) == Some(object),
                |queues| queues.hash,
            )
            .or_insert_with(|| Queues {
                object: Global::new(object),
                hash,
                entering: VecDeque::new(),
                waiting: VecDeque::new(),
                has_platform: false,
                admitted: 0,
            });
        let result = body(entry.get_mut());
        if entry.get().entering.is_empty() && entry.get().waiting.is_empty() {
            entry.remove();
        }
        result
    }
}

/// Rounds of spinning before a thread queues: most critical sections are shorter than a sleep.
const SPINS: u32 = 10;

impl Thread {
    /// Enters a monitor that is free or among this thread's last few, if the lock stack has room.
    ///
    /// # Safety
    /// `object` is null or current.
    #[inline(always)]
    pub unsafe fn try_enter_monitor(&mut self, object: Ref, frame: usize) -> bool {
        // SAFETY: the caller's promise; nothing here collects.
        let Some(locked) = (unsafe { Object::from_ref(object) }) else {
            return false;
        };
        if self.locks.len() == self.locks.capacity() || HOOKS.reports_monitors.load(Relaxed) {
            return false;
        }
        let word = locked.mark().load(Relaxed);
        let recursive = word & LOCKED != 0;
        let holds = |record: &LockRecord| record.object.get() == object;
        let entered = if recursive {
            matches!(&self.locks[..], [.., last] | [.., last, _] | [.., last, _, _] if holds(last))
        } else {
            locked
                .mark()
                .compare_exchange(word, word | LOCKED, Acquire, Relaxed)
                .is_ok()
        };
        if entered {
            self.locks.spare_capacity_mut()[0].write(LockRecord {
                object: Root::new(object),
                recursive,
                entered_by: frame,
            });
            // SAFETY: the record was just written. `push` would put a call on the fast path.
            unsafe { self.locks.set_len(self.locks.len() + 1) };
        }
        entered
    }

    /// Exits the monitor entered last, if that is `object`'s and no thread is queued on it.
    #[inline(always)]
    pub fn try_exit_monitor(&mut self, object: Ref, frame: usize) -> bool {
        let Some(record) = self
            .locks
            .last()
            .filter(|record| record.object.get() == object && record.entered_by == frame)
        else {
            return false;
        };
        let exited = record.recursive
            || !HOOKS.reports_monitors.load(Relaxed)
                && self.object_in(&record.object).is_some_and(|object| {
                    let word = object.mark().load(Relaxed) & !CONTENDED;
                    object
                        .mark()
                        .compare_exchange(word, word & !LOCKED, Release, Relaxed)
                        .is_ok()
                });
        if exited {
            self.locks.pop();
        }
        exited
    }

    #[inline]
    pub fn holds_lock(&self, object: Object<'_>) -> bool {
        self.locks
            .iter()
            .rev()
            .any(|record| record.object.get() == object.to_ref())
    }

    /// `monitorenter`.
    pub fn enter_monitor(&mut self, object: Handle) {
        if self.holds_lock(self.get(object)) {
            return self.record_lock(self.get(object).to_ref());
        }
        self.let_scheduler_switch();
        let is_contended = self.get(object).mark_word() & LOCKED != 0;
        if is_contended {
            crate::notify(|listener| listener.monitor_contended(self, object));
        }
        self.acquire(object, 0);
        self.record_lock(self.get(object).to_ref());
        if is_contended {
            crate::notify(|listener| listener.monitor_won(self, object));
        }
    }

    pub(crate) fn let_scheduler_switch(&mut self) {
        if let Some(scheduler) = HOOKS.scheduler.get() {
            scheduler.may_switch(self);
        }
    }

    /// The monitors that the running Java thread holds, oldest first, once per entry.
    #[inline]
    pub fn locks(&self) -> &[LockRecord] {
        &self.locks
    }

    /// Notes which frame made the latest entry.
    pub fn set_last_lock_entered_by(&mut self, frame: usize) {
        self.locks.last_mut().expect("a monitor is held").entered_by = frame;
    }

    /// For a continuation that yields: forgets all but the first `kept` entries, and returns the
    /// others' objects, which stay locked.
    pub fn disown_locks(&mut self, kept: usize) -> Vec<Ref> {
        self.locks
            .drain(kept..)
            .map(|record| record.object.get())
            .collect()
    }

    /// Takes over an entry that [`Thread::disown_locks`] gave up.
    ///
    /// # Safety
    /// `object` is current.
    pub unsafe fn adopt_lock(&mut self, object: Ref) {
        self.record_lock(object);
    }

    /// Records a monitor that the running Java thread already owns.
    pub(crate) fn record_lock(&mut self, object: Ref) {
        let recursive = self
            .locks
            .iter()
            .rev()
            .any(|record| record.object.get() == object);
        self.locks.push(LockRecord {
            object: Root::new(object),
            recursive,
            entered_by: 0,
        });
    }

    /// `monitorexit`.
    pub fn exit_monitor(&mut self, object: Handle) -> Throws<()> {
        self.exit_monitor_entered_by(object, None)
    }

    /// The same, but throws if the last entry is known to be another frame's.
    pub fn exit_monitor_entered_by(&mut self, object: Handle, frame: Option<usize>) -> Throws<()> {
        let reference = self.get(object).to_ref();
        let index = self
            .locks
            .iter()
            .rposition(|record| record.object.get() == reference);
        let index = index.filter(|index| {
            frame.is_none_or(|frame| [0, frame].contains(&self.locks[*index].entered_by))
        });
        let index = index.ok_or_else(|| self.throw_not_owner())?;
        let record = self.locks.remove(index);
        self.release_record(&record);
        Ok(())
    }

    /// Runs `body` inside `object`'s monitor.
    pub fn synchronized<R>(
        &mut self,
        object: Handle,
        body: impl FnOnce(&mut Thread) -> Throws<R>,
    ) -> Throws<R> {
        self.enter_monitor(object);
        let result = body(self);
        self.exit_monitor(object)?;
        result
    }

    /// For a frame that is ending: exits the monitors that it still holds, and throws if there were any.
    #[inline]
    pub fn check_unlocked(&mut self, frame: usize) -> Throws<()> {
        if self.exit_monitors_entered_by(frame) {
            Err(self.throw_plain(exception::ILLEGAL_MONITOR_STATE))
        } else {
            Ok(())
        }
    }

    /// The same, but only says whether there were any.
    #[inline]
    pub fn exit_monitors_entered_by(&mut self, frame: usize) -> bool {
        let held = self.locks.len();
        while let Some(record) = self.locks.pop_if(|record| record.entered_by == frame) {
            self.release_record(&record);
        }
        self.locks.len() < held
    }

    fn release_record(&self, record: &LockRecord) {
        if !record.recursive {
            self.release(self.object_in(&record.object).expect("a locked object"));
        }
    }

    pub(crate) fn release_all_monitors(&mut self) {
        std::mem::take(&mut self.locks)
            .iter()
            .for_each(|record| self.release_record(record));
    }

    /// Sets `LOCKED`, or queues. A thread that was woken passes `CONTENDED`, as others may still be queued.
    pub(crate) fn acquire_or_queue(
        &self,
        object: Object<'_>,
        contended: u32,
        sleeper: impl Fn() -> Sleeper,
    ) -> Option<Arc<Waiter>> {
        let mark = object.mark();
        loop {
            for round in 0..SPINS {
                let word = mark.load(Relaxed);
                if word & LOCKED == 0
                    && mark
                        .compare_exchange(word, word | LOCKED | contended, Acquire, Relaxed)
                        .is_ok()
                {
                    crate::notify(|listener| listener.monitor_acquired(self, object));
                    return None;
                }
                (0..4 << round.min(5)).for_each(|_| std::hint::spin_loop());
            }
            let waiter = Arc::new(Waiter {
                sleeper: sleeper(),
                state: AtomicU8::new(ENTERING),
            });
            let queued = vm().monitors.with(self, object, |queues| {
                let flag = |word| (word & LOCKED != 0).then_some(word | CONTENDED);
                mark.fetch_update(SeqCst, SeqCst, flag)
                    .map(|_| queues.enqueue(waiter.clone()))
                    .is_ok()
            });
            if queued {
                return Some(waiter);
            }
        }
    }

    fn acquire(&mut self, object: Handle, mut contended: u32) {
        while let Some(waiter) = self.acquire_or_queue(self.get(object), contended, || {
            Sleeper::Platform(self.peer.clone())
        }) {
            self.await_turn(object, &waiter);
            contended = CONTENDED;
        }
    }

    fn await_turn(&mut self, object: Handle, waiter: &Waiter) {
        self.blocked_on.set(Some(self.get(object)));
        self.block_as(ThreadStatus::Blocked, None, |_| waiter.is_woken());
        self.blocked_on.set(None);
    }

    /// Clears `LOCKED`, and wakes the first thread queued to enter.
    pub(crate) fn release(&self, object: Object<'_>) {
        crate::notify(|listener| listener.monitor_releasing(self, object));
        if object.mark().fetch_and(!(LOCKED | CONTENDED), SeqCst) & CONTENDED == 0 {
            return;
        }
        let mut others = VecDeque::new();
        let next = vm().monitors.with(self, object, |queues| {
            let first = queues.next_to_enter();
            // A suspended thread would sit on its turn, so all try again.
            if first.as_ref().is_some_and(|first| first.is_held()) {
                others = std::mem::take(&mut queues.entering);
                queues.admitted = 0;
            }
            if first.as_ref().is_some_and(|first| first.is_platform()) {
                return [first, None];
            }
            // A virtual thread needs a carrier to run, and every carrier may be queued on this very
            // monitor. So a platform thread is woken as well.
            [first, queues.take_platform_thread()]
        });
        for waiter in next.into_iter().flatten().chain(others) {
            waiter.state.store(WOKEN, Release);
            match &waiter.sleeper {
                Sleeper::Platform(peer) => peer.wake(),
                Sleeper::Virtual(thread) => {
                    virtual_thread::unblock(thread.get(self).expect("a strong root"))
                }
            }
        }
    }

    fn check_owner(&mut self, object: Handle) -> Throws<()> {
        if self.holds_lock(self.get(object)) {
            Ok(())
        } else {
            Err(self.throw_not_owner())
        }
    }

    fn throw_not_owner(&mut self) -> crate::Thrown {
        self.throw(
            exception::ILLEGAL_MONITOR_STATE,
            "current thread is not owner",
        )
    }

    /// `Object.wait`. The lock records stay; `blocked_on` shows that the monitor is not held meanwhile.
    pub fn wait(&mut self, object: Handle, timeout: Option<Duration>) -> Throws<()> {
        self.check_owner(object)?;
        crate::notify(|listener| listener.waiting(self, object, timeout));
        let waiter = self.begin_wait(object, Sleeper::Platform(self.peer.clone()))?;
        self.blocked_on.set(Some(self.get(object)));
        self.set_status(if timeout.is_some() {
            ThreadStatus::TimedWaiting
        } else {
            ThreadStatus::Waiting
        });
        self.release(self.get(object));
        self.block_until(timeout, |cx| {
            waiter.state.load(Acquire) != WAITING || cx.is_interrupted()
        });
        let notified = self.end_wait(object, &waiter);
        if notified {
            self.await_turn(object, &waiter);
        }
        self.acquire(object, if notified { CONTENDED } else { 0 });
        self.blocked_on.set(None);
        self.set_status(ThreadStatus::Runnable);
        let has_timed_out = !notified && !self.is_interrupted();
        crate::notify(|listener| listener.waited(self, object, has_timed_out));
        // A notification is never lost to an interrupt, which stays pending instead.
        if notified {
            Ok(())
        } else {
            self.check_interrupt(None)
        }
    }

    /// Joins the wait set. The caller then releases the monitor.
    pub(crate) fn begin_wait(&mut self, object: Handle, sleeper: Sleeper) -> Throws<Arc<Waiter>> {
        self.check_owner(object)?;
        self.check_interrupt(None)?;
        let waiter = Arc::new(Waiter {
            sleeper,
            state: AtomicU8::new(WAITING),
        });
        vm().monitors.with(self, self.get(object), |queues| {
            queues.waiting.push_back(waiter.clone())
        });
        Ok(waiter)
    }

    /// Leaves the wait set. True if a notification has already moved the waiter to the entry queue.
    pub(crate) fn end_wait(&self, object: Handle, waiter: &Arc<Waiter>) -> bool {
        waiter.state.load(Acquire) != WAITING
            || vm().monitors.with(self, self.get(object), |queues| {
                let index = queues
                    .waiting
                    .iter()
                    .position(|other| Arc::ptr_eq(other, waiter));
                index
                    .and_then(|index| queues.waiting.remove(index))
                    .is_none()
            })
    }

    /// `Object.notify` and `notifyAll`: moves waiters to the entry queue, to be woken on exit.
    pub fn notify(&mut self, object: Handle, all: bool) -> Throws<()> {
        self.check_owner(object)?;
        let object = self.get(object);
        // The table of queues is keyed by identity hash, so an object without one has no waiters.
        if object.mark().load(Relaxed) >> heap::mark::HASH_SHIFT == 0 {
            return Ok(());
        }
        vm().monitors.with(self, object, |queues| {
            let count = if all {
                queues.waiting.len()
            } else {
                queues.waiting.len().min(1)
            };
            for _ in 0..count {
                let waiter = queues.waiting.pop_front().expect("counted");
                waiter.state.store(ENTERING, Release);
                match &waiter.sleeper {
                    Sleeper::Platform(peer) => peer.set_status(self, ThreadStatus::Blocked),
                    Sleeper::Virtual(thread) => {
                        virtual_thread::notify(thread.get(self).expect("a strong root"))
                    }
                }
                queues.enqueue(waiter);
                // HotSpot's order: unless a batch is being admitted, the notified thread is the next to enter.
                if queues.admitted == 0 && vm().options.java_version < 25 {
                    queues.entering.rotate_right(1);
                    queues.admitted = 1;
                }
                object.mark().fetch_or(CONTENDED, SeqCst);
            }
        });
        Ok(())
    }
}
