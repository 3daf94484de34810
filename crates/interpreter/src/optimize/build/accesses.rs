//! Fields and elements: spells their checks out as guards.

use classfile::{BasicType, Kind};
use runtime::{Field, vm};

use super::{Builder, Point};
use crate::ir::{Element, Fact, Guess, Instruction, Operand, Reason, Test};
use crate::optimize::Target;

impl Builder<'_> {
    pub(super) fn get_field(
        &mut self,
        at: &mut Point,
        object: Operand,
        field: &'static Field,
    ) -> Operand {
        self.check_non_null(at, object);
        if let Some(constant) = self.constant_field(object, field) {
            return constant;
        }
        let kind = field.basic_type.kind().expect("not void");
        self.value(kind, |result| Instruction::GetField {
            result,
            object,
            field,
        })
    }

    pub(super) fn array_length(&mut self, at: &mut Point, array: Operand) -> Operand {
        self.check_non_null(at, array);
        self.value(Kind::Int, |result| Instruction::ArrayLength {
            result,
            array,
        })
    }

    fn check_index(&mut self, at: &mut Point, element: Element, array: Operand, index: Operand) {
        let mut length = self.array_length(at, array);
        if element == Element::Utf16 {
            length = self.compute(crate::ir::Operator::IShr, length, Operand::int(1));
        }
        self.guard(at, Test::InBounds { index, length }, true, Reason::Throws);
    }

    /// Whether the access is left to make its own checks, as no pass would give them back to it.
    fn checks_itself(&self, element: Element) -> bool {
        element == Element::Utf16 && self.request.target == Target::Threaded
    }

    pub(super) fn array_load(
        &mut self,
        at: &mut Point,
        element: Element,
        array: Operand,
        index: Operand,
    ) -> Operand {
        if let Some(constant) = self.constant_element(array, index) {
            return constant;
        }
        let result = self
            .graph
            .new_value(element.basic_type().kind().expect("not void"));
        let load = Instruction::ArrayLoad {
            result,
            element,
            array,
            index,
        };
        let value = if self.checks_itself(element) {
            self.add_checked(at, load)
        } else {
            self.check_index(at, element, array, index);
            self.add(load, |_| None)
        };
        value.unwrap_or(result.into())
    }

    pub(super) fn array_store(
        &mut self,
        at: &mut Point,
        mut element: Element,
        array: Operand,
        index: Operand,
        value: Operand,
    ) {
        if self.checks_itself(element) {
            self.add_checked(
                at,
                Instruction::ArrayStore {
                    element,
                    array,
                    index,
                    value,
                },
            );
            return;
        }
        self.check_index(at, element, array, index);
        if element == Element::Of(BasicType::Reference) {
            self.guard(at, Test::CanStore { array, value }, true, Reason::Throws);
        }
        if element == Element::ByteOrBoolean && self.holds_bytes(at, array, value) {
            element = Element::Of(BasicType::Byte);
        }
        self.add_plain(Instruction::ArrayStore {
            element,
            array,
            index,
            value,
        });
    }

    /// Whether `bastore` need not find out if its array is one of `boolean`s.
    fn holds_bytes(&mut self, at: &mut Point, array: Operand, value: Operand) -> bool {
        let Some(class) = vm().primitive(BasicType::Byte).existing_array() else {
            return false;
        };
        let Fact { low, high, .. } = self.knowledge.fact(value);
        let is_bit = low >= 0 && high <= 1;
        let is_unknown = !self.knowledge.fact(array).is_exact;
        if self.request.target == Target::Machine
            && is_unknown
            && !is_bit
            && self.may_guess(at, Guess::Operand)
        {
            let test = Test::IsExactly {
                object: array,
                class,
            };
            self.guard(at, test, true, Reason::Guessed(Guess::Operand));
        }
        self.knowledge.fact(array).exact_class() == Some(class)
    }
}
