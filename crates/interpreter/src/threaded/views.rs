//! What frames hold, for the tools that show them.

use classfile::Kind;
use classfile::flow::SlotKind;
use runtime::{Location, Object, Primitive, Thread};

use super::activation::{Activation, Fp};
use super::continuation;
use super::frame_map::is_written;
use super::machine::object;
use super::translation::Site;
use crate::frame::Slot;
use crate::ir::{Operand, State};

/// The innermost frame, before a bytecode. Valid only during [`Observer::step`](crate::Observer::step),
/// but there even across collections. Reading a slot takes constant time.
#[derive(Clone, Copy)]
pub struct Step {
    pub frame: Location,
    pub(super) top: Activation,
    pc: u16,
}

impl Step {
    pub(super) fn new(top: Activation, pc: u16) -> Step {
        let frame = top.translation().location(pc);
        Step { frame, top, pc }
    }

    /// As [`FrameView::address`].
    pub fn address(self) -> usize {
        self.top.fp.0
    }

    /// One entry per JVM slot.
    pub fn locals(
        self,
        cx: &Thread,
    ) -> impl DoubleEndedIterator<Item = SlotView<'_>> + ExactSizeIterator {
        let translation = self.current(cx).translation();
        let kinds = &translation.kinds_at(self.pc.into()).locals;
        view_run(self.top.bottom(), kinds)
    }

    /// One entry per JVM slot, bottom first.
    pub fn stack(
        self,
        cx: &Thread,
    ) -> impl DoubleEndedIterator<Item = SlotView<'_>> + ExactSizeIterator {
        let translation = self.current(cx).translation();
        let kinds = &translation.kinds_at(self.pc.into()).stack;
        view_run(self.top.fp.at(translation.layout.stack(0)), kinds)
    }

    pub(super) fn current(self, cx: &Thread) -> Activation {
        assert_eq!(Activation::top(cx), self.top, "a step that is over");
        self.top
    }
}

fn view_run<'a>(
    first: Fp,
    kinds: &'static [SlotKind],
) -> impl DoubleEndedIterator<Item = SlotView<'a>> + ExactSizeIterator {
    let kinds = kinds.iter().enumerate();
    kinds.map(move |(slot, kind)| SlotView::of(*kind, first.get(slot as isize)))
}

/// What a slot holds.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum SlotView<'a> {
    /// Unset, dead, or the second half of a `long` or `double`.
    Unusable,
    /// Optimized away.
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
    pub frame: Location,
    /// Higher for a callee than for its caller. An inlined frame has the one that it would have had.
    pub address: usize,
    pub locals: Vec<SlotView<'a>>,
    pub stack: Vec<SlotView<'a>>,
}

/// The frames of the current or a stopped thread, innermost first.
pub fn frame_views(thread: &Thread) -> impl Iterator<Item = FrameView<'_>> {
    let mut ceiling = Fp(usize::MAX);
    Activation::all(thread).flat_map(move |activation| {
        let mut views = Vec::new();
        if let Some(rest) = continuation::still_frozen(activation) {
            rest.for_each_restored(|frozen, ceiling| frozen.add_views(ceiling, &mut views));
        }
        activation.add_views(ceiling, &mut views);
        ceiling = activation.bottom();
        views
    })
}

/// The frames of a continuation that is not mounted, as [`runtime::Engine::frozen_frames`] lists them.
pub fn frozen_views(continuation: Object<'_>) -> Vec<FrameView<'_>> {
    let mut views = Vec::new();
    if let Some(chunk) = continuation::Chunk::of(continuation) {
        chunk.for_each_restored(|frozen, ceiling| frozen.add_views(ceiling, &mut views));
    }
    views.split_off(views.len() - continuation::frozen_frames(continuation).len())
}

impl Activation {
    /// The slots from `ceiling` on belong to the callee.
    fn add_views(self, ceiling: Fp, views: &mut Vec<FrameView<'_>>) {
        if self.is_entry() {
            return;
        }
        match self.site() {
            Site::Bytecode { pc, unwritten } => views.push(self.view(pc, unwritten, ceiling)),
            Site::Optimized(innermost) => {
                let states = &self.translation().optimized().states;
                let chain: Vec<&State> = states.chain(innermost).collect();
                let (first, mut bottom) = (views.len(), self.bottom());
                for state in chain.into_iter().rev() {
                    let view = self.view_of_state(state, bottom);
                    if let Some(arguments) = state.resumption.arguments {
                        bottom = Fp(view.address).at(arguments);
                    }
                    views.insert(first, view);
                }
            }
        }
    }

    fn view<'a>(self, pc: u16, unwritten: u32, ceiling: Fp) -> FrameView<'a> {
        let translation = self.translation();
        let (layout, kinds) = (translation.layout, translation.kinds_in(self.fp, pc.into()));
        let locals = kinds.locals.iter().enumerate();
        let stack = kinds.stack.iter().enumerate();
        FrameView {
            frame: translation.location(pc),
            address: self.fp.0,
            locals: locals
                .map(|(index, kind)| SlotView::of(*kind, self.fp.load(layout.local(index))))
                .collect(),
            stack: stack
                .take_while(|(position, _)| self.fp.at(layout.stack(*position)) < ceiling)
                .map(|(position, kind)| {
                    if is_written(unwritten, position) {
                        SlotView::of(*kind, self.fp.load(layout.stack(position)))
                    } else {
                        SlotView::Unknown
                    }
                })
                .collect(),
        }
    }

    /// `bottom` is where the baseline frame would start.
    fn view_of_state<'a>(self, state: &State, bottom: Fp) -> FrameView<'a> {
        let baseline = self.translation().optimized().baseline_of(state);
        let (layout, kinds) = (baseline.layout, baseline.kinds_at(state.pc.into()));
        let view = |slot: Slot, kind: SlotKind| {
            let variable = state.variables.iter().find(|one| one.slot == slot);
            match variable.map(|variable| variable.value) {
                _ if kind == SlotKind::Unusable => SlotView::Unusable,
                Some(Operand::Slot(home)) => SlotView::of(kind, self.fp.load(home)),
                Some(Operand::Number(_, bits)) => SlotView::of(kind, bits),
                Some(Operand::Object(root)) => SlotView::of(kind, root.0.get().bits().into()),
                Some(Operand::Unallocated(_)) | None => SlotView::Unknown,
            }
        };
        let arguments = state.resumption.arguments;
        let locals = kinds.locals.iter().enumerate();
        let stack = kinds.stack.iter().enumerate();
        FrameView {
            frame: baseline.location(state.pc),
            address: bottom.slot(layout.locals as isize).0,
            locals: locals
                .map(|(index, kind)| view(layout.local(index), *kind))
                .collect(),
            stack: stack
                .take_while(|(position, _)| arguments != Some(layout.stack(*position)))
                .map(|(position, kind)| view(layout.stack(position), *kind))
                .collect(),
        }
    }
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

    /// The reverse, for a value.
    pub(super) fn kind_and_bits(self) -> Option<(Kind, u64)> {
        Some(match self {
            SlotView::Int(value) => (Kind::Int, value.to_slot()),
            SlotView::Long(value) => (Kind::Long, value.to_slot()),
            SlotView::Float(value) => (Kind::Float, value.to_slot()),
            SlotView::Double(value) => (Kind::Double, value.to_slot()),
            SlotView::Reference(object) => {
                let bits = object.map_or(0, |object| object.to_ref().bits());
                (Kind::Reference, bits.into())
            }
            _ => return None,
        })
    }
}
