//! Liveness: which values are still needed at each point of a graph.

use crate::ir::{Graph, Label, Order, Statement, ValueSet};

pub struct Liveness {
    /// By block: the values that are needed on entry, other than its parameters.
    pub on_entry: Vec<ValueSet>,
    /// By block: those needed after its terminator, and its arguments.
    pub on_exit: Vec<ValueSet>,
}

impl Liveness {
    pub fn of(graph: &Graph, order: &Order) -> Liveness {
        let empty = vec![ValueSet::default(); graph.blocks.len()];
        let (mut on_entry, mut on_exit, mut written) = (empty.clone(), empty.clone(), empty);
        for &label in &order.blocks {
            let (block, index) = (&graph[label], label.index());
            for argument in block.arguments.iter().filter_map(|one| one.slot()) {
                on_exit[index].insert(argument.number());
            }
            let mut live = on_exit[index].clone();
            for statement in block.statements.iter().rev() {
                step_back(graph, statement, &mut live);
            }
            let results = block
                .statements
                .iter()
                .filter_map(|one| one.instruction.result());
            for value in results.chain(block.parameters.iter().copied()) {
                written[index].insert(value.number());
            }
            live.remove_all(&written[index]);
            on_entry[index] = live;
        }

        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &label in order.blocks.iter().rev() {
                for &from in &order.predecessors[label.index()] {
                    if on_exit[from.index()].insert_all(&on_entry[label.index()]) {
                        let mut passing = on_exit[from.index()].clone();
                        passing.remove_all(&written[from.index()]);
                        has_changed |= on_entry[from.index()].insert_all(&passing);
                    }
                }
            }
        }
        Liveness { on_entry, on_exit }
    }

    /// The values that are needed before each statement of a block, and then after the last.
    pub fn within(&self, graph: &Graph, block: Label) -> Vec<ValueSet> {
        let mut live = self.on_exit[block.index()].clone();
        let mut sets = vec![live.clone()];
        for statement in graph[block].statements.iter().rev() {
            step_back(graph, statement, &mut live);
            sets.push(live.clone());
        }
        sets.reverse();
        sets
    }
}

fn step_back(graph: &Graph, statement: &Statement, live: &mut ValueSet) {
    if let Some(result) = statement.instruction.result() {
        live.remove(result.number());
    }
    graph.for_each_use(statement, |value| _ = live.insert(value.number()));
}
