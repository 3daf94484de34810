//! A method as a graph of blocks, in *static single assignment* (SSA) form.
//!
//! Each value is written by one statement only, so a value's number is also the name of the
//! computation that made it. Where paths meet, the block has *parameters*, and each path passes its
//! own values for them.
//!
//! Invariants: block 0 is the entry, and nothing jumps to it. Every block ends in a terminator. A
//! block with parameters is reached only by `Goto`. Every loop has one way in, its *header*.

use std::ops::{Index, IndexMut};

use classfile::Kind;
use smallvec::SmallVec;

use super::{Constants, Fact, Instruction, Label, Operand, Statement, States, ValueSet};
use crate::frame::{Layout, Slot};

#[derive(Clone, Default)]
pub struct Graph {
    pub blocks: Vec<Block>,
    /// By value.
    pub kinds: Vec<Kind>,
    /// The values that the frame holds on entry, and their slots.
    pub inputs: Vec<(Slot, Slot)>,
    pub states: States,
    /// What the descriptors say of inputs and of the results of calls.
    pub facts: Vec<(Slot, Fact)>,
    pub constants: Constants,
    /// That of the method's baseline code.
    pub layout: Layout,
    /// No callee's frame may start below this slot.
    pub reserved: usize,
}

#[derive(Clone, Default)]
pub struct Block {
    pub parameters: Vec<Slot>,
    pub statements: Vec<Statement>,
    /// If it ends in a `Goto`: the values for the target's parameters.
    pub arguments: Vec<Operand>,
    /// How often it runs, for each run of the entry block.
    pub frequency: f32,
}

impl Block {
    pub fn terminator(&self) -> &Instruction {
        &self.statements.last().expect("a terminator").instruction
    }

    pub fn terminator_mut(&mut self) -> &mut Instruction {
        &mut self
            .statements
            .last_mut()
            .expect("a terminator")
            .instruction
    }
}

impl Slot {
    /// The number of a graph's value.
    pub fn number(self) -> usize {
        self.0 as usize
    }
}

impl Graph {
    pub const ENTRY: Label = Label(0);

    pub fn new_block(&mut self, frequency: f32) -> Label {
        self.blocks.push(Block {
            frequency,
            ..Block::default()
        });
        Label(self.blocks.len() as u32 - 1)
    }

    pub fn new_value(&mut self, kind: Kind) -> Slot {
        self.kinds.push(kind);
        Slot(self.kinds.len() as i32 - 1)
    }

    pub fn kind_of(&self, operand: Operand) -> Kind {
        match operand {
            Operand::Slot(value) => self.kinds[value.number()],
            Operand::Number(kind, _) => kind,
            Operand::Object(_) | Operand::Unallocated(_) => Kind::Reference,
        }
    }

    /// Visits the values that a statement reads, those of its state included.
    pub fn for_each_use(&self, statement: &Statement, mut visit: impl FnMut(Slot)) {
        statement.instruction.for_each_use(&mut visit);
        if let Some(state) = statement.state {
            self.states.for_each_use(state, visit);
        }
    }

    pub fn has_parameters(&self) -> bool {
        self.blocks.iter().any(|block| !block.parameters.is_empty())
    }

    pub fn order(&self) -> Order {
        Order::new(self.blocks.len(), Graph::ENTRY, |block| {
            self[block].terminator().targets()
        })
    }
}

impl Index<Label> for Graph {
    type Output = Block;

    fn index(&self, label: Label) -> &Block {
        &self.blocks[label.index()]
    }
}

impl IndexMut<Label> for Graph {
    fn index_mut(&mut self, label: Label) -> &mut Block {
        &mut self.blocks[label.index()]
    }
}

/// The shape of a graph: which blocks can be reached, and what must come before what.
pub struct Order {
    /// In *reverse postorder*: each block comes after its predecessors, apart from the ways back
    /// into a loop.
    pub blocks: Vec<Label>,
    /// By block.
    pub predecessors: Vec<SmallVec<[Label; 2]>>,
    /// By block: the last block that every path to it passes. The entry's is the entry.
    pub dominators: Vec<Label>,
    positions: Vec<u32>,
}

