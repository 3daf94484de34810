//! The seam through which a tool takes over the clocks, and the choice of which thread runs.

use std::io;

use std::time::Duration;

use crate::{Peer, Thread};

/// Makes the OS thread of a Java thread that has been started.
pub type Spawn = Box<dyn FnOnce() -> io::Result<()> + Send>;

/// It learns of new threads as a [`Listener`](crate::Listener). Threads that attach themselves are
/// not its to run.
pub trait Scheduler: Send + Sync {
    /// The time since the VM started.
    fn now(&self) -> Duration;

    /// The time since 1970.
    fn wall_clock(&self) -> Duration;

    /// Calls `spawn`, now or later.
    fn spawn(&self, spawn: Spawn) -> io::Result<()>;

    /// Waits to be woken, or for `deadline`. False, at once, if the thread is not the scheduler's.
    fn block(&self, cx: &mut Thread, deadline: Option<Duration>) -> bool;

    /// Ends the thread's present or next wait.
    fn wake(&self, peer: &Peer);

    /// The thread is about to enter a monitor.
    fn may_switch(&self, cx: &mut Thread);

    /// `Thread.yield`.
    fn switch(&self, cx: &mut Thread);

    fn detaching(&self, cx: &mut Thread);
}
