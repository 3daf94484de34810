//! Translates constants, locals, arithmetic and array accesses.

use classfile::{BasicType, BinaryOp, Bytecode, Constant, Kind};

use super::blocks::Body;
use super::stack::Entry;
use super::{Instruction, Translator};
use crate::machine::op;
use crate::ops::arithmetic::{self, Rule};
use crate::ops::division::{DivideByConstant, Dividend};
use crate::ops::source::{Acc, B, C, Move, Operand, StoreFar};
use crate::ops::{memory, pick};

pub fn basic_type(kind: Kind) -> BasicType {
    match kind {
        Kind::Int => BasicType::Int,
        Kind::Long => BasicType::Long,
        Kind::Float => BasicType::Float,
        Kind::Double => BasicType::Double,
        Kind::Reference => BasicType::Reference,
    }
}

impl Translator<'_> {
    pub(super) fn ldc(&mut self, body: &mut Body, index: u16) {
        let pool = body.method.class().pool();
        let number = match pool.get(index) {
            Constant::Integer(value) => Bytecode::Int(value),
            Constant::Long(value) => Bytecode::Long(value),
            Constant::Float(value) => Bytecode::Float(value),
            Constant::Double(value) => Bytecode::Double(value),
            Constant::Dynamic { .. } => {
                return self.get(
                    body,
                    Bytecode::Ldc(index),
                    BasicType::of(pool.descriptor(index)),
                );
            }
            _ => return self.get(body, Bytecode::Ldc(index), BasicType::Reference),
        };
        self.bytecode(body, number);
    }

    /// An inlined method's locals are entries of the stack, just below its own.
    fn local_position(&self, body: &Body, local: u16) -> Option<usize> {
        body.exit
            .as_ref()
            .map(|exit| exit.base + usize::from(local))
    }

    pub(super) fn local_slot(&self, body: &Body, local: u16) -> i32 {
        self.local_position(body, local)
            .map_or(i32::from(local) - body.locals as i32, |position| {
                self.home(position).into()
            })
    }

    pub(super) fn load(&mut self, body: &Body, kind: Kind, local: u16) {
        let c = self.local_slot(body, local);
        match (self.local_position(body, local), i16::try_from(c)) {
            (Some(position), _) => self.push(kind, self.copy_of(position)),
            (None, Ok(slot)) => self.push(kind, Entry::Slot(slot)),
            (None, Err(_)) => self.emit_result(
                Instruction {
                    c,
                    ..Instruction::new(op::<Move<i64, C>>())
                },
                0,
                basic_type(kind),
                Kind::Long,
            ),
        }
    }

    pub(super) fn store(&mut self, body: &Body, kind: Kind, local: u16) {
        let (c, position) = (self.local_slot(body, local), self.depth() - kind.slots());
        // The frame map takes the locals that this store invalidates for dead, so no entry may name them.
        for slot in (c..c + kind.slots() as i32).filter_map(|slot| i16::try_from(slot).ok()) {
            let top = std::mem::replace(&mut self.state.stack[position], Entry::Half);
            self.flush_copies_of(slot);
            self.state.stack[position] = top;
        }
        match i16::try_from(c) {
            Ok(slot) => self.pop_into(kind, slot),
            Err(_) => {
                let b = self.slot_at(position);
                self.emit(Instruction {
                    b,
                    c,
                    ..Instruction::new(op::<StoreFar>())
                });
                self.pop(kind.slots());
            }
        }
    }

    pub(super) fn increment(&mut self, body: &Body, local: u16, amount: i16) {
        if let Ok(slot) = i16::try_from(self.local_slot(body, local)) {
            self.flush_copies_of(slot);
        }
        self.load(body, Kind::Int, local);
        self.push_constant(Kind::Int, amount as u64);
        self.binary(body, Kind::Int, BinaryOp::Add);
        // One instruction even in plain code.
        self.state.last_result = Some((self.home(self.depth() - 1), BasicType::Int));
        self.store(body, Kind::Int, local);
    }

    pub(super) fn operate(&mut self, body: &Body, rule: Rule) {
        let slots = rule.left.slots() + rule.right.map_or(0, Kind::slots);
        let first = self.depth() - slots;
        let right = rule.right.map_or(Operand::Constant(0), |kind| {
            self.operand(first + rule.left.slots(), kind)
        });
        if let (Operand::Constant(left), Operand::Constant(right)) =
            (self.operand(first, rule.left), right)
        {
            if let Some(result) = (rule.fold)(left, right) {
                self.pop(slots);
                return self.push_constant(rule.output, result);
            }
            self.slot_at(first);
        }
        let (left, right) = match (self.operand(first, rule.left), right) {
            (Operand::Slot(slot), Operand::Acc(_)) if self.is_previous(slot, rule.left) => {
                (Operand::Previous(slot), right)
            }
            (left @ Operand::Constant(_), right)
            | (left @ Operand::Slot(_), right @ Operand::Acc(_))
                if rule.commutes =>
            {
                (right, left)
            }
            operands => operands,
        };
        let (b, other) = if left.constant().is_some() {
            (right, left)
        } else {
            (left, right)
        };
        let instruction = Instruction {
            b: b.field() as i16,
            c: other.field(),
            wide: other.constant().unwrap_or(0),
            site: rule.may_throw.then(|| self.site(body)),
            ..Instruction::new((rule.select)(left, right))
        };
        self.emit_result(instruction, slots, basic_type(rule.output), rule.output);
    }

    pub(super) fn binary(&mut self, body: &Body, kind: Kind, operator: BinaryOp) {
        if let (Kind::Int | Kind::Long, BinaryOp::Div | BinaryOp::Rem) = (kind, operator)
            && let [dividend, divisor] =
                [2, 1].map(|below| self.operand(self.depth() - below * kind.slots(), kind))
            && dividend.constant().is_none()
            && divisor.fits::<i32>()
            && divisor.field() > 1
        {
            let (b, c) = (dividend.field() as i16, divisor.field());
            let (op, wide) = pick!(kind, T: { Kind::Int => i32, _ => i64 } {
                let op = pick!(dividend, S: { Operand::Acc(_) => Acc, _ => B } match operator {
                    BinaryOp::Div => op::<DivideByConstant<T, S, false>>(),
                    _ => op::<DivideByConstant<T, S, true>>(),
                });
                (op, T::reciprocal(c))
            });
            return self.emit_result(
                Instruction {
                    b,
                    c,
                    wide,
                    ..Instruction::new(op)
                },
                2 * kind.slots(),
                basic_type(kind),
                kind,
            );
        }
        self.operate(
            body,
            arithmetic::binary((kind, operator)).expect("verified"),
        );
    }

    pub(super) fn convert(&mut self, body: &Body, rule: Rule, target: BasicType) {
        let top = self.depth() - rule.left.slots();
        // An `int` is the low half of its slot, so `l2i` needs no instruction.
        if (rule.left, target) == (Kind::Long, BasicType::Int)
            && self.tier.is_fused()
            && self.operand(top, rule.left).constant().is_none()
        {
            return self.pop(1);
        }
        self.operate(body, rule);
        if let Some((slot, result)) = &mut self.state.last_result
            && self.state.stack[top] == Entry::Home
            && usize::try_from(*slot) == Ok(self.base + top)
        {
            *result = target;
        }
    }

    pub(super) fn array_length(&mut self, body: &Body) {
        let position = self.depth() - 1;
        let b = self.slot_at(position);
        let op = memory::get_field(
            BasicType::Int,
            false,
            Some(self.operand(position, Kind::Reference)),
        );
        let instruction = Instruction {
            b,
            c: heap::LENGTH_OFFSET as i32,
            site: Some(self.site(body)),
            ..Instruction::new(op)
        };
        self.emit_result(instruction, 1, BasicType::Int, Kind::Int);
    }

    pub(super) fn array_load(&mut self, body: &Body, element: BasicType) {
        let first = self.depth() - 2;
        let b = self.slot_at(first);
        let [array, index] = [first, first + 1].map(|position| self.operand(position, Kind::Int));
        let op = memory::array_load(element, array, index);
        let instruction = Instruction {
            b,
            c: index.field(),
            site: Some(self.site(body)),
            ..Instruction::new(op)
        };
        self.emit_result(instruction, 2, element, element.kind().expect("a value"));
    }

    pub(super) fn array_store(&mut self, body: &Body, element: BasicType) {
        let kind = element.kind().expect("a value");
        let first = self.depth() - 2 - kind.slots();
        let a = self.slot_at(first);
        if !self.operand(first + 1, Kind::Int).fits::<i16>() {
            self.slot_at(first + 1);
        }
        if !self.operand(first + 2, kind).fits::<i32>() {
            self.slot_at(first + 2);
        }
        let (index, value) = (
            self.operand(first + 1, Kind::Int),
            self.operand(first + 2, kind),
        );
        let op = memory::array_store(element, index, value);
        let instruction = Instruction {
            a,
            b: index.field() as i16,
            c: value.field(),
            site: Some(self.site(body)),
            ..Instruction::new(op)
        };
        if kind == Kind::Reference {
            self.emit_stop(instruction)
        } else {
            self.emit(instruction)
        }
        self.pop(2 + kind.slots());
    }
}