/// The blocks that can run again and again.
pub struct Loop {
    pub header: Label,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Label>,
    /// The blocks that jump back to the header.
    pub latches: SmallVec<[Label; 2]>,
    members: ValueSet,
}

impl Loop {
    pub fn contains(&self, block: Label) -> bool {
        self.members.contains(block.index())
    }
}

impl Order {
    pub fn new(
        count: usize,
        entry: Label,
        successors: impl Fn(Label) -> SmallVec<[Label; 2]>,
    ) -> Order {
        let mut predecessors = Vec::new();
        predecessors.resize_with(count, SmallVec::new);
        let mut blocks = Vec::with_capacity(count);
        let mut seen = ValueSet::default();
        seen.insert(entry.index());
        let mut path = Vec::with_capacity(count);
        path.push((entry, successors(entry).into_iter()));
        while let Some((block, onward)) = path.last_mut() {
            let block = *block;
            let Some(next) = onward.next() else {
                blocks.push(block);
                path.pop();
                continue;
            };
            predecessors[next.index()].push(block);
            if seen.insert(next.index()) {
                path.push((next, successors(next).into_iter()));
            }
        }
        blocks.reverse();

        let mut positions = vec![u32::MAX; count];
        for (position, block) in blocks.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
        let mut order = Order {
            blocks,
            predecessors,
            dominators: vec![entry; count],
            positions,
        };
        // One pass is enough where every loop has one way in.
        for position in 1..order.blocks.len() {
            let block = order.blocks[position];
            let dominator = order
                .ways_in(block)
                .reduce(|first, second| order.common_dominator(first, second));
            order.dominators[block.index()] = dominator.expect("a reachable block");
        }
        order
    }

    pub fn is_reachable(&self, block: Label) -> bool {
        self.positions[block.index()] != u32::MAX
    }

    pub fn is_way_back(&self, from: Label, to: Label) -> bool {
        self.positions[from.index()] >= self.positions[to.index()]
    }

    /// The predecessors, apart from the ways back.
    pub fn ways_in(&self, block: Label) -> impl Iterator<Item = Label> {
        let predecessors = self.predecessors[block.index()].iter().copied();
        predecessors.filter(move |from| !self.is_way_back(*from, block))
    }

    pub fn is_loop_header(&self, block: Label) -> bool {
        let mut predecessors = self.predecessors[block.index()].iter();
        predecessors.any(|from| self.is_way_back(*from, block))
    }

    pub fn has_loops(&self) -> bool {
        self.blocks.iter().any(|block| self.is_loop_header(*block))
    }

    fn common_dominator(&self, mut first: Label, mut second: Label) -> Label {
        while first != second {
            if self.positions[first.index()] > self.positions[second.index()] {
                first = self.dominators[first.index()];
            } else {
                second = self.dominators[second.index()];
            }
        }
        first
    }

    /// Whether every path to `later` passes `earlier`.
    pub fn dominates(&self, earlier: Label, later: Label) -> bool {
        self.common_dominator(earlier, later) == earlier
    }

    /// Whether every loop has one way in. Bytecode may have others, though Java cannot.
    pub fn is_reducible(&self) -> bool {
        self.blocks.iter().all(|&block| {
            let mut predecessors = self.predecessors[block.index()].iter();
            predecessors.all(|&from| !self.is_way_back(from, block) || self.dominates(block, from))
        })
    }

    /// An inner loop comes before those around it.
    pub fn loops(&self) -> Vec<Loop> {
        let blocks = self.blocks.iter().rev().copied();
        let headers = blocks.filter(|block| self.is_loop_header(*block));
        headers.map(|header| self.loop_at(header)).collect()
    }

    fn loop_at(&self, header: Label) -> Loop {
        let mut latches = self.predecessors[header.index()].clone();
        latches.retain(|from| self.is_way_back(*from, header));
        let mut members = ValueSet::default();
        members.insert(header.index());
        let mut pending = latches.to_vec();
        while let Some(block) = pending.pop() {
            if members.insert(block.index()) {
                pending.extend(&self.predecessors[block.index()]);
            }
        }
        let mut blocks: Vec<_> = members.iter().map(|index| Label(index as u32)).collect();
        blocks.sort_unstable_by_key(|block| self.positions[block.index()]);
        Loop {
            header,
            blocks,
            latches,
            members,
        }
    }
}
