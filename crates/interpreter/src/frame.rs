//! Frames on a thread's VM stack. Slots are 64 bits wide and carry no tags.
//!
//! ```text
//!  caller's operand stack |
//!              | arguments | other locals | call | caller | code | operand stack ...
//!              |<-------- locals -------->| 0      1        2      3
//!                                         ^ fp
//! ```
//!
//! The arguments are the top of the caller's operand stack, so a call copies nothing. `call` is the
//! instruction that made the call, which serves as return address; `code` leads to the method and
//! its constant pool. A synchronized method keeps its monitor in slot 3. The frame of an inlined
//! method lies within its caller's operand stack, without a header.
//!
//! Where Rust calls Java there is an *entry frame*, which has no locals and no code.

use runtime::{Location, Thread};

use crate::code::{Code, Site, Start};
use crate::machine::{Ip, Word};

pub const HEADER_SLOTS: usize = 3;

/// The address of a frame's header, or of any slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Debug)]
#[repr(transparent)]
pub struct Fp(pub usize);

impl Fp {
    #[inline(always)]
    pub fn slot(self, index: isize) -> Fp {
        Fp(self.0.wrapping_add_signed(index * 8))
    }

    #[inline(always)]
    pub fn get(self, index: isize) -> u64 {
        // SAFETY: callers name slots of frames on a live stack, whose thread is this one or stopped.
        unsafe { (self.0 as *const u64).offset(index).read() }
    }

    /// Reads no more of the slot than `T` needs.
    #[inline(always)]
    pub fn read<T: Word>(self, index: isize) -> T {
        const {
            assert!(
                cfg!(target_endian = "little"),
                "a narrow value is the low half of its slot"
            )
        };
        // SAFETY: as in `get`; any bits are a valid number.
        unsafe { (self.slot(index).0 as *const T).read() }
    }

    /// Always writes the whole slot, since reading more than was just written stalls the processor.
    #[inline(always)]
    pub fn set(self, index: isize, value: u64) {
        // SAFETY: as in `get`.
        unsafe { (self.0 as *mut u64).offset(index).write(value) }
    }

    #[inline(always)]
    pub fn link(self, caller: Activation, code: Option<Start>) {
        self.set(0, caller.ip.0 as u64);
        self.set(1, caller.fp.0 as u64);
        self.set(2, code.map_or(0, |start| start.0.0 as u64));
    }

    #[inline(always)]
    pub fn caller(self) -> Activation {
        Activation {
            ip: Ip(self.get(0) as usize),
            fp: Fp(self.get(1) as usize),
        }
    }

    /// `None` for an entry frame.
    #[inline(always)]
    pub fn start(self) -> Option<Start> {
        Some(Start(Ip(self.get(2) as usize))).filter(|start| start.0.0 != 0)
    }

    /// The code of a frame that is not an entry frame.
    #[inline(always)]
    pub fn code(self) -> &'static Code {
        Start(Ip(self.get(2) as usize)).code()
    }
}

/// A frame and the instruction at which it stands.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Activation {
    pub fp: Fp,
    pub ip: Ip,
}

impl Activation {
    /// Where the thread stands. This is current only in Rust code, not in handlers.
    #[inline(always)]
    pub fn top(thread: &Thread) -> Activation {
        Activation {
            fp: Fp(thread.stack().frame),
            ip: Ip(thread.stack().instruction),
        }
    }

    #[inline(always)]
    pub fn resume(self, cx: &mut Thread) {
        // SAFETY: an activation is a frame and its instruction.
        unsafe { cx.set_top_frame(self.fp.0, self.ip.0) };
    }

    /// Ends a slow path by moving on past an instruction of `words`.
    pub fn finish(self, cx: &mut Thread, words: usize) -> u64 {
        Activation {
            ip: self.ip.after(words),
            ..self
        }
        .resume(cx);
        0
    }

    /// Like [`Activation::finish`], for an instruction with a result.
    pub fn produce(self, cx: &mut Thread, words: usize, result: u64) -> u64 {
        self.fp.set(self.ip.a(), result);
        self.finish(cx, words);
        result
    }

    /// The thread's activations, innermost first, entry frames included.
    pub fn all(thread: &Thread) -> impl Iterator<Item = Activation> + use<> {
        Activation::top(thread).and_callers()
    }

    pub fn and_callers(self) -> impl Iterator<Item = Activation> {
        let exists = |activation: &Activation| activation.fp.0 != 0;
        std::iter::successors(Some(self).filter(exists), move |activation| {
            Some(activation.fp.caller()).filter(exists)
        })
    }

    pub fn is_entry(self) -> bool {
        self.fp.start().is_none()
    }

    pub fn site(self) -> &'static Site {
        self.fp.code().site_at(self.ip)
    }

    /// The Java frames that this activation stands for: any inlined ones, then its method's own.
    pub fn frames(self) -> impl Iterator<Item = Location> {
        let scopes = self
            .fp
            .start()
            .map(|start| start.code().scopes_at(self.site()));
        scopes.into_iter().flatten().map(|(frame, _)| frame)
    }

    /// The innermost of those.
    pub fn frame(self) -> Location {
        self.frames().next().expect("not an entry frame")
    }

    /// The frame's first local.
    pub fn bottom(self) -> Fp {
        self.fp.slot(
            -self
                .fp
                .start()
                .map_or(0, |start| start.code().locals as isize),
        )
    }

    /// The first slot past the frame.
    pub fn end(self) -> Fp {
        self.fp.slot(
            self.fp
                .start()
                .map_or(HEADER_SLOTS + 1, |start| start.code().extent) as isize,
        )
    }

    /// The slot with the monitor of a synchronized method, once it has one.
    pub fn monitor(self) -> Option<Fp> {
        let code = self.fp.start()?.code();
        code.locked_from
            .filter(|&offset| self.ip >= code.at(offset))
            .map(|_| self.fp.slot(HEADER_SLOTS as isize))
    }
}
