//! [Frames](crate::frame) as they lie on a thread's VM stack.
//!
//! Where Rust calls Java there is an *entry frame*, which has a header but no method.

use runtime::{Location, Primitive, Thread};

use super::machine::Ip;
use super::translation::{Site, Start, Translation};
use crate::frame::{CALLER, HEADER_SLOTS, MONITOR, RETURN_ADDRESS, Slot, TRANSLATION};
use crate::ir::StateId;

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
    pub fn read<T: Primitive>(self, index: isize) -> T {
        const {
            assert!(
                cfg!(target_endian = "little"),
                "a narrow value is the low half of its slot"
            )
        };
        if size_of::<T>() < 4 {
            return T::from_slot(self.get(index));
        }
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
    pub fn at(self, slot: Slot) -> Fp {
        self.slot(slot.0 as isize)
    }

    #[inline(always)]
    pub fn load(self, slot: Slot) -> u64 {
        self.get(slot.0 as isize)
    }

    #[inline(always)]
    pub fn store(self, slot: Slot, value: u64) {
        self.set(slot.0 as isize, value);
    }

    /// Writes the header.
    #[inline(always)]
    pub fn link(self, caller: Activation, start: Option<Start>) {
        self.set_caller(caller);
        self.store(TRANSLATION, start.map_or(0, Start::bits));
    }

    #[inline(always)]
    pub fn set_caller(self, caller: Activation) {
        self.store(RETURN_ADDRESS, caller.ip.0 as u64);
        self.store(CALLER, caller.fp.0 as u64);
    }

    #[inline(always)]
    pub fn caller(self) -> Activation {
        Activation {
            ip: Ip(self.load(RETURN_ADDRESS) as usize),
            fp: Fp(self.load(CALLER) as usize),
        }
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

    /// Makes this the place where the thread goes on.
    #[inline(always)]
    pub fn resume(self, cx: &mut Thread) {
        // SAFETY: an activation is a frame and its instruction.
        unsafe { cx.set_top_frame(self.fp.0, self.ip.0) };
    }

    /// The same frame, at another instruction.
    #[inline(always)]
    pub fn at(self, ip: Ip) -> Activation {
        Activation { ip, ..self }
    }

    /// The same frame, at an instruction of another translation that lays it out alike.
    pub fn move_to(self, translation: &Translation, ip: Ip) -> Activation {
        self.fp.store(TRANSLATION, translation.start().bits());
        self.at(ip)
    }

    /// Ends a slow path by moving on past an instruction of `words`.
    pub fn finish(self, cx: &mut Thread, words: usize) -> u64 {
        self.at(self.ip.after(words)).resume(cx);
        0
    }

    /// Like [`Activation::finish`], for an instruction with a result.
    pub fn produce(self, cx: &mut Thread, words: usize, result: u64) -> u64 {
        self.fp.set(self.ip.a(), result);
        self.finish(cx, words);
        result
    }

    /// The activations on the thread's stack, innermost first, entry frames included.
    pub fn all(thread: &Thread) -> impl Iterator<Item = Activation> + use<> {
        Activation::top(thread).and_callers()
    }

    pub fn and_callers(self) -> impl Iterator<Item = Activation> {
        let exists = |activation: &Activation| activation.fp.0 != 0;
        std::iter::successors(Some(self).filter(exists), move |activation| {
            Some(activation.fp.caller()).filter(exists)
        })
    }

    #[inline]
    pub fn is_entry(self) -> bool {
        self.fp.load(TRANSLATION) == 0
    }

    /// The code of a frame that is not an entry frame.
    #[inline(always)]
    pub fn translation(self) -> &'static Translation {
        Start::from_bits(self.fp.load(TRANSLATION)).translation()
    }

    #[inline(always)]
    pub fn site(self) -> Site {
        self.translation().site_at(self.ip)
    }

    /// `None` unless the code is optimized.
    #[inline]
    pub fn state(self) -> Option<StateId> {
        match self.site() {
            Site::Optimized(state) => Some(state),
            Site::Bytecode { .. } => None,
        }
    }

    /// The Java frames that this activation stands for: any inlined ones, then its method's own.
    #[inline(always)]
    pub fn frames(self) -> impl Iterator<Item = Location> {
        let mut next = (!self.is_entry()).then(|| self.site());
        std::iter::from_fn(move || {
            let site = next?;
            let (location, caller) = self.translation().describe(site);
            next = caller;
            Some(location)
        })
    }

    /// The innermost of those.
    #[inline]
    pub fn location(self) -> Location {
        self.translation().describe(self.site()).0
    }

    /// The frame's first local variable.
    pub fn bottom(self) -> Fp {
        if self.is_entry() {
            return self.fp;
        }
        self.fp.at(self.translation().layout.local(0))
    }

    /// The first slot past the frame.
    pub fn end(self) -> Fp {
        if self.is_entry() {
            return self.fp.slot(HEADER_SLOTS as isize + 1);
        }
        self.fp.slot(self.translation().extent as isize)
    }

    /// In code that is not optimized: the slot with a synchronized method's monitor, once it has one.
    pub fn monitor(self) -> Option<Fp> {
        let translation = self.translation();
        let locked_from = translation.at(translation.locked_from?);
        (self.ip >= locked_from).then(|| self.fp.at(MONITOR))
    }
}
