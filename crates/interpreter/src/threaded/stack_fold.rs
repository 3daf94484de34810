//! Lets a [`Watcher`](crate::Watcher) name the whole stack at each access, without walking it each time.

use std::cell::{Cell, RefCell};

use runtime::{Location, Thread};

use crate::threaded::activation::Activation;
use crate::threaded::machine::{Control, Handler, Registers};

thread_local! {
    /// The lowest frame that has been entered since the last [`fold_stack`].
    static LOWEST_NEW: Cell<usize> = const { Cell::new(0) };
    /// Frames, outermost first, each with the fold of its callers. Those below the lowest new one
    /// are either unchanged or gone.
    static FOLDED: RefCell<Vec<(usize, u32)>> = const { RefCell::new(Vec::new()) };
}

/// Starts every method, while there is a watcher.
pub struct NoteFrame;

impl Handler for NoteFrame {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        LOWEST_NEW.set(LOWEST_NEW.get().min(r.fp.0));
        Control::Next
    }
}

/// An instruction at which a frame of the current thread stands.
#[derive(Clone, Copy)]
pub struct Position(Activation);

impl Position {
    /// Tells this instruction from all others, while its class is loaded.
    pub fn address(self) -> usize {
        self.0.ip.0
    }

    /// Innermost first: more than one if calls were inlined.
    pub fn frames(self) -> impl Iterator<Item = Location> {
        self.0.frames()
    }
}

/// Folds the current thread's stack from the outermost frame inwards, starting with 0. It costs time
/// only for frames that are new since the last call, so `extend` must always be the same function.
#[inline]
pub fn fold_stack(cx: &Thread, mut extend: impl FnMut(u32, Position) -> u32) -> u32 {
    let top = Activation::top(cx);
    let callers = FOLDED.with_borrow_mut(|folded| {
        let lowest_new = LOWEST_NEW.replace(usize::MAX);
        let mut path = smallvec::SmallVec::<[Activation; 16]>::new();
        let mut fold = 0;
        for activation in top
            .and_callers()
            .filter(|activation| !activation.is_entry())
        {
            while folded
                .pop_if(|(fp, _)| *fp >= lowest_new || *fp > activation.fp.0)
                .is_some()
            {}
            path.push(activation);
            if let Some((_, known)) = folded.pop_if(|(fp, _)| *fp == activation.fp.0) {
                fold = known;
                break;
            }
        }
        while let Some(activation) = path.pop() {
            folded.push((activation.fp.0, fold));
            if !path.is_empty() {
                fold = extend(fold, Position(activation));
            }
        }
        fold
    });
    extend(callers, Position(top))
}
