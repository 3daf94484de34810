//! What is known at a point of a graph, and how that makes an instruction simpler or needless.
//!
//! Whoever walks a graph, each block after those that dominate it, passes each instruction through
//! [`Knowledge::simplify`] and tells [`Knowledge::learn`] of those that stay. What is learnt in a block
//! holds in every block that it dominates. Only [`memory`] depends on the path as well.

mod arithmetic;
mod memory;
mod outcomes;

use classfile::{BasicType, Kind};
use runtime::Class;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::memory::Memory;
pub use self::outcomes::answer_for_constants;
use crate::frame::Slot;
use crate::ir::{Constants, Element, Fact, Instruction, Label, Operand, Operator, Test, ValueSet};

/// A computation that gives the same result wherever it is made.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Expression {
    Compute(Operator, Operand, Operand),
    InstanceOf(Operand, &'static Class),
    ClassOf(Operand),
}

/// What becomes of an instruction.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Verdict {
    /// It stays, though it may have been changed.
    Keep,
    /// It goes, and this stands for its result.
    Same(Operand),
    /// It goes.
    Needless,
}

/// Things that are each known from some block on.
type FromBlocks<T> = SmallVec<[(Label, T); 1]>;

#[derive(Default)]
pub struct Knowledge {
    current: Option<Label>,
    /// By block: its dominator, and whether it dominates the current block.
    blocks: Vec<(Option<Label>, bool)>,
    /// By value.
    facts: Vec<FromBlocks<Fact>>,
    definitions: Vec<Option<Expression>>,
    /// The values that are new objects, and so differ from each other.
    allocations: ValueSet,
    computed: FxHashMap<Expression, FromBlocks<Slot>>,
    outcomes: FxHashMap<Test, FromBlocks<bool>>,
    pub constants: Constants,
    pub memory: Memory,
}

impl Knowledge {
    /// Makes `block` the current one.
    pub fn enter(&mut self, block: Label, dominator: Option<Label>) {
        if self.blocks.len() <= block.index() {
            self.blocks.resize(block.index() + 1, (None, false));
        }
        self.blocks[block.index()].0 = dominator;
        // Going down, as is usual, nothing needs unmarking.
        let mut kept = dominator;
        while let Some(above) = kept
            && !self.blocks[above.index()].1
        {
            kept = self.blocks[above.index()].0;
        }
        self.mark(self.current, kept, false);
        self.mark(Some(block), kept, true);
        self.current = Some(block);
    }

    /// Marks `from` and its dominators, up to but without `until`.
    fn mark(&mut self, mut from: Option<Label>, until: Option<Label>, dominates: bool) {
        while let Some(block) = from
            && from != until
        {
            self.blocks[block.index()].1 = dominates;
            from = self.blocks[block.index()].0;
        }
    }

    fn here(&self) -> Label {
        self.current.expect("a current block")
    }

    /// The latest of these that holds here.
    fn latest<T: Copy>(&self, entries: &FromBlocks<T>) -> Option<T> {
        let mut entries = entries.iter().rev();
        let found = entries.find(|(block, _)| self.blocks[block.index()].1);
        found.map(|(_, entry)| *entry)
    }

    pub fn fact(&self, operand: Operand) -> Fact {
        match operand {
            Operand::Slot(value) => {
                let known = self.facts.get(value.number());
                known
                    .and_then(|known| self.latest(known))
                    .unwrap_or(Fact::NONE)
            }
            Operand::Number(Kind::Int | Kind::Long, bits) => {
                Fact::between(bits as i64, bits as i64)
            }
            Operand::Object(root) => self
                .constants
                .get(&root)
                .map_or(Fact::NON_NULL, |known| known.0),
            _ => Fact::NONE,
        }
    }

    /// The bounds of an integer of this kind.
    fn range(&self, kind: Kind, operand: Operand) -> (i64, i64) {
        let Fact { low, high, .. } = self.fact(operand);
        match kind {
            Kind::Int => (low.max(i32::MIN.into()), high.min(i32::MAX.into())),
            _ => (low, high),
        }
    }

    pub fn add_fact(&mut self, operand: Operand, fact: Fact) {
        let Some(value) = operand.slot() else { return };
        let old = self.fact(operand);
        let new = old.and(fact);
        if new != old {
            if self.facts.len() <= value.number() {
                self.facts.resize_with(value.number() + 16, SmallVec::new);
            }
            let here = self.here();
            self.facts[value.number()].push((here, new));
        }
    }

    fn definition(&self, operand: Operand) -> Option<Expression> {
        *self.definitions.get(operand.slot()?.number())?
    }

