//! Values that have turned out to be the same as something else.

use crate::frame::Slot;
use crate::ir::{Graph, Operand};

#[derive(Default)]
pub struct Replacements(Vec<Option<Operand>>);

impl Replacements {
    pub fn add(&mut self, value: Slot, by: Operand) {
        if self.0.len() <= value.number() {
            self.0.resize(value.number() + 1, None);
        }
        self.0[value.number()] = Some(by);
    }

    pub fn resolve(&self, mut operand: Operand) -> Operand {
        while let Some(value) = operand.slot()
            && let Some(Some(by)) = self.0.get(value.number())
        {
            operand = *by;
        }
        operand
    }

    /// Makes the whole graph use the replacements.
    pub fn apply(&self, graph: &mut Graph) {
        if self.0.is_empty() {
            return;
        }
        let replace = |operand: &mut Operand| *operand = self.resolve(*operand);
        for block in &mut graph.blocks {
            for statement in &mut block.statements {
                statement.instruction.for_each_operand(replace);
            }
            block.arguments.iter_mut().for_each(replace);
        }
        for state in &mut graph.states.0 {
            state.operands_mut().for_each(replace);
        }
    }
}
