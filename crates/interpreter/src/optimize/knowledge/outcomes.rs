//! Answers tests from what is known, and learns from the answers that branches and guards get.

use classfile::{Condition, Kind};
use runtime::Class;

use super::{Expression, Fact, Knowledge};
use crate::ir::{Operand, Test};

/// The answer of a test that needs no knowledge.
pub fn answer_for_constants(test: Test) -> Option<bool> {
    match test {
        Test::Compare {
            kind: Kind::Int | Kind::Long | Kind::Reference,
            condition,
            left,
            right,
            ..
        } => match (left, right) {
            (Operand::Number(_, left), Operand::Number(_, right)) => {
                Some(condition.holds((left as i64).cmp(&(right as i64))))
            }
            (Operand::Object(_), Operand::NULL) => Some(condition == Condition::Ne),
            _ => None,
        },
        Test::IsInstance {
            object: Operand::NULL,
            if_null,
            ..
        } => if_null,
        _ => None,
    }
}

/// The form in which the test is remembered, and whether that has the same answer.
fn canonical(test: Test) -> (Test, bool) {
    let Test::Compare {
        kind: kind @ (Kind::Int | Kind::Long | Kind::Reference),
        condition,
        left,
        right,
        ..
    } = test
    else {
        return (test, true);
    };
    match condition {
        Condition::Eq => (Test::compare(kind, left, Condition::Eq, right), true),
        Condition::Ne => (Test::compare(kind, left, Condition::Eq, right), false),
        Condition::Lt => (Test::compare(kind, left, Condition::Lt, right), true),
        Condition::Ge => (Test::compare(kind, left, Condition::Lt, right), false),
        Condition::Gt => (Test::compare(kind, right, Condition::Lt, left), true),
        Condition::Le => (Test::compare(kind, right, Condition::Lt, left), false),
    }
}

impl Knowledge {
    /// Returns whether the test's answer is the `wanted` one, if that is known. If not, it may have
    /// changed both for a simpler pair that means the same.
    pub fn decide(&self, test: &mut Test, wanted: &mut bool) -> Option<bool> {
        if let Some(answer) = self.answer(*test) {
            return Some(answer == *wanted);
        }
        let (simpler, is_same) = self.simpler(*test)?;
        (*test, *wanted) = (simpler, *wanted == is_same);
        self.decide(test, wanted)
    }

