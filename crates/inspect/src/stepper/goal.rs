//! Where to stop next, besides at the points.

use classfile::BasicType;
use interpreter::{SlotView, Step};
use runtime::{Location, Thread};

use super::points::Point;
use crate::datum::Datum;
use crate::listing::Listing;
use crate::program;

pub enum Goal {
    /// The first bytecode of the main method.
    Entry,
    None,
    /// None, but this many stops at points are to be passed first.
    Pass(u64),
    /// Any thread's next bytecode.
    Interrupt,
    Move(Move),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Bytecode,
    Line,
    /// A line after this one, or the end of the call.
    LineAfter(u16),
    /// A bytecode, after which the returned value is shown.
    Return(BasicType),
}

/// One Java thread's way through `count` units.
pub struct Move {
    pub thread: i64,
    pub unit: Unit,
    pub count: u64,
    /// Where the last unit ended.
    pub from: Position,
    /// Frames above this height are passed over.
    pub ceiling: Option<usize>,
    /// A place at which the move ends early.
    pub target: Option<Point>,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// Greater for a callee than for its caller.
    pub height: usize,
    frame: Location,
}

impl Position {
    /// Of the frame at `depth` and `address`. A virtual thread's frames change address with its
    /// carrier, so they are counted.
    pub fn of(thread: &Thread, frame: Location, depth: usize, address: usize) -> Position {
        if !thread.is_virtual() {
            return Position {
                height: address,
                frame,
            };
        }
        let mut count = 0;
        thread.find_frame(|frame| {
            count += 1;
            if frame.starts_continuation() {
                Some(())
            } else {
                None
            }
        });
        Position {
            height: usize::max(count, depth + 1) - depth,
            frame,
        }
    }
}

impl Move {
    /// Notes a step, and says whether it ends the move.
    pub fn ends_at(&mut self, cx: &Thread, step: Step, listing: &Listing) -> bool {
        if self.thread != program::thread_id(cx) {
            return false;
        }
        if self
            .target
            .as_ref()
            .is_some_and(|it| it.is_at(step, listing))
        {
            return true;
        }
        let here = Position::of(cx, step.frame, 0, step.address());
        if self.ceiling.is_some_and(|ceiling| here.height > ceiling) {
            return false;
        }
        let before = std::mem::replace(&mut self.from, here);
        let line = |position: Position| listing.op(position.frame.pc).line;
        let is_same_call = (here.height, here.frame.method) == (before.height, before.frame.method);
        // A jump back within one line starts it anew.
        let is_same_line = is_same_call
            && here.frame.pc > before.frame.pc
            && line(here).is_some_and(|here| Some(here) == line(before));
        if self.unit == Unit::Line && is_same_line {
            return false;
        }
        if let Unit::LineAfter(last) = self.unit
            && is_same_call
            && line(here) <= Some(last)
        {
            return false;
        }
        self.ceiling = self.ceiling.map(|_| here.height);
        self.count -= 1;
        self.count == 0
    }

    /// What the finished call has returned, if this step follows its return.
    pub fn result(&self, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        let (Unit::Return(declared), pc) = (self.unit, step.frame.pc) else {
            return None;
        };
        let is_after_call = pc > 0 && listing.code.handlers().all(|entry| entry.handler != pc);
        let top = step.stack(cx).rfind(|slot| *slot != SlotView::Unusable)?;
        if declared == BasicType::Void || !is_after_call {
            return None;
        }
        Some(format!("Returned {}", Datum(top, declared).brief(cx)))
    }
}
