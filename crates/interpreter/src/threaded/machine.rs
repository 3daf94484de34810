//! The threaded machine: instructions in memory, registers and dispatch.
//!
//! ```text
//! | handler (8) | a (2) | b (2) | c (4) | wide (8), in some instructions |
//! ```
//!
//! There is no loop with a `match` on the opcode. An instruction starts with the address of its
//! *handler*, the function that runs it, and each handler ends by jumping to the next one. That is
//! called *threaded code*. The machine's registers travel along in the processor's.
//!
//! A result goes to the slot that `a` names and also to an *accumulator*, from which optimized code
//! lets the next instruction take it sooner. An accumulator is only ever a copy of a slot, so
//! collections and exceptions need not know about it.
//!
//! A handler's last call is a jump only if the address of none of its locals has been passed to a
//! function that was not inlined. So fast paths are `inline(always)`, and the rest is a [`SlowPath`].
//!
//! The accessors here dereference what they are given. They rest on the invariant of
//! [`threaded`](super), and cannot be named outside it.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use classfile::BasicType;
use heap::Ref;
use runtime::{Arguments, Class, Method, Object, Primitive, Thread, Throws, Value};

use super::activation::{Activation, Fp};
use super::{native, unwind};

/// Where `c` lies in an instruction.
pub const C_BYTES: usize = 12;

/// The address of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Debug)]
#[repr(transparent)]
pub struct Ip(pub usize);

impl Ip {
    #[inline(always)]
    fn read<T>(self, bytes: usize) -> T {
        // SAFETY: the instruction has this operand.
        unsafe { ((self.0 + bytes) as *const T).read() }
    }

    /// The word at `index`, for operands that change while other threads run.
    #[inline(always)]
    pub fn word(self, index: isize) -> &'static AtomicU64 {
        // SAFETY: code is made of atomic words, and lives while any frame or caller refers to it.
        unsafe { &*(self.0 as *const AtomicU64).offset(index) }
    }

    #[inline(always)]
    pub fn handler(self) -> HandlerFn {
        // SAFETY: an instruction starts with its handler.
        unsafe { std::mem::transmute::<usize, HandlerFn>(self.word(0).load(Acquire) as usize) }
    }

    #[inline(always)]
    pub fn a(self) -> isize {
        self.read::<i16>(8).into()
    }

    #[inline(always)]
    pub fn b(self) -> isize {
        self.read::<i16>(10).into()
    }

    #[inline(always)]
    pub fn c(self) -> i32 {
        self.read(12)
    }

    /// `c` as two slots.
    #[inline(always)]
    pub fn c_halves(self) -> [isize; 2] {
        [self.read::<i16>(12).into(), self.read::<i16>(14).into()]
    }

    /// The part of the instruction at `bytes`, where that is a counter or a profile.
    #[inline(always)]
    pub fn cell(self, bytes: usize) -> &'static AtomicU32 {
        // SAFETY: as in `word`.
        unsafe { &*((self.0 + bytes) as *const AtomicU32) }
    }

    /// Adds 1 to the counter at `bytes`. Threads may lose each other's counts, which does no harm.
    #[inline(always)]
    pub fn count(self, bytes: usize) -> u32 {
        let count = self.cell(bytes).load(Relaxed).wrapping_add(1);
        self.cell(bytes).store(count, Relaxed);
        count
    }

    #[inline(always)]
    pub fn wide(self) -> u64 {
        self.read(16)
    }

    /// The word after `wide`, which only calls have.
    #[inline(always)]
    pub fn second_wide(self) -> u64 {
        self.read(24)
    }

    /// Entry `index` of the table of 32-bit numbers that follows `c`.
    #[inline(always)]
    pub fn table(self, index: usize) -> i32 {
        self.read(16 + 4 * index)
    }

    /// The class whose word is in `c`.
    #[inline(always)]
    pub fn class(self) -> &'static Class {
        class_of_word(self.c() as u32)
    }

    /// The `T` that `wide` points to.
    #[inline(always)]
    pub fn record<T>(self) -> &'static T {
        // SAFETY: it belongs to an arena that this code's keeps alive.
        unsafe { &*(self.wide() as *const T) }
    }

    #[inline(always)]
    pub fn offset(self, bytes: i32) -> Ip {
        Ip(self.0.wrapping_add_signed(bytes as isize))
    }

    #[inline(always)]
    pub fn after(self, words: usize) -> Ip {
        Ip(self.0 + 8 * words)
    }

    /// Whether `op` is what the instruction does.
    pub fn is(self, op: Op) -> bool {
        self.word(0).load(Acquire) == op.handler as usize as u64
    }

    /// Changes what the instruction does, once its operands are in place.
    pub fn publish(self, op: Op) {
        self.word(0).store(op.handler as usize as u64, Release);
    }
}

