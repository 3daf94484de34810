//! The threaded machine: instructions, registers and dispatch.
//!
//! ```text
//! | handler (8) | a (2) | b (2) | c (4) | wide (8), in some instructions |
//! ```
//!
//! Each handler does its work and jumps to the next one, passing the machine's registers in the
//! processor's. A result goes to the slot that `a` names and also to an *accumulator*, from which
//! the next instruction can take it sooner. An accumulator is only ever a copy of a slot, so
//! collections and exceptions need not know about it.
//!
//! A handler's last call is a jump only if the address of none of its locals has been passed to a
//! function that was not inlined. So fast paths are `inline(always)`, and the rest is a [`SlowPath`].
//!
//! The accessors here have safe signatures but rest on one invariant: instructions come from the
//! translator, from verified bytecode. So operands name slots of the current frame, slots hold what
//! the instruction expects, and references are null or current.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};

use classfile::BasicType;
use heap::Ref;
use runtime::{Arguments, Class, Method, Object, Primitive, Thread, Throws, Value};

use crate::frame::{Activation, Fp};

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
    pub fn handler(self) -> Handler {
        // SAFETY: an instruction starts with its handler.
        unsafe { std::mem::transmute::<usize, Handler>(self.word(0).load(Acquire) as usize) }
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

    /// `c`, where it is a counter or not yet final.
    #[inline(always)]
    pub fn c_cell(self) -> &'static AtomicI32 {
        // SAFETY: as in `word`.
        unsafe { &*((self.0 + 12) as *const AtomicI32) }
    }

    #[inline(always)]
    pub fn wide(self) -> u64 {
        self.read(16)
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
    // SAFETY: the translator put a leaf's address there.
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
    pub fn produce<T: Word>(&mut self, value: T) -> Flow {
        self.fp.set(self.ip.a(), value.to_slot());
        value.accumulate(self);
        Flow::Next
    }

    #[inline(always)]
    pub fn jump(&mut self, target: Ip) -> Flow {
        self.ip = target;
        Flow::Jump
    }

    /// Whether `fp` is past the end of the stack, or another thread wants a safepoint.
    #[inline(always)]
    pub fn must_stop_at(&self, fp: Fp) -> bool {
        fp.0 > self.cx.stack().limit()
    }
}

/// A type that has an accumulator. References are `i32`.
pub trait Word: Primitive + PartialOrd {
    fn accumulator(registers: &Registers) -> Self;
    fn accumulate(self, registers: &mut Registers);

    /// The translator asks for it only of floating-point types.
    #[inline(always)]
    fn previous(registers: &Registers) -> Self {
        Self::accumulator(registers)
    }
}

macro_rules! words {
    ($($integer:ty),*; $($float:ty: $register:ident),*) => {
        $(impl Word for $integer {
            #[inline(always)]
            fn accumulator(registers: &Registers) -> Self {
                Self::from_slot(registers.integer)
            }

            #[inline(always)]
            fn accumulate(self, registers: &mut Registers) {
                registers.integer = self.to_slot();
            }
        })*
        $(impl Word for $float {
            #[inline(always)]
            fn accumulator(registers: &Registers) -> Self {
                registers.$register.0
            }

            #[inline(always)]
            fn previous(registers: &Registers) -> Self {
                registers.$register.1
            }

            #[inline(always)]
            fn accumulate(self, registers: &mut Registers) {
                registers.$register = (self, registers.$register.0);
            }
        })*
    };
}

words!(i32, i64; f32: float, f64: double);

/// The rare part of an instruction, which may collect, block and throw. It gets the thread, which
/// stands at the instruction, and one value from the handler. It moves the thread on, or leaves it
/// there to try again, and returns what the accumulators should hold.
pub type SlowPath = fn(&mut Thread, u64) -> Throws<u64>;

pub enum Flow {
    Next,
    /// To where `ip` now points.
    Jump,
    Slow(SlowPath, u64),
    /// Back to the Rust code that called Java.
    Exit,
}

pub trait Instruction: Sized + 'static {
    /// Length in words.
    const WORDS: usize = 2;

    fn run(r: &mut Registers) -> Flow;
}

/// A superinstruction: `First`, then `Second` without a dispatch. It reads the operands of the two
/// instructions where they stand, so the second can still be jumped to, resumed or blamed.
pub struct Then<First, Second>(PhantomData<(First, Second)>);

impl<First: Instruction, Second: Instruction> Instruction for Then<First, Second> {
    const WORDS: usize = Second::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        match First::run(r) {
            Flow::Next => {
                r.ip = r.ip.after(First::WORDS);
                Second::run(r)
            }
            other => other,
        }
    }
}

/// An [`Instruction`] as a value.
#[derive(Clone, Copy)]
pub struct Op {
    pub handler: Handler,
    pub words: usize,
    pub name: fn() -> &'static str,
}

#[inline]
pub fn op<I: Instruction>() -> Op {
    let op = Op {
        handler: handler::<I>,
        words: I::WORDS,
        name: std::any::type_name::<I>,
    };
    #[cfg(feature = "census")]
    crate::census::note_op(op);
    op
}

pub type Handler = fn(Ip, Fp, &mut Thread, u64, (f32, f32), (f64, f64)) -> Outcome;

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
fn handler<I: Instruction>(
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
    crate::census::count(ip, matches!(flow, Flow::Next));
    match flow {
        Flow::Next => dispatch(Registers {
            ip: r.ip.after(I::WORDS),
            ..r
        }),
        Flow::Jump => dispatch(r),
        Flow::Slow(path, detail) => {
            std::hint::cold_path();
            slow_handler(r.ip, r.fp, r.cx, detail, path)
        }
        Flow::Exit => Outcome::default(),
    }
}

#[inline(never)]
fn slow_handler(ip: Ip, fp: Fp, cx: &mut Thread, detail: u64, path: SlowPath) -> Outcome {
    Activation { fp, ip }.resume(cx);
    let integer = take_slow_path(cx, detail, path);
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
            crate::unwind::unwind(cx, thrown);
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