    /// Simplifies the instruction in place, or says that it can go. Its checks have been made.
    pub fn simplify(&self, instruction: &mut Instruction) -> Verdict {
        let same = match instruction {
            Instruction::Move { from, .. } => Some(*from),
            Instruction::Compute {
                operator,
                left,
                right,
                ..
            } => self.simplify_arithmetic(operator, left, right),
            Instruction::ArrayLength { array, .. } => self.fact(*array).length,
            Instruction::GetField { .. } | Instruction::ArrayLoad { .. } => {
                self.memory.value_of(instruction)
            }
            Instruction::InstanceOf { object, class, .. } => {
                let mut test = Test::IsInstance {
                    object: *object,
                    class,
                    if_null: Some(false),
                };
                let answer = self.decide(&mut test, &mut true);
                answer.map(|answer| Operand::int(answer.into()))
            }
            Instruction::GetClass { object, .. } => {
                let class = self.fact(*object).exact_class();
                class.map(|class| Operand::object(class.mirror_root()))
            }
            Instruction::Guard {
                test,
                expected,
                reason,
            } => {
                return match self.decide(test, expected) {
                    Some(true) => Verdict::Needless,
                    Some(false) => {
                        *instruction = Instruction::Deoptimize(*reason);
                        Verdict::Keep
                    }
                    None => Verdict::Keep,
                };
            }
            Instruction::Branch {
                test,
                target,
                otherwise,
            } => {
                let mut to_target = true;
                match self.decide(test, &mut to_target) {
                    Some(true) => *instruction = Instruction::Goto(*target),
                    Some(false) => *instruction = Instruction::Goto(*otherwise),
                    None if !to_target => std::mem::swap(target, otherwise),
                    None => {}
                }
                None
            }
            Instruction::Switch { key, cases } => {
                if let Some(key) = key.integer() {
                    *instruction = Instruction::Goto(cases.target_of(key as i32));
                }
                None
            }
            Instruction::Constructed { object } => {
                let class = self.fact(*object).exact_class();
                if class.is_some_and(|class| !class.has_finalizer()) {
                    return Verdict::Needless;
                }
                None
            }
            Instruction::ArrayStore { element, value, .. } => {
                let (low, high) = self.range(Kind::Int, *value);
                if *element == Element::ByteOrBoolean && low >= 0 && high <= 1 {
                    *element = Element::Of(BasicType::Byte);
                }
                None
            }
            _ => None,
        };
        let computed = || {
            let known = self.computed.get(&expression_of(instruction)?)?;
            self.latest(known).map(Operand::Slot)
        };
        same.or_else(computed).map_or(Verdict::Keep, Verdict::Same)
    }

    /// Notes what holds after an instruction.
    pub fn learn(&mut self, instruction: &Instruction) {
        self.learn_of_memory(instruction);
        if let Instruction::Guard { test, expected, .. } = *instruction {
            return self.learn_outcome(test, expected);
        }
        let Some(result) = instruction.result() else {
            return;
        };
        if let Some(expression) = expression_of(instruction) {
            if self.definitions.len() <= result.number() {
                self.definitions.resize(result.number() + 64, None);
            }
            self.definitions[result.number()] = Some(expression);
            let here = self.here();
            self.computed
                .entry(expression)
                .or_default()
                .push((here, result));
        }
        let fact = match *instruction {
            Instruction::Compute {
                operator,
                left,
                right,
                ..
            } => self.range_of_result(operator, left, right),
            Instruction::GetField { field, .. } => Fact::of_declared(field.descriptor),
            Instruction::ArrayLoad { element, array, .. } => {
                let component = self.fact(array).class.and_then(Class::component);
                match component {
                    _ if element == Element::Utf16 => Fact::of_type(BasicType::Char),
                    Some(class) if class.is_primitive() => Fact::of_type(class.basic_type),
                    // The verifier takes any object for an instance of any interface.
                    Some(class) if !class.element_class().is_interface() => {
                        Fact::instance_of(class)
                    }
                    _ => Fact::of_type(element.basic_type()),
                }
            }
            Instruction::ArrayLength { array, .. } => {
                let length = Some(result.into());
                self.add_fact(
                    array,
                    Fact {
                        length,
                        ..Fact::NONE
                    },
                );
                Fact::between(0, i32::MAX.into())
            }
            Instruction::InstanceOf { .. } => Fact::between(0, 1),
            Instruction::New { class, .. } | Instruction::NewMultiArray { class, .. } => {
                self.allocations.insert(result.number());
                Fact::exactly(class)
            }
            Instruction::NewArray { class, length, .. } => {
                self.allocations.insert(result.number());
                self.add_fact(length, Fact::between(0, i32::MAX.into()));
                let length = Some(length);
                Fact {
                    length,
                    ..Fact::exactly(class)
                }
            }
            Instruction::GetClass { .. } => Fact::NON_NULL,
            _ => return,
        };
        self.add_fact(result.into(), fact);
    }
}

fn expression_of(instruction: &Instruction) -> Option<Expression> {
    match *instruction {
        Instruction::Compute {
            operator,
            left,
            right,
            ..
        } => Some(Expression::Compute(operator, left, right)),
        Instruction::InstanceOf { object, class, .. } => {
            Some(Expression::InstanceOf(object, class))
        }
        Instruction::GetClass { object, .. } => Some(Expression::ClassOf(object)),
        _ => None,
    }
}
