//! Constants, local variables, arithmetic and the operand stack itself.

use classfile::{BasicType, Bytecode, Constant, Kind, Shuffle};

use super::Lowering;
use crate::frame::Slot;
use crate::ir::{Instruction, Operand, Operator};

impl Lowering {
    pub(super) fn local(&self, index: u16) -> Slot {
        self.listing.layout.local(index.into())
    }

    pub(super) fn push(&mut self, kind: Kind, from: Operand) {
        self.emit_result(kind, |result| Instruction::Move { result, from });
    }

    pub(super) fn push_number(&mut self, kind: Kind, bits: u64) {
        self.push(kind, Operand::number(kind, bits));
    }

    /// `ldc`. A number is in the class file as it is. Anything else must be resolved.
    pub(super) fn ldc(&mut self, index: u16) {
        match self.body().pool.get(index) {
            Constant::Integer(value) => self.bytecode(Bytecode::Int(value)),
            Constant::Long(value) => self.bytecode(Bytecode::Long(value)),
            Constant::Float(value) => self.bytecode(Bytecode::Float(value)),
            Constant::Double(value) => self.bytecode(Bytecode::Double(value)),
            _ => self.unresolved(Bytecode::Ldc(index)),
        }
    }

    pub(super) fn store(&mut self, kind: Kind, local: u16) {
        let from = self.stack.pop(kind).into();
        let result = self.local(local);
        self.emit(Instruction::Move { result, from });
    }

    /// `iadd` and every other bytecode that pops one or two numbers and pushes one. What each
    /// computes is its row in [`operator`](crate::ir::operator).
    pub(super) fn compute(&mut self, operator: Operator) {
        let signature = operator.signature();
        let right = match signature.right {
            Some(kind) => self.stack.pop(kind).into(),
            None => Operand::UNUSED,
        };
        let left = self.stack.pop(signature.left).into();
        self.emit_result(signature.result, |result| Instruction::Compute {
            operator,
            result,
            left,
            right,
        });
    }

    pub(super) fn convert(&mut self, from: Kind, to: BasicType) {
        if let Some(operator) = Operator::conversion(from, to) {
            self.compute(operator);
        }
    }

    /// `iinc` does not use the operand stack.
    pub(super) fn increment(&mut self, local: u16, amount: i16) {
        let variable = self.local(local);
        self.emit(Instruction::Compute {
            operator: Operator::IAdd,
            result: variable,
            left: variable.into(),
            right: Operand::int(amount.into()),
        });
    }

    /// `pop`, `dup`, `swap` and their kin, which move slots whatever those hold.
    pub(super) fn shuffle(&mut self, shuffle: Shuffle) {
        let (popped, pushed) = shuffle.effect();
        let first = self.stack.pop_slots(popped);
        let bottom = self.stack.depth;
        // Each move is from one place to another, counted from `first`.
        let moves: &[(usize, usize)] = match shuffle {
            Shuffle::Pop | Shuffle::Pop2 => &[],
            Shuffle::Dup => &[(0, 1)],
            Shuffle::DupX1 => &[(1, 2), (0, 1), (2, 0)],
            Shuffle::DupX2 => &[(2, 3), (1, 2), (0, 1), (3, 0)],
            Shuffle::Dup2 => &[(0, 2), (1, 3)],
            Shuffle::Dup2X1 => &[(2, 4), (1, 3), (0, 2), (3, 0), (4, 1)],
            Shuffle::Dup2X2 => &[(3, 5), (2, 4), (1, 3), (0, 2), (4, 0), (5, 1)],
            Shuffle::Swap => &[(1, 2), (0, 1), (2, 0)],
        };
        self.stack.depth = bottom + pushed.len().max(popped + 1);
        for &(from, to) in moves {
            self.emit(Instruction::Move {
                result: first.plus(to),
                from: first.plus(from).into(),
            });
        }
        self.stack.depth = bottom + pushed.len();
    }
}
