//! Every place where a tool can attach to the runtime. A hook that is not in use costs one test.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use crate::{Class, Definition, Listener, Loader, Scheduler, Thread};

pub struct Hooks {
    /// Told of classes, exceptions, collections and threads.
    pub listeners: Registry<dyn Listener>,
    /// Takes over the clocks and the choice of which thread runs. Set before the VM is created.
    pub scheduler: OnceLock<&'static dyn Scheduler>,
    /// Sends every monitor entry and exit down the slow path, where listeners and the scheduler
    /// hear of it.
    pub reports_monitors: AtomicBool,
    /// Makes [`Contention`](crate::Contention) keep times, which costs a look at the clock for each
    /// change of a thread's status.
    pub times_contention: AtomicBool,
    /// Sees the file of each class that is not hidden, before it is parsed.
    pub transformer: OnceLock<Transformer>,
    /// Set once a tool has changed library code that the VM otherwise stands in for, to load a class
    /// or to link a call site. That code is then run.
    pub forgoes_short_cuts: AtomicBool,
}

pub type Transformer = fn(&mut Thread, &'static Loader, &Definition, &[u8]) -> Option<Transformed>;

/// A class file to define in place of the one that was given. It is checked and verified, whichever
/// loader it is for.
pub struct Transformed {
    pub bytes: Vec<u8>,
    /// Called before any other thread can know of the class.
    pub when_defined: Box<dyn FnOnce(&'static Class)>,
}

pub static HOOKS: Hooks = Hooks {
    listeners: Registry::empty(),
    scheduler: OnceLock::new(),
    reports_monitors: AtomicBool::new(false),
    times_contention: AtomicBool::new(false),
    transformer: OnceLock::new(),
    forgoes_short_cuts: AtomicBool::new(false),
};

/// A short list of tools, which only grows.
pub struct Registry<T: ?Sized + 'static>([OnceLock<&'static T>; 12]);

impl<T: ?Sized> Registry<T> {
    pub const fn empty() -> Self {
        Registry([const { OnceLock::new() }; 12])
    }

    pub fn add(&self, tool: &'static T) {
        assert!(
            self.0.iter().any(|place| place.set(tool).is_ok()),
            "too many tools"
        );
    }

    /// In the order in which they were added.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &'static T> {
        self.0.iter().map_while(|place| place.get().copied())
    }
}

/// Tells each listener of an event.
#[inline]
pub fn notify(event: impl FnMut(&'static dyn Listener)) {
    HOOKS.listeners.iter().for_each(event);
}

/// Ends the process, once the listeners have had their say.
pub fn exit(status: i32) -> ! {
    std::process::exit(announce_exit(status))
}

/// Tells the listeners that the process is about to end, and returns the status that they want.
pub fn announce_exit(status: i32) -> i32 {
    HOOKS
        .listeners
        .iter()
        .fold(status, |status, listener| listener.exiting(status))
}
