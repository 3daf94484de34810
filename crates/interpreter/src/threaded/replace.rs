//! Changing which code runs, by overwriting the handlers of single instructions.
//!
//! Invariant: the caller holds the lock of [`tiers`](crate::tiers), so changes do not race. Those
//! that concern running frames also need the world stopped.

use std::sync::atomic::Ordering::{Relaxed, Release};

use runtime::{Method, Selector, Thread, Throws, World};

use super::activation::Activation;
use super::deoptimize::Invalidated;
use super::handlers::call::CallLeaf;
use super::handlers::counting::BaselineLoop;
use super::handlers::unresolved::{self, Unresolved};
use super::machine::{Control, Handler, Registers, method_at, object, op};
use super::translation::{Start, Tier, Translation};
use super::{encode, native};

impl Translation {
    /// Makes calls of the method go to this code from now on. Frames of other code stay in that.
    pub fn install(&'static self) {
        let old = Translation::current(self.method);
        if self.tier == Tier::Baseline {
            // It may have been replaced before.
            self.start().0.publish(encode::first_op_of_baseline());
        }
        self.publish();
        if let Some(old) = old
            && !std::ptr::eq(old, self)
        {
            // Callers hold on to code directly, so the old code sends them on.
            old.start().0.publish(op::<Forward>());
            native::set_entry(old, false);
        }
    }

    /// Makes frames of this baseline code go on in `code` when they reach the loop head at `offset`.
    pub fn set_loop_code(&self, offset: u32, code: Option<&'static Translation>) {
        let start = code.map_or(0, |code| code.start().bits());
        BaselineLoop::code_cell(self.at(offset)).store(start, Release);
    }

    /// Makes each frame of this optimized code deoptimize as soon as it runs again.
    pub fn invalidate(&self, _: &World) {
        for (_, end) in &self.optimized().safepoints {
            self.at(*end).publish(op::<Invalidated>());
        }
        native::drop_all_frames();
    }

    /// Makes each frame of this code move to the method's current code at its next bytecode. That
    /// does nothing unless both have marks, and come from the same body.
    pub fn relocate_frames(&self, _: &World) {
        let current = Translation::current(self.method).expect("translated");
        if self.has_marks && current.has_marks && self.body == current.body {
            let _linking = unresolved::LINKING.lock();
            for (_, offset) in &self.entries {
                self.at(*offset).publish(op::<Relocate>());
            }
        }
    }

    /// Makes the calls that go straight to the intrinsic of such a method link again.
    pub fn unlink_leaves(&self, _: &World, is_affected: impl Fn(&'static Method) -> bool) {
        let _linking = unresolved::LINKING.lock();
        for call in self.stops() {
            let is_leaf = call.is(op::<CallLeaf<true>>()) || call.is(op::<CallLeaf<false>>());
            if is_leaf && is_affected(method_at(call.second_wide())) {
                call.publish(op::<Unresolved<4>>());
            }
        }
    }
}

/// Takes the place of the first instruction of code that has been replaced. No jump leads there.
struct Forward;

impl Handler for Forward {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(forward, 0)
    }
}

fn forward(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let old = top.translation();
    let current = Start::of(old.method).expect("translated");
    // Correct whichever cell led here: the call's own, or the receiver's dispatch entry.
    let call = top.fp.caller().ip;
    if call.word(2).load(Relaxed) == old.start().bits() {
        call.word(2).store(current.bits(), Release);
    } else if !old.method.is_static()
        && let Some(receiver) = object(top.bottom().get(0) as i32)
        // SAFETY: only the engine may use a dispatch cell, and this is the engine.
        && let Some(cell) = unsafe { receiver.class().dispatch(Selector(call.c() as u32)) }
    {
        let (old, new) = (old.start().bits() as usize, current.bits() as usize);
        _ = cell.compare_exchange(old, new, Release, Relaxed);
    }

    // A redefined method may have more or fewer local variables, which moves the header.
    let caller = top.fp.caller();
    let fp = top.bottom().slot(current.locals_bytes() as isize / 8);
    if fp > top.fp && fp.0 > cx.stack().end {
        caller.resume(cx);
        return Err(cx.throw_stack_overflow());
    }
    fp.link(caller, Some(current));
    Activation { fp, ip: current.0 }.resume(cx);
    Ok(0)
}

/// Takes the place of each bytecode's first instruction, in code whose frames are to move on.
struct Relocate;

impl Handler for Relocate {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Slow(relocate, 0)
    }
}

fn relocate(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let old = top.translation();
    let offset = old.offset_of(top.ip);
    // A bytecode such as `pop` has no instruction, and shares its offset with the one that follows.
    let mut entries = old.entries.iter().rev();
    let (pc, _) = entries.find(|entry| entry.1 == offset).expect("a mark");
    let new = crate::tiers::successor_of(old);
    let ip = new.entry_at((*pc).into()).expect("the same bytecode");
    top.move_to(new, ip).resume(cx);
    Ok(0)
}
