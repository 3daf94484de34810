//! A thread as native code sees it, and the way back into the VM.
//!
//! Invariant: C code runs in a safe region, so that it never delays a collection, except while it
//! holds a direct pointer into the heap.

use std::cell::Cell;
use std::ptr::null_mut;

use runtime::Thread;

use super::functions;

/// A `JNIEnv *`. Only C code makes one, by passing back what it was given.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Env(*mut Thread);

/// The innermost frame of local references.
#[derive(Clone, Copy)]
pub(super) struct LocalFrame {
    /// The handle mark at which it starts.
    pub base: usize,
    /// The number of frames that `PushLocalFrame` has saved beneath it.
    pub depth: usize,
    /// Whether `PushLocalFrame` made it, rather than a native method's call.
    pub is_pushed: bool,
    /// Whether it belongs to a native method of the JDK's own.
    pub is_jdk: bool,
}

thread_local! {
    static CURRENT: Cell<*mut Thread> = const { Cell::new(null_mut()) };
    pub(super) static FRAME: Cell<LocalFrame> = const { Cell::new(LocalFrame::FIRST) };
    /// The number of direct pointers into the heap that C code holds.
    pub(super) static DIRECT_POINTERS: Cell<u32> = const { Cell::new(0) };
}

impl LocalFrame {
    const FIRST: LocalFrame = LocalFrame { base: 0, depth: 0, is_pushed: false, is_jdk: false };
}

/// Lives as long as its thread is attached.
#[derive(Default)]
pub(super) struct Attachment {
    pub saved_frames: Vec<LocalFrame>,
}

impl Drop for Attachment {
    fn drop(&mut self) {
        CURRENT.set(null_mut());
        FRAME.set(LocalFrame::FIRST);
    }
}

/// Makes `cx` the `JNIEnv` of the calling OS thread, until it is dropped.
pub(crate) fn set_current(cx: &mut Thread) {
    cx.jni_functions = functions::table();
    cx.extension::<Attachment>();
    CURRENT.set(cx);
}

impl Env {
    /// What `GetEnv` stores when it fails.
    pub(super) const NULL: Env = Env(null_mut());

    /// That of the calling OS thread, if it is attached. For functions that C code calls.
    pub fn current() -> Option<Env> {
        Some(Env(CURRENT.get())).filter(|env| !env.0.is_null())
    }

    /// Runs `body` in the VM, on behalf of C code.
    #[inline]
    pub fn enter<R>(self, body: impl FnOnce(&mut Thread) -> R) -> R {
        // SAFETY: C code may use a `JNIEnv` only on its own thread, which is waiting for that code.
        let cx = unsafe { &mut *self.0 };
        if DIRECT_POINTERS.get() == 0 {
            cx.leave_safe_region();
        }
        let result = body(cx);
        if DIRECT_POINTERS.get() == 0 {
            cx.enter_safe_region();
        }
        result
    }

    /// Takes back a thread that was leaked to C code when it attached.
    ///
    /// # Safety
    /// The thread was so leaked, has no frames, and is not used again through any `Env`.
    pub(super) unsafe fn into_thread(self) -> Box<Thread> {
        // SAFETY: the caller's promise.
        let mut thread = unsafe { Box::from_raw(self.0) };
        thread.leave_safe_region();
        thread
    }
}

/// Runs `body` in the VM with any pending exception set aside. One that `body` throws replaces it.
#[inline]
pub(super) fn preserving_exception<R>(cx: &mut Thread, body: impl FnOnce(&mut Thread) -> R) -> R {
    let pending = cx.check_exception().err().map(|thrown| cx.catch(thrown));
    let result = body(cx);
    if let Some(pending) = pending
        && cx.check_exception().is_ok()
    {
        cx.throw_object(pending);
    }
    result
}
