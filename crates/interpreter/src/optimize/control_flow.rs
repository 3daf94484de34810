//! Straightens the paths through a graph.

use super::knowledge::answer_for_constants;
use super::replacements::Replacements;
use crate::ir::{Block, Graph, Instruction, Label, Operand, Order, Statement};

/// Empties the blocks that cannot be reached, and appends to each block a successor that is its alone.
pub fn join_blocks(graph: &mut Graph) {
    let order = graph.order();
    for index in 0..graph.blocks.len() {
        if !order.is_reachable(Label(index as u32)) {
            graph.blocks[index] = Block::default();
        }
    }
    let mut replacements = Replacements::default();
    for &block in &order.blocks {
        while let Some(last) = graph[block].statements.last()
            && let Instruction::Goto(next) = last.instruction
            && order.predecessors[next.index()].len() == 1
        {
            let next = std::mem::take(&mut graph[next]);
            let block = &mut graph[block];
            for (parameter, argument) in next.parameters.iter().zip(&block.arguments) {
                replacements.add(*parameter, *argument);
            }
            block.statements.pop();
            block.statements.extend(next.statements);
            block.arguments = next.arguments;
        }
    }
    replacements.apply(graph);
}

/// Lets a path skip a block that does nothing for it. That is one which only passes its parameters
/// on, or which tests a parameter that the path gives a constant for:
///
/// ```text
/// L1: goto L3(1)                              L1: goto L4
/// L3(v): if v != 0 goto L4 else L5
/// ```
///
/// Every inlined method that returns a `boolean` ends like that. Returns whether anything changed.
pub fn thread_jumps(graph: &mut Graph) -> bool {
    if !graph.has_parameters() {
        return false;
    }
    let order = graph.order();
    let mut uses = vec![0u32; graph.kinds.len()];
    for &block in &order.blocks {
        count_uses(
            graph,
            &graph[block],
            graph[block].statements.len(),
            |value| uses[value] += 1,
        );
    }

    let mut predecessors = order.predecessors.clone();
    let mut has_changed = false;
    for &block in &order.blocks {
        if graph[block].parameters.is_empty() || !can_be_skipped(graph, &order, block, &uses) {
            continue;
        }
        let ways_in = std::mem::take(&mut predecessors[block.index()]);
        let mut rest = None;
        for from in ways_in {
            let Some(target) = skip(graph, from, block, &mut rest) else {
                continue;
            };
            graph[block].frequency = (graph[block].frequency - graph[from].frequency).max(0.0);
            predecessors.resize(graph.blocks.len(), Default::default());
            predecessors[target.index()].push(from);
            has_changed = true;
        }
        if let Some(rest) = rest {
            for next in graph[rest].terminator().targets() {
                predecessors[next.index()].retain(|from| *from != block);
                predecessors[next.index()].push(rest);
            }
        }
    }
    has_changed
}

/// Visits the uses in the block's first `statements`, and in its arguments if that is all of them.
fn count_uses(graph: &Graph, block: &Block, statements: usize, mut visit: impl FnMut(usize)) {
    for statement in &block.statements[..statements] {
        graph.for_each_use(statement, |value| visit(value.number()));
    }
    if statements == block.statements.len() {
        let arguments = block
            .arguments
            .iter()
            .filter_map(|argument| argument.slot());
        arguments.for_each(|value| visit(value.number()));
    }
}

/// Whether the block's first statement is all that needs its parameters.
fn can_be_skipped(graph: &Graph, order: &Order, label: Label, uses: &[u32]) -> bool {
    let block = &graph[label];
    let is_candidate = match block.statements[0].instruction {
        // A loop keeps its one way in.
        Instruction::Goto(next) => !order.is_loop_header(next),
        Instruction::Branch { .. } | Instruction::Guard { .. } => true,
        _ => false,
    };
    if !is_candidate || order.is_loop_header(label) {
        return false;
    }
    block.parameters.iter().all(|parameter| {
        let mut here = 0;
        count_uses(graph, block, 1, |value| {
            here += u32::from(value == parameter.number())
        });
        here == uses[parameter.number()]
    })
}

/// Sends `from` past the first statement of `block` if it can, and returns where to. `rest` is the
/// block that has been split off after that statement, once there is one.
fn skip(graph: &mut Graph, from: Label, block: Label, rest: &mut Option<Label>) -> Option<Label> {
    let (parameters, arguments) = (
        graph[block].parameters.clone(),
        graph[from].arguments.clone(),
    );
    let substitute = |operand: &mut Operand| {
        if let Some(index) = parameters
            .iter()
            .position(|one| Some(*one) == operand.slot())
        {
            *operand = arguments[index];
        }
    };
    let mut first = graph[block].statements[0].instruction.clone();
    first.for_each_operand(substitute);
    let mut onward = Vec::new();
    let target = match first {
        Instruction::Goto(next) => {
            onward.clone_from(&graph[block].arguments);
            onward.iter_mut().for_each(substitute);
            next
        }
        Instruction::Branch {
            test,
            target,
            otherwise,
        } => {
            if answer_for_constants(test)? {
                target
            } else {
                otherwise
            }
        }
        Instruction::Guard { test, expected, .. } if answer_for_constants(test)? == expected => {
            *rest.get_or_insert_with(|| split_after_first(graph, block))
        }
        _ => return None,
    };
    *graph[from].terminator_mut() = Instruction::Goto(target);
    graph[from].arguments = onward;
    Some(target)
}

/// Returns a block without parameters that has the rest of the statements.
fn split_after_first(graph: &mut Graph, block: Label) -> Label {
    let rest = graph.new_block(graph[block].frequency);
    graph[rest].statements = graph[block].statements.split_off(1);
    graph[rest].arguments = std::mem::take(&mut graph[block].arguments);
    let goto = Statement::new(Instruction::Goto(rest));
    graph[block].statements.push(goto);
    rest
}
