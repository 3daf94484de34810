//! The seam for tools that watch bytecodes run: the trace, the stepper and debuggers.

use runtime::{Method, Thread, Throws};

use super::OBSERVERS;
use crate::Step;

pub trait Observer: Send + Sync {
    /// Asked, on any thread, when `method` is translated or could be inlined. An observed method
    /// runs as plain code, and is never inlined or replaced by an intrinsic.
    fn observes(&self, method: &'static Method) -> bool;

    /// Whether `observes` may change its mind about methods that are running. The answer must be
    /// the same from the start. If it is yes, all code keeps its variables, so that
    /// [`reconsider_observed`](crate::reconsider_observed) can show any frame.
    fn may_observe_more(&self) -> bool {
        false
    }

    /// Called before each bytecode of a method that this observes. It may block and collect.
    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()>;
}

/// One bit for each observer of the method.
pub fn observers_of(method: &'static Method) -> u16 {
    let observers = OBSERVERS.iter().enumerate();
    observers
        .map(|(bit, observer)| u16::from(observer.observes(method)) << bit)
        .sum()
}

pub fn observes(method: &'static Method) -> bool {
    observers_of(method) != 0
}

pub fn may_observe_more() -> bool {
    OBSERVERS.iter().any(Observer::may_observe_more)
}
