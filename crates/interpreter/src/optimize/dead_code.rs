//! Removes the statements and parameters whose values nothing needs.

use super::parameters;
use crate::frame::Slot;
use crate::ir::{Graph, Instruction, Label, Statement, ValueSet};

/// Where a value comes from.
#[derive(Clone, Copy)]
enum Source {
    Input,
    Parameter(Label, usize),
    Statement(Label, usize),
}

/// A statement with a state still has a check to make.
fn is_optional(statement: &Statement) -> bool {
    statement.instruction.is_pure() && statement.state.is_none()
}

pub fn remove(graph: &mut Graph) {
    let order = graph.order();
    let mut sources = vec![Source::Input; graph.kinds.len()];
    let mut pending: Vec<Slot> = Vec::new();
    let mut seen_states = ValueSet::default();
    for &label in &order.blocks {
        let block = &graph[label];
        for (index, parameter) in block.parameters.iter().enumerate() {
            sources[parameter.number()] = Source::Parameter(label, index);
        }
        for (index, statement) in block.statements.iter().enumerate() {
            if is_optional(statement) {
                let result = statement.instruction.result().expect("pure");
                sources[result.number()] = Source::Statement(label, index);
                continue;
            }
            statement
                .instruction
                .for_each_use(|value| pending.push(value));
            let mut next = statement.state;
            while let Some(state) = next
                && seen_states.insert(state.0 as usize)
            {
                pending.extend(graph.states[state].operands().filter_map(|one| one.slot()));
                next = graph.states[state].caller;
            }
        }
    }

    let mut needed = ValueSet::default();
    while let Some(value) = pending.pop() {
        if !needed.insert(value.number()) {
            continue;
        }
        match sources[value.number()] {
            Source::Input => {}
            Source::Parameter(block, index) => {
                let predecessors = order.predecessors[block.index()].iter();
                pending
                    .extend(predecessors.filter_map(|from| graph[*from].arguments[index].slot()));
            }
            Source::Statement(block, index) => {
                let instruction = &graph[block].statements[index].instruction;
                instruction.for_each_use(|value| pending.push(value));
            }
        }
    }

    for &block in &order.blocks {
        for index in (0..graph[block].parameters.len()).rev() {
            if !needed.contains(graph[block].parameters[index].number()) {
                parameters::remove(graph, &order, block, index);
            }
        }
        graph[block].statements.retain(|statement| {
            let result = statement.instruction.result();
            !is_optional(statement) || result.is_some_and(|value| needed.contains(value.number()))
        });
    }
}

/// Once nothing more will be moved out of loops.
pub fn remove_loop_markers(graph: &mut Graph) {
    for block in &mut graph.blocks {
        block.statements.retain(|statement| {
            use Instruction::{BeforeLoop, LoopHead};
            !matches!(
                statement.instruction,
                BeforeLoop | LoopHead { polls: false }
            )
        });
    }
}
