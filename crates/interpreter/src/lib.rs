//! The interpreter: translates bytecode into threaded instructions, and runs them on frames.
//!
//! Start with [`frame`] for the stack's layout, [`machine`] for how instructions run, [`ops`] for
//! what they do, and [`translate`] for how bytecode becomes them.

#[cfg(feature = "census")]
#[expect(unsafe_code)]
mod census;
#[expect(unsafe_code)]
mod code;
#[expect(unsafe_code)]
mod continuation;
mod entry;
#[expect(unsafe_code)]
mod frame;
mod frame_map;
#[expect(unsafe_code)]
mod linkage;
#[expect(unsafe_code)]
mod machine;
mod observer;
#[expect(unsafe_code)]
mod ops;
mod resolved;
mod stack_fold;
#[expect(unsafe_code)]
mod tiers;
mod translate;
mod unwind;
mod watch;

use std::ops::ControlFlow;
use std::sync::OnceLock;

use heap::ReferenceCell;
use runtime::{Engine, Location, Method, Object, Thread, Throws, Value};

pub use observer::{FrameView, OBSERVERS, Observer, SlotView, Step, frame_views};
pub use stack_fold::{Position, fold_stack};
pub use tiers::reconsider_observed;
pub use translate::listing;
pub use watch::{PROBES_ARMED, Probe, WATCHER, Watcher};

/// How methods are translated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// One instruction per bytecode.
    Plain,
    /// Operands folded, and hot methods translated again with inlining and superinstructions.
    #[default]
    Fused,
}

static MODE: OnceLock<Mode> = OnceLock::new();

/// The [`Engine`]. Like the VM, there is one per process.
pub struct Interpreter(());

impl Interpreter {
    pub fn new(mode: Mode) -> Interpreter {
        MODE.get_or_init(|| mode);
        Interpreter(())
    }
}

// SAFETY: the frame maps give each slot that holds a live reference.
#[expect(unsafe_code)]
unsafe impl Engine for Interpreter {
    unsafe fn invoke(
        &self,
        cx: &mut Thread,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value> {
        entry::invoke(cx, method, arguments)
    }

    unsafe fn prepare(&self, cx: &Thread, method: &'static Method) -> bool {
        code::Start::of(method).is_none() && tiers::translate_verified(cx, method).is_some()
    }

    fn walk(&self, thread: &Thread, visit: &mut dyn FnMut(Location) -> ControlFlow<()>) {
        _ = frame::Activation::all(thread)
            .flat_map(|activation| activation.frames())
            .try_for_each(visit);
    }

    fn reference_in_local<'a>(
        &self,
        thread: &'a Thread,
        depth: usize,
        index: usize,
    ) -> Option<Object<'a>> {
        match frame_views(thread).nth(depth)?.locals.get(index)? {
            SlotView::Reference(object) => *object,
            _ => None,
        }
    }

    fn frozen_frames(&self, continuation: Object<'_>) -> Vec<Location> {
        continuation::frozen_frames(continuation)
    }

    unsafe fn roots(&self, thread: &Thread, visit: &mut dyn FnMut(&ReferenceCell)) {
        frame_map::visit_references(frame::Activation::all(thread), visit);
    }

    fn stack_top(&self, thread: &Thread) -> usize {
        // A small frame may end below its caller's operand stack, but nothing there is in use.
        frame::Activation::all(thread)
            .next()
            .map_or(0, |top| top.end().0)
    }
}
