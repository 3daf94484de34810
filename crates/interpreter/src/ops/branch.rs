//! Branches. A target is a byte offset from the instruction, in `c`.
//!
//! Invariant: every cycle in the code has a jump that polls for safepoints.

use std::marker::PhantomData;

use classfile::{Condition, Kind};
use runtime::{Thread, Throws};

use super::pick;
use super::source::{A, Acc, B, Operand, Short, Source, Wide, words};
use crate::frame::Activation;
use crate::machine::{Flow, Instruction, Op, Registers, Word, keep_branch, op};

pub trait Predicate: 'static {
    fn holds<T: Word>(left: T, right: T) -> bool;
}

macro_rules! predicates {
    ($($name:ident $operator:tt),*) => {$(
        pub struct $name;

        impl Predicate for $name {
            #[inline(always)]
            fn holds<T: Word>(left: T, right: T) -> bool {
                left $operator right
            }
        }
    )*};
}

predicates!(Eq ==, Ne !=, Lt <, Ge >=, Gt >, Le <=);

/// Differs from the opposite predicate when an operand is NaN.
pub struct Not<P>(PhantomData<P>);

impl<P: Predicate> Predicate for Not<P> {
    #[inline(always)]
    fn holds<T: Word>(left: T, right: T) -> bool {
        !P::holds(left, right)
    }
}

/// Jumps if `L predicate R`, polling first if `POLL`.
pub struct Branch<T, P, L, R, const POLL: bool = false>(PhantomData<(T, P, L, R)>);

impl<T: Word, P: Predicate, L: Source, R: Source, const POLL: bool> Instruction
    for Branch<T, P, L, R, POLL>
{
    const WORDS: usize = words::<L, R>();

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        if P::holds::<T>(L::get(r), R::get(r)) {
            keep_branch();
            Goto::<POLL>::run(r)
        } else {
            Flow::Next
        }
    }
}

/// The site of a jump that polls describes the frame at its target.
pub struct Goto<const POLL: bool>;

impl<const POLL: bool> Instruction for Goto<POLL> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        if POLL && r.must_stop_at(r.fp) {
            return Flow::Slow(poll_and_jump, 0);
        }
        r.jump(r.ip.offset(r.ip.c()))
    }
}

fn poll_and_jump(cx: &mut Thread, _: u64) -> Throws<u64> {
    cx.poll()?;
    let top = Activation::top(cx);
    Activation {
        ip: top.ip.offset(top.ip.c()),
        ..top
    }
    .resume(cx);
    Ok(0)
}

/// A branch's condition. `left` is not a constant.
#[derive(Clone, Copy, Debug)]
pub struct Test {
    pub kind: Kind,
    pub condition: Condition,
    /// Whether the branch is taken when an operand is NaN.
    pub unordered: bool,
    pub left: Operand,
    pub right: Operand,
}

impl Test {
    pub fn negated(self) -> Test {
        Test {
            condition: self.condition.negated(),
            unordered: !self.unordered,
            ..self
        }
    }

    /// The same test with fewer kinds of condition, so that superinstructions cover more branches.
    pub fn normalized(self) -> Test {
        let (Condition::Gt | Condition::Le) = self.condition else {
            return self;
        };
        let is_greater = self.condition == Condition::Gt;
        match (self.left, self.right) {
            (Operand::Slot(_), Operand::Slot(_)) => Test {
                condition: self.condition.swapped(),
                left: self.right,
                right: self.left,
                ..self
            },
            (_, Operand::Constant(bits)) if self.can_poll() && self.right.fits::<i16>() => {
                let condition = if is_greater {
                    Condition::Ge
                } else {
                    Condition::Lt
                };
                Test {
                    condition,
                    right: Operand::Constant(bits.wrapping_add(1)),
                    ..self
                }
            }
            _ => self,
        }
    }

    /// Only branches on integers come in a form that polls.
    pub fn can_poll(self) -> bool {
        !matches!(self.kind, Kind::Float | Kind::Double)
    }

    /// The instruction, with `left` in `a`, and `right` in `b` or `wide`.
    pub fn select(self, poll: bool) -> Op {
        use Condition as C;
        macro_rules! ordered {
            ($type:ty, $poll:literal) => {
                pick!(self.condition, P: { C::Eq => Eq, C::Ne => Ne, C::Lt => Lt, C::Ge => Ge, C::Gt => Gt, C::Le => Le }
                    self.select_sources::<$type, P, $poll>())
            };
        }
        macro_rules! floating {
            ($type:ty) => {
                match self.condition {
                    C::Lt if self.unordered => self.select_sources::<$type, Not<Ge>, false>(),
                    C::Ge if self.unordered => self.select_sources::<$type, Not<Lt>, false>(),
                    C::Gt if self.unordered => self.select_sources::<$type, Not<Le>, false>(),
                    C::Le if self.unordered => self.select_sources::<$type, Not<Gt>, false>(),
                    _ => ordered!($type, false),
                }
            };
        }
        match (self.kind, poll) {
            (Kind::Int | Kind::Reference, false) => ordered!(i32, false),
            (Kind::Int | Kind::Reference, true) => ordered!(i32, true),
            (Kind::Long, false) => ordered!(i64, false),
            (Kind::Long, true) => ordered!(i64, true),
            (Kind::Float, _) => floating!(f32),
            (Kind::Double, _) => floating!(f64),
        }
    }

    fn select_sources<T: Word, P: Predicate, const POLL: bool>(self) -> Op {
        pick!(self.left, L: { Operand::Acc(_) => Acc, _ => A } match self.right {
            right if right.fits::<i16>() => op::<Branch<T, P, L, Short, POLL>>(),
            Operand::Constant(_) => op::<Branch<T, P, L, Wide, POLL>>(),
            _ => op::<Branch<T, P, L, B, POLL>>(),
        })
    }
}

/// `ret`: goes to the bytecode offset in the local `c`.
pub struct Ret;

impl Instruction for Ret {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        Flow::Slow(
            |cx, pc| {
                cx.poll()?;
                let top = Activation::top(cx);
                Activation {
                    ip: top.fp.code().entry_at(pc as u32).expect("a return point"),
                    ..top
                }
                .resume(cx);
                Ok(0)
            },
            r.fp.get(r.ip.c() as isize),
        )
    }
}
