//! Safepoints: stopping every thread where its references are all known.
//!
//! The collector moves objects, so it must find and update every reference, and no thread may use
//! one meanwhile. But a thread in the middle of an instruction may hold a reference where the
//! collector cannot see it. So threads are not suspended; they are asked to stop, and do so at their
//! next call or backward branch. That test is a *poll*.
//!
//! A thread is either *running*, and may touch the heap, or in a *safe region* (blocked, in native
//! code, or polling), and may not. Stopping the world waits only for running threads, and a thread
//! cannot leave its safe region until the world resumes.
//!
//! A debugger suspends a thread in the same way: it *holds* it in its safe region.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::Duration;

use parking_lot::{RwLock, RwLockWriteGuard};

use crate::{Peer, Thread, Throws, Vm, vm};

#[derive(Default)]
pub(crate) struct Safepoints {
    /// Write-locked for as long as the world or a single thread is stopped, and only ever from a safe region.
    threads: RwLock<Vec<Arc<Peer>>>,
    requested: AtomicBool,
}

impl Safepoints {
    pub(crate) fn register(&self, peer: Arc<Peer>) {
        self.threads.write().push(peer);
    }

    /// Locks the list for a thread that will be running again without leaving its safe region.
    fn lock_for(&self, peer: &Peer) -> RwLockWriteGuard<'_, Vec<Arc<Peer>>> {
        let mut threads = self.threads.write();
        while peer.is_held() {
            RwLockWriteGuard::unlocked(&mut threads, || peer.wait_while_held());
        }
        threads
    }

    pub(crate) fn unregister(&self, peer: &Arc<Peer>) {
        let mut threads = self.threads.write();
        let index = threads
            .iter()
            .rposition(|other| Arc::ptr_eq(other, peer))
            .expect("an attached thread");
        threads.remove(index);
        peer.thread.store(std::ptr::null_mut(), SeqCst);
    }
}

impl Vm {
    /// Makes each running thread poll soon. The caller, if it is attached, must be in a safe region.
    pub fn request_polls(&self) {
        for peer in self.safepoints.threads.read().iter() {
            // SAFETY: the list of threads is locked.
            unsafe { peer.request_poll() };
        }
    }
}

impl Peer {
    /// Keeps the thread from leaving its next safe region, or lets it go again.
    pub fn hold(&self, is_held: bool) {
        if self.is_held.swap(is_held, SeqCst) && !is_held {
            self.wake();
        }
    }

    pub fn is_held(&self) -> bool {
        self.is_held.load(SeqCst)
    }

    /// For the peer's own thread, in a safe region.
    pub fn wait_while_held(&self) {
        while self.is_held() {
            std::thread::park();
        }
    }

    /// Whether the thread is outside a safe region.
    pub fn is_running(&self) -> bool {
        self.running.load(SeqCst)
    }

    /// Makes the thread poll soon, if it is running.
    ///
    /// # Safety
    /// The thread is attached, and the caller has locked the list of threads so that it stays so.
    unsafe fn request_poll(&self) {
        if self.running.load(SeqCst) {
            // SAFETY: an attached thread is alive, and this field is there for others to write.
            unsafe { &(*self.thread.load(Relaxed)).stack.limit }.store(0, SeqCst);
        }
    }

    /// A running thread polls within microseconds, unless it has lost its processor.
    fn await_safe_region(&self) {
        let mut attempts = 0u32;
        while self.running.load(SeqCst) {
            match attempts {
                0..2000 => std::hint::spin_loop(),
                2000..2050 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
            attempts = attempts.saturating_add(1);
        }
    }
}

/// Proof that every other thread is stopped.
pub struct World<'a>(&'a [Arc<Peer>]);

impl World<'_> {
    /// All attached threads, the one that stopped the others included.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: a registered thread is alive, and leaves its state alone in a safe region.
        self.0
            .iter()
            .map(|peer| unsafe { &*peer.thread.load(Relaxed) })
    }

    /// Makes the heap parsable, for a collection or a walk.
    pub(crate) fn retire_tlabs(&self) {
        for peer in self.0 {
            // SAFETY: as in `threads`; nothing else refers to the TLAB.
            vm().heap
                .retire(unsafe { &mut (*peer.thread.load(Relaxed)).tlab });
        }
    }
}

