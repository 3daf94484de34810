//! Removes the parameters of blocks to which every path passes the same value.

use super::replacements::Replacements;
use crate::ir::{Graph, Label, Operand, Order};

pub fn remove_redundant(graph: &mut Graph) {
    if !graph.has_parameters() {
        return;
    }
    let order = graph.order();
    let mut replacements = Replacements::default();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &order.blocks {
            for index in (0..graph[block].parameters.len()).rev() {
                if let Some(only) = only_argument(graph, &order, &replacements, block, index) {
                    replacements.add(graph[block].parameters[index], only);
                    remove(graph, &order, block, index);
                    has_changed = true;
                }
            }
        }
    }
    replacements.apply(graph);
}

/// A loop that passes the parameter itself back does not change it.
fn only_argument(
    graph: &Graph,
    order: &Order,
    replacements: &Replacements,
    block: Label,
    index: usize,
) -> Option<Operand> {
    let itself = graph[block].parameters[index].into();
    let predecessors = order.predecessors[block.index()].iter();
    let mut arguments = predecessors
        .map(|from| replacements.resolve(graph[*from].arguments[index]))
        .filter(|argument| *argument != itself);
    let first = arguments.next()?;
    arguments.all(|other| other == first).then_some(first)
}

pub fn remove(graph: &mut Graph, order: &Order, block: Label, index: usize) {
    graph[block].parameters.remove(index);
    for &from in &order.predecessors[block.index()] {
        graph[from].arguments.remove(index);
    }
}
