//! Gives each value a slot of the frame, its *home*, for as long as it is needed.
//!
//! Two values can share a slot if they are never needed at the same time. A parameter shares with
//! its arguments where it can, so that a loop's `i = i + 1` needs no move.
//!
//! ```text
//! | local variable table | header | values ... | temporary | arguments of calls ...
//! ```

use smallvec::SmallVec;

use super::Liveness;
use crate::frame::{MONITOR, Slot};
use crate::ir::{Graph, Instruction, Order};

pub struct Homes {
    /// By value.
    pub slots: Vec<Slot>,
    /// For breaking a cycle of moves.
    pub temporary: Slot,
    pub arguments: Slot,
    /// The slots in use from the header on.
    pub extent: usize,
}

/// When a value is needed: ranges of time, in order. Each statement takes two steps, reading its
/// operands in the first and writing its result in the second.
type Lifetime = SmallVec<[(u32, u32); 2]>;

fn overlap(first: &[(u32, u32)], second: &[(u32, u32)]) -> bool {
    let Some(&(start, _)) = second.first() else {
        return false;
    };
    let (mut left, mut right) = (first.partition_point(|range| range.1 <= start), 0);
    while let (Some(one), Some(other)) = (first.get(left), second.get(right)) {
        if one.1 <= other.0 {
            left += 1;
        } else if other.1 <= one.0 {
            right += 1;
        } else {
            return true;
        }
    }
    false
}

fn unite(into: &mut Lifetime, other: &Lifetime) {
    // Most new ranges belong at the end, or near it.
    for &range in other {
        into.insert(into.partition_point(|own| *own < range), range);
    }
}

fn lifetimes(graph: &Graph, order: &Order, liveness: &Liveness) -> Vec<Lifetime> {
    let mut lifetimes: Vec<Lifetime> = graph.kinds.iter().map(|_| Lifetime::new()).collect();
    let statements: usize = order
        .blocks
        .iter()
        .map(|one| graph[*one].statements.len() + 1)
        .sum();
    let mut time = 2 * statements as u32;
    // By value: until when it is needed, in the current block.
    let mut ends = vec![0; graph.kinds.len()];
    for &label in order.blocks.iter().rev() {
        let block = &graph[label];
        let mut needed: Vec<usize> = liveness.on_exit[label.index()].iter().collect();
        needed.iter().for_each(|value| ends[*value] = time);
        for statement in block.statements.iter().rev() {
            time -= 2;
            if let Some(result) = statement.instruction.result() {
                let end = std::mem::take(&mut ends[result.number()]);
                lifetimes[result.number()].push((time + 1, end.max(time + 2)));
            }
            let mut need = |value: Slot, until: u32| {
                if ends[value.number()] == 0 {
                    ends[value.number()] = until;
                    needed.push(value.number());
                }
            };
            if let Some(state) = statement.state {
                // After a safepoint the state may still be read, when the result has been written.
                let until = time + 1 + u32::from(statement.instruction.is_safepoint());
                graph.states.for_each_use(state, |value| need(value, until));
            }
            statement
                .instruction
                .for_each_use(|value| need(value, time + 1));
        }
        time -= 2;
        for parameter in &block.parameters {
            ends[parameter.number()] = ends[parameter.number()].max(time + 1);
            needed.push(parameter.number());
        }
        for value in needed {
            let end = std::mem::take(&mut ends[value]);
            if end != 0 {
                lifetimes[value].push((time, end));
            }
        }
    }
    lifetimes.iter_mut().for_each(|lifetime| lifetime.reverse());
    lifetimes
}

/// Values that will share a slot.
struct Groups {
    /// By value: another of its group, or itself if it stands for the group.
    leaders: Vec<usize>,
    /// By leader.
    lifetimes: Vec<Lifetime>,
    homes: Vec<Option<Slot>>,
}

impl Groups {
    fn leader(&self, mut value: usize) -> usize {
        while self.leaders[value] != value {
            value = self.leaders[value];
        }
        value
    }

    fn try_join(&mut self, first: Slot, second: Slot) {
        let (first, second) = (self.leader(first.number()), self.leader(second.number()));
        let are_both_placed = self.homes[first].is_some() && self.homes[second].is_some();
        if first == second
            || are_both_placed
            || overlap(&self.lifetimes[first], &self.lifetimes[second])
        {
            return;
        }
        let lifetime = std::mem::take(&mut self.lifetimes[second]);
        unite(&mut self.lifetimes[first], &lifetime);
        self.homes[first] = self.homes[first].or(self.homes[second]);
        self.leaders[second] = first;
    }
}

