//! A method as the builder reads it: its baseline listing and profile, cut into blocks, with the
//! slots that are *live* at each statement, which means that the method may read them again.

use std::ops::Range;

use classfile::flow::{Flow, SlotKind};
use classfile::{Bytecode, Kind, descriptor};
use runtime::{Location, MethodBody};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::frame::{Layout, MONITOR, Slot};
use crate::ir::{Counts, Instruction, Label, Loop, Order, Profile, Statement, ValueSet};

pub struct Source {
    /// As in a [`State`](crate::ir::State).
    pub index: u16,
    pub body: &'static MethodBody,
    pub profile: Profile,
    /// The statements of each block. Here a [`Label`] is an index into this.
    pub blocks: Vec<Range<usize>>,
    pub order: Order,
    pub loops: Vec<Loop>,
    /// By statement: the slots that are live before it, as [`Layout::index_of`] numbers them.
    pub live: Vec<ValueSet>,
    /// For the code of one running loop: the blocks that it covers.
    region: Option<ValueSet>,
}

impl Source {
    /// With `loop_head`, the offset of one, only the loop that starts there is covered. `None` if
    /// the method has subroutines, or loops with more than one way in.
    pub fn new(
        index: u16,
        body: &'static MethodBody,
        mut profile: Profile,
        loop_head: Option<u32>,
        keeps_variables: bool,
    ) -> Option<Source> {
        let statements = &mut profile.listing.statements;
        let mut blocks = Vec::new();
        let mut numbers = FxHashMap::default();
        let mut start = 0;
        for (index, statement) in statements.iter().enumerate() {
            match statement.instruction {
                Instruction::Ret { .. } | Instruction::CannotRun => return None,
                Instruction::Label(label) => _ = numbers.insert(label, Label(blocks.len() as u32)),
                _ => {}
            }
            if statement.instruction.is_terminator() {
                blocks.push(start..index + 1);
                start = index + 1;
            }
        }
        for block in &blocks {
            let last = &mut statements[block.end - 1].instruction;
            last.for_each_target_mut(|target| *target = numbers[target]);
        }

        let (entry, region) = match loop_head {
            Some(offset) => {
                region_of(&profile, &blocks, offset).map(|(entry, all)| (entry, Some(all)))?
            }
            None => (Label(0), None),
        };
        let order = Order::new(blocks.len(), entry, |block| {
            let last = &profile.listing.statements[blocks[block.index()].end - 1];
            let mut targets = last.instruction.targets();
            targets.retain(|to| region.as_ref().is_none_or(|all| all.contains(to.index())));
            targets
        });
        if !order.is_reducible() {
            return None;
        }
        let mut source = Source {
            index,
            body,
            profile,
            blocks,
            loops: order.loops(),
            order,
            live: Vec::new(),
            region,
        };
        source.find_live_slots(&numbers, keeps_variables);
        Some(source)
    }

    pub fn layout(&self) -> Layout {
        self.profile.listing.layout
    }

    pub fn slots(&self) -> usize {
        self.layout().locals + self.profile.listing.extent
    }

    pub fn statement(&self, index: usize) -> &Statement {
        &self.profile.listing.statements[index]
    }

    pub fn location(&self, index: usize) -> Location {
        Location::in_body(self.body, self.statement(index).pc.into())
    }

    pub fn covers(&self, block: Label) -> bool {
        self.region
            .as_ref()
            .is_none_or(|all| all.contains(block.index()))
    }

    /// How often the method has been called.
    pub fn calls(&self) -> u32 {
        self.runs(0).unwrap_or(0)
    }

    pub fn runs(&self, statement: usize) -> Option<u32> {
        match self.profile.counts[statement] {
            Counts::Runs(runs) => Some(runs),
            _ => None,
        }
    }

    /// The statement of a block's `LoopHead`, which comes before any that does work.
    pub fn loop_head_in(&self, block: Label) -> Option<usize> {
        let mut first_few = self.blocks[block.index()].clone().take(3);
        first_few.find(|index| {
            matches!(
                self.statement(*index).instruction,
                Instruction::LoopHead { .. }
            )
        })
    }

    /// The slots that a loop writes.
    pub fn written_in(&self, of: &Loop) -> ValueSet {
        let mut written = ValueSet::default();
        for index in of
            .blocks
            .iter()
            .flat_map(|block| self.blocks[block.index()].clone())
        {
            if let Some(result) = self.statement(index).instruction.result() {
                written.insert(self.layout().index_of(result));
            }
        }
        written
    }

    /// How often branches have left a loop.
    pub fn exits_of(&self, of: &Loop) -> u64 {
        let mut exits = 0;
        for block in &of.blocks {
            let last = self.blocks[block.index()].end - 1;
            if let Instruction::Branch {
                target, otherwise, ..
            } = self.statement(last).instruction
                && let Counts::Branch { taken, not_taken } = self.profile.counts[last]
            {
                exits += u64::from(if of.contains(target) { 0 } else { taken });
                exits += u64::from(if of.contains(otherwise) { 0 } else { not_taken });
            }
        }
        exits
    }

    /// How many times a loop usually goes round.
    pub fn iterations_of(&self, of: &Loop) -> f32 {
        let head = of.blocks.iter().find_map(|block| self.loop_head_in(*block));
        match head.and_then(|head| self.runs(head)) {
            None | Some(0) => 8.0,
            Some(runs) => (runs as f32 / self.exits_of(of).max(1) as f32).max(1.0),
        }
    }

