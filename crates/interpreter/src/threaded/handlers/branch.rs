//! Branches. A target is a byte offset from the instruction, in `c`.

use std::marker::PhantomData;

use classfile::{Condition, Kind};
use runtime::Primitive;

use super::counting::Counted;
use super::pick;
use super::source::{A, Acc, B, Input, Short, Source, Wide, words};
use crate::threaded::activation::Activation;
use crate::threaded::machine::{Control, Handler, Op, Registers, keep_branch, op};

pub trait Predicate: 'static {
    fn holds<T: Primitive + PartialOrd>(left: T, right: T) -> bool;
}

macro_rules! predicates {
    ($($name:ident $operator:tt),*) => {$(
        pub struct $name;

        impl Predicate for $name {
            #[inline(always)]
            fn holds<T: Primitive + PartialOrd>(left: T, right: T) -> bool {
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
    fn holds<T: Primitive + PartialOrd>(left: T, right: T) -> bool {
        !P::holds(left, right)
    }
}

/// `0 <= left < right`, for `int`s.
pub struct Below;

impl Predicate for Below {
    #[inline(always)]
    fn holds<T: Primitive + PartialOrd>(left: T, right: T) -> bool {
        (left.to_slot() as u32) < right.to_slot() as u32
    }
}

/// Jumps if `L predicate R`.
pub struct Branch<T, P, L, R>(PhantomData<(T, P, L, R)>);

impl<T: Primitive + PartialOrd, P: Predicate, L: Source, R: Source> Handler for Branch<T, P, L, R> {
    const WORDS: usize = words::<L, R>();

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        jump_if(r, P::holds::<T>(L::get(r), R::get(r)))
    }
}

#[inline(always)]
pub fn jump_if(r: &mut Registers, is_taken: bool) -> Control {
    if is_taken {
        keep_branch();
        Goto::run(r)
    } else {
        Control::Next
    }
}

pub struct Goto;

impl Handler for Goto {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        r.jump(r.ip.offset(r.ip.c()))
    }
}

/// The inputs of a branch: `left` in `a`, and `right` in `b` or `wide`. `left` is not a constant.
#[derive(Clone, Copy)]
pub struct Compared {
    pub left: Input,
    pub right: Input,
    /// Whether the branch keeps a profile.
    pub is_counted: bool,
}

impl Compared {
    pub fn by_condition(self, kind: Kind, condition: Condition, if_nan: bool) -> Op {
        use Condition as C;
        macro_rules! ordered {
            ($type:ty) => {
                pick!(condition, P: {
                    C::Eq => Eq, C::Ne => Ne, C::Lt => Lt, C::Ge => Ge, C::Gt => Gt, C::Le => Le
                } self.by::<$type, P>())
            };
        }
        macro_rules! floating {
            ($type:ty) => {
                match condition {
                    C::Lt if if_nan => self.by::<$type, Not<Ge>>(),
                    C::Ge if if_nan => self.by::<$type, Not<Lt>>(),
                    C::Gt if if_nan => self.by::<$type, Not<Le>>(),
                    C::Le if if_nan => self.by::<$type, Not<Gt>>(),
                    _ => ordered!($type),
                }
            };
        }
        match kind {
            Kind::Int | Kind::Reference => ordered!(i32),
            Kind::Long => ordered!(i64),
            Kind::Float => floating!(f32),
            Kind::Double => floating!(f64),
        }
    }

    pub fn by<T: Primitive + PartialOrd, P: Predicate>(self) -> Op {
        let is_short = self.right.fits::<i16>();
        pick!((self.right, is_short), R: {
            (_, true) => Short, (Input::Constant(_), _) => Wide, _ => B
        } match self.left {
            _ if self.is_counted => op::<Counted<Branch<T, P, A, R>>>(),
            Input::Acc(_) => op::<Branch<T, P, Acc, R>>(),
            _ => op::<Branch<T, P, A, R>>(),
        })
    }
}

/// `ret`: goes to the bytecode offset in slot `a`.
pub struct Ret;

impl Handler for Ret {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        Control::Slow(
            |cx, pc| {
                cx.poll()?;
                let top = Activation::top(cx);
                Activation {
                    ip: top
                        .translation()
                        .entry_at(pc as u32)
                        .expect("a return point"),
                    ..top
                }
                .resume(cx);
                Ok(0)
            },
            r.fp.get(r.ip.a()),
        )
    }
}
