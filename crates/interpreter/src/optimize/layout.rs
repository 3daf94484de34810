//! From a graph back to a listing: orders the blocks, and puts homes in the place of values.

use classfile::Kind;

use super::{Homes, Liveness, Target};
use crate::frame::Slot;
use crate::ir::{
    Graph, Instruction, Label, Listing, Operand, Order, StateId, Statement, States, ValueSet,
};

/// The most statements of a block that are copied to save a jump to it.
const SHORT_BLOCK: usize = 6;

pub struct LaidOut {
    pub listing: Listing,
    pub states: States,
    /// For machine code, by block: the index of its first statement. The others follow one for one,
    /// except that moves may come before the terminator.
    pub starts: Vec<usize>,
}

pub fn lay_out(
    graph: &Graph,
    order: &Order,
    liveness: &Liveness,
    homes: &Homes,
    target: Target,
) -> LaidOut {
    let mut writer = Writer {
        graph,
        homes,
        states: States::default(),
        renumbered: vec![None; graph.states.0.len()],
    };
    let mut blocks: Vec<Vec<Statement>> = vec![Vec::new(); graph.blocks.len()];
    for &block in &order.blocks {
        blocks[block.index()] = writer.block(block, liveness);
    }
    if target == Target::Threaded {
        skip_empty_blocks(&mut blocks, order);
        copy_short_blocks(&mut blocks, order);
    }

    let sequence = sequence(graph, &blocks);
    let mut jumps = vec![0; blocks.len()];
    for (index, block) in sequence.iter().enumerate() {
        let last = &mut blocks[block.index()]
            .last_mut()
            .expect("a terminator")
            .instruction;
        let next = sequence.get(index + 1);
        let is_switch = matches!(last, Instruction::Switch { .. });
        last.for_each_target_mut(|to| {
            jumps[to.index()] += usize::from(is_switch || Some(&*to) != next)
        });
    }

    let mut statements: Vec<Statement> = Vec::new();
    let mut starts = vec![0; blocks.len()];
    for block in sequence {
        // Without a label, what is in the accumulators stays known.
        let may_run_on = target == Target::Threaded && jumps[block.index()] == 0;
        if block != Graph::ENTRY && !(may_run_on && run_on(&mut statements, block)) {
            statements.push(Statement::new(Instruction::Label(block)));
        }
        starts[block.index()] = statements.len();
        statements.append(&mut blocks[block.index()]);
    }
    let listing = Listing {
        statements,
        layout: graph.layout,
        extent: homes.extent,
        labels: blocks.len(),
        return_points: Vec::new(),
    };
    LaidOut {
        listing,
        states: writer.states,
        starts,
    }
}

/// Changes the last statement so that it runs on into `block` without naming it, if it can.
fn run_on(statements: &mut Vec<Statement>, block: Label) -> bool {
    match &mut statements.last_mut().expect("a block before").instruction {
        Instruction::Goto(_) => _ = statements.pop(),
        Instruction::Branch {
            target, otherwise, ..
        } if target == otherwise => return false,
        Instruction::Branch { target, .. } if *target == block => *target = Label::NEXT,
        Instruction::Branch { otherwise, .. } => *otherwise = Label::NEXT,
        _ => return false,
    }
    true
}

/// Puts each block before its most frequent successor where it can, and rare blocks last.
fn sequence(graph: &Graph, blocks: &[Vec<Statement>]) -> Vec<Label> {
    let targets = |block: Label| {
        blocks[block.index()]
            .last()
            .expect("a terminator")
            .instruction
            .targets()
    };
    let order = Order::new(blocks.len(), Graph::ENTRY, targets);
    let frequency = |block: Label| graph[block].frequency;
    let mut placed = ValueSet::default();
    let mut sequence = Vec::with_capacity(order.blocks.len());
    for &first in &order.blocks {
        let mut next = Some(first);
        while let Some(block) = next
            && placed.insert(block.index())
        {
            sequence.push(block);
            let is_ready = |to: &Label| {
                let mut ways_in = order.ways_in(*to);
                !placed.contains(to.index())
                    && ways_in.all(|from| {
                        placed.contains(from.index()) || frequency(from) <= frequency(block)
                    })
            };
            let candidates = targets(block).into_iter().filter(is_ready);
            next =
                candidates.max_by(|first, second| frequency(*first).total_cmp(&frequency(*second)));
        }
    }
    sequence
}

/// Sends a jump to a block that only jumps on to where that goes. Every loop has more than a jump.
fn skip_empty_blocks(blocks: &mut [Vec<Statement>], order: &Order) {
    for block in order.blocks.iter().rev() {
        let mut last = blocks[block.index()].last().expect("a terminator").clone();
        last.instruction.for_each_target_mut(|target| {
            if let [only] = &blocks[target.index()][..]
                && let Instruction::Goto(onward) = only.instruction
            {
                *target = onward;
            }
        });
        *blocks[block.index()].last_mut().expect("a terminator") = last;
    }
}