pub fn allocate(graph: &Graph, order: &Order, liveness: &Liveness) -> Homes {
    let count = graph.kinds.len();
    let mut groups = Groups {
        leaders: (0..count).collect(),
        lifetimes: lifetimes(graph, order, liveness),
        homes: vec![None; count],
    };
    for (value, slot) in &graph.inputs {
        groups.homes[value.number()] = Some(*slot);
    }
    let mut blocks = order.blocks.clone();
    blocks.sort_by(|first, second| graph[*second].frequency.total_cmp(&graph[*first].frequency));
    for block in blocks.iter().map(|label| &graph[*label]) {
        if let Instruction::Goto(target) = *block.terminator() {
            for (parameter, argument) in graph[target].parameters.iter().zip(&block.arguments) {
                argument
                    .slot()
                    .into_iter()
                    .for_each(|value| groups.try_join(*parameter, value));
            }
        }
    }

    // The local variable table is there anyway, so it is used first.
    let locals = graph.layout.locals;
    let slot_at = |index: usize| match index.checked_sub(locals) {
        Some(past_header) => MONITOR.plus(past_header),
        None => graph.layout.local(index),
    };
    let mut taken = vec![Lifetime::new(); locals + 1];
    let mut leaders: Vec<usize> = (0..count)
        .filter(|one| !groups.lifetimes[*one].is_empty())
        .collect();
    leaders.sort_by_key(|one| (groups.homes[*one].is_none(), groups.lifetimes[*one][0].0));
    let direct = direct_arguments(graph, order, &groups);
    for leader in leaders {
        let lifetime = &groups.lifetimes[leader];
        let index = match groups.homes[leader] {
            Some(MONITOR) => locals,
            Some(slot) => graph.layout.index_of(slot),
            None if direct[leader].is_some() => continue,
            None => taken
                .iter()
                .position(|busy| !overlap(busy, lifetime))
                .unwrap_or(taken.len()),
        };
        taken.resize(taken.len().max(index + 1), Lifetime::new());
        unite(&mut taken[index], lifetime);
        groups.homes[leader] = Some(slot_at(index));
    }

    let temporary = slot_at(taken.len());
    let arguments = temporary.plus(1).max(Slot(graph.reserved as i32));
    let home = |value: usize| match direct[value] {
        Some(position) => arguments.plus(position.into()),
        None => groups.homes[groups.leader(value)].unwrap_or(temporary),
    };
    let statements = order
        .blocks
        .iter()
        .flat_map(|block| &graph[*block].statements);
    let most_arguments = statements.fold(0, |most, statement| match statement.instruction {
        Instruction::Argument { position, .. } => most.max(usize::from(position) + 2),
        _ => most,
    });
    Homes {
        slots: (0..count).map(home).collect(),
        temporary,
        arguments,
        extent: arguments.plus(most_arguments + 1).0 as usize,
    }
}

/// By value: the argument that it can be computed straight into. That is so if the next call is its
/// only use, and nothing stops the thread on the way.
fn direct_arguments(graph: &Graph, order: &Order, groups: &Groups) -> Vec<Option<u16>> {
    let mut uses = vec![0u8; graph.kinds.len()];
    let statements = order
        .blocks
        .iter()
        .flat_map(|block| &graph[*block].statements);
    for statement in statements {
        graph.for_each_use(statement, |value| {
            uses[value.number()] = uses[value.number()].saturating_add(1)
        });
    }
    for value in order
        .blocks
        .iter()
        .flat_map(|block| &graph[*block].arguments)
    {
        value
            .slot()
            .into_iter()
            .for_each(|value| uses[value.number()] = u8::MAX);
    }

    let mut direct = vec![None; graph.kinds.len()];
    for &block in &order.blocks {
        let mut recent: SmallVec<[Slot; 8]> = SmallVec::new();
        for statement in &graph[block].statements {
            if let Instruction::Argument { position, value } = statement.instruction
                && let Some(value) = value.slot()
                && recent.contains(&value)
                && uses[value.number()] == 1
                && groups.leader(value.number()) == value.number()
            {
                direct[value.number()] = Some(position);
            }
            if statement.instruction.is_safepoint() {
                recent.clear();
            }
            recent.extend(statement.instruction.result());
        }
    }
    direct
}
