//! The seam for tools that watch execution. Methods that no tool observes pay nothing for it.

use std::sync::OnceLock;

use classfile::Kind;
use classfile::flow::SlotKind;
use runtime::{Frame, Method, Object, Primitive, Thread, Throws};

use crate::frame::{Activation, Fp};
use crate::machine::{Flow, Instruction, Registers, object};

pub trait Observer: Send + Sync {
    /// Asked when `method` is first called or could be inlined. An observed method runs as plain
    /// code, and is never inlined or replaced by an intrinsic.
    fn observes(&self, method: &'static Method) -> bool;

    /// Called before each bytecode of an observed method. It may block and collect.
    fn step(&self, cx: &mut Thread, frame: Frame) -> Throws<()>;
}

static OBSERVER: OnceLock<&'static dyn Observer> = OnceLock::new();

/// Installs the one observer. For methods in `already_called`, it takes effect from their next call.
pub fn observe(observer: &'static dyn Observer, cx: Option<&Thread>, already_called: &[&'static Method]) {
    OBSERVER.get_or_init(|| observer);
    if let Some(cx) = cx {
        already_called.iter().for_each(|method| crate::tiers::retranslate_observed(cx, method));
    }
}

pub(crate) fn observes(method: &'static Method) -> bool {
    OBSERVER.get().is_some_and(|observer| observer.observes(method))
}

pub(crate) struct Step;

impl Instruction for Step {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(
            |cx, _| {
                let top = Activation::top(cx);
                OBSERVER.get().expect("an observer").step(cx, top.frame())?;
                Ok(top.finish(cx, Step::WORDS))
            },
            0,
        )
    }
}

/// What a slot holds.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum SlotView<'a> {
    /// Unset, dead, or the second half of a `long` or `double`.
    Unusable,
    /// Folded away by the fused engine.
    Unknown,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Object<'a>>),
    ReturnAddress(u32),
}

/// A frame's contents, one entry per JVM slot.
pub struct FrameView<'a> {
    pub frame: Frame,
    pub locals: Vec<SlotView<'a>>,
    pub stack: Vec<SlotView<'a>>,
}

/// The frames of the current or a stopped thread, innermost first.
pub fn frame_views(thread: &Thread) -> impl Iterator<Item = FrameView<'_>> {
    let mut ceiling = Fp(usize::MAX);
    Activation::all(thread).flat_map(move |activation| {
        let ceiling = std::mem::replace(&mut ceiling, activation.bottom());
        let view = move |slots: Vec<(isize, Option<SlotKind>)>| {
            let own = slots.into_iter().filter(|(slot, _)| activation.fp.slot(*slot) < ceiling);
            own.map(|(slot, kind)| {
                kind.map_or(SlotView::Unknown, |kind| SlotView::of(kind, activation.fp.get(slot)))
            })
            .collect()
        };
        let layouts = if activation.is_entry() { Vec::new() } else { activation.layouts() };
        layouts.into_iter().map(move |layout| FrameView {
            frame: layout.frame,
            locals: view(layout.locals),
            stack: view(layout.stack),
        })
    })
}

impl SlotView<'_> {
    fn of(kind: SlotKind, bits: u64) -> Self {
        match kind {
            SlotKind::Unusable => SlotView::Unusable,
            SlotKind::ReturnAddress => SlotView::ReturnAddress(bits as u32),
            SlotKind::Value(Kind::Int) => SlotView::Int(bits as i32),
            SlotKind::Value(Kind::Long) => SlotView::Long(bits as i64),
            SlotKind::Value(Kind::Float) => SlotView::Float(f32::from_slot(bits)),
            SlotKind::Value(Kind::Double) => SlotView::Double(f64::from_slot(bits)),
            SlotKind::Value(Kind::Reference) => SlotView::Reference(object(bits as i32)),
        }
    }
}
