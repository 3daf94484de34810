//! Follows the paths through a method, and joins them where they meet.

use super::{Builder, Picture, Point, Scope};
use crate::ir::{Fact, Instruction, Label, Loop, Operand, Statement, ValueSet};
use crate::optimize::effects::Effect;
use crate::optimize::knowledge::Memory;

/// A path that has been set aside, in a block that has no terminator yet.
pub struct Path {
    block: Label,
    pub frame: Picture,
    memory: Memory,
}

/// The paths through one scope that are still to be followed.
pub struct Paths {
    /// By block of the source: those that lead there.
    waiting: Vec<Vec<Path>>,
    /// By block of the source, for a loop that has been entered: its header in the graph, and the
    /// slots that its parameters stand for.
    headers: Vec<Option<(Label, Vec<usize>)>>,
    /// Those that return from an inlined method. The frame of each is just its result.
    pub returning: Vec<Path>,
}

impl Builder<'_> {
    pub(super) fn new_block(&mut self, frequency: f32, dominator: Option<Label>) -> Label {
        self.dominators.push(dominator);
        self.graph.new_block(frequency)
    }

    pub(super) fn resume(&mut self, block: Label) {
        self.knowledge.enter(block, self.dominators[block.index()]);
        self.current = Some(block);
    }

    pub(super) fn frequency(&self) -> f32 {
        self.current
            .map_or(0.0, |block| self.graph[block].frequency)
    }

    /// `None` if the path has ended.
    pub(super) fn set_aside(&mut self, frame: Picture) -> Option<Path> {
        Some(Path {
            block: self.current.take()?,
            frame,
            memory: std::mem::take(&mut self.knowledge.memory),
        })
    }

    /// Runs a method, block by block, each after all the paths that lead to it. Returns the paths on
    /// which it returns, if it is inlined.
    pub(super) fn run(&mut self, scope: &Scope, frame: Picture) -> Vec<Path> {
        let source = &*scope.source;
        let mut paths = Paths {
            waiting: source.blocks.iter().map(|_| Vec::new()).collect(),
            headers: vec![None; source.blocks.len()],
            returning: Vec::new(),
        };
        paths.waiting[source.order.blocks[0].index()].extend(self.set_aside(frame));
        for &block in &source.order.blocks {
            let statements = source.blocks[block.index()].clone();
            let arrived = std::mem::take(&mut paths.waiting[block.index()]);
            let Some(mut frame) = self.join(arrived, Some(&source.live[statements.start])) else {
                continue;
            };
            if let Some(own) = source.loops.iter().find(|one| one.header == block) {
                paths.headers[block.index()] = Some(self.enter_loop(scope, own, &mut frame));
            }
            for index in statements {
                if self.current.is_none() {
                    break;
                }
                let frame = &mut frame;
                let mut at = Point {
                    scope,
                    index,
                    frame,
                    checked: None,
                };
                self.statement(&mut at, block, &mut paths);
            }
        }
        paths.returning
    }

    /// Goes on with all these paths as one, and returns its frame. A `live` slot in which they differ
    /// gets a parameter.
    pub(super) fn join(
        &mut self,
        mut paths: Vec<Path>,
        live: Option<&ValueSet>,
    ) -> Option<Picture> {
        let last = paths.pop()?;
        if paths.is_empty() {
            self.resume(last.block);
            self.knowledge.memory = last.memory;
            return Some(last.frame);
        }
        let (mut frame, mut memory) = (last.frame.clone(), last.memory.clone());
        paths.push(last);
        let mut differing = Vec::new();
        for (index, slot) in frame.iter_mut().enumerate() {
            let kind = slot.map(|value| self.graph.kind_of(value));
            let mut values = paths.iter().map(|path| path.frame[index]);
            let is_live = live.is_none_or(|live| live.contains(index));
            if !is_live
                || values
                    .clone()
                    .any(|value| value.map(|one| self.graph.kind_of(one)) != kind)
            {
                *slot = None;
            } else if values.any(|value| value != *slot) {
                differing.push(index);
            }
        }

        let frequency = paths
            .iter()
            .map(|path| self.graph[path.block].frequency)
            .sum();
        let blocks = paths.iter().map(|path| path.block);
        let dominator = blocks.reduce(|first, second| self.common_dominator(first, second));
        let joined = self.new_block(frequency, dominator);
        let mut facts: Vec<Option<Fact>> = vec![None; differing.len()];
        for path in &paths {
            self.resume(path.block);
            let arguments: Vec<Operand> = differing
                .iter()
                .filter_map(|index| path.frame[*index])
                .collect();
            for (fact, argument) in facts.iter_mut().zip(&arguments) {
                let own = self.knowledge.fact(*argument);
                *fact = Some(fact.map_or(own, |others| others.or(own)));
            }
            memory.meet(&path.memory);
            self.goto(joined, arguments);
        }
        self.resume(joined);
        self.knowledge.memory = memory;
        for (index, fact) in differing.into_iter().zip(facts) {
            let parameter = self.add_parameter(joined, &mut frame[index]);
            self.knowledge.add_fact(parameter, fact.expect("a path"));
        }
        Some(frame)
    }

    /// A block is made after its dominator, so it has the higher number.
    fn common_dominator(&self, mut first: Label, mut second: Label) -> Label {
        while first != second {
            let later = if first > second {
                &mut first
            } else {
                &mut second
            };
            *later = self.dominators[later.index()].expect("not the entry");
        }
        first
    }

    fn add_parameter(&mut self, block: Label, slot: &mut Option<Operand>) -> Operand {
        let parameter = self
            .graph
            .new_value(self.graph.kind_of(slot.expect("a value")));
        self.graph[block].parameters.push(parameter);
        *slot.insert(parameter.into())
    }

    fn goto(&mut self, target: Label, arguments: Vec<Operand>) {
        if let Some(block) = self.current.take() {
            self.graph[block]
                .statements
                .push(Statement::new(Instruction::Goto(target)));
            self.graph[block].arguments = arguments;
        }
    }

    /// The ways back are not known yet, so each slot that the loop writes gets a parameter.
    fn enter_loop(&mut self, scope: &Scope, of: &Loop, frame: &mut Picture) -> (Label, Vec<usize>) {
        let source = &*scope.source;
        let first = source.blocks[of.header.index()].start;
        // Baseline code goes on past the loop's head, or that could send the frame straight back.
        let head = source.loop_head_in(of.header);
        let at = Point {
            scope,
            index: head.unwrap_or(first),
            frame,
            checked: None,
        };
        let mut state = at.state_below(&self.graph, usize::MAX);
        if head.is_some() {
            state.resumption.at = state.resumption.next;
        }
        self.add(Instruction::BeforeLoop, |graph| {
            Some(graph.states.add(state))
        });

        let written = source.written_in(of);
        let mut slots = Vec::new();
        for (index, slot) in frame.iter_mut().enumerate() {
            if !source.live[first].contains(index) {
                *slot = None;
            } else if slot.is_some() && written.contains(index) {
                slots.push(index);
            }
        }
        let header = self.new_block(self.frequency() * source.iterations_of(of), self.current);
        self.goto(
            header,
            slots.iter().filter_map(|index| frame[*index]).collect(),
        );
        self.resume(header);
        self.knowledge.memory.undergo(Effect::Anything);
        for &index in &slots {
            self.add_parameter(header, &mut frame[index]);
        }
        (header, slots)
    }

    /// Takes the current path to a block of the source.
    pub(super) fn jump(&mut self, scope: &Scope, mut frame: Picture, to: Label, paths: &mut Paths) {
        if !scope.source.covers(to) {
            let index = scope.source.blocks[to.index()].start;
            let mut at = Point {
                scope,
                index,
                frame: &mut frame,
                checked: None,
            };
            self.add_checked(
                &mut at,
                Instruction::Deoptimize(crate::ir::Reason::LeftLoop),
            );
        } else if let Some((header, slots)) = &paths.headers[to.index()] {
            let arguments: Vec<Operand> = slots.iter().filter_map(|index| frame[*index]).collect();
            let kinds = arguments
                .iter()
                .map(|argument| self.graph.kind_of(*argument));
            let parameters = self.graph[*header].parameters.iter();
            self.has_failed |= !kinds.eq(parameters.map(|one| self.graph.kinds[one.number()]));
            self.goto(*header, arguments);
        } else {
            paths.waiting[to.index()].extend(self.set_aside(frame));
        }
    }
}
