//! A thread as native code sees it, and the way back into the VM.
//!
//! Invariant: C code runs in a safe region, so that stopping the world never waits for it.

use std::ptr::NonNull;
use std::sync::Arc;

use runtime::{Peer, Thread};

use super::functions;
use crate::platform::floating_point;
use crate::threads;

/// A `JNIEnv *`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(NonNull<Thread>);

impl Env {
    /// To be given to C code that `cx` is about to call.
    #[inline]
    pub(crate) fn of(cx: &mut Thread) -> Env {
        cx.jni_functions = functions::table();
        Env(cx.into())
    }

    /// That of the calling OS thread, if it is attached. For functions that C code calls.
    pub fn current() -> Option<Env> {
        // SAFETY: the thread is waiting for that C code, and no other thread looks at its table.
        threads::current().map(|mut cx| Env::of(unsafe { cx.as_mut() }))
    }

    /// For functions that C code calls, and that do not enter the VM.
    pub fn peer(self) -> Arc<Peer> {
        // SAFETY: the thread is the caller's own, and never changes its peer.
        unsafe { self.0.as_ref() }.peer().clone()
    }

    pub(crate) fn bits(self) -> u64 {
        self.0.as_ptr() as u64
    }

    /// Runs `body` in the VM, on behalf of C code.
    #[inline]
    pub fn enter<R>(mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: C code may use a `JNIEnv` only on its own thread, which is waiting for that code.
        let cx = unsafe { self.0.as_mut() };
        // SAFETY: C code runs in a safe region, to which the thread returns below.
        unsafe { cx.leave_safe_region() };
        let result = floating_point::in_java_mode(|| body(cx));
        // SAFETY: the next use of the thread comes through here, or after the C code has returned.
        unsafe { cx.enter_safe_region() };
        result
    }

    /// Takes back a thread that was leaked to C code when it attached.
    ///
    /// # Safety
    /// The thread was so leaked, has no frames, and is not used again through any `Env`.
    pub(super) unsafe fn into_thread(self) -> Box<Thread> {
        // SAFETY: the caller's promise.
        let mut thread = unsafe { Box::from_raw(self.0.as_ptr()) };
        // SAFETY: the C code that had the thread is giving it up.
        unsafe { thread.leave_safe_region() };
        thread
    }
}
