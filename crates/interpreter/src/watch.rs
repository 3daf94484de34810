//! The seam for a tool that watches memory accesses, in every tier of translation.
//!
//! ```text
//! Before (shows the operands to a probe) | the bytecode's own instruction | After (may change its result)
//! ```
//!
//! Without a [`Watcher`] none of these instructions exists. With one, the same probes run in the
//! same order however the code was translated.

use std::cell::{Cell, RefCell};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Instruction as Bytecode;
use runtime::{Arguments, Field, Frame, Thread, Throws};

use crate::frame::Activation;
use crate::linkage::check_field_use;
use crate::machine::{Flow, Instruction, Registers, arguments};

pub trait Watcher: Send + Sync {
    /// Asked for each bytecode that is translated. Probes may be put on field and array accesses,
    /// calls and `goto`. `field` is the one that the bytecode names, if that is known yet.
    fn probe(&self, site: Frame, bytecode: Bytecode, field: Option<&Field>) -> Option<Box<dyn Probe>>;

    /// Gets the result of a bytecode whose probe asked for it, and returns the one to go on with.
    fn after(&self, cx: &Thread, result: u64) -> u64;
}

pub trait Probe: Send + Sync {
    /// It may block and collect, and `operands` stay current. The bytecode may still throw. If it
    /// names a `field`, that is ready for use, and no collection comes between this and `after`.
    fn before(&self, cx: &mut Thread, operands: Arguments<'_>, field: Option<&'static Field>);

    fn wants_result(&self) -> bool;
}

/// Set before any Java code runs.
pub static WATCHER: OnceLock<&'static dyn Watcher> = OnceLock::new();

/// Probes are passed over until this is set.
pub static PROBES_ARMED: AtomicBool = AtomicBool::new(false);

/// If so, no shortcut may stand in for bytecode that touches fields or elements.
pub fn watches_accesses() -> bool {
    WATCHER.get().is_some()
}

pub(crate) struct Probed {
    pub probe: Box<dyn Probe>,
    pub site: Frame,
    pub bytecode: Bytecode<'static>,
    /// Set once nothing more needs doing before the field is used.
    pub field: OnceLock<&'static Field>,
}

/// The constant-pool index of the field that `bytecode` names.
pub(crate) fn field_index(bytecode: Bytecode) -> Option<u16> {
    use Bytecode::{GetField, GetStatic, PutField, PutStatic};
    match bytecode {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) => Some(index),
        _ => None,
    }
}

/// Runs the [`Probed`] in `wide` on the operands that start at slot `b`.
pub(crate) struct Before;

impl Instruction for Before {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        if PROBES_ARMED.load(Relaxed) { Flow::Slow(run_probe, r.ip.wide()) } else { Flow::Next }
    }
}

fn run_probe(cx: &mut Thread, address: u64) -> Throws<u64> {
    // SAFETY: the translator put there the address of a record that the code's arena owns.
    let probed = unsafe { &*(address as *const Probed) };
    let top = Activation::top(cx);
    let mut field = probed.field.get().copied();
    if field.is_none()
        && let Some(index) = field_index(probed.bytecode)
    {
        let found = cx.resolve_field(probed.site.method.class(), index)?;
        check_field_use(found, probed.site, probed.bytecode)
            .map_err(|(error, text)| cx.throw(error, text))?;
        if found.is_static() {
            cx.initialize(found.class())?;
        }
        if !found.is_static() || found.class().is_initialized() {
            _ = probed.field.set(found);
        }
        field = Some(found);
    }
    probed.probe.before(cx, arguments(top.fp, top.ip.b()), field);
    Ok(top.finish(cx, Before::WORDS))
}

/// Passes the result in slot `a` through the watcher.
pub(crate) struct After;

impl Instruction for After {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        if let Some(watcher) = WATCHER.get().filter(|_| PROBES_ARMED.load(Relaxed)) {
            r.fp.set(r.ip.a(), watcher.after(r.cx, r.fp.get(r.ip.a())));
        }
        Flow::Next
    }
}

thread_local! {
    /// The lowest frame that has been entered since the last [`fold_stack`].
    static LOWEST_NEW: Cell<usize> = const { Cell::new(0) };
    /// Frames, outermost first, each with the fold of its callers. Those below the lowest new one
    /// are either unchanged or gone.
    static FOLDED: RefCell<Vec<(usize, u32)>> = const { RefCell::new(Vec::new()) };
}

/// Starts every method.
pub(crate) struct Entered;

impl Instruction for Entered {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        LOWEST_NEW.set(LOWEST_NEW.get().min(r.fp.0));
        Flow::Next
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
    pub fn frames(self) -> impl Iterator<Item = Frame> {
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
        for activation in top.and_callers().filter(|activation| !activation.is_entry()) {
            while folded.pop_if(|(fp, _)| *fp >= lowest_new || *fp > activation.fp.0).is_some() {}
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
