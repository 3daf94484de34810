//! The frames of the last bytecodes, for `back`. Only frames are kept, not the heap.
//!
//! Invariant: each reference here is current, since [`Past::follow`] runs in every collection.

use std::collections::VecDeque;

use heap::{Collection, Ref};
use interpreter::{FrameView, SlotView, Step};
use runtime::{Location, Object, Thread};

use crate::{program, tables};

pub const MOST_STEPS: usize = 10_000;
/// Very large frames leave room for fewer steps.
const MOST_SLOTS: usize = 1 << 20;

/// A [`SlotView`] that can outlive a collection.
#[derive(Clone, Copy)]
enum Kept {
    Unusable,
    Collected,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Ref),
    ReturnAddress(u32),
}

struct Entry {
    thread: i64,
    frame: Location,
    locals: usize,
    stack: usize,
}

#[derive(Default)]
pub struct Past {
    /// Oldest first.
    entries: VecDeque<Entry>,
    /// Each entry's locals and then its operand stack.
    slots: VecDeque<Kept>,
}

impl Kept {
    fn of(slot: SlotView<'_>) -> Kept {
        match slot {
            SlotView::Unusable | SlotView::Unknown => Kept::Unusable,
            SlotView::Int(value) => Kept::Int(value),
            SlotView::Long(value) => Kept::Long(value),
            SlotView::Float(value) => Kept::Float(value),
            SlotView::Double(value) => Kept::Double(value),
            SlotView::Reference(object) => {
                Kept::Reference(object.map_or(Ref::NULL, Object::to_ref))
            }
            SlotView::ReturnAddress(pc) => Kept::ReturnAddress(pc),
        }
    }
}

impl Past {
    pub fn record(&mut self, cx: &Thread, step: Step) {
        while (self.entries.len() > MOST_STEPS || self.slots.len() > MOST_SLOTS)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.slots.drain(..oldest.locals + oldest.stack);
        }
        let (locals, stack) = (step.locals(cx), step.stack(cx));
        self.entries.push_back(Entry {
            thread: program::thread_id(cx),
            frame: step.frame,
            locals: locals.len(),
            stack: stack.len(),
        });
        self.slots.extend(locals.chain(stack).map(Kept::of));
    }

    /// The frames of the thread with this id, before each of its last bytecodes, latest first. An
    /// object that has since been collected is `Unknown`.
    pub fn of<'a>(&self, _cx: &'a Thread, thread: i64) -> impl Iterator<Item = FrameView<'a>> {
        let view = |slot: &Kept| match *slot {
            Kept::Unusable => SlotView::Unusable,
            Kept::Collected => SlotView::Unknown,
            Kept::Int(value) => SlotView::Int(value),
            Kept::Long(value) => SlotView::Long(value),
            Kept::Float(value) => SlotView::Float(value),
            Kept::Double(value) => SlotView::Double(value),
            Kept::ReturnAddress(pc) => SlotView::ReturnAddress(pc),
            // SAFETY: the module's invariant, and no collection comes while the thread is borrowed.
            Kept::Reference(object) => SlotView::Reference(unsafe { Object::from_ref(object) }),
        };
        let mut start = self.slots.len();
        self.entries.iter().rev().filter_map(move |entry| {
            start -= entry.locals + entry.stack;
            if entry.thread != thread {
                return None;
            }
            let mut slots = self.slots.range(start..).map(view);
            Some(FrameView {
                frame: entry.frame,
                address: 0,
                locals: slots.by_ref().take(entry.locals).collect(),
                stack: slots.take(entry.stack).collect(),
            })
        })
    }

    pub fn follow(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        let is_unloaded = |entry: &Entry| entry.frame.method.class().arena.is_dead(forward);
        if collection == Collection::Full && self.entries.iter().any(is_unloaded) {
            *self = Past::default();
        }
        for slot in &mut self.slots {
            if let Kept::Reference(object) = *slot
                && !object.is_null()
            {
                let moved = tables::moved(collection, forward, object);
                *slot = moved.map_or(Kept::Collected, Kept::Reference);
            }
        }
    }
}
