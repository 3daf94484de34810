//! The questions that branches and guards ask.

use classfile::{Condition, Kind};
use runtime::Class;

use super::Operand;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Test {
    /// `left condition right`. If either is NaN, the answer is `if_nan`.
    Compare {
        kind: Kind,
        condition: Condition,
        if_nan: bool,
        left: Operand,
        right: Operand,
    },
    /// `0 <= index < length`, where `length` is not negative.
    InBounds { index: Operand, length: Operand },
    /// Whether `object`, which is not null, is of this very class.
    IsExactly {
        object: Operand,
        class: &'static Class,
    },
    /// Whether `object` is of the class or a subtype. `if_null` is `None` if it cannot be null.
    IsInstance {
        object: Operand,
        class: &'static Class,
        if_null: Option<bool>,
    },
    /// Whether `aastore` may put `value` into `array`, which is not null.
    CanStore { array: Operand, value: Operand },
}

impl Test {
    /// Compares integers or references.
    pub fn compare(kind: Kind, left: Operand, condition: Condition, right: Operand) -> Test {
        Test::Compare {
            kind,
            condition,
            if_nan: false,
            left,
            right,
        }
    }

    pub fn is_null(object: Operand) -> Test {
        Test::compare(Kind::Reference, object, Condition::Eq, Operand::NULL)
    }

    /// The comparison that `lcmp` or one of its kin makes together with the `ifle` or the like
    /// after it. `nan` is the first one's result for NaN.
    pub fn of_three_way(kind: Kind, nan: i8, [left, right]: [Operand; 2], then: Condition) -> Test {
        Test::Compare {
            kind,
            condition: then,
            if_nan: kind != Kind::Long && then.holds(nan.cmp(&0)),
            left,
            right,
        }
    }

    pub fn for_each_use(&self, visit: &mut impl FnMut(&Operand)) {
        { *self }.for_each_operand(&mut |operand| visit(operand));
    }

    #[inline]
    pub fn for_each_operand(&mut self, visit: &mut impl FnMut(&mut Operand)) {
        match self {
            Test::Compare { left, right, .. }
            | Test::InBounds {
                index: left,
                length: right,
            }
            | Test::CanStore {
                array: left,
                value: right,
            } => {
                visit(left);
                visit(right);
            }
            Test::IsExactly { object, .. } | Test::IsInstance { object, .. } => visit(object),
        }
    }
}
