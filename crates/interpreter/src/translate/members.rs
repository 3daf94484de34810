//! Translates the bytecodes that refer to fields, classes and methods.

use classfile::{Access, BasicType, Bytecode, InvokeKind, Kind, descriptor};

use super::blocks::Body;
use super::{Instruction, Translator};
use crate::code::{Site, Tier};
use crate::linkage::Unresolved;
use crate::machine::op;
use crate::ops::arithmetic;
use crate::ops::call::CALL_WORDS;
use crate::ops::memory::{ArrayLoad, ArrayStore, Utf16};
use crate::ops::source::{A, B, C, Operand};
use crate::resolved::{Bound, Resolved};

const NO_OPERANDS: [Operand; 2] = [Operand::Slot(0); 2];

impl Translator<'_> {
    fn resolved(&self, body: &Body, bytecode: Bytecode) -> Option<Resolved> {
        Resolved::of(self.cx, body.frame(), bytecode, self.tier)
    }

    /// The real instruction if possible, else one of `words` that will become it.
    fn bound(
        &mut self,
        body: &Body,
        bytecode: Bytecode,
        resolved: Option<Resolved>,
        operands: [Operand; 2],
        words: usize,
    ) -> Instruction {
        let end = self.home(self.depth()).into();
        let bound = resolved
            .and_then(|resolved| resolved.bind(self.method, bytecode, self.tier, operands, end));
        let Bound { op, c, wide } = bound.unwrap_or_else(|| {
            self.state.accumulators.fill(None);
            Bound {
                op: if words == 2 {
                    op::<Unresolved<2>>()
                } else {
                    op::<Unresolved<3>>()
                },
                c: 0,
                wide: 0,
            }
        });
        Instruction {
            c,
            wide,
            site: Some(self.site(body)),
            ..Instruction::new(op)
        }
    }

    /// If this access's null check can stand for that of the inlined call, the call's site.
    fn take_over_null_check(&mut self, holder: i16) -> Option<Site> {
        self.state
            .unchecked_receiver
            .take_if(|(receiver, _)| *receiver == holder)
            .map(|(_, site)| site)
    }

    pub(super) fn get_field(&mut self, body: &Body, bytecode: Bytecode, index: u16) {
        self.get(
            body,
            bytecode,
            BasicType::of(body.method.class().pool().descriptor(index)),
        );
    }

    /// `getfield`, `getstatic` and `ldc`.
    pub(super) fn get(&mut self, body: &Body, bytecode: Bytecode, result: BasicType) {
        let (resolved, kind) = (
            self.resolved(body, bytecode),
            result.kind().expect("a value"),
        );
        if let Some(Resolved::Number(kind, bits)) = resolved {
            return self.push_constant(kind, bits);
        }
        let Bytecode::GetField(_) = bytecode else {
            let instruction = self.bound(body, bytecode, resolved, NO_OPERANDS, 3);
            self.emit_result(instruction, 0, result, kind);
            if self.tier == Tier::Optimized
                && resolved.is_some_and(|resolved| resolved.is_never_null(self.cx))
            {
                self.note_non_null(self.home(self.depth() - 1));
            }
            return;
        };
        let position = self.depth() - 1;
        let b = self.slot_at(position);
        let mut instruction = self.bound(
            body,
            bytecode,
            resolved,
            [self.operand(position, Kind::Reference); 2],
            2,
        );
        instruction.site = resolved
            .and_then(|_| self.take_over_null_check(b))
            .or(instruction.site);
        self.note_non_null(b);
        self.emit_result(Instruction { b, ..instruction }, 1, result, kind);
    }

    pub(super) fn put_field(&mut self, body: &Body, bytecode: Bytecode, index: u16) {
        let kind = BasicType::of(body.method.class().pool().descriptor(index))
            .kind()
            .expect("a value");
        let (resolved, position) = (self.resolved(body, bytecode), self.depth() - kind.slots());
        let takes_constant = matches!(resolved, Some(Resolved::Field(field)) if !field.access.intersects(Access::STATIC | Access::VOLATILE));
        if !(takes_constant && self.operand(position, kind).fits::<i16>()) {
            self.slot_at(position);
        }
        let holder = matches!(bytecode, Bytecode::PutField(_)).then(|| self.slot_at(position - 1));
        let value = self.operand(position, kind);
        let instruction = match holder {
            Some(a) => {
                let instruction = self.bound(
                    body,
                    bytecode,
                    resolved,
                    [self.operand(position - 1, Kind::Reference), value],
                    2,
                );
                let site = resolved
                    .and_then(|_| self.take_over_null_check(a))
                    .or(instruction.site);
                self.note_non_null(a);
                Instruction {
                    a,
                    site,
                    ..instruction
                }
            }
            None => self.bound(body, bytecode, resolved, [value; 2], 3),
        };
        self.emit(Instruction {
            b: value.field() as i16,
            ..instruction
        });
        self.pop(kind.slots() + usize::from(holder.is_some()));
    }

    /// Allocations and type tests, which take `slots` operands.
    pub(super) fn on_class(
        &mut self,
        body: &Body,
        bytecode: Bytecode,
        slots: usize,
        result: BasicType,
    ) {
        let first = self.depth() - slots;
        let (b, operands) = match slots {
            0 => (0, NO_OPERANDS),
            1 => (self.slot_at(first), [self.operand(first, Kind::Int); 2]),
            _ => {
                self.flush(first..self.depth());
                (self.home(first), NO_OPERANDS)
            }
        };
        let words = if let Bytecode::NewMultiArray(..) = bytecode {
            3
        } else {
            2
        };
        let instruction = self.bound(
            body,
            bytecode,
            self.resolved(body, bytecode),
            operands,
            words,
        );
        let is_non_null = match bytecode {
            Bytecode::CheckCast(_) => self.is_non_null(b),
            _ => result == BasicType::Reference,
        };
        self.state.accumulators.fill(None);
        self.emit_result(Instruction { b, ..instruction }, slots, result, Kind::Int);
        if is_non_null {
            self.note_non_null(self.home(first));
        }
    }

    pub(super) fn invoke(&mut self, body: &mut Body, kind: InvokeKind, index: u16) {
        let pool = body.method.class().pool();
        if kind == InvokeKind::Static && self.tier.is_fused() {
            let member = pool.member(index);
            let class = pool
                .class_name(member.class)
                .strip_prefix("java/lang/")
                .filter(|_| !member.is_interface);
            if let Some(rule) = class
                .and_then(|class| arithmetic::intrinsic((class, member.name, member.descriptor)))
            {
                return self.operate(body, rule);
            }
            if class == Some("StringUTF16")
                && body.method.class().loader.is_boot()
                && matches!(member.name, "getChar" | "putChar")
            {
                return self.utf16_access(body, member.name == "putChar");
            }
        }
        let call_descriptor = pool.descriptor(index);
        let call = Call {
            bytecode: Bytecode::Invoke(kind, index),
            resolved: self.resolved(body, Bytecode::Invoke(kind, index)),
            slots: descriptor::parameter_slots(call_descriptor) + usize::from(kind.has_receiver()),
            result: BasicType::of(descriptor::return_type(call_descriptor)),
        };
        if !(self.tier == Tier::Optimized && self.inline(body, call)) {
            self.call(body, call);
        }
    }

    /// The two intrinsic candidates that every access to a UTF-16 string goes through.
    fn utf16_access(&mut self, body: &Body, is_put: bool) {
        let first = self.depth() - 2 - usize::from(is_put);
        let (array, index) = (self.slot_at(first), self.slot_at(first + 1));
        if is_put {
            let (op, c) = (
                op::<ArrayStore<Utf16, A, B, C>>(),
                self.slot_at(first + 2).into(),
            );
            self.emit(Instruction {
                a: array,
                b: index,
                c,
                site: Some(self.site(body)),
                ..Instruction::new(op)
            });
            return self.pop(3);
        }
        let load = Instruction {
            b: array,
            c: index.into(),
            site: Some(self.site(body)),
            ..Instruction::new(op::<ArrayLoad<Utf16, B, C>>())
        };
        self.emit_result(load, 2, BasicType::Char, Kind::Int);
    }

    pub(super) fn call(&mut self, body: &Body, call: Call) {
        let first = self.depth() - call.slots;
        self.flush(first..self.depth());
        let instruction = self.bound(body, call.bytecode, call.resolved, NO_OPERANDS, CALL_WORDS);
        self.emit_call(
            Instruction {
                b: self.home(first),
                is_call: true,
                ..instruction
            },
            call.slots,
            call.result,
        );
    }
}

#[derive(Clone, Copy)]
pub struct Call {
    pub bytecode: Bytecode<'static>,
    pub resolved: Option<Resolved>,
    /// Of arguments, with the receiver.
    pub slots: usize,
    pub result: BasicType,
}
