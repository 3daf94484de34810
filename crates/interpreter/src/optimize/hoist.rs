//! Moves out of each loop what is the same in every iteration: computations, loads and guards.
//!
//! A guard that is made before the loop may fail although the loop would never have reached it. That
//! is a [guess](Guess::Hoisting): it costs one deoptimization, and is not tried there again.

use super::Options;
use super::effects::{Effect, Part, effects_in};
use crate::ir::{
    Graph, Guess, Instruction, Label, Loop, Operand, Order, Reason, StateId, Statement, Test,
    ValueSet,
};
use classfile::Kind;

/// The block from which a loop is entered.
#[derive(Clone, Copy)]
pub struct Preheader {
    pub block: Label,
    /// For the guards that are put there.
    pub state: StateId,
}

impl Preheader {
    pub fn of(graph: &Graph, order: &Order, of: &Loop) -> Option<Preheader> {
        let block = order.dominators[of.header.index()];
        match &graph[block].statements[..] {
            [.., marker, last] if matches!(marker.instruction, Instruction::BeforeLoop) => {
                let is_only_way =
                    matches!(last.instruction, Instruction::Goto(to) if to == of.header);
                let state = marker.state?;
                is_only_way.then_some(Preheader { block, state })
            }
            _ => None,
        }
    }

    pub fn add(self, graph: &mut Graph, statement: Statement) {
        let statements = &mut graph[self.block].statements;
        statements.insert(statements.len() - 2, statement);
    }

    pub fn guard(self, graph: &mut Graph, test: Test, expected: bool, guess: Guess) {
        let reason = Reason::Guessed(guess);
        let guard = Instruction::Guard {
            test,
            expected,
            reason,
        };
        self.add(graph, Statement::with_state(guard, self.state));
    }
}

/// The values that a loop computes.
pub fn values_of(graph: &Graph, of: &Loop) -> ValueSet {
    let mut values = ValueSet::default();
    for block in of.blocks.iter().map(|block| &graph[*block]) {
        let results = block
            .statements
            .iter()
            .filter_map(|one| one.instruction.result());
        for value in results.chain(block.parameters.iter().copied()) {
            values.insert(value.number());
        }
    }
    values
}

/// Returns whether anything moved.
pub fn hoist(graph: &mut Graph, options: Options) -> bool {
    let order = graph.order();
    let mut has_changed = false;
    for one in order.loops() {
        let Some(preheader) = Preheader::of(graph, &order, &one) else {
            continue;
        };
        let mut hoister = Hoister {
            preheader,
            may_guess: (options.may_guess)(&graph.states[preheader.state], Guess::Hoisting),
            varying: values_of(graph, &one),
            effects: effects_in(graph, &one).to_vec(),
            tested: Vec::new(),
        };
        // The inputs of a rarely run block are better left where they are.
        let least = graph[preheader.block]
            .frequency
            .max(graph[one.header].frequency / 16.0);
        for &block in &one.blocks {
            let is_frequent = graph[block].frequency >= least;
            let mut statements = std::mem::take(&mut graph[block].statements);
            statements.retain(|statement| {
                let has_moved = is_frequent && hoister.try_hoist(graph, statement);
                if !has_moved {
                    hoister.note_test(&statement.instruction);
                }
                has_changed |= has_moved;
                !has_moved
            });
            graph[block].statements = statements;
        }
    }
    has_changed
}

struct Hoister {
    preheader: Preheader,
    may_guess: bool,
    varying: ValueSet,
    effects: Vec<Effect>,
    /// The objects whose class or nullness a test that stays in the loop looks at. What the code does
    /// with one afterwards may be safe only because of that test.
    tested: Vec<Operand>,
}

impl Hoister {
    fn note_test(&mut self, instruction: &Instruction) {
        let (Instruction::Guard { test, .. } | Instruction::Branch { test, .. }) = *instruction
        else {
            return;
        };
        match test {
            Test::IsExactly { object, .. } | Test::IsInstance { object, .. } => {
                self.tested.push(object)
            }
            // A later load of the element may have been replaced by the value, which needs no cast.
            Test::CanStore { value, .. } => self.tested.push(value),
            Test::Compare {
                left,
                right: Operand::NULL,
                ..
            } => self.tested.push(left),
            _ => {}
        }
    }

    fn is_unchanged(&self, part: Part) -> bool {
        !self.effects.iter().any(|effect| effect.may_change(part))
    }

    fn try_hoist(&mut self, graph: &mut Graph, statement: &Statement) -> bool {
        let instruction = &statement.instruction;
        if !instruction.is_pure() && !matches!(instruction, Instruction::Guard { .. }) {
            return false;
        }
        let mut varies = false;
        instruction.for_each_use(|value| varies |= self.varying.contains(value.number()));
        if varies {
            return false;
        }

        // The checks that made it safe may be anywhere, so they are made again. Most will be found needless.
        let is_safe = match *instruction {
            Instruction::Compute {
                operator, right, ..
            } => !operator.is_division() || right.integer().is_some_and(|divisor| divisor != 0),
            Instruction::InstanceOf { .. } => true,
            Instruction::GetField { object, field, .. } => {
                self.is_unchanged(Part::Field(field)) && self.check_object(graph, object)
            }
            Instruction::ArrayLength { array: object, .. }
            | Instruction::GetClass { object, .. } => self.check_object(graph, object),
            Instruction::ArrayLoad {
                element,
                array,
                index,
                ..
            } => {
                self.is_unchanged(Part::of_elements(element))
                    && element != crate::ir::Element::Utf16
                    && self.check_element(graph, array, index)
            }
            Instruction::Guard { test, expected, .. } => {
                return self.hoist_guard(graph, test, expected);
            }
            _ => false,
        };
        if is_safe {
            self.preheader.add(graph, statement.clone());
            self.varying
                .remove(instruction.result().expect("pure").number());
        }
        is_safe
    }

    fn hoist_guard(&mut self, graph: &mut Graph, test: Test, expected: bool) -> bool {
        let is_safe = self.may_guess
            && match test {
                Test::IsExactly { object, .. }
                | Test::IsInstance {
                    object,
                    if_null: None,
                    ..
                }
                | Test::CanStore { array: object, .. } => self.check_object(graph, object),
                Test::Compare {
                    left,
                    right: Operand::NULL,
                    ..
                } => !self.tested.contains(&left),
                _ => true,
            };
        if is_safe {
            self.preheader.guard(graph, test, expected, Guess::Hoisting);
        }
        is_safe
    }

    fn check_object(&mut self, graph: &mut Graph, object: Operand) -> bool {
        if matches!(object, Operand::Object(_)) && !self.tested.contains(&object) {
            return true;
        }
        self.hoist_guard(graph, Test::is_null(object), false)
    }

    fn check_element(&mut self, graph: &mut Graph, array: Operand, index: Operand) -> bool {
        if !self.may_guess || !self.check_object(graph, array) {
            return false;
        }
        let result = graph.new_value(Kind::Int);
        let length = Instruction::ArrayLength { result, array };
        self.preheader.add(graph, Statement::new(length));
        let length = result.into();
        self.hoist_guard(graph, Test::InBounds { index, length }, true)
    }
}
