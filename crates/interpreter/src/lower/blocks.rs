//! Finds the bytecode that can run, and the depth of the operand stack where each block starts.
//!
//! A *block* is a run of bytecodes that is entered only at its top. Lowering starts at offset 0, and
//! each jump that it meets adds the target to the blocks that are still to do.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use classfile::{Bytecode, Code, decode};

use super::Lowering;
use crate::ir::{Instruction, Label};

/// What is known of one bytecode offset.
#[derive(Clone, Copy, Default)]
struct Point {
    is_target: bool,
    /// A backward jump leads here. Every loop has such a point.
    is_loop_head: bool,
    is_reached: bool,
}

#[derive(Default)]
pub(super) struct Blocks {
    points: Vec<Point>,
    /// Offsets with their depths, lowest offset first.
    pending: BinaryHeap<Reverse<(u32, usize)>>,
    pub has_monitors: bool,
}

impl Blocks {
    pub fn of(code: Option<&Code>) -> Blocks {
        let mut blocks = Blocks::default();
        let Some(code) = code else { return blocks };
        blocks.points = vec![Point::default(); code.bytecode.len() + 1];
        for (pc, bytecode) in code.instructions() {
            bytecode.for_each_target(|target| {
                blocks.points[target as usize].is_target = true;
                blocks.points[target as usize].is_loop_head |= target <= pc;
            });
            blocks.has_monitors |= matches!(bytecode, Bytecode::MonitorEnter);
        }
        for entry in code.handlers() {
            blocks.points[entry.handler as usize].is_target = true;
        }
        blocks
    }

    /// Notes that a jump leads to `pc`, with `depth` slots on the operand stack.
    pub fn reach(&mut self, pc: u32, depth: usize) -> Label {
        let point = &mut self.points[pc as usize];
        if !point.is_reached {
            point.is_reached = true;
            self.pending.push(Reverse((pc, depth)));
        }
        Label(pc)
    }
}

impl Lowering {
    pub(super) fn all_blocks(&mut self) {
        if self.blocks.points[0].is_target {
            self.goto(0);
        } else {
            self.block(0);
        }
        self.pending_blocks();

        // The verifier of old classes does not check a handler whose range can never run.
        let mut handlers: Vec<_> = self.body().code.handlers().collect();
        loop {
            let unreached = handlers.len();
            handlers.retain(|entry| {
                let range = &self.blocks.points[entry.start as usize..entry.end as usize];
                let can_run = range.iter().any(|point| point.is_reached);
                if can_run {
                    // The exception is all that is on the stack.
                    self.blocks.reach(entry.handler, 1);
                    self.pending_blocks();
                }
                !can_run
            });
            if handlers.len() == unreached {
                return;
            }
        }
    }

    fn pending_blocks(&mut self) {
        while let Some(Reverse((pc, depth))) = self.blocks.pending.pop() {
            (self.pc, self.stack.depth) = (pc, depth);
            self.emit(Instruction::Label(Label(pc)));
            self.block(pc);
        }
    }

    fn block(&mut self, start: u32) {
        let code = self.body().code.bytecode;
        self.pc = start;
        loop {
            let (bytecode, next) = decode(code, self.pc).expect("verified");
            self.next = next;
            if self.options.marks {
                self.emit(Instruction::Mark);
            }
            let point = &mut self.blocks.points[self.pc as usize];
            point.is_reached = true;
            if point.is_loop_head {
                self.emit(Instruction::LoopHead { polls: true });
            }
            self.bytecode(bytecode);

            let last = self.listing.statements.last().expect("at least `Enter`");
            if last.instruction.is_terminator() {
                return;
            }
            if self.blocks.points[next as usize].is_target {
                return self.goto(next);
            }
            self.pc = next;
        }
    }
}
