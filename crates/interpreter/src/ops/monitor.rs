//! Entering and exiting monitors, with the rules of structured locking (JVMS 2.11.10).
//!
//! Each lock record names its *taker*: the address of slot `b`, which tells the Java frame from
//! all others, inlined ones too. A frame may exit only what it took, and must have when it ends.

use std::marker::PhantomData;

use heap::Ref;
use runtime::{Primitive, Thread, Throws, exception};

use super::object::rooted;
use super::source::{A, Source};
use crate::frame::{Activation, HEADER_SLOTS};
use crate::machine::{Flow, Instruction, Registers};

#[inline(always)]
fn taker(r: &Registers) -> usize {
    r.fp.slot(r.ip.b()).0
}

/// Enters the monitor of `S`. For a synchronized `METHOD`, also keeps it in the frame.
pub struct MonitorEnter<S, const METHOD: bool>(PhantomData<S>);

impl<S: Source, const METHOD: bool> Instruction for MonitorEnter<S, METHOD> {
    const WORDS: usize = S::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let bits: i32 = S::get(r);
        if METHOD {
            r.fp.set(HEADER_SLOTS as isize, bits.to_slot());
        }
        let frame = taker(r);
        // SAFETY: the operand is a reference.
        if unsafe { r.cx.try_enter_monitor(Ref::from_bits(bits as u32), frame) } {
            return Flow::Next;
        }
        Flow::Slow(enter_slowly, (Self::WORDS as u64) << 32 | bits.to_slot())
    }
}

fn enter_slowly(cx: &mut Thread, detail: u64) -> Throws<u64> {
    let monitor = rooted(cx, detail)?;
    let words = (detail >> 32) as usize;
    Ok(crate::continuation::enter_monitor(cx, monitor, words))
}

/// Exits the monitor of `A`.
pub struct MonitorExit;

impl Instruction for MonitorExit {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let bits: i32 = A::get(r);
        if r.cx.try_exit_monitor(Ref::from_bits(bits as u32), taker(r)) {
            Flow::Next
        } else {
            Flow::Slow(exit_slowly, bits.to_slot())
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

impl Instruction for CheckUnlocked {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        match r.cx.locks().last() {
            Some(record) if record.entered_by == taker(r) => Flow::Slow(
                |cx, _| Err(cx.throw_plain(exception::ILLEGAL_MONITOR_STATE)),
                0,
            ),
            _ => Flow::Next,
        }
    }
}
