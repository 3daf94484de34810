//! Removes what [`Knowledge`] finds needless: loads, checks and computations that have been made
//! already, and branches whose outcome is known.
//!
//! The builder does the same as it goes. But it meets a loop before it has seen what the loop
//! changes, and the other passes turn up more.

use super::effects::effects_in;
use super::knowledge::{Knowledge, Memory, Verdict};
use super::replacements::Replacements;
use crate::ir::{Fact, Graph, Instruction, Label, Order};

pub fn simplify(graph: &mut Graph) {
    let order = graph.order();
    let loops = order.loops();
    let mut pass = Pass {
        knowledge: Knowledge::default(),
        replacements: Replacements::default(),
        ends: vec![None; graph.blocks.len()],
    };
    pass.knowledge.constants = std::mem::take(&mut graph.constants);
    for &block in &order.blocks {
        if !pass.enter(graph, &order, block) {
            continue;
        }
        if let Some(own) = loops.iter().find(|one| one.header == block) {
            for effect in effects_in(graph, own) {
                pass.knowledge.memory.undergo(effect);
            }
        }
        pass.statements(graph, block);
    }
    graph.constants = pass.knowledge.constants;
    pass.replacements.apply(graph);
}

struct Pass {
    knowledge: Knowledge,
    replacements: Replacements,
    /// By block: what is known at its end, of memory and of its arguments.
    ends: Vec<Option<(Memory, Vec<Fact>)>>,
}

impl Pass {
    /// Gathers what is known on entry. Returns false if no path leads there any more.
    fn enter(&mut self, graph: &Graph, order: &Order, block: Label) -> bool {
        if block == Graph::ENTRY {
            self.knowledge.enter(block, None);
            for (value, fact) in &graph.facts {
                self.knowledge.add_fact((*value).into(), *fact);
            }
            return true;
        }
        let mut ways_in = order.ways_in(block).filter_map(|from| {
            let end = self.ends[from.index()].as_ref()?;
            let still_leads_here = graph[from].terminator().targets().contains(&block);
            still_leads_here.then_some((from, end))
        });
        let Some((first, (memory, facts))) = ways_in.next() else {
            return false;
        };
        let (mut memory, mut facts, mut is_only_way) = (memory.clone(), facts.clone(), true);
        for (_, (other_memory, other_facts)) in ways_in {
            memory.meet(other_memory);
            for (fact, other) in facts.iter_mut().zip(other_facts) {
                *fact = fact.or(*other);
            }
            is_only_way = false;
        }

        let dominator = if is_only_way {
            first
        } else {
            order.dominators[block.index()]
        };
        self.knowledge.enter(block, Some(dominator));
        self.knowledge.memory = memory;
        if !order.is_loop_header(block) {
            for (parameter, fact) in graph[block].parameters.iter().zip(facts) {
                self.knowledge.add_fact((*parameter).into(), fact);
            }
        }
        if let Instruction::Branch {
            test,
            target,
            otherwise,
        } = *graph[first].terminator()
            && is_only_way
            && target != otherwise
        {
            self.knowledge.learn_outcome(test, block == target);
        }
        true
    }

    fn statements(&mut self, graph: &mut Graph, label: Label) {
        let block = &mut graph[label];
        let mut has_ended = false;
        block.statements.retain_mut(|statement| {
            if has_ended {
                return false;
            }
            let instruction = &mut statement.instruction;
            instruction.for_each_operand(|operand| *operand = self.replacements.resolve(*operand));
            match self.knowledge.simplify(instruction) {
                Verdict::Keep => {}
                Verdict::Needless => return false,
                Verdict::Same(same) => {
                    self.replacements
                        .add(instruction.result().expect("a result"), same);
                    return false;
                }
            }
            self.knowledge.learn(instruction);
            has_ended = instruction.is_terminator();
            true
        });
        if !matches!(block.terminator(), Instruction::Goto(_)) {
            block.arguments.clear();
        }
        let arguments = block.arguments.iter();
        let facts = arguments
            .map(|argument| self.knowledge.fact(self.replacements.resolve(*argument)))
            .collect();
        self.ends[label.index()] = Some((std::mem::take(&mut self.knowledge.memory), facts));
    }
}
