//! Folds operands: the one optimization of baseline code, which must be quick.
//!
//! Half of all bytecodes only move a value to or from the operand stack. This pass lets the
//! instruction that uses the value take it from where it is.
//!
//! ```text
//! s0 = l0
//! s1 = 1                 l0 = IAdd l0, 1
//! s0 = IAdd s0, s1
//! l0 = s0
//! ```
//!
//! A move onto the stack is held back as *pending*. It is *flushed*, and made after all, only if the
//! value must be in its slot: as a call's argument, at the end of a block, or because its source is
//! about to change.

use classfile::{Bytecode, Kind};

use crate::frame::{Layout, Slot};
use crate::ir::{Hook, Instruction, Listing, Operand, Statement, Test};

/// As many entries of the stack as [`Statement::unwritten`] has bits for.
const POSITIONS: usize = u32::BITS as usize;

pub fn fold_operands(listing: &mut Listing) {
    let statements = std::mem::take(&mut listing.statements);
    let mut folder = Folder {
        layout: listing.layout,
        sources: [Operand::UNUSED; POSITIONS],
        pending: 0,
        pc: 0,
        folded: Vec::with_capacity(statements.len()),
    };
    for statement in statements {
        if !folder.hold_back_push(&statement) {
            folder.statement(statement);
        }
    }
    listing.statements = folder.folded;
}

struct Folder {
    layout: Layout,
    /// By position on the stack: where the value of a pending move comes from.
    sources: [Operand; POSITIONS],
    /// A bit for each of those.
    pending: u32,
    /// That of the current statement.
    pc: u16,
    folded: Vec<Statement>,
}

/// The bits of the positions below `position`.
fn below(position: usize) -> u32 {
    1u32.checked_shl(position as u32)
        .map_or(u32::MAX, |bit| bit - 1)
}

impl Folder {
    /// The short way for the commonest statement: a constant or a variable is pushed.
    #[inline]
    fn hold_back_push(&mut self, statement: &Statement) -> bool {
        let Instruction::Move { result, from } = statement.instruction else {
            return false;
        };
        let is_push = result == self.layout.stack(statement.kept.into());
        if !is_push || from.slot().is_some_and(|source| source.0 >= 0) {
            return false;
        }
        self.pending &= below(statement.kept.into());
        self.hold_back(result, from)
    }

    fn statement(&mut self, mut statement: Statement) {
        self.pc = statement.pc;
        let kept = below(statement.kept.into());
        match &mut statement.instruction {
            Instruction::Unresolved {
                bytecode: Bytecode::Invoke(..) | Bytecode::NewMultiArray(..),
                ..
            } => self.flush(!kept),
            // Whatever it becomes must find its operands in slots.
            Instruction::Unresolved { first, second, .. } => {
                for slot in first.iter_mut().chain(second) {
                    *slot = self.slot_with(*slot);
                }
            }
            Instruction::Hook(Hook::Probe { .. }) => self.flush(kept),
            instruction => {
                instruction.for_each_operand(|operand| *operand = self.resolve(*operand))
            }
        }
        if let Instruction::Compute {
            operator,
            result,
            left,
            right,
        } = statement.instruction
            && let Some(from) = operator.fold(left, right)
        {
            statement.instruction = Instruction::Move { result, from };
        }

        if let Some(result) = statement.instruction.result() {
            let copies = self.copies_of(result, kept);
            self.flush(copies);
            if let Instruction::Move { from, .. } = statement.instruction {
                self.pending &= kept;
                if self.hold_back(result, from) || self.redirect(result, from, &statement) {
                    return;
                }
            }
        } else if statement.instruction.is_terminator() {
            self.fuse_comparison(&mut statement);
            if !matches!(
                statement.instruction,
                Instruction::Return(_) | Instruction::Throw(_)
            ) {
                self.flush(kept);
            }
        }

        statement.unwritten = self.pending;
        self.pending &= kept;
        if let Some(position) = statement
            .instruction
            .result()
            .and_then(|slot| self.position_of(slot))
        {
            self.pending &= !(1 << position);
        }
        if statement.instruction.is_terminator() {
            self.pending = 0;
        }
        self.folded.push(statement);
    }

    fn position_of(&self, slot: Slot) -> Option<usize> {
        let position = self.layout.position_of(slot)?;
        (position < POSITIONS).then_some(position)
    }

    fn resolve(&self, operand: Operand) -> Operand {
        match operand.slot().and_then(|slot| self.position_of(slot)) {
            Some(position) if self.pending >> position & 1 != 0 => self.sources[position],
            _ => operand,
        }
    }

    /// A slot that holds the value of `slot`.
    fn slot_with(&mut self, slot: Slot) -> Slot {
        self.resolve(slot.into()).slot().unwrap_or_else(|| {
            self.flush(1 << self.position_of(slot).expect("pending"));
            slot
        })
    }

    /// The pending entries `among` these that a write to `slot` would spoil. A `long` written there
    /// also ends the next variable, as far as the frame map is concerned.
    fn copies_of(&self, slot: Slot, among: u32) -> u32 {
        let spoilt = [slot.into(), slot.plus(1).into()];
        let mut copies = 0;
        let mut rest = self.pending & among;
        while rest != 0 {
            let position = rest.trailing_zeros();
            copies |= u32::from(spoilt.contains(&self.sources[position as usize])) << position;
            rest &= rest - 1;
        }
        copies
    }

    fn flush(&mut self, positions: u32) {
        let mut rest = self.pending & positions;
        self.pending &= !positions;
        while rest != 0 {
            let position = rest.trailing_zeros() as usize;
            let (result, from) = (self.layout.stack(position), self.sources[position]);
            self.folded.push(Statement {
                pc: self.pc,
                ..Statement::new(Instruction::Move { result, from })
            });
            rest &= rest - 1;
        }
    }

    /// Makes a move onto the stack pending, if its source will last as long as the entry.
    fn hold_back(&mut self, result: Slot, from: Operand) -> bool {
        let Some(position) = self.position_of(result) else {
            return false;
        };
        if from
            .slot()
            .is_some_and(|source| source >= result || !source.is_near())
        {
            return false;
        }
        self.sources[position] = from;
        self.pending |= 1 << position;
        true
    }

    /// Has the previous instruction put its result straight into the variable that it is stored in.
    fn redirect(&mut self, variable: Slot, from: Operand, store: &Statement) -> bool {
        let popped = self.layout.stack(store.kept.into());
        if from != popped.into() || variable.0 >= 0 || !variable.is_near() {
            return false;
        }
        let previous = self.folded.last_mut();
        match previous.and_then(|previous| previous.instruction.result_mut()) {
            Some(result) if *result == popped => {
                *result = variable;
                true
            }
            _ => false,
        }
    }

    /// `lcmp` and its kin become part of the branch that follows.
    fn fuse_comparison(&mut self, branch: &mut Statement) {
        let popped = self.layout.stack(branch.kept.into());
        if let Instruction::Branch { test, .. } = &mut branch.instruction
            && let Test::Compare {
                kind: Kind::Int,
                condition,
                left: tested,
                right: Operand::Number(_, 0),
                ..
            } = *test
            && let Some(previous) = self.folded.last()
            && let Instruction::Compute {
                operator,
                result,
                left,
                right,
            } = previous.instruction
            && result == popped
            && tested == popped.into()
            && let Some(fused) = operator.then_test([left, right], condition)
        {
            *test = fused;
            (branch.pc, branch.kept) = (previous.pc, previous.kept);
            self.folded.pop();
        }
    }
}
