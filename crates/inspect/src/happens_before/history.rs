//! The values that a variable has had, and which of them a thread may still read.
//!
//! A value is out of a thread's reach once the thread must see that it was overwritten. That is so if
//! it sees the overwriting write, or sees a read that got the newer value.

use runtime::{Field, Global, Thread, Value};

use super::actor::View;
use super::clock::{Clock, Epoch};
use super::shadow::Shadow;

/// A loop that waits on a stale value sees it this often at most.
const MOST_READS: u32 = 10_000;

pub struct History {
    /// `None` for an element.
    pub field: Option<&'static Field>,
    /// Oldest first. The latest value is in the heap.
    pub formers: Vec<Former>,
}

pub struct Former {
    value: Kept,
    /// Counts the variable's values.
    pub serial: u64,
    /// What a reader of this value is passed along with it.
    pub passed: Clock,
    pub overwritten: Epoch,
    /// How often it has been read since.
    pub reads: u32,
    /// Each thread's first plain and first other read of the value that replaced this one.
    sightings: Vec<Sighting>,
}

enum Kept {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// The object is not kept alive.
    Reference(Option<Global>),
}

#[derive(Clone, Copy)]
pub struct Sighting {
    pub epoch: Epoch,
    pub is_plain: bool,
}

impl Former {
    pub fn new(cx: &Thread, value: Value, serial: u64, passed: Clock, now: Epoch) -> Former {
        let value = match value {
            Value::Int(value) => Kept::Int(value),
            Value::Long(value) => Kept::Long(value),
            Value::Float(value) => Kept::Float(value),
            Value::Double(value) => Kept::Double(value),
            Value::Reference(Some(handle)) => Kept::Reference(Some(Global::weak(cx.get(handle)))),
            Value::Reference(None) | Value::Void => Kept::Reference(None),
        };
        Former {
            value,
            serial,
            passed,
            overwritten: now,
            reads: 0,
            sightings: Vec::new(),
        }
    }

    /// `None` if it was an object that has been collected.
    pub fn value(&self, cx: &Thread) -> Option<Value> {
        Some(match &self.value {
            Kept::Int(value) => Value::Int(*value),
            Kept::Long(value) => Value::Long(*value),
            Kept::Float(value) => Value::Float(*value),
            Kept::Double(value) => Value::Double(*value),
            Kept::Reference(None) => Value::NULL,
            Kept::Reference(Some(object)) => cx.handle(object.get(cx)?).into(),
        })
    }

    /// Notes a read of the value that replaced this one.
    pub fn note_successor_read(&mut self, read: Sighting) {
        let is_alike = |other: &Sighting| {
            (other.epoch.lane(), other.is_plain) == (read.epoch.lane(), read.is_plain)
        };
        if !self.sightings.iter().any(is_alike) {
            self.sightings.push(read);
        }
    }
}

impl History {
    /// The index of the oldest former value that a thread with this view may read. All later ones may be too.
    pub fn first_readable(&self, holder: &Shadow, view: &View, is_plain: bool) -> usize {
        let is_binding = |read: &Sighting| {
            // A thread's plain reads may be reordered, unless a fence stands between them.
            if is_plain && read.is_plain && view.is_own(read.epoch) {
                view.before_acquire_fence.covers(read.epoch)
            } else {
                view.clock.sees(read.epoch)
            }
        };
        let is_out_of_reach = |former: &Former| {
            view.clock.sees(former.overwritten)
                || holder.frozen.follows(former.overwritten)
                || former.sightings.iter().any(is_binding)
                || former.reads >= MOST_READS
        };
        let last = self.formers.iter().rposition(is_out_of_reach);
        last.map_or(0, |index| index + 1)
    }
}
