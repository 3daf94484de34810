//! What only a debugger does to frames: writing a variable, dropping a frame, forcing a return.
//!
//! All of it needs an observer that [may observe more](crate::Observer::may_observe_more), so that
//! optimized code keeps its variables and its objects.

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Kind;
use classfile::flow::SlotKind;
use runtime::{Global, Thread, Throws};

use super::activation::Activation;
use super::deoptimize::{self, Invalidated};
use super::handlers::call::CALL_WORDS;
use super::machine::op;
use super::translation::{Optimized, PREFIX_WORDS, Site, SiteGroup, Translation};
use super::{SlotView, Step, continuation, native, unwind};
use crate::frame::{RETURN_ADDRESS, Slot};
use crate::ir::{Operand, StateId};

/// Writes local variable `index` of the frame `depth` below the innermost. Returns false, having
/// changed nothing, if that variable does not hold a value of this kind or cannot be written there.
/// The innermost frame can be written only where it is observed.
///
/// # Safety
/// The thread is the current one or is stopped. An object is of the type that the code expects.
pub unsafe fn set_local(thread: &Thread, depth: usize, index: usize, value: SlotView) -> bool {
    let Some((kind, bits)) = value.kind_and_bits() else {
        return false;
    };
    let (mut depth, mut callee) = (depth, None);
    for activation in Activation::all(thread) {
        let frames = activation.frames().count();
        if depth >= frames {
            (depth, callee) = (depth - frames, Some(activation));
            continue;
        }
        let translation = activation.translation();
        let pc = match activation.site() {
            Site::Bytecode { pc, .. } => pc,
            Site::Optimized(state) => {
                let constant = match value {
                    SlotView::Reference(Some(object)) => {
                        Operand::object(translation.method.class().arena.root(Some(object)))
                    }
                    _ => Operand::number(kind, bits),
                };
                let change = Change {
                    depth,
                    index,
                    kind,
                    constant,
                };
                return change.apply(activation, state, callee).is_some();
            }
        };
        let kinds = translation.kinds_in(activation.fp, pc.into());
        let is_alike = kinds.locals.get(index) == Some(&SlotKind::Value(kind));
        if is_alike {
            activation.fp.store(translation.layout.local(index), bits);
        }
        return is_alike;
    }
    false
}

/// A new value for a variable of an optimized frame, `depth` inlined calls out from the innermost.
struct Change {
    depth: usize,
    index: usize,
    kind: Kind,
    constant: Operand,
}

impl Change {
    /// The frame may have others above it, so it cannot be deoptimized now. Instead it moves to a
    /// private copy of its instruction, whose state has the new value, and which then deoptimizes.
    fn apply(
        self,
        activation: Activation,
        innermost: StateId,
        callee: Option<Activation>,
    ) -> Option<()> {
        let translation = activation.translation();
        let optimized = translation.optimized();
        let offset = translation.offset_of(activation.ip);
        let (_, end) = optimized.safepoints.iter().find(|ends| ends.0 == offset)?;
        // A slow path that is under way would go on from the old instruction.
        let callee = callee.filter(|callee| !callee.is_entry())?;

        let mut states = optimized.states.clone();
        let mut changed = innermost;
        for _ in 0..self.depth {
            changed = states[changed].caller?;
        }
        let slot: Slot = optimized
            .baseline_of(&states[changed])
            .layout
            .local(self.index);
        let mut variables = states[changed].variables.iter_mut();
        let variable = variables.find(|one| one.slot == slot && one.kind == self.kind)?;
        variable.value = self.constant;

        let length = end - offset;
        let instruction = (0..length as isize / 8).map(|at| activation.ip.word(at).load(Relaxed));
        let after = [op::<Invalidated>().handler as usize as u64, 0];
        let words = [0; PREFIX_WORDS]
            .into_iter()
            .chain(instruction)
            .chain(after);
        let copy = Translation {
            words: words.map(AtomicU64::new).collect(),
            sites: Box::new([Site::Optimized(innermost)]),
            site_groups: Box::new([SiteGroup {
                starts: 1,
                before: 0,
            }]),
            entries: Box::default(),
            maps: Default::default(),
            optimized: Some(Box::new(Optimized {
                baselines: optimized.baselines.clone(),
                loop_head: optimized.loop_head,
                states,
                safepoints: Box::new([(0, length)]),
                machine_code: Default::default(),
            })),
            ..*translation
        }
        .keep();
        let moved = activation.move_to(copy, copy.at(0));
        callee.fp.store(RETURN_ADDRESS, moved.ip.0 as u64);
        native::drop_all_frames();
        Some(())
    }
}

