//! *Raw monitors*: reentrant locks with a wait set, for agents. They belong to OS threads, and work
//! outside the VM: before it boots, on threads that it does not know, and during a collection.
//!
//! Invariant: a suspended thread never takes one. A debugger suspends threads that are waiting for
//! its own locks, and would otherwise lose those for good.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use jdk::tool_interface::Env;
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::boundary::{Out, Plain};
use crate::environment::Environment;
use crate::error::{Error, Result, require};

#[derive(Default)]
pub(crate) struct RawMonitor {
    state: Mutex<State>,
    released: Condvar,
    is_destroyed: AtomicBool,
}

#[derive(Default)]
struct State {
    owner: Option<libc::pthread_t>,
    entries: usize,
    waiting: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    thread: std::thread::Thread,
    is_notified: AtomicBool,
}

impl Waiter {
    fn notify(&self) {
        self.is_notified.store(true, SeqCst);
        self.thread.unpark();
    }
}

/// A monitor's memory is never freed, so that a late use is an error. New monitors reuse it.
static DESTROYED: Mutex<Vec<&'static RawMonitor>> = Mutex::new(Vec::new());

impl Plain for &'static RawMonitor {
    type C = Option<&'static RawMonitor>;

    fn check(id: Self::C) -> Result<Self> {
        id.filter(|monitor| !monitor.is_destroyed.load(SeqCst))
            .ok_or(Error::InvalidMonitor)
    }
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

impl RawMonitor {
    fn acquire(&self, entries: usize) {
        let peer = Env::current().map(Env::peer);
        let mut state = self.state.lock();
        while state.owner != Some(this_thread()) {
            if state.owner.is_some() {
                self.released.wait(&mut state);
            } else if let Some(peer) = peer.as_ref().filter(|peer| peer.is_held()) {
                // This thread may have been woken in another's place.
                self.released.notify_one();
                MutexGuard::unlocked(&mut state, || peer.wait_while_held());
            } else {
                state.owner = Some(this_thread());
            }
        }
        state.entries += entries;
    }

    fn owned(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        require(state.owner == Some(this_thread()), Error::NotMonitorOwner)?;
        Ok(state)
    }

    /// Returns how often it had been entered.
    fn release(&self, mut state: MutexGuard<State>) -> usize {
        state.owner = None;
        self.released.notify_one();
        std::mem::take(&mut state.entries)
    }
}

pub(crate) fn create(_: &Environment, _name: String, result: Out<&'static RawMonitor>) -> Result {
    let reused = DESTROYED.lock().pop();
    let monitor = reused.unwrap_or_else(|| Box::leak(Box::default()));
    monitor.is_destroyed.store(false, SeqCst);
    result.set(monitor)
}

pub(crate) fn destroy(_: &Environment, monitor: &'static RawMonitor) -> Result {
    let state = monitor.state.lock();
    let is_ours = state.owner.is_none_or(|owner| owner == this_thread());
    require(is_ours, Error::NotMonitorOwner)?;
    monitor.release(state);
    monitor.is_destroyed.store(true, SeqCst);
    DESTROYED.lock().push(monitor);
    Ok(())
}

pub(crate) fn enter(_: &Environment, monitor: &'static RawMonitor) -> Result {
    monitor.acquire(1);
    Ok(())
}

pub(crate) fn exit(_: &Environment, monitor: &'static RawMonitor) -> Result {
    let mut state = monitor.owned()?;
    state.entries -= 1;
    if state.entries == 0 {
        monitor.release(state);
    }
    Ok(())
}

pub(crate) fn wait(_: &Environment, monitor: &'static RawMonitor, milliseconds: i64) -> Result {
    let deadline = match milliseconds {
        1.. => Instant::now().checked_add(Duration::from_millis(milliseconds as u64)),
        _ => None,
    };
    let waiter = Arc::new(Waiter {
        thread: std::thread::current(),
        is_notified: AtomicBool::new(false),
    });
    let mut state = monitor.owned()?;
    state.waiting.push_back(waiter.clone());
    let entries = monitor.release(state);

    let outcome = await_notification(&waiter, deadline);
    let is_other = |other: &Arc<Waiter>| !Arc::ptr_eq(other, &waiter);
    monitor.state.lock().waiting.retain(is_other);
    monitor.acquire(entries);
    outcome
}

/// `Thread.interrupt` unparks the OS thread too, so one kind of sleep serves for both.
fn await_notification(waiter: &Waiter, deadline: Option<Instant>) -> Result {
    loop {
        require(!take_interrupt(), Error::Interrupt)?;
        if waiter.is_notified.load(SeqCst) {
            return Ok(());
        }
        match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            None => std::thread::park(),
            Some(Duration::ZERO) => return Ok(()),
            Some(left) => std::thread::park_timeout(left),
        }
    }
}

fn take_interrupt() -> bool {
    // A callback from a collection or a walk of the heap runs inside the VM, and cannot enter it again.
    let env = Env::current().filter(|env| !env.peer().is_running());
    env.is_some_and(|env| env.enter(|cx| crate::threads::take_interrupt(cx)))
}

pub(crate) fn notify(_: &Environment, monitor: &'static RawMonitor) -> Result {
    if let Some(waiter) = monitor.owned()?.waiting.pop_front() {
        waiter.notify();
    }
    Ok(())
}

pub(crate) fn notify_all(_: &Environment, monitor: &'static RawMonitor) -> Result {
    let mut state = monitor.owned()?;
    state.waiting.drain(..).for_each(|waiter| waiter.notify());
    Ok(())
}
