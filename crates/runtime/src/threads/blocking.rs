//! The one place where a thread waits for another, or for the clock.
//!
//! Every wait is a loop of [`Thread::block_until`] around a condition, and whoever makes the
//! condition true calls [`Peer::wake`]. A spurious wake-up therefore only costs time.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::{HOOKS, Peer, Thread, ThreadStatus, Throws, Vm, exception, field, vm};

impl Vm {
    /// The monotonic clock of `System.nanoTime` and of all time-outs.
    pub fn now(&self) -> Duration {
        HOOKS
            .scheduler
            .get()
            .map_or_else(|| self.started.elapsed(), |scheduler| scheduler.now())
    }

    /// The time since 1970.
    pub fn wall_clock(&self) -> Duration {
        let real = || SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        HOOKS
            .scheduler
            .get()
            .map_or_else(real, |scheduler| scheduler.wall_clock())
    }
}

impl Peer {
    /// Makes the thread check its condition again.
    pub fn wake(&self) {
        if let Some(scheduler) = HOOKS.scheduler.get() {
            scheduler.wake(self);
        }
        // A thread that is just starting may have no OS thread yet. If it has none after the fence
        // either, it will see the condition before it first waits.
        let os_thread = self.os_thread.get().or_else(|| {
            std::sync::atomic::fence(SeqCst);
            self.os_thread.get()
        });
        if let Some(os_thread) = os_thread {
            os_thread.unpark();
        }
    }

    /// `LockSupport.unpark`, and the end of an interrupt, which must wake a thread that sleeps or
    /// waits even if it already has a permit.
    pub fn unpark(&self) {
        self.permit.store(true, SeqCst);
        self.wake();
    }
}

/// The threads that wait for some shared condition, for a waker that does not know who they are.
#[derive(Default)]
pub struct WaitList(Mutex<Vec<Arc<Peer>>>);

impl WaitList {
    pub const fn new() -> WaitList {
        WaitList(Mutex::new(Vec::new()))
    }

    /// [`Thread::block_until`], for a condition whose every change is followed by [`WaitList::wake_all`].
    #[inline]
    pub fn block_until(
        &self,
        cx: &mut Thread,
        timeout: Option<Duration>,
        mut done: impl FnMut(&Thread) -> bool,
    ) -> bool {
        if done(cx) {
            return true;
        }
        self.0.lock().push(cx.peer.clone());
        let is_done = cx.block_until(timeout, done);
        self.0.lock().retain(|waiter| waiter.id != cx.peer.id);
        is_done
    }

    pub fn wake_all(&self) {
        for waiter in self.0.lock().iter() {
            waiter.wake();
        }
    }
}

impl Thread {
    /// Blocks until `done` holds, or, returning false, until `timeout` has passed.
    pub fn block_until(
        &mut self,
        timeout: Option<Duration>,
        mut done: impl FnMut(&Thread) -> bool,
    ) -> bool {
        let deadline = timeout.map(|timeout| vm().now().saturating_add(timeout));
        while !done(self) {
            match deadline.map(|deadline| deadline.saturating_sub(vm().now())) {
                Some(Duration::ZERO) => return false,
                _ if HOOKS
                    .scheduler
                    .get()
                    .is_some_and(|scheduler| scheduler.block(self, deadline)) => {}
                None => self.in_safe_region(std::thread::park),
                Some(left) => self.in_safe_region(|| std::thread::park_timeout(left)),
            }
        }
        true
    }

    /// [`Thread::block_until`], showing `status` meanwhile.
    pub(crate) fn block_as(
        &mut self,
        status: ThreadStatus,
        timeout: Option<Duration>,
        done: impl FnMut(&Thread) -> bool,
    ) -> bool {
        self.set_status(status);
        let result = self.block_until(timeout, done);
        self.set_status(ThreadStatus::Runnable);
        result
    }

    pub fn set_status(&self, status: ThreadStatus) {
        self.peer.set_status(self, status);
    }

    /// The platform thread's interrupt flag. A virtual thread passes its interrupts on to its carrier.
    /// An order to stop ends a wait in the same way.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.must_stop()
            || self
                .object_in(&self.peer.object)
                .is_some_and(|thread| thread.get(field!("java/lang/Thread", "interrupted", bool)))
    }

    /// If the thread is interrupted, clears the flag and throws `InterruptedException`.
    pub(crate) fn check_interrupt(&mut self, message: Option<&str>) -> Throws<()> {
        self.obey_orders()?;
        if !self.is_interrupted() {
            return Ok(());
        }
        let Some(thread) = self.object_in(&self.peer.object) else {
            return Ok(());
        };
        thread.set(field!("java/lang/Thread", "interrupted", bool), false);
        crate::notify(|listener| listener.interrupt_seen(self));
        Err(match message {
            Some(message) => self.throw(exception::INTERRUPTED, message),
            None => self.throw_plain(exception::INTERRUPTED),
        })
    }

    /// `Thread.sleep`.
    pub fn sleep(&mut self, time: Duration) -> Throws<()> {
        self.block_as(ThreadStatus::Sleeping, Some(time), Thread::is_interrupted);
        self.check_interrupt(Some("sleep interrupted"))
    }

    /// `LockSupport.park`. It does not spin first: the JDK's locks have done so, and a thread that
    /// sleeps lets the owner do a whole batch of work with the lock in its own processor's cache.
    pub fn park(&mut self, timeout: Option<Duration>) {
        let status = if timeout.is_some() {
            ThreadStatus::TimedParked
        } else {
            ThreadStatus::Parked
        };
        self.block_as(status, timeout, |cx| {
            cx.peer.permit.swap(false, SeqCst) || cx.is_interrupted()
        });
    }

    /// `Thread.yield`.
    pub fn yield_now(&mut self) {
        match HOOKS.scheduler.get() {
            Some(scheduler) => scheduler.switch(self),
            None => self.in_safe_region(std::thread::yield_now),
        }
    }
}