    /// A cheaper test, and whether it has the same answer or the opposite one.
    fn simpler(&self, test: Test) -> Option<(Test, bool)> {
        match test {
            Test::Compare {
                kind,
                condition,
                if_nan,
                left,
                right,
            } => {
                if left.slot().is_none() && right.slot().is_some() {
                    let swapped = Test::Compare {
                        kind,
                        condition: condition.swapped(),
                        if_nan,
                        left: right,
                        right: left,
                    };
                    return Some((swapped, true));
                }
                self.look_through(self.definition(left)?, condition, right)
            }
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                let fact = self.fact(object);
                let is_final = Fact::instance_of(class).is_exact;
                match if_null {
                    Some(_) if fact.is_non_null => {
                        let if_null = None;
                        Some((
                            Test::IsInstance {
                                object,
                                class,
                                if_null,
                            },
                            true,
                        ))
                    }
                    // Only null can get the other answer.
                    Some(if_null) if subtype_answer(fact, class) == Some(!if_null) => {
                        Some((Test::is_null(object), if_null))
                    }
                    None if is_final => Some((Test::IsExactly { object, class }, true)),
                    _ => None,
                }
            }
            Test::CanStore { array, value } => {
                let class = self.fact(array).exact_class()?.component()?;
                let (object, if_null) = (value, Some(true));
                Some((
                    Test::IsInstance {
                        object,
                        class,
                        if_null,
                    },
                    true,
                ))
            }
            _ => None,
        }
    }

    /// For a comparison with `right` of what `left` computes: one that does without computing it.
    fn look_through(
        &self,
        left: Expression,
        condition: Condition,
        right: Operand,
    ) -> Option<(Test, bool)> {
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        match (left, right) {
            (Expression::Compute(operator, first, second), Operand::Number(Kind::Int, 0)) => {
                Some((operator.then_test([first, second], condition)?, true))
            }
            (Expression::InstanceOf(object, class), Operand::Number(_, 0)) if is_equality => {
                let if_null = Some(false);
                Some((
                    Test::IsInstance {
                        object,
                        class,
                        if_null,
                    },
                    condition == Condition::Ne,
                ))
            }
            (Expression::ClassOf(object), Operand::Object(mirror)) => {
                let class = self.constants.get(&mirror)?.1?;
                Some((
                    Test::IsExactly { object, class },
                    condition == Condition::Eq,
                ))
            }
            _ => None,
        }
    }

    fn remembered(&self, test: Test) -> Option<bool> {
        let (test, is_same) = canonical(test);
        Some(self.latest(self.outcomes.get(&test)?)? == is_same)
    }

    fn answer(&self, test: Test) -> Option<bool> {
        if let Some(answer) = answer_for_constants(test) {
            return Some(answer);
        }
        let from_facts = match test {
            Test::Compare {
                kind: Kind::Reference,
                condition,
                left,
                right,
                ..
            } => {
                let are_same = self.are_same_object(left, right);
                are_same.map(|are_same| are_same == (condition == Condition::Eq))
            }
            Test::Compare {
                kind: kind @ (Kind::Int | Kind::Long),
                condition,
                left,
                right,
                ..
            } => self.compare(kind, left, condition, right),
            Test::Compare { .. } => None,
            Test::InBounds { index, length } => {
                let is_below = self.answer(Test::compare(Kind::Int, index, Condition::Lt, length));
                let is_natural = self.compare(Kind::Int, index, Condition::Ge, Operand::int(0));
                match (is_natural, is_below) {
                    (Some(true), Some(true)) => Some(true),
                    (Some(false), _) | (_, Some(false)) => Some(false),
                    _ => None,
                }
            }
            Test::IsExactly { object, class } => match self.fact(object) {
                fact if fact.is_exact => Some(fact.class == Some(class)),
                Fact {
                    class: Some(known), ..
                } if !class.is_subtype_of(known) => Some(false),
                _ => None,
            },
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                let answer = subtype_answer(self.fact(object), class);
                if if_null.is_none() || if_null == answer {
                    answer
                } else {
                    None
                }
            }
            Test::CanStore { value, .. } => (value == Operand::NULL).then_some(true),
        };
        from_facts.or_else(|| self.remembered(test))
    }

    fn are_same_object(&self, left: Operand, right: Operand) -> Option<bool> {
        let is_new = |operand: Operand| {
            operand
                .slot()
                .is_some_and(|value| self.allocations.contains(value.number()))
        };
        let mirrored = |operand| match operand {
            Operand::Object(root) => self.constants.get(&root)?.1,
            _ => None,
        };
        if left == right {
            return Some(true);
        }
        if let (Some(left), Some(right)) = (mirrored(left), mirrored(right)) {
            return Some(left == right);
        }
        let are_different = match right {
            Operand::NULL => self.fact(left).is_non_null,
            Operand::Object(_) => is_new(left),
            _ => is_new(left) && is_new(right),
        };
        are_different.then_some(false)
    }

    fn compare(
        &self,
        kind: Kind,
        left: Operand,
        condition: Condition,
        right: Operand,
    ) -> Option<bool> {
        use std::cmp::Ordering::{Equal, Greater, Less};
        if left == right {
            return Some(condition.holds(Equal));
        }
        let ((low, high), (other_low, other_high)) =
            (self.range(kind, left), self.range(kind, right));
        let possible = [
            (Less, low < other_high),
            (Equal, low <= other_high && other_low <= high),
            (Greater, high > other_low),
        ];
        let possible = possible.into_iter().filter(|order| order.1);
        let mut answers = possible.map(|order| condition.holds(order.0));
        let first = answers.next()?;
        answers.all(|other| other == first).then_some(first)
    }

    /// Notes that the test has this answer from here on.
    pub fn learn_outcome(&mut self, test: Test, answer: bool) {
        let (key, is_same) = canonical(test);
        let here = self.here();
        self.outcomes
            .entry(key)
            .or_default()
            .push((here, answer == is_same));

        match test {
            Test::Compare {
                kind,
                condition,
                left,
                right,
                ..
            } => {
                let condition = if answer {
                    condition
                } else {
                    condition.negated()
                };
                if matches!(kind, Kind::Int | Kind::Long) {
                    self.narrow(kind, left, condition, right);
                    self.narrow(kind, right, condition.swapped(), left);
                } else if right == Operand::NULL && condition == Condition::Ne {
                    self.add_fact(left, Fact::NON_NULL);
                }
            }
            Test::InBounds { index, length } if answer => {
                self.add_fact(index, Fact::between(0, i64::MAX));
                self.learn_outcome(Test::compare(Kind::Int, index, Condition::Lt, length), true);
            }
            Test::IsExactly { object, class } if answer => {
                self.add_fact(object, Fact::exactly(class))
            }
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                if answer {
                    self.add_fact(object, Fact::instance_of(class));
                }
                if if_null != Some(answer) {
                    self.add_fact(object, Fact::NON_NULL);
                }
            }
            _ => {}
        }
    }

    /// Narrows the bounds of `value`, now that `value condition other` holds.
    fn narrow(&mut self, kind: Kind, value: Operand, condition: Condition, other: Operand) {
        let ((own_low, own_high), (low, high)) = (self.range(kind, value), self.range(kind, other));
        let (low, high) = match condition {
            Condition::Eq => (low, high),
            Condition::Lt => (own_low, high.saturating_sub(1)),
            Condition::Le => (own_low, high),
            Condition::Gt => (low.saturating_add(1), own_high),
            Condition::Ge => (low, own_high),
            Condition::Ne if low == high && low == own_low => (low.saturating_add(1), own_high),
            Condition::Ne => return,
        };
        self.add_fact(value, Fact::between(low, high));
    }
}

/// Whether an object with this fact is an instance of `class`.
fn subtype_answer(fact: Fact, class: &Class) -> Option<bool> {
    if class.name == "java/lang/Object" {
        return Some(true);
    }
    let is_subtype = fact.class?.is_subtype_of(class);
    (is_subtype || fact.is_exact).then_some(is_subtype)
}