impl Thread {
    /// # Safety
    /// The thread is not used again until [`Thread::leave_safe_region`].
    #[inline]
    pub unsafe fn enter_safe_region(&mut self) {
        self.peer.running.store(false, Release);
    }

    /// Waits for the world to resume, if it is stopped.
    ///
    /// # Safety
    /// The thread is in a safe region, and whoever entered it has no further use for that.
    #[inline]
    pub unsafe fn leave_safe_region(&mut self) {
        let safepoints = &vm().safepoints;
        self.peer.running.store(true, SeqCst);
        while safepoints.requested.load(SeqCst)
            || self.peer.is_stopped.load(SeqCst)
            || self.peer.is_held()
        {
            self.peer.running.store(false, Release);
            self.peer.wait_while_held();
            drop(safepoints.threads.read());
            self.peer.running.store(true, SeqCst);
        }
    }

    /// Runs `body`, which may block for any time, without holding up collections.
    #[inline]
    pub fn in_safe_region<R>(&mut self, body: impl FnOnce() -> R) -> R {
        // SAFETY: `body` can reach neither the thread nor its objects, since the thread is borrowed here.
        unsafe {
            self.enter_safe_region();
            let result = body();
            self.leave_safe_region();
            result
        }
    }

    /// A safe region for a call of C code.
    #[inline(always)]
    pub fn in_c<R>(&mut self, call: impl FnOnce() -> R) -> R {
        self.peer.is_in_c.store(true, Relaxed);
        let result = self.in_safe_region(call);
        self.peer.is_in_c.store(false, Relaxed);
        result
    }

    /// Stops here if another thread is stopping the world. Only `Thread.stop` makes it throw.
    pub fn poll(&mut self) -> Throws<()> {
        self.stack.limit.store(self.stack.end, SeqCst);
        self.in_safe_region(|| ());
        crate::notify(|listener| listener.polled(self));
        self.obey_orders()
    }

    /// Runs `body` while no other thread is running. It may make handles, but must not allocate.
    pub fn stop_the_world<R>(&mut self, body: impl FnOnce(&Thread, &World) -> R) -> R {
        let safepoints = &vm().safepoints;
        // SAFETY: the thread is next used when it has stopped the world itself.
        unsafe { self.enter_safe_region() };
        let threads = safepoints.lock_for(&self.peer);
        safepoints.requested.store(true, SeqCst);
        let world = World(&threads);
        for peer in threads.iter() {
            // SAFETY: the list of threads is locked.
            unsafe { peer.request_poll() };
        }
        for peer in threads.iter() {
            peer.await_safe_region();
        }
        let result = body(self, &world);
        // Running again before anyone else can stop the world, since `result` may be a raw reference.
        self.peer.running.store(true, SeqCst);
        safepoints.requested.store(false, SeqCst);
        result
    }

    /// Runs `body` on `target` while that one thread is stopped, at a cost that does not depend on the
    /// others. It may make handles, but must not allocate. `None` if the thread has detached.
    pub fn stop_thread<R>(
        &mut self,
        target: &Peer,
        body: impl FnOnce(&Thread, &Thread) -> R,
    ) -> Option<R> {
        if target.id == self.peer.id {
            return Some(body(self, self));
        }
        // SAFETY: the thread is next used when it is running again.
        unsafe { self.enter_safe_region() };
        // With this lock held, no thread detaches and no collection starts.
        let _threads = vm().safepoints.lock_for(&self.peer);
        self.peer.running.store(true, SeqCst);
        let thread = target.thread.load(Relaxed);
        if thread.is_null() {
            return None;
        }
        target.is_stopped.store(true, SeqCst);
        // SAFETY: the thread is attached, and the list is locked.
        unsafe { target.request_poll() };
        target.await_safe_region();
        // SAFETY: it is alive, and leaves its state alone in a safe region.
        let result = body(self, unsafe { &*thread });
        target.is_stopped.store(false, SeqCst);
        Some(result)
    }
}