/// Replaces a jump by a copy of the short block that it leads to. Above all, that repeats a loop's
/// test at its end.
fn copy_short_blocks(blocks: &mut [Vec<Statement>], order: &Order) {
    for block in order.blocks.iter().rev() {
        let last = &blocks[block.index()]
            .last()
            .expect("a terminator")
            .instruction;
        let Instruction::Goto(target) = *last else {
            continue;
        };
        let copied = &blocks[target.index()];
        let is_jump = matches!(copied[copied.len() - 1].instruction, Instruction::Goto(_));
        let is_switch = matches!(
            copied[copied.len() - 1].instruction,
            Instruction::Switch { .. }
        );
        if copied.len() <= SHORT_BLOCK && !is_jump && !is_switch && target != *block {
            let copied = copied.clone();
            blocks[block.index()].pop();
            blocks[block.index()].extend(copied);
        }
    }
}

/// Whether a collection can find the frame at this statement.
fn needs_map(statement: &Statement) -> bool {
    statement.instruction.is_safepoint() || matches!(statement.instruction, Instruction::Throw(_))
}

struct Writer<'a> {
    graph: &'a Graph,
    homes: &'a Homes,
    /// Only those that are still in use, and for each of the graph's its number among them.
    states: States,
    renumbered: Vec<Option<StateId>>,
}

impl Writer<'_> {
    fn home(&self, operand: Operand) -> Operand {
        operand
            .slot()
            .map_or(operand, |value| self.homes.slots[value.number()].into())
    }

    fn state(&mut self, old: StateId) -> StateId {
        if let Some(new) = self.renumbered[old.0 as usize] {
            return new;
        }
        let mut state = self.graph.states[old].clone();
        state.caller = state.caller.map(|caller| self.state(caller));
        state
            .operands_mut()
            .for_each(|operand| *operand = self.home(*operand));
        *self.renumbered[old.0 as usize].insert(self.states.add(state))
    }

    fn block(&mut self, label: Label, liveness: &Liveness) -> Vec<Statement> {
        let (graph, arguments) = (self.graph, self.homes.arguments);
        let block = &graph[label];
        let has_safepoint = block.statements.iter().any(needs_map);
        let live = if has_safepoint {
            liveness.within(graph, label)
        } else {
            Vec::new()
        };
        let mut statements = Vec::with_capacity(block.statements.len());
        let mut reference_arguments = Vec::new();
        for (index, original) in block.statements.iter().enumerate() {
            let mut statement = original.clone();
            let instruction = &mut statement.instruction;
            instruction.for_each_operand(|operand| *operand = self.home(*operand));
            if let Some(result) = instruction.result_mut() {
                *result = self.homes.slots[result.number()];
            }
            match instruction {
                Instruction::Argument { position, value } => {
                    let (result, from) = (arguments.plus((*position).into()), *value);
                    if let Instruction::Argument { value, .. } = original.instruction
                        && graph.kind_of(value) == Kind::Reference
                    {
                        reference_arguments.push(result);
                    }
                    *instruction = Instruction::Move { result, from };
                }
                Instruction::Call {
                    arguments: first, ..
                }
                | Instruction::NewMultiArray {
                    arguments: first, ..
                } => *first = arguments,
                Instruction::Goto(target) => self.pass_arguments(label, *target, &mut statements),
                _ => {}
            }

            statement.state = statement.state.map(|state| self.state(state));
            if needs_map(original) {
                let mut needed = live[index + 1].clone();
                original
                    .instruction
                    .result()
                    .into_iter()
                    .for_each(|one| needed.remove(one.number()));
                let state = original.state.expect("a safepoint has a state");
                graph
                    .states
                    .for_each_use(state, |value| _ = needed.insert(value.number()));
                let references = needed
                    .iter()
                    .filter(|value| graph.kinds[*value] == Kind::Reference);
                let slots = references.map(|value| self.homes.slots[value]);
                let state = statement.state.expect("renumbered above");
                self.states[state].references =
                    slots.chain(reference_arguments.drain(..)).collect();
            }
            statements.push(statement);
        }
        statements
    }

    /// The moves happen as if all at once, so none may overwrite what another has yet to read.
    fn pass_arguments(&self, from: Label, to: Label, statements: &mut Vec<Statement>) {
        let pairs = self.graph[to]
            .parameters
            .iter()
            .zip(&self.graph[from].arguments);
        let mut moves: Vec<(Slot, Operand)> = pairs
            .map(|(parameter, argument)| {
                (self.homes.slots[parameter.number()], self.home(*argument))
            })
            .filter(|(result, from)| *from != (*result).into())
            .collect();
        let mut emit =
            |result, from| statements.push(Statement::new(Instruction::Move { result, from }));
        while !moves.is_empty() {
            let is_free = |slot: Slot| moves.iter().all(|other| other.1 != slot.into());
            if let Some(index) = moves.iter().position(|one| is_free(one.0)) {
                let (result, from) = moves.remove(index);
                emit(result, from);
                continue;
            }
            // What is left are cycles.
            let (saved, temporary) = (moves[0].0, self.homes.temporary);
            emit(temporary, saved.into());
            for one in moves.iter_mut().filter(|one| one.1 == saved.into()) {
                one.1 = temporary.into();
            }
        }
    }
}
