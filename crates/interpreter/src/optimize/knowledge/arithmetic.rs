//! Works out constants, applies the identities of integer arithmetic, and bounds results.
//!
//! Floating-point operations are only ever folded: `x + 0.0` is not `x` if that is `-0.0`.

use classfile::{BasicType, Kind};

use super::{Expression, Fact, Knowledge};
use crate::ir::{Operand, Operator};

impl Knowledge {
    /// Returns what the result is the same as, or else may change the computation for a cheaper one.
    pub(super) fn simplify_arithmetic(
        &self,
        operator: &mut Operator,
        left: &mut Operand,
        right: &mut Operand,
    ) -> Option<Operand> {
        use Operator::*;
        if let Some(constant) = operator.fold(*left, *right) {
            return Some(constant);
        }
        let signature = operator.signature();
        let kind = signature.left;
        if !matches!(kind, Kind::Int | Kind::Long) {
            return None;
        }
        if signature.commutes && left.slot().is_none() {
            std::mem::swap(left, right);
        }
        let number = |value: i64| Operand::number(kind, value as u64);
        let (low, high) = self.range(kind, *left);
        let fits = |basic_type| {
            let limits = Fact::of_type(basic_type);
            low >= limits.low && high <= limits.high
        };
        let is_power = |value: i64| value > 0 && value.count_ones() == 1;

        match (*operator, right.integer(), self.definition(*left)) {
            (I2Z, ..) if fits(BasicType::Boolean) => Some(*left),
            (I2B, ..) if fits(BasicType::Byte) => Some(*left),
            (I2C, ..) if fits(BasicType::Char) => Some(*left),
            (I2S, ..) if fits(BasicType::Short) => Some(*left),
            (L2I, _, Some(Expression::Compute(I2L, original, _))) => Some(original),
            _ if signature.right.is_none() => None,

            (IAdd | ISub | IOr | IXor | IShl | IShr | IUshr, Some(0), _)
            | (LAdd | LSub | LOr | LXor | LShl | LShr | LUshr, Some(0), _)
            | (IMul | IDiv | LMul | LDiv, Some(1), _)
            | (IAnd | LAnd, Some(-1), _) => Some(*left),
            (IMul | IAnd | LMul | LAnd, Some(0), _) => Some(number(0)),
            (ISub | LSub | IXor | LXor, ..) if left == right => Some(number(0)),
            (IAnd | LAnd, Some(mask), _)
                if is_power(mask.wrapping_add(1)) && low >= 0 && high <= mask =>
            {
                Some(*left)
            }

            // With one form for both, `i - 1 + 1` comes out as `i`.
            (ISub | LSub, Some(subtracted), _) => {
                *operator = if kind == Kind::Int { IAdd } else { LAdd };
                *right = number(subtracted.wrapping_neg());
                self.simplify_arithmetic(operator, left, right)
            }
            (
                IAdd | LAdd,
                Some(second),
                Some(Expression::Compute(IAdd | LAdd, original, first)),
            ) if first
                .integer()
                .is_some_and(|first| first.wrapping_add(second) == 0) =>
            {
                Some(original)
            }

            (IDiv | LDiv, Some(divisor), _) if is_power(divisor) && low >= 0 => {
                *operator = if kind == Kind::Int { IShr } else { LShr };
                *right = Operand::int(divisor.trailing_zeros() as i32);
                None
            }
            (IRem | LRem, Some(divisor), _) if is_power(divisor) && low >= 0 => {
                *operator = if kind == Kind::Int { IAnd } else { LAnd };
                *right = number(divisor - 1);
                None
            }
            _ => None,
        }
    }

    pub(super) fn range_of_result(
        &self,
        operator: Operator,
        left: Operand,
        right: Operand,
    ) -> Fact {
        use Operator::*;
        let signature = operator.signature();
        let (low, high) = self.range(signature.left, left);
        let (other_low, other_high) = self.range(signature.right.unwrap_or(Kind::Int), right);
        let shift = right.integer().map(|count| count & 31);
        // Sums of `int`s cannot overflow an `i64`, but may wrap around as `int`s.
        let unless_wrapped = |low: i64, high: i64| {
            if i32::try_from(low).is_ok() && i32::try_from(high).is_ok() {
                Fact::between(low, high)
            } else {
                Fact::NONE
            }
        };
        match operator {
            I2Z => Fact::of_type(BasicType::Boolean),
            I2B => Fact::of_type(BasicType::Byte),
            I2C => Fact::of_type(BasicType::Char),
            I2S => Fact::of_type(BasicType::Short),
            I2L | L2I => unless_wrapped(low, high),
            IAdd => unless_wrapped(low + other_low, high + other_high),
            ISub => unless_wrapped(low - other_high, high - other_low),
            IMul if low >= 0 && other_low >= 0 => {
                unless_wrapped(low * other_low, high * other_high)
            }
            IAnd | LAnd if low >= 0 && other_low >= 0 => Fact::between(0, high.min(other_high)),
            IAnd | LAnd if low >= 0 => Fact::between(0, high),
            IAnd | LAnd if other_low >= 0 => Fact::between(0, other_high),
            IOr | IXor if low >= 0 && other_low >= 0 => {
                let bound = (high.max(other_high).max(0) as u64 + 1).next_power_of_two();
                Fact::between(0, bound as i64 - 1)
            }
            IShl if let Some(shift) = shift => unless_wrapped(low << shift, high << shift),
            IShr if let Some(shift) = shift => Fact::between(low >> shift, high >> shift),
            IUshr if let Some(shift @ 1..) = shift => Fact::between(0, 0xffff_ffff >> shift),
            LUshr if let Some(shift @ 1..64) = right.integer() => {
                Fact::between(0, (u64::MAX >> shift) as i64)
            }
            IRem | LRem if other_low > 0 => {
                Fact::between(if low >= 0 { 0 } else { 1 - other_high }, other_high - 1)
            }
            IDiv if other_low > 0 => Fact::between(low.min(0), high.max(0)),
            IMin => Fact::between(low.min(other_low), high.min(other_high)),
            IMax => Fact::between(low.max(other_low), high.max(other_high)),
            LCmp | FCmpL | FCmpG | DCmpL | DCmpG => Fact::between(-1, 1),
            IBitCount | ILeadingZeros | ITrailingZeros => Fact::between(0, 32),
            LBitCount | LLeadingZeros | LTrailingZeros => Fact::between(0, 64),
            _ => Fact::NONE,
        }
    }
}