#[inline(always)]
pub fn class_of_word(word: u32) -> &'static Class {
    // SAFETY: code names only classes that its arena keeps alive.
    unsafe { Class::from_word(word) }
}

#[inline(always)]
pub fn method_at(address: u64) -> &'static Method {
    // SAFETY: the address comes from code or from a `ResolvedMethodName`, which keep the method alive.
    unsafe { &*(address as *const Method) }
}

/// The object that a slot refers to, until the next safepoint.
#[inline(always)]
pub fn object<'a>(bits: i32) -> Option<Object<'a>> {
    // SAFETY: the module's invariant.
    unsafe { Object::from_ref(Ref::from_bits(bits as u32)) }
}

/// What `slot` holds, which is of `basic_type`.
pub fn value_in(cx: &Thread, slot: Fp, basic_type: BasicType) -> Value {
    // SAFETY: the module's invariant.
    unsafe { Value::from_slot(cx, basic_type, slot.get(0)) }
}

/// Reads a field or element whose place has been checked.
#[inline(always)]
pub fn load<T: Primitive>(address: usize, order: Ordering) -> T {
    // SAFETY: the module's invariant.
    unsafe {
        match T::TYPE {
            // The same machine instruction, but straight into a floating-point register.
            BasicType::Float | BasicType::Double if order == Relaxed => {
                (address as *const T).read_volatile()
            }
            _ => T::load(address, order),
        }
    }
}

#[inline(always)]
pub fn store<T: Primitive>(address: usize, value: T, order: Ordering) {
    // SAFETY: the module's invariant.
    unsafe { value.store(address, order) }
}

/// The arguments that start at slot `first`.
#[inline(always)]
pub fn arguments<'a>(fp: Fp, first: isize) -> Arguments<'a> {
    // SAFETY: the module's invariant.
    unsafe { Arguments::new(fp.slot(first).0 as *const u64) }
}

#[inline(always)]
pub fn leaf_at(address: u64) -> runtime::Leaf {
    // SAFETY: the encoder put a leaf's address there.
    unsafe { std::mem::transmute::<usize, runtime::Leaf>(address as usize) }
}

/// Stops the compiler from turning a branch into a conditional move, which would trade a
/// well-predicted jump for a dependency in the next dispatch.
#[inline(always)]
pub fn keep_branch() {
    #[cfg(tail_calls)]
    // SAFETY: it does nothing.
    unsafe {
        std::arch::asm!("", options(nomem, nostack, preserves_flags));
    }
}

pub struct Registers<'a> {
    pub ip: Ip,
    pub fp: Fp,
    pub cx: &'a mut Thread,
    /// The accumulator for `int`, `long` and references.
    pub integer: u64,
    /// These two also keep their previous value, as a trip through memory is slower for them.
    pub float: (f32, f32),
    pub double: (f64, f64),
}

impl Registers<'_> {
    /// Ends an instruction that has a result.
    #[inline(always)]
    pub fn produce<T: Primitive>(&mut self, value: T) -> Control {
        self.fp.set(self.ip.a(), value.to_slot());
        self.accumulate(value);
        Control::Next
    }

    #[inline(always)]
    pub fn jump(&mut self, target: Ip) -> Control {
        self.ip = target;
        Control::Jump
    }

    /// Whether `fp` is past the end of the stack, or another thread wants a safepoint.
    #[inline(always)]
    pub fn must_stop_at(&self, fp: Fp) -> bool {
        fp.0 > self.cx.stack().limit()
    }
}

/// The accumulators, of which a value's type chooses one. References are `i32`.
impl Registers<'_> {
    #[inline(always)]
    pub fn accumulator<T: Primitive>(&self) -> T {
        T::from_slot(match T::TYPE {
            BasicType::Float => self.float.0.to_slot(),
            BasicType::Double => self.double.0.to_slot(),
            _ => self.integer,
        })
    }

    /// Only the floating-point accumulators have a previous value.
    #[inline(always)]
    pub fn previous<T: Primitive>(&self) -> T {
        T::from_slot(match T::TYPE {
            BasicType::Float => self.float.1.to_slot(),
            _ => self.double.1.to_slot(),
        })
    }

    #[inline(always)]
    fn accumulate<T: Primitive>(&mut self, value: T) {
        let bits = value.to_slot();
        match T::TYPE {
            BasicType::Float => self.float = (f32::from_slot(bits), self.float.0),
            BasicType::Double => self.double = (f64::from_slot(bits), self.double.0),
            _ => self.integer = bits,
        }
    }
}

