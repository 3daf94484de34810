//! Encodes moves and arithmetic, and finds room for operands.

use classfile::Kind;

use super::{Encoded, Encoder, near};
use crate::frame::Slot;
use crate::ir::{Instruction, Operand, Operator};
use crate::threaded::Tier;
use crate::threaded::handlers::arithmetic::ForInputs;
use crate::threaded::handlers::division::{DivideByConstant, Dividend};
use crate::threaded::handlers::pick;
use crate::threaded::handlers::source::{Acc, B, C, Imm, Input, Move, Moves, Root, StoreFar, Wide};
use crate::threaded::machine::op;

impl Encoder<'_> {
    fn scratch(&mut self) -> Slot {
        self.scratch_used += 1;
        Slot(0).plus(self.listing.extent + self.scratch_used - 1)
    }

    /// The operand as a slot that `a` or `b` can name, moved to a scratch slot if need be.
    ///
    /// That move changes an accumulator, so this comes before any [`Encoder::input`].
    #[inline]
    pub(super) fn in_slot(&mut self, operand: Operand) -> Slot {
        match operand {
            Operand::Slot(slot) if slot.is_near() => slot,
            _ => {
                let scratch = self.scratch();
                self.move_to(scratch, operand);
                scratch
            }
        }
    }

    /// The same, but a number stays as it is if the instruction `has_room` for it.
    #[inline]
    pub(super) fn in_slot_unless(&mut self, has_room: bool, operand: Operand) -> Operand {
        match operand {
            Operand::Number(..) if has_room => operand,
            _ => self.in_slot(operand).into(),
        }
    }

    /// Where to find a number or a near slot soonest.
    #[inline]
    pub(super) fn input(&self, kind: Kind, operand: impl Into<Operand>) -> Input {
        match operand.into() {
            Operand::Slot(slot) if self.accumulators.holds(kind, slot) => Input::Acc(near(slot)),
            Operand::Slot(slot) => Input::Slot(near(slot)),
            other => Input::Constant(other.bits().expect("a number")),
        }
    }

    /// Appends an instruction that leaves a value of `kind` in `a`.
    #[inline]
    pub(super) fn emit_result(&mut self, kind: Kind, result: Slot, encoded: Encoded) {
        let written = if result.is_near() {
            result
        } else {
            self.scratch()
        };
        self.emit(Encoded {
            a: near(written),
            ..encoded
        });
        self.accumulators.produced(kind, written);
        if written != result {
            self.emit(Encoded {
                b: near(written),
                c: result.0,
                ..Encoded::new(op::<StoreFar>())
            });
        }
    }

    /// Moves to neighbouring slots, as before a call, share an instruction.
    pub(super) fn move_or_moves(&mut self, result: Slot, from: Operand) {
        let mut sources = [0; 3];
        let mut count = 0;
        if matches!(self.style.tier, Tier::Baseline | Tier::Optimized) && result.is_near() {
            for statement in self.listing.statements.iter().skip(self.index).take(3) {
                match statement.instruction {
                    Instruction::Move {
                        result: next,
                        from: Operand::Slot(source),
                    } if next == result.plus(count) && source.is_near() => {
                        sources[count] = near(source);
                        count += 1;
                    }
                    _ => break,
                }
            }
        }
        if count < 2 {
            return self.move_to(result, from);
        }
        self.emit(Encoded {
            a: near(result),
            b: sources[0],
            c: i32::from(sources[1] as u16) | i32::from(sources[2]) << 16,
            ..Encoded::new(if count == 2 {
                op::<Moves<2>>()
            } else {
                op::<Moves<3>>()
            })
        });
        (0..count).for_each(|index| self.accumulators.overwritten(result.plus(index)));
        self.index += count - 1;
    }

    pub(super) fn move_to(&mut self, result: Slot, from: Operand) {
        let with_c = |op, c| Encoded {
            c,
            ..Encoded::new(op)
        };
        let with_wide = |op, wide| Encoded {
            wide: [wide, 0],
            ..Encoded::new(op)
        };
        // `ldc` has three words, whatever it turns out to push.
        let may_be_short = self.method.is_some();
        let (kind, encoded) = match from {
            Operand::Slot(slot) if slot == result => return,
            Operand::Slot(slot) if self.accumulators.holds(Kind::Long, slot) => {
                (Kind::Long, Encoded::new(op::<Move<i64, Acc>>()))
            }
            Operand::Slot(slot) => (Kind::Long, with_c(op::<Move<i64, C>>(), slot.0)),
            Operand::Number(Kind::Float, bits) => {
                (Kind::Float, with_wide(op::<Move<f32, Wide>>(), bits))
            }
            Operand::Number(Kind::Double, bits) => {
                (Kind::Double, with_wide(op::<Move<f64, Wide>>(), bits))
            }
            Operand::Number(_, bits) if may_be_short && from.fits::<i32>() => {
                (Kind::Long, with_c(op::<Move<i64, Imm>>(), bits as i32))
            }
            Operand::Number(_, bits) => (Kind::Long, with_wide(op::<Move<i64, Wide>>(), bits)),
            Operand::Object(root) => {
                let address = root.address() as u64;
                (Kind::Long, with_wide(op::<Move<i64, Root>>(), address))
            }
            Operand::Unallocated(_) => unreachable!("only a state has such an operand"),
        };
        self.emit_result(kind, result, encoded);
    }

    pub(super) fn compute(
        &mut self,
        operator: Operator,
        result: Slot,
        left: Operand,
        right: Operand,
    ) {
        let signature = operator.signature();
        let right = self.in_slot_unless(true, right);
        let left = self.in_slot_unless(right.bits().is_none(), left);
        if operator.is_division() && right.fits::<i32>() && right.integer() > Some(1) {
            return self.divide_by_constant(operator, result, left, right);
        }

        let right_kind = signature.right.unwrap_or(Kind::Int);
        let (mut first, mut second) = (
            self.input(signature.left, left),
            self.input(right_kind, right),
        );
        match (first, second, left.slot()) {
            (Input::Slot(index), Input::Acc(_), Some(slot))
                if self.accumulators.held(signature.left, slot) =>
            {
                first = Input::Previous(index);
            }
            (Input::Constant(_), _, _) | (Input::Slot(_), Input::Acc(_), _)
                if signature.commutes =>
            {
                std::mem::swap(&mut first, &mut second);
            }
            _ => {}
        }
        let (in_b, other) = match first {
            Input::Constant(_) => (second, first),
            _ => (first, second),
        };
        let encoded = Encoded {
            b: in_b.field() as i16,
            c: other.field(),
            wide: [other.constant().unwrap_or(0), 0],
            ..Encoded::new(operator.visit(ForInputs(first, second)))
        };
        self.emit_result(signature.result, result, encoded);
    }

    fn divide_by_constant(
        &mut self,
        operator: Operator,
        result: Slot,
        left: Operand,
        right: Operand,
    ) {
        let kind = operator.signature().result;
        let (dividend, divisor) = (self.input(kind, left), self.input(kind, right).field());
        let (op, reciprocal) = pick!(kind, T: { Kind::Int => i32, _ => i64 } {
            let op = pick!(dividend, S: { Input::Acc(_) => Acc, _ => B } match operator {
                Operator::IDiv | Operator::LDiv => op::<DivideByConstant<T, S, false>>(),
                _ => op::<DivideByConstant<T, S, true>>(),
            });
            (op, T::reciprocal(divisor))
        });
        let encoded = Encoded {
            b: dividend.field() as i16,
            c: divisor,
            wide: [reciprocal, 0],
            ..Encoded::new(op)
        };
        self.emit_result(kind, result, encoded);
    }
}
