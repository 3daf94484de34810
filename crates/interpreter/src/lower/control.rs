//! Branches, switches, subroutines and `athrow`.

use classfile::flow::Flow;
use classfile::{Condition, Kind, Switch};

use super::Lowering;
use crate::ir::{Cases, Instruction, Label, Operand, Test};

impl Lowering {
    fn label(&mut self, target: u32) -> Label {
        self.blocks.reach(target, self.stack.depth)
    }

    pub(super) fn goto(&mut self, target: u32) {
        let target = self.label(target);
        self.emit(Instruction::Goto(target));
    }

    /// `ifeq`, `ifnull` and their kin.
    pub(super) fn if_zero(&mut self, kind: Kind, condition: Condition, target: u32) {
        let left = self.stack.pop(kind).into();
        let zero = Operand::Number(kind, 0);
        self.branch(Test::compare(kind, left, condition, zero), target);
    }

    /// `if_icmpeq`, `if_acmpne` and their kin.
    pub(super) fn if_compare(&mut self, kind: Kind, condition: Condition, target: u32) {
        let right = self.stack.pop(kind).into();
        let left = self.stack.pop(kind).into();
        self.branch(Test::compare(kind, left, condition, right), target);
    }

    fn branch(&mut self, test: Test, target: u32) {
        let (target, otherwise) = (self.label(target), self.label(self.next));
        self.emit(Instruction::Branch {
            test,
            target,
            otherwise,
        });
    }

    /// `tableswitch` and `lookupswitch`.
    pub(super) fn switch(&mut self, switch: Switch) {
        let key = self.stack.pop(Kind::Int).into();
        let default = self.label(switch.default());
        let keyed = switch.cases();
        let keyed = keyed.map(|(key, to)| (key, self.label(to))).collect();
        let cases = Box::new(Cases { keyed, default });
        self.emit(Instruction::Switch { key, cases });
    }

    /// `jsr`, with which compilers before Java 6 shared the code of `finally`. The return address
    /// that it pushes is a bytecode offset.
    pub(super) fn jsr(&mut self, target: u32) {
        let (method, body) = (self.method, self.body());
        // Only a look at the whole subroutine tells whether it returns, and with what stack.
        let flow = self.flow.get_or_insert_with(|| {
            Flow::analyze(body.pool, &body.code, method.descriptor, method.is_static())
        });
        if let Some(after) = flow.at(body.pool, &body.code, self.next) {
            let label = self.blocks.reach(self.next, after.stack.len());
            self.listing.return_points.push(label);
        }
        self.push(Kind::Int, Operand::int(self.next as i32));
        self.goto(target);
    }

    pub(super) fn ret(&mut self, local: u16) {
        let address = self.local(local).into();
        self.emit(Instruction::Ret { address });
    }

    /// `athrow`. The search for a handler is in `threaded/unwind.rs`.
    pub(super) fn throw(&mut self) {
        let throwable = self.stack.pop(Kind::Reference).into();
        self.emit(Instruction::Throw(throwable));
    }
}
