//! Entering and exiting monitors, with the rules of structured locking (JVMS 2.11.10).
//!
//! Each lock record names the frame that entered it, by the address of slot `b`. That tells it from
//! all other frames, inlined ones too. A frame may exit only what it entered, and must have when it ends.

use heap::Ref;
use runtime::{Primitive, Thread, Throws, exception};

use super::object::rooted;
use super::source::{A, Source};
use crate::threaded::activation::Activation;
use crate::threaded::continuation;
use crate::threaded::deoptimize::fail;
use crate::threaded::machine::{Control, Handler, Registers};

#[inline(always)]
fn locking_frame(r: &Registers) -> usize {
    r.fp.slot(r.ip.b()).0
}

/// Enters the monitor of `A`.
pub struct MonitorEnter;

impl Handler for MonitorEnter {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let (bits, frame): (i32, _) = (A::get(r), locking_frame(r));
        // SAFETY: the operand is a reference.
        if unsafe { r.cx.try_enter_monitor(Ref::from_bits(bits as u32), frame) } {
            return Control::Next;
        }
        Control::Slow(enter_slowly, bits.to_slot())
    }
}

fn enter_slowly(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let monitor = rooted(cx, bits)?;
    Ok(continuation::enter_monitor(
        cx,
        monitor,
        MonitorEnter::WORDS,
    ))
}

/// Exits the monitor of `A`.
pub struct MonitorExit;

impl Handler for MonitorExit {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let bits: i32 = A::get(r);
        if r.cx
            .try_exit_monitor(Ref::from_bits(bits as u32), locking_frame(r))
        {
            Control::Next
        } else {
            Control::Slow(exit_slowly, bits.to_slot())
        }
    }
}

fn exit_slowly(cx: &mut Thread, bits: u64) -> Throws<u64> {
    let (top, monitor) = (Activation::top(cx), rooted(cx, bits)?);
    cx.exit_monitor_entered_by(monitor, Some(top.fp.slot(top.ip.b()).0))?;
    Ok(top.finish(cx, MonitorExit::WORDS))
}

/// Comes before each return of a method that has a `monitorenter`.
pub struct CheckUnlocked;

impl Handler for CheckUnlocked {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        match r.cx.locks().last() {
            Some(record) if record.entered_by == locking_frame(r) => Control::Slow(
                |cx, _| fail(cx, |cx| cx.throw_plain(exception::ILLEGAL_MONITOR_STATE)),
                0,
            ),
            _ => Control::Next,
        }
    }
}