/// The rare part of an instruction, which may collect, block and throw. It gets the thread, which
/// stands at the instruction, and one value from the handler. It moves the thread on, or leaves it
/// there to try again, and returns what the accumulators should hold.
pub type SlowPath = fn(&mut Thread, u64) -> Throws<u64>;

/// Where execution goes after a handler.
pub enum Control {
    Next,
    /// To where `ip` now points.
    Jump,
    Slow(SlowPath, u64),
    /// Back to the Rust or machine code that started the machine.
    Exit,
}

/// What one kind of instruction does.
pub trait Handler: Sized + 'static {
    /// Length in words.
    const WORDS: usize = 2;

    fn run(r: &mut Registers) -> Control;
}

/// A superinstruction: `First`, then `Second` without a dispatch. It reads the operands of the two
/// instructions where they stand, so the second can still be jumped to, resumed or blamed.
pub struct Then<First, Second>(PhantomData<(First, Second)>);

impl<First: Handler, Second: Handler> Handler for Then<First, Second> {
    const WORDS: usize = Second::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        match First::run(r) {
            Control::Next => {
                r.ip = r.ip.after(First::WORDS);
                Second::run(r)
            }
            other => other,
        }
    }
}

/// A [`Handler`] as a value.
#[derive(Clone, Copy)]
pub struct Op {
    pub handler: HandlerFn,
    pub words: usize,
    #[cfg(feature = "census")]
    pub name: fn() -> &'static str,
}

#[inline]
pub fn op<I: Handler>() -> Op {
    let op = Op {
        handler: handler::<I>,
        words: I::WORDS,
        #[cfg(feature = "census")]
        name: std::any::type_name::<I>,
    };
    #[cfg(feature = "census")]
    super::census::note_op(op);
    op
}

pub type HandlerFn = fn(Ip, Fp, &mut Thread, u64, (f32, f32), (f64, f64)) -> Outcome;

/// Without tail calls, the registers to go on with.
#[cfg(not(tail_calls))]
pub type Outcome = Option<(Ip, Fp, u64, (f32, f32), (f64, f64))>;
#[cfg(tail_calls)]
pub type Outcome = ();

#[inline(always)]
fn dispatch(r: Registers) -> Outcome {
    #[cfg(tail_calls)]
    return r.ip.handler()(r.ip, r.fp, r.cx, r.integer, r.float, r.double);
    #[cfg(not(tail_calls))]
    return Some((r.ip, r.fp, r.integer, r.float, r.double));
}

#[inline(never)]
fn handler<I: Handler>(
    ip: Ip,
    fp: Fp,
    cx: &mut Thread,
    integer: u64,
    float: (f32, f32),
    double: (f64, f64),
) -> Outcome {
    let mut r = Registers {
        ip,
        fp,
        cx,
        integer,
        float,
        double,
    };
    let flow = I::run(&mut r);
    #[cfg(feature = "census")]
    super::census::count(ip, matches!(flow, Control::Next));
    match flow {
        Control::Next => dispatch(Registers {
            ip: r.ip.after(I::WORDS),
            ..r
        }),
        Control::Jump => dispatch(r),
        Control::Slow(path, detail) => {
            std::hint::cold_path();
            slow_handler(r.ip, r.fp, r.cx, detail, path)
        }
        Control::Exit => Outcome::default(),
    }
}

#[inline(never)]
fn slow_handler(ip: Ip, fp: Fp, cx: &mut Thread, detail: u64, path: SlowPath) -> Outcome {
    Activation { fp, ip }.resume(cx);
    let integer = take_slow_path(cx, detail, path);
    if native::must_leave(cx) {
        return Outcome::default();
    }
    let Activation { fp, ip } = Activation::top(cx);
    dispatch(Registers {
        ip,
        fp,
        cx,
        integer,
        float: (f32::from_slot(integer), 0.0),
        double: (f64::from_slot(integer), 0.0),
    })
}

/// Apart from [`slow_handler`], so that nothing here can cost that its tail call.
#[inline(never)]
fn take_slow_path(cx: &mut Thread, detail: u64, path: SlowPath) -> u64 {
    cx.scope(|cx| {
        path(cx, detail).unwrap_or_else(|thrown| {
            unwind::unwind(cx, thrown);
            0
        })
    })
}

/// Runs from `start` until an instruction exits.
pub fn run(cx: &mut Thread, start: Activation) {
    #[cfg(tail_calls)]
    start.ip.handler()(start.ip, start.fp, cx, 0, (0.0, 0.0), (0.0, 0.0));
    #[cfg(not(tail_calls))]
    {
        let mut next = Some((start.ip, start.fp, 0, (0.0, 0.0), (0.0, 0.0)));
        while let Some((ip, fp, integer, float, double)) = next {
            next = ip.handler()(ip, fp, cx, integer, float, double);
        }
    }
}
