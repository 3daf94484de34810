//! What an instruction, or a whole loop, may do to the heap.

use classfile::{Access, BasicType};
use runtime::Field;
use smallvec::SmallVec;

use crate::ir::{Callee, Element, Graph, Instruction, Loop, RawAccess, Region};

/// A part of the heap. Accesses to different parts cannot affect each other.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Part {
    Field(&'static Field),
    Elements(BasicType),
}

impl Part {
    pub fn of_elements(element: Element) -> Part {
        match element.basic_type() {
            _ if element == Element::Utf16 => Part::Elements(BasicType::Byte),
            BasicType::Boolean => Part::Elements(BasicType::Byte),
            other => Part::Elements(other),
        }
    }

    /// Whether nothing but a constructor can write here, not even reflection.
    pub fn is_immutable(self) -> bool {
        let Part::Field(field) = self else {
            return false;
        };
        let class = field.class();
        let is_record = class
            .superclass
            .is_some_and(|parent| parent.name == "java/lang/Record");
        field.access.contains(Access::FINAL)
            && !field.is_static()
            && !class.may_set_finals_late()
            && (class.is_hidden() || is_record || class.name == "java/lang/String")
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Effect {
    None,
    Writes(Part),
    /// It may write anything that can change, or make the writes of other threads visible (JLS 17.4).
    Anything,
    /// Also the final fields of an object that is being made.
    Constructs,
}

pub fn effect_of(instruction: &Instruction) -> Effect {
    match instruction {
        Instruction::GetField { field, .. } | Instruction::PutField { field, .. }
            if field.access.contains(Access::VOLATILE) =>
        {
            Effect::Anything
        }
        Instruction::PutField { field, .. } => Effect::Writes(Part::Field(field)),
        Instruction::ArrayStore { element, .. } => Effect::Writes(Part::of_elements(*element)),
        Instruction::Raw { access, region, .. } => match (*access, *region) {
            (RawAccess::Load { is_ordered: false }, _) => Effect::None,
            (RawAccess::Store { is_volatile: false }, Region::OffHeap) => Effect::None,
            (RawAccess::Store { is_volatile: false }, Region::Elements(of)) => {
                Effect::Writes(Part::of_elements(Element::Of(of)))
            }
            _ => Effect::Anything,
        },
        Instruction::Call { callee, .. } => match callee {
            Callee::Leaf(method, _) if method.class().name == "java/lang/Math" => Effect::None,
            Callee::Direct(method) | Callee::Leaf(method, _) if !method.is_constructor() => {
                Effect::Anything
            }
            Callee::Virtual { .. } => Effect::Anything,
            _ => Effect::Constructs,
        },
        Instruction::MonitorEnter { .. } | Instruction::MonitorExit { .. } => Effect::Anything,
        _ => Effect::None,
    }
}

/// All the effects of a loop, without repeats.
pub fn effects_in(graph: &Graph, of: &Loop) -> SmallVec<[Effect; 8]> {
    let mut effects = SmallVec::new();
    for statement in of.blocks.iter().flat_map(|block| &graph[*block].statements) {
        let effect = effect_of(&statement.instruction);
        if effect != Effect::None && !effects.contains(&effect) {
            effects.push(effect);
        }
    }
    effects
}

impl Effect {
    pub fn may_change(self, part: Part) -> bool {
        match self {
            Effect::None => false,
            Effect::Writes(written) => written == part,
            Effect::Anything => !part.is_immutable(),
            Effect::Constructs => true,
        }
    }
}