    /// The kinds of a call's arguments, each with its position among their slots.
    pub fn arguments_of(&self, bytecode: Bytecode) -> SmallVec<[(u16, Kind); 8]> {
        let kinds: SmallVec<[Kind; 8]> = match bytecode {
            Bytecode::Invoke(kind, index) => {
                descriptor::argument_kinds(self.body.pool.descriptor(index), !kind.has_receiver())
                    .collect()
            }
            Bytecode::NewMultiArray(_, dimensions) => {
                SmallVec::from_elem(Kind::Int, dimensions.into())
            }
            _ => SmallVec::new(),
        };
        let mut next = 0;
        let place = |kind: Kind| {
            next += kind.slots() as u16;
            (next - kind.slots() as u16, kind)
        };
        kinds.into_iter().map(place).collect()
    }

    pub fn flow(&self) -> Flow {
        let (body, method) = (self.body, self.body.method);
        Flow::analyze(body.pool, &body.code, method.descriptor, method.is_static())
    }

    /// The slots that a statement reads, and with `flow` the variables that a debugger could.
    fn reads_of(&self, statement: &Statement, flow: Option<&Flow>) -> SmallVec<[Slot; 4]> {
        let mut reads = SmallVec::new();
        match statement.instruction {
            Instruction::Unresolved {
                bytecode: bytecode @ (Bytecode::Invoke(..) | Bytecode::NewMultiArray(..)),
                first: Some(first),
                ..
            } => reads.extend(
                self.arguments_of(bytecode)
                    .iter()
                    .map(|one| first.plus(one.0.into())),
            ),
            Instruction::Unresolved { first, second, .. } => {
                reads.extend(first.into_iter().chain(second))
            }
            Instruction::Mark if let Some(flow) = flow => {
                let kinds = flow.at(self.body.pool, &self.body.code, statement.pc.into());
                for (index, kind) in kinds
                    .iter()
                    .flat_map(|kinds| kinds.locals.iter().enumerate())
                {
                    if let SlotKind::Value(_) = kind {
                        reads.push(self.layout().local(index));
                    }
                }
            }
            ref other => other.for_each_use(|slot| reads.push(slot)),
        }
        reads
    }

    fn find_live_slots(
        &mut self,
        blocks_by_label: &FxHashMap<Label, Label>,
        keeps_variables: bool,
    ) {
        let (layout, statements) = (self.layout(), &self.profile.listing.statements);
        let flow = keeps_variables.then(|| self.flow());
        let reads: Vec<_> = statements
            .iter()
            .map(|one| self.reads_of(one, flow.as_ref()))
            .collect();
        let handlers: Vec<_> = self
            .body
            .code
            .handlers()
            .filter_map(|entry| {
                let block = blocks_by_label.get(&Label(entry.handler))?;
                Some((entry, self.blocks[block.index()].start))
            })
            .collect();

        let mut live = vec![ValueSet::default(); statements.len()];
        let has_cycles = !handlers.is_empty()
            || statements
                .iter()
                .any(|one| matches!(one.instruction, Instruction::LoopHead { .. }));
        loop {
            let mut has_changed = false;
            for block in self.blocks.iter().rev() {
                let mut now = ValueSet::default();
                for target in statements[block.end - 1].instruction.targets() {
                    now.insert_all(&live[self.blocks[target.index()].start]);
                }
                for index in block.clone().rev() {
                    let Statement {
                        instruction, pc, ..
                    } = &statements[index];
                    let is_move = matches!(instruction, Instruction::Move { .. });
                    let result = instruction.result().map(|slot| layout.index_of(slot));
                    // `dup2` also moves the second half of a `long`, which holds nothing.
                    let is_idle = is_move && result.is_some_and(|result| !now.contains(result));
                    result.into_iter().for_each(|result| now.remove(result));
                    for slot in reads[index].iter().filter(|_| !is_idle) {
                        now.insert(layout.index_of(*slot));
                    }
                    for (entry, first) in &handlers {
                        if !is_move && entry.covers((*pc).into()) {
                            let variables =
                                live[*first].iter().take_while(|slot| *slot < layout.locals);
                            variables.for_each(|slot| _ = now.insert(slot));
                        }
                    }
                    if layout.is_synchronized {
                        now.insert(layout.index_of(MONITOR));
                    }
                    has_changed |= live[index].insert_all(&now);
                }
            }
            if !has_changed || !has_cycles {
                break;
            }
        }
        self.live = live;
    }
}

/// The block of the loop head at `offset`, and all blocks from there to the last jump back to it.
fn region_of(profile: &Profile, blocks: &[Range<usize>], offset: u32) -> Option<(Label, ValueSet)> {
    let statements = &profile.listing.statements;
    let head = (0..statements.len()).find(|index| {
        profile.offsets[*index] == offset
            && matches!(statements[*index].instruction, Instruction::LoopHead { .. })
    })?;
    let entry = Label(blocks.iter().position(|block| block.contains(&head))? as u32);
    let lasts = blocks.iter().map(|block| &statements[block.end - 1]);
    let ways_back = lasts.filter(|last| last.instruction.targets().contains(&entry));
    let range = statements[head].pc..=ways_back.map(|last| last.pc).max()?;
    let mut region = ValueSet::default();
    for (index, block) in blocks.iter().enumerate().skip(1) {
        if range.contains(&statements[block.start].pc) {
            region.insert(index);
        }
    }
    Some((entry, region))
}
