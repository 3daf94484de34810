//! What the VM tells the tools that watch it. With no listener, an event costs one test.
//!
//! An event that passes `&Thread` must not block on anything that is held across a safepoint.

use std::time::Duration;

use heap::{Collection, Ref};

use crate::{Class, Handle, Location, Method, Object, Peer, Thread, World};

#[allow(unused_variables)]
pub trait Listener: Send + Sync {
    /// Classes can now be loaded by any thread. No Java code has run yet.
    fn bootstrapped(&self) {}

    /// The class library has booted and found the method that the user asked to run.
    fn launching(&self, cx: &mut Thread, entry: &'static Method) {}

    /// The process is about to end, with the status that this returns. Other threads may still run.
    fn exiting(&self, status: i32) -> i32 {
        status
    }

    fn class_loaded(&self, cx: &Thread, class: &'static Class) {}
    /// Follows [`Listener::class_loaded`], for the class that keeps its name, and may run Java code.
    fn class_defined(&self, cx: &mut Thread, class: &'static Class) {}
    /// The class has been verified and prepared, and this thread has run none of its code.
    fn class_linked(&self, cx: &mut Thread, class: &'static Class) {}

    /// This thread is about to initialise the class's supertypes, and then the class.
    fn class_initializing(&self, cx: &Thread, class: &'static Class) {}

    /// Initialisation has ended, well or badly. No other thread knows that yet.
    fn class_initialized(&self, cx: &Thread, class: &'static Class) {}

    /// Entry `index` of the class's constant pool has resolved, or a call site that uses it has linked.
    fn resolved(&self, cx: &Thread, class: &'static Class, index: u16) {}

    /// The method's bytecode is needed for the first time, which is usually to translate it.
    fn body_needed(&self, method: &'static Method) {}

    /// Unwinding starts at the innermost frame. It starts again after each native frame on the way.
    fn thrown(&self, cx: &mut Thread, throwable: Handle) {}

    /// The exception ends `frame`.
    fn unwound(&self, cx: &mut Thread, throwable: Handle, frame: Location) {}

    /// `frame` goes on at offset `handler`.
    fn caught(&self, cx: &mut Thread, throwable: Handle, frame: Location, handler: u32) {}

    /// The world has been stopped by `cx` for a collection. The TLABs are still in use.
    fn collecting(&self, cx: &Thread, world: &World) {}

    /// `forward` gives an object's new place, or `None` if it died. No object may be read meanwhile.
    /// After a full collection, classes that were unreachable are gone too.
    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {}

    /// The world is still stopped, by `cx`. The heap cannot be walked, since a new block may lack its header.
    fn collected(&self, cx: &Thread, world: &World) {}

    /// `cx` is starting `child`, which does not run yet.
    fn thread_starting(&self, cx: &Thread, child: &Peer) {}

    fn thread_started(&self, cx: &mut Thread) {}

    /// The thread has run its last Java code. Those that join it do not know that yet.
    fn thread_ending(&self, cx: &mut Thread) {}

    /// The thread has taken a monitor that it did not hold. See [`Hooks::reports_monitors`](crate::Hooks).
    fn monitor_acquired(&self, cx: &Thread, object: Object<'_>) {}

    /// The thread is about to give a monitor up, for good or to wait.
    fn monitor_releasing(&self, cx: &Thread, object: Object<'_>) {}

    /// The thread is about to enter a monitor that another holds, without unmounting.
    fn monitor_contended(&self, cx: &mut Thread, object: Handle) {}
    /// It has entered that monitor.
    fn monitor_won(&self, cx: &mut Thread, object: Handle) {}
    /// The thread is about to give a monitor up and wait, without unmounting.
    fn waiting(&self, cx: &mut Thread, object: Handle, timeout: Option<Duration>) {}
    /// It has that monitor again.
    fn waited(&self, cx: &mut Thread, object: Handle, has_timed_out: bool) {}
    /// The VM has found the thread interrupted, and is about to throw.
    fn interrupt_seen(&self, cx: &Thread) {}

    /// The thread is at a call or a backward branch, after [`Vm::request_polls`](crate::Vm::request_polls)
    /// or for a pause.
    fn polled(&self, cx: &mut Thread) {}
}
