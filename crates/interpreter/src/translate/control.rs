//! Translates branches, switches, subroutines and returns.

use classfile::{Access, Bytecode, Condition, Kind};

use super::blocks::Body;
use super::{Instruction, Item, Switch, Translator};
use crate::code::Tier;
use crate::frame::HEADER_SLOTS;
use crate::machine::op;
use crate::ops::arithmetic::{self, Rule};
use crate::ops::branch::{Ret, Test};
use crate::ops::call::{Return, ReturnVoid};
use crate::ops::monitor::{CheckUnlocked, MonitorExit};
use crate::ops::object::Constructed;
use crate::ops::source::{Acc, B, Imm, Operand};

/// Whether `condition` holds of a number with this sign.
pub fn holds(condition: Condition, sign: i32) -> bool {
    match condition {
        Condition::Eq => sign == 0,
        Condition::Ne => sign != 0,
        Condition::Lt => sign < 0,
        Condition::Ge => sign >= 0,
        Condition::Gt => sign > 0,
        Condition::Le => sign <= 0,
    }
}

impl Translator<'_> {
    /// `lcmp` and its kin, fused with the branch that usually follows.
    pub(super) fn compare(
        &mut self,
        body: &mut Body,
        kind: Kind,
        nan: i8,
        rule: Rule,
    ) -> Option<u32> {
        if let (Bytecode::If(condition, target), next) = body.decode(body.next)
            && self.tier.is_fused()
            && !body.is_target(body.next)
        {
            body.next = next;
            return self.branch(body, kind, condition, holds(condition, nan.into()), target);
        }
        self.operate(body, rule);
        Some(body.next)
    }

    /// Pops two values of `kind` and makes the test on them, or gives its outcome if that is known.
    pub(super) fn pop_test(
        &mut self,
        kind: Kind,
        condition: Condition,
        unordered: bool,
    ) -> Result<Test, bool> {
        let first = self.depth() - 2 * kind.slots();
        let [left, right] =
            [first, first + kind.slots()].map(|position| self.operand(position, kind));
        let test = Test {
            kind,
            condition,
            unordered,
            left,
            right,
        };
        let test = match (left, right) {
            (Operand::Constant(left), Operand::Constant(right)) if test.can_poll() => {
                Err(holds(condition, (left as i64).cmp(&(right as i64)) as i32))
            }
            (Operand::Constant(_), Operand::Constant(_)) => Ok(Test {
                left: Operand::Slot(self.slot_at(first)),
                ..test
            }),
            (Operand::Constant(_), _) | (Operand::Slot(_), Operand::Acc(_)) => Ok(Test {
                condition: condition.swapped(),
                left: right,
                right: left,
                ..test
            }),
            _ => Ok(test),
        };
        self.pop(2 * kind.slots());
        test
    }

    /// Compares the top two values.
    pub(super) fn branch(
        &mut self,
        body: &mut Body,
        kind: Kind,
        condition: Condition,
        unordered: bool,
        target: u32,
    ) -> Option<u32> {
        let first = self.depth() - 2 * kind.slots();
        let is_known = (first..self.depth())
            .step_by(kind.slots())
            .all(|position| self.operand(position, kind).constant().is_some());
        let throws =
            |pc| !body.is_target(pc) && matches!(body.end_of_run(pc), Some((Bytecode::Throw, _)));
        let guards_throw = self.tier == Tier::Optimized && target > body.pc && throws(body.next);
        if !(guards_throw || is_known && matches!(kind, Kind::Int | Kind::Long)) {
            self.flush(self.floor..first);
        }
        match self.pop_test(kind, condition, unordered) {
            Err(true) => return self.goto(body, target),
            Err(false) => {}
            // The throw goes out of line, so that the usual path falls through.
            Ok(test) if guards_throw => {
                let (label, pc) = (self.new_label(), body.pc);
                self.append(Item::Jump {
                    test: Some(test.negated()),
                    target: label,
                    poll: None,
                });
                self.out_of_line(label, |translator| {
                    translator.run_from(body, body.next, false)
                });
                body.pc = pc;
                return self.goto(body, target);
            }
            Ok(test) => self.jump(body, Some(test), target),
        }
        Some(body.next)
    }

    pub(super) fn goto(&mut self, body: &mut Body, target: u32) -> Option<u32> {
        let comes_next =
            !self.is_cold && body.first_pending().is_none_or(|pending| pending >= target);
        let is_return = matches!(body.decode(target).0, Bytecode::Return(_));
        if self.tier.is_fused()
            && (is_return || body.is_placed(target) || comes_next && target > body.pc)
        {
            return Some(target);
        }
        self.flush(self.floor..self.depth());
        self.jump(body, None, target);
        None
    }

    pub(super) fn switch(&mut self, body: &mut Body, switch: classfile::Switch) -> Option<u32> {
        let position = self.depth() - 1;
        let known = self
            .operand(position, Kind::Int)
            .constant()
            .or((switch.cases().len() == 0).then_some(0));
        if let Some(key) = known {
            self.pop(1);
            let case = switch.cases().find(|(case, _)| *case == key as i32);
            return self.goto(body, case.map_or(switch.default(), |(_, target)| target));
        }
        self.flush(self.floor..position);
        let key = self.operand(position, Kind::Int);
        self.pop(1);
        let mut backward = Vec::new();
        let mut label_of = |translator: &mut Self, target: u32| match body.is_placed(target) {
            true => backward.push_mut((translator.new_label(), target)).0,
            false => body.reach(target, position - translator.floor),
        };
        let default = label_of(self, switch.default());
        let cases = switch
            .cases()
            .map(|(case, target)| (case, label_of(self, target)))
            .collect();
        self.append(Item::Switch(Box::new(Switch {
            key,
            default,
            cases,
        })));
        // A switch does not poll, so it goes back through a jump that does.
        for (label, target) in backward {
            self.place(label);
            self.jump(body, None, target);
        }
        None
    }

    /// A return address is the bytecode offset to return to.
    pub(super) fn jsr(&mut self, body: &mut Body, target: u32) -> Option<u32> {
        let flow = self
            .flow
            .get_or_insert_with(|| crate::frame_map::analyze(body.method).expect("bytecode"));
        if let Some(after) = flow.at(
            body.method.class().pool(),
            &body.code.expect("bytecode"),
            body.next,
        ) {
            self.entries
                .push((body.next as u16, body.reach(body.next, after.stack.len())));
        }
        self.push_constant(Kind::Int, body.next.into());
        self.flush(self.floor..self.depth());
        self.jump(body, None, target);
        None
    }

    pub(super) fn ret(&mut self, body: &Body, local: u16) {
        self.flush(self.floor..self.depth());
        self.end(Instruction {
            c: self.local_slot(body, local),
            site: Some(self.site(body)),
            ..Instruction::new(op::<Ret>())
        });
    }

    pub(super) fn return_(&mut self, body: &mut Body, kind: Option<Kind>) {
        if kind == Some(Kind::Int) {
            self.narrow_result(body);
        }
        if body.method.class().superclass.is_none()
            && body.method.is_constructor()
            && self.may_finalize(body)
        {
            self.load(body, Kind::Reference, 0);
            self.consume_reference(body, op::<Constructed>());
        }
        let on_monitor = |translator: &Self, op| Instruction {
            a: HEADER_SLOTS as i16,
            b: translator.taker(body),
            site: Some(translator.site(body)),
            ..Instruction::new(op)
        };
        if body.method.is(Access::SYNCHRONIZED) {
            self.emit_stop(on_monitor(self, op::<MonitorExit>()));
        }
        // The JDK's own code is balanced.
        if body.has_monitors && !body.method.class().loader.is_boot() {
            self.emit(on_monitor(self, op::<CheckUnlocked>()));
        }
        if body.exit.is_some() {
            let is_last = body.first_pending().is_none() && !self.is_cold;
            return self.leave(body.exit.as_mut().expect("inlined"), kind, is_last);
        }
        let Some(kind) = kind else {
            return self.end(Instruction::new(op::<ReturnVoid>()));
        };
        let position = self.depth() - kind.slots();
        let instruction = match self.operand(position, Kind::Long) {
            Operand::Acc(_) => Instruction::new(op::<Return<Acc>>()),
            constant if constant.fits::<i32>() => Instruction {
                c: constant.field(),
                ..Instruction::new(op::<Return<Imm>>())
            },
            _ => Instruction {
                b: self.slot_at(position),
                ..Instruction::new(op::<Return<B>>())
            },
        };
        self.end(instruction);
    }

    /// `ireturn` narrows to the method's return type. The JDK's own code never needs it to.
    fn narrow_result(&mut self, body: &Body) {
        let declared = body.method.return_type();
        let top = self.operand(self.depth() - 1, Kind::Int);
        let is_narrow = top.constant().is_none()
            && self.state.last_result == Some((top.field() as i16, declared));
        if let Some(rule) = arithmetic::convert((Kind::Int, declared))
            .filter(|_| !is_narrow && !body.method.class().loader.is_boot())
        {
            self.convert(body, rule, declared);
        }
    }
}
