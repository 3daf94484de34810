//! The fields and elements whose values are at hand, so that they need not be loaded again.
//!
//! Another thread may have changed one meanwhile. The memory model lets this thread miss that, until
//! it makes a volatile access, takes a lock, or calls something that might.

use classfile::BasicType;

use super::{Fact, Knowledge};
use crate::ir::{Element, Instruction, Operand, is_ordered};
use crate::optimize::effects::{Effect, Part, effect_of};

/// Older entries are forgotten.
const CAPACITY: usize = 48;

#[derive(Clone, Copy, PartialEq)]
struct Place {
    part: Part,
    object: Operand,
    /// For an element.
    index: Option<(Element, Operand)>,
}

impl Place {
    fn of(instruction: &Instruction) -> Option<Place> {
        use Instruction::{ArrayLoad, ArrayStore, GetField, PutField};
        match *instruction {
            GetField { object, field, .. } | PutField { object, field, .. } => {
                let (part, index) = (Part::Field(field), None);
                (!is_ordered(field)).then_some(Place {
                    part,
                    object,
                    index,
                })
            }
            ArrayLoad {
                element,
                array,
                index,
                ..
            }
            | ArrayStore {
                element,
                array,
                index,
                ..
            } => Some(Place {
                part: Part::of_elements(element),
                object: array,
                index: Some((element, index)),
            }),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct Memory(Vec<(Place, Operand)>);

impl Memory {
    pub(super) fn value_of(&self, load: &Instruction) -> Option<Operand> {
        let place = Place::of(load)?;
        self.0
            .iter()
            .rev()
            .find(|entry| entry.0 == place)
            .map(|entry| entry.1)
    }

    fn add(&mut self, place: Place, value: Operand) {
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push((place, value));
    }

    /// Keeps what also holds on another path.
    pub fn meet(&mut self, other: &Memory) {
        self.0.retain(|entry| other.0.contains(entry));
    }

    pub fn undergo(&mut self, effect: Effect) {
        if effect != Effect::None {
            self.0.retain(|(place, _)| !effect.may_change(place.part));
        }
    }
}

impl Knowledge {
    pub(super) fn learn_of_memory(&mut self, instruction: &Instruction) {
        let Some(place) = Place::of(instruction) else {
            return self.memory.undergo(effect_of(instruction));
        };
        let (basic_type, value) = match *instruction {
            Instruction::PutField { field, value, .. } => (field.basic_type, value),
            Instruction::ArrayStore { element, value, .. } => (element.basic_type(), value),
            _ => {
                return self
                    .memory
                    .add(place, instruction.result().expect("a load").into());
            }
        };
        let mut memory = std::mem::take(&mut self.memory);
        memory
            .0
            .retain(|(other, _)| !self.may_overlap(place, *other));
        // A narrow field keeps only some of the value's bits.
        let (known, limits) = (self.fact(value), Fact::of_type(basic_type));
        let is_masked = matches!(place.index, Some((Element::ByteOrBoolean, _)));
        if known.low >= limits.low && known.high <= limits.high && !is_masked {
            memory.add(place, value);
        }
        self.memory = memory;
    }

    fn may_overlap(&self, first: Place, second: Place) -> bool {
        let is_new = |object: Operand| {
            object
                .slot()
                .is_some_and(|value| self.allocations.contains(value.number()))
        };
        let are_apart =
            first.object != second.object && is_new(first.object) && is_new(second.object);
        let are_indices_apart = match (first.index, second.index) {
            (Some((element, index)), Some((other_element, other))) => {
                let is_alike =
                    element == other_element || first.part != Part::Elements(BasicType::Byte);
                is_alike && index != other && index.bits().is_some() && other.bits().is_some()
            }
            _ => false,
        };
        first.part == second.part && !are_apart && !are_indices_apart
    }
}