/// The end of a frame, which an observer has asked for during its step.
pub enum EarlyExit {
    /// The caller makes its call again, with the arguments as they now are.
    Repeat,
    /// The bits of a number, or an object.
    Return(u64, Option<Global>),
}

thread_local!(static EARLY_EXIT: RefCell<Option<EarlyExit>> = const { RefCell::new(None) });

pub fn take_early_exit() -> Option<EarlyExit> {
    EARLY_EXIT.take()
}

/// Whether bytecode has called the innermost frame of the current or a stopped thread.
pub fn can_pop_frame(thread: &Thread) -> bool {
    let activations = Activation::all(thread).take_while(|one| !one.is_entry());
    let mut frames = activations.flat_map(Activation::frames);
    frames.nth(1).is_some_and(|caller| caller.body.is_some())
}

/// Drops the innermost frame as soon as the observer's step ends, or in place of the throw that a
/// listener is being told of. Does nothing unless that is [possible](can_pop_frame).
///
/// # Safety
/// It is the last act of one of those two. The frame runs bytecode, and its first local variables
/// still hold arguments of the method's parameter types.
pub unsafe fn pop_frame(cx: &Thread) {
    if can_pop_frame(cx) {
        EARLY_EXIT.set(Some(EarlyExit::Repeat));
    }
}

impl Step {
    /// Returns `value` from the frame as soon as the observer's step ends.
    ///
    /// # Safety
    /// `value` is of the method's return type. For `void` it is ignored.
    pub unsafe fn force_return(self, cx: &Thread, value: SlotView) {
        self.current(cx);
        let exit = match value {
            SlotView::Reference(Some(object)) => EarlyExit::Return(0, Some(Global::new(object))),
            _ => EarlyExit::Return(value.kind_and_bits().map_or(0, |(_, bits)| bits), None),
        };
        EARLY_EXIT.set(Some(exit));
    }
}

impl EarlyExit {
    pub fn perform(self, cx: &mut Thread) -> Throws<u64> {
        if Activation::top(cx).state().is_some() {
            deoptimize::rebuild(cx, Activation::top(cx), None)?;
        }
        let top = Activation::top(cx);
        if unwind::exit_own_monitor(cx, top).is_err() {
            cx.clear_exception();
        }
        // A frame that is cut short may well be inside a synchronized block, which is no error.
        cx.exit_monitors_entered_by(top.fp.0);
        let caller = continuation::thawed(top.fp.caller());
        if let EarlyExit::Return(bits, object) = self {
            let object = object.as_ref().and_then(|global| global.get(cx));
            let bits = object.map_or(bits, |object| object.to_ref().bits().into());
            return Ok(caller.produce(cx, CALL_WORDS, bits));
        }

        let slots = top.translation().method.argument_slots() as isize;
        let arguments: Vec<u64> = (0..slots).map(|slot| top.bottom().get(slot)).collect();
        caller.resume(cx);
        if caller.state().is_some() {
            deoptimize::rebuild(cx, caller, None)?;
        }
        let caller = Activation::top(cx);
        for (slot, bits) in (caller.ip.b()..).zip(arguments) {
            caller.fp.set(slot, bits);
        }
        // From the start of the bytecode, where an observer sees it.
        let start = caller.translation().entry_at(caller.location().pc);
        caller.at(start.unwrap_or(caller.ip)).resume(cx);
        Ok(0)
    }
}
