//! The seam for tools that watch bytecodes run. Methods that no tool observes pay nothing for it.
//! For the VM's other events, see [`runtime::Listener`].

use classfile::Kind;
use classfile::flow::SlotKind;
use runtime::{Location, Method, Object, Primitive, Registry, Thread, Throws};

use crate::frame::{Activation, Fp};
use crate::machine::{Flow, Instruction, Registers, object};

pub trait Observer: Send + Sync {
    /// Asked when `method` is translated or could be inlined. An observed method runs as plain
    /// code, and is never inlined or replaced by an intrinsic.
    fn observes(&self, method: &'static Method) -> bool;

    /// Whether `observes` may change its mind. If so, nothing is inlined.
    fn may_observe_more(&self) -> bool {
        false
    }

    /// Called before each bytecode of a method that this observes. It may block and collect.
    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()>;
}

/// They see each step in the order in which they were added.
pub static OBSERVERS: Registry<dyn Observer> = Registry::empty();

/// One bit for each observer of the method.
pub(crate) fn observers_of(method: &'static Method) -> i16 {
    OBSERVERS
        .iter()
        .enumerate()
        .map(|(bit, observer)| i16::from(observer.observes(method)) << bit)
        .sum()
}

pub(crate) fn observes(method: &'static Method) -> bool {
    observers_of(method) != 0
}

pub(crate) fn allows_inlining(method: &'static Method) -> bool {
    OBSERVERS
        .iter()
        .all(|observer| !observer.may_observe_more() && !observer.observes(method))
}

/// Shows the bytecode at offset `c` to the observers in `a`.
pub(crate) struct Observe;

impl Instruction for Observe {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(
            |cx, _| {
                let top = Activation::top(cx);
                let step = Step {
                    frame: Location::new(top.fp.code().method, top.ip.c() as u32),
                    top,
                };
                for (_, observer) in OBSERVERS
                    .iter()
                    .enumerate()
                    .filter(|(bit, _)| top.ip.a() >> bit & 1 != 0)
                {
                    observer.step(cx, step)?;
                }
                Ok(top.finish(cx, Observe::WORDS))
            },
            0,
        )
    }
}

/// The innermost frame, before a bytecode. Valid only during [`Observer::step`], but there even
/// across collections. Reading a slot takes constant time.
#[derive(Clone, Copy)]
pub struct Step {
    pub frame: Location,
    top: Activation,
}

impl Step {
    /// As [`FrameView::address`].
    pub fn address(self) -> usize {
        self.top.fp.0
    }

    /// One entry per JVM slot.
    pub fn locals(
        self,
        cx: &Thread,
    ) -> impl DoubleEndedIterator<Item = SlotView<'_>> + ExactSizeIterator {
        self.view(
            cx,
            self.top.bottom(),
            &self.top.kinds_at(self.frame.pc).locals,
        )
    }

    /// One entry per JVM slot, bottom first.
    pub fn stack(
        self,
        cx: &Thread,
    ) -> impl DoubleEndedIterator<Item = SlotView<'_>> + ExactSizeIterator {
        let first = self.top.fp.slot(self.top.fp.code().stack_base());
        self.view(cx, first, &self.top.kinds_at(self.frame.pc).stack)
    }

    fn view<'a>(
        self,
        cx: &'a Thread,
        first: Fp,
        kinds: &'static [SlotKind],
    ) -> impl DoubleEndedIterator<Item = SlotView<'a>> + ExactSizeIterator {
        assert_eq!(Activation::top(cx), self.top, "a step that is over");
        kinds
            .iter()
            .enumerate()
            .map(move |(slot, kind)| SlotView::of(*kind, first.get(slot as isize)))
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
    pub frame: Location,
    /// Higher for a callee than for its caller. An inlined frame has its caller's.
    pub address: usize,
    pub locals: Vec<SlotView<'a>>,
    pub stack: Vec<SlotView<'a>>,
}

/// The frames of the current or a stopped thread, innermost first.
pub fn frame_views(thread: &Thread) -> impl Iterator<Item = FrameView<'_>> {
    let mut ceiling = Fp(usize::MAX);
    Activation::all(thread).flat_map(move |activation| {
        let ceiling = std::mem::replace(&mut ceiling, activation.bottom());
        let view = move |slots: Vec<(isize, Option<SlotKind>)>| {
            let own = slots
                .into_iter()
                .filter(|(slot, _)| activation.fp.slot(*slot) < ceiling);
            own.map(|(slot, kind)| {
                kind.map_or(SlotView::Unknown, |kind| {
                    SlotView::of(kind, activation.fp.get(slot))
                })
            })
            .collect()
        };
        let layouts = if activation.is_entry() {
            Vec::new()
        } else {
            activation.layouts()
        };
        layouts.into_iter().map(move |layout| FrameView {
            frame: layout.frame,
            address: activation.fp.0,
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
