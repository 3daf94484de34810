//! Starts a thread on another processor than its parent's.
//!
//! Linux often queues a new or woken thread behind the one that woke it, above all in a virtual machine,
//! where an idle processor looks like a busy one. It mends that within milliseconds, but by then a short
//! run is over. A call here that fails costs only time.

use std::os::unix::thread::JoinHandleExt;
use std::thread::JoinHandle;

/// The processors that a thread may run on.
#[derive(Clone, Copy)]
pub(crate) struct Processors(libc::cpu_set_t);

impl Processors {
    pub(crate) fn of_this_thread() -> Processors {
        // SAFETY: all zeroes are an empty set, which the call fills.
        unsafe {
            let mut set = std::mem::zeroed();
            libc::sched_getaffinity(0, size_of_val(&set), &mut set);
            Processors(set)
        }
    }

    /// Keeps `thread` off the processor that the caller is on.
    pub(crate) fn keep_apart(mut self, thread: &JoinHandle<()>) {
        // SAFETY: the handle keeps the thread's id valid, and the set is only read.
        unsafe {
            if let current @ 0..libc::CPU_SETSIZE = libc::sched_getcpu() {
                libc::CPU_CLR(current as usize, &mut self.0);
            }
            libc::pthread_setaffinity_np(thread.as_pthread_t(), size_of_val(&self.0), &self.0);
        }
    }

    /// Lets the calling thread run on all of them.
    pub(crate) fn allow(self) {
        // SAFETY: the set is only read.
        unsafe { libc::sched_setaffinity(0, size_of_val(&self.0), &self.0) };
    }
}
