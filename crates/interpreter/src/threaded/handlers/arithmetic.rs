//! Arithmetic. One generic handler serves every [operator](crate::ir::operator).
//!
//! `a` is the slot of the result. `L` and `R` say where the operands are: in the plain engine that is
//! always a slot (`B`, `C`) or a constant (`Imm`). Only optimized code uses the accumulators (`Acc`).

use std::marker::PhantomData;

use classfile::BasicType;
use runtime::{Primitive, Thread, Throws, exception};

use super::source::{Acc, B, C, Imm, Input, Previous, Source, Wide, words};
use crate::ir::operator::{Function, WithFunction};
use crate::threaded::deoptimize::fail;
use crate::threaded::machine::{Control, Handler, Op, Registers, op};

/// `a = L operator R`. A unary operator ignores `R`.
pub struct Binary<F, L, R>(PhantomData<(F, L, R)>);

impl<F: Function, L: Source, R: Source> Handler for Binary<F, L, R> {
    const WORDS: usize = words::<L, R>();

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        match F::apply(L::get(r), R::get(r)) {
            Some(result) => r.produce(result),
            None => Control::Slow(throw_division_by_zero, 0),
        }
    }
}

/// The machine unwinds with the exception that this returns. In the plain engine, `fail` just throws.
fn throw_division_by_zero(cx: &mut Thread, _: u64) -> Throws<u64> {
    fail(cx, |cx| cx.throw(exception::ARITHMETIC, "/ by zero"))
}

/// Chooses the handler for a left and a right input, which are not both constants. A slot on the
/// left is in `b`. One on the right is in `c`, or in `b` if the left is a constant. A constant is in
/// `c` or `wide`, by its size. An operator that commutes has any constant on the right.
pub struct ForInputs(pub Input, pub Input);

impl WithFunction for ForInputs {
    type Output = Op;

    fn with<F: Function>(self) -> Op {
        use Input::{Acc as InAcc, Constant};
        // The `const` blocks keep handlers that are never chosen out of the executable.
        macro_rules! with_constant {
            ($type:ty, $constant:ident => $handler:ty) => {
                if const { size_of::<$type>() == 8 } {
                    type $constant = Wide;
                    op::<$handler>()
                } else {
                    type $constant = Imm;
                    op::<$handler>()
                }
            };
        }
        let ForInputs(left, right) = self;
        if const { F::IS_UNARY } {
            return match left {
                InAcc(_) => op::<Binary<F, Acc, Imm>>(),
                _ => op::<Binary<F, B, Imm>>(),
            };
        }
        if const { matches!(F::Left::TYPE, BasicType::Float | BasicType::Double) }
            && let (Input::Previous(_), InAcc(_)) = (left, right)
        {
            return op::<Binary<F, Previous, Acc>>();
        }
        if const { !F::COMMUTES } {
            match (left, right) {
                (Constant(_), InAcc(_)) => return with_constant!(F::Left, K => Binary<F, K, Acc>),
                (Constant(_), _) => return with_constant!(F::Left, K => Binary<F, K, B>),
                (Input::Slot(_), InAcc(_)) => return op::<Binary<F, B, Acc>>(),
                _ => {}
            }
        }
        match (left, right) {
            (InAcc(_), Constant(_)) => with_constant!(F::Right, K => Binary<F, Acc, K>),
            (_, Constant(_)) => with_constant!(F::Right, K => Binary<F, B, K>),
            (InAcc(_), _) => op::<Binary<F, Acc, C>>(),
            _ => op::<Binary<F, B, C>>(),
        }
    }
}
