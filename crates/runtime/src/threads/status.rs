//! What a thread is doing, and how long it has spent not running, as the class library reports them.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::{HOOKS, Object, Peer, Thread, field, vm};

/// Why a thread is not running, as `java.lang.Thread` reports it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ThreadStatus {
    Runnable,
    Sleeping,
    Waiting,
    TimedWaiting,
    Parked,
    TimedParked,
    Blocked,
}

impl ThreadStatus {
    const ALL: [ThreadStatus; 7] = [
        Self::Runnable,
        Self::Sleeping,
        Self::Waiting,
        Self::TimedWaiting,
        Self::Parked,
        Self::TimedParked,
        Self::Blocked,
    ];

    /// The JVMTI thread-state bits, which `Thread.threadStatus` holds.
    pub fn bits(self) -> i32 {
        [0x5, 0xe1, 0x191, 0x1a1, 0x291, 0x2a1, 0x401][self as usize]
    }
}

/// How often and how long a thread has blocked on monitors (first) and waited, slept or parked (second).
#[derive(Default)]
pub struct Contention {
    counts: [AtomicU64; 2],
    nanoseconds: [AtomicU64; 2],
    /// When the present status began; 0 if it is not being timed.
    since: AtomicU64,
}

impl Contention {
    /// Which of the two figures a status adds to.
    fn kind(status: ThreadStatus) -> Option<usize> {
        match status {
            ThreadStatus::Runnable => None,
            ThreadStatus::Blocked => Some(0),
            _ => Some(1),
        }
    }

    fn record(&self, old: ThreadStatus, new: ThreadStatus) {
        if new != old
            && let Some(kind) = Self::kind(new)
        {
            self.counts[kind].store(self.counts[kind].load(Relaxed) + 1, Relaxed);
        }
        if HOOKS.times_contention.load(Relaxed) {
            if let Some(kind) = Self::kind(old) {
                self.nanoseconds[kind].store(self.totals(old)[kind].1.as_nanos() as u64, Relaxed);
            }
            self.since.store(vm().now().as_nanos() as u64, Relaxed);
        }
    }

    /// Counts and times, with that of the thread's present `status` so far.
    pub fn totals(&self, status: ThreadStatus) -> [(u64, Duration); 2] {
        let since = Duration::from_nanos(self.since.load(Relaxed));
        [0, 1].map(|kind| {
            let is_going_on = Self::kind(status) == Some(kind) && !since.is_zero();
            let so_far = if is_going_on {
                vm().now().saturating_sub(since)
            } else {
                Duration::ZERO
            };
            (
                self.counts[kind].load(Relaxed),
                Duration::from_nanos(self.nanoseconds[kind].load(Relaxed)) + so_far,
            )
        })
    }

    pub fn reset_times(&self) {
        self.nanoseconds
            .iter()
            .chain([&self.since])
            .for_each(|time| time.store(0, Relaxed));
    }
}

impl Peer {
    pub fn status(&self) -> ThreadStatus {
        ThreadStatus::ALL[self.status.load(Relaxed) as usize]
    }

    pub fn set_status(&self, cx: &Thread, status: ThreadStatus) {
        self.contention.record(self.status(), status);
        self.status.store(status as u8, Relaxed);
        if let Some(thread) = cx.object_in(&self.object) {
            thread.set_thread_status(status.bits());
        }
    }
}

impl Object<'_> {
    /// A platform thread's `threadStatus`.
    pub fn thread_status(self) -> i32 {
        if vm().options.java_version == 17 {
            return self.get(field!("java/lang/Thread", "threadStatus", i32));
        }
        let status = field!("java/lang/Thread$FieldHolder", "threadStatus", i32);
        let holder = self.reference(field!("java/lang/Thread", "holder"));
        holder.map_or(0, |holder| holder.get(status))
    }

    /// Sets a platform thread's `threadStatus`.
    pub fn set_thread_status(self, bits: i32) {
        if vm().options.java_version == 17 {
            self.set(field!("java/lang/Thread", "threadStatus", i32), bits);
        } else if let Some(holder) = self.reference(field!("java/lang/Thread", "holder")) {
            holder.set(
                field!("java/lang/Thread$FieldHolder", "threadStatus", i32),
                bits,
            );
        }
    }
}
