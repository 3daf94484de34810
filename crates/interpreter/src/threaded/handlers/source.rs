//! Where an operand comes from, and the instructions that only move values.

use std::marker::PhantomData;

use runtime::Primitive;

use crate::threaded::machine::{Control, Handler, Registers};

pub trait Source: 'static {
    /// The length of an instruction that uses it.
    const WORDS: usize = 2;

    fn get<T: Primitive>(r: &Registers) -> T;
}

macro_rules! sources {
    ($($(#[$doc:meta])* $name:ident $($words:literal)?: |$r:ident| $value:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        impl Source for $name {
            $(const WORDS: usize = $words;)?

            #[inline(always)]
            fn get<T: Primitive>($r: &Registers) -> T {
                $value
            }
        }
    )*};
}

sources! {
    /// The slot that `a` names.
    A: |r| r.fp.read(r.ip.a());
    B: |r| r.fp.read(r.ip.b());
    C: |r| r.fp.read(r.ip.c() as isize);
    /// The accumulator of the operand's type.
    Acc: |r| r.accumulator();
    /// What that accumulator held before, which only the floating-point ones remember.
    Previous: |r| r.previous();
    /// The constant in `b`.
    Short: |r| T::from_slot(r.ip.b() as u64);
    /// The constant in `c`.
    Imm: |r| T::from_slot(r.ip.c() as u64);
    /// The constant in `wide`.
    Wide 3: |r| T::from_slot(r.ip.wide());
    /// The reference in the root that `wide` points to.
    Root 3: |r| T::from_slot(r.ip.record::<runtime::Root>().get().bits().into());
}

/// The length of an instruction with two sources.
pub const fn words<X: Source, Y: Source>() -> usize {
    if X::WORDS > Y::WORDS {
        X::WORDS
    } else {
        Y::WORDS
    }
}

/// Where the encoder has an instruction find an operand. Constants of 32 bits are sign-extended.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Input {
    Slot(i16),
    /// A slot whose value is also in its accumulator.
    Acc(i16),
    /// A slot whose value was in its accumulator before that.
    Previous(i16),
    Constant(u64),
}

impl Input {
    /// The slot's number or the constant, as `a`, `b` or `c` holds it.
    pub fn field(self) -> i32 {
        match self {
            Input::Slot(slot) | Input::Acc(slot) | Input::Previous(slot) => slot.into(),
            Input::Constant(bits) => bits as i32,
        }
    }

    pub fn constant(self) -> Option<u64> {
        if let Input::Constant(bits) = self {
            Some(bits)
        } else {
            None
        }
    }

    /// Whether this is a constant that `T`, sign-extended, can hold.
    pub fn fits<T: TryFrom<i64>>(self) -> bool {
        self.constant()
            .is_some_and(|bits| T::try_from(bits as i64).is_ok())
    }
}

/// `a = S`. With `i64` it copies a value of any type.
pub struct Move<T, S>(PhantomData<(T, S)>);

impl<T: Primitive, S: Source> Handler for Move<T, S> {
    const WORDS: usize = S::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.produce(S::get::<T>(r))
    }
}

/// Copies `N` slots, two or three, named by `b` and the halves of `c`, to those from `a` on: a call's arguments.
pub struct Moves<const N: usize>;

impl<const N: usize> Handler for Moves<N> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let [second, third] = r.ip.c_halves();
        let first = r.fp.slot(r.ip.a());
        first.set(0, r.fp.get(r.ip.b()));
        first.set(1, r.fp.get(second));
        if N == 3 {
            first.set(2, r.fp.get(third));
        }
        Control::Next
    }
}

/// Stores `B` in the local `c`, which is too far from the header for `a` to name.
pub struct StoreFar;

impl Handler for StoreFar {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.fp.set(r.ip.c() as isize, r.fp.get(r.ip.b()));
        Control::Next
    }
}

/// Keeps branches away from the first instruction of some code, which may be replaced.
pub struct Nop;

impl Handler for Nop {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Next
    }
}
