//! Surrounds a bytecode with the instructions of [`crate::watch`], if the watcher has a probe for it.

use classfile::{BasicType, Bytecode, descriptor};

use super::blocks::Body;
use super::{Instruction, Translator};
use crate::machine::op;
use crate::watch::{After, Before, Probed, Watcher, field_index};

impl Translator<'_> {
    pub(super) fn watched(
        &mut self,
        watcher: &dyn Watcher,
        body: &mut Body,
        bytecode: Bytecode<'static>,
    ) -> Option<u32> {
        let class = body.method.class();
        let field = field_index(bytecode).and_then(|index| {
            let member = class.pool().member(index);
            let is_here = class.pool().class_name(member.class) == class.name;
            class
                .pool()
                .resolved_field(index)
                .or_else(|| is_here.then(|| class.find_field(member.name, member.descriptor))?)
        });
        let Some(probe) = watcher.probe(body.frame(), bytecode, field) else {
            return self.unwatched(body, bytecode);
        };
        let (first, wants_result) = (
            self.depth() - operand_slots(body, bytecode),
            probe.wants_result(),
        );
        self.flush(first..self.depth());
        let probed = Probed {
            probe,
            site: body.frame(),
            bytecode,
            field: Default::default(),
        };
        let wide = std::ptr::from_ref(self.method.class().arena.own(probed, 0)) as u64;
        let (b, site) = (self.home(first), Some(self.site(body)));
        self.emit_stop(Instruction {
            b,
            wide,
            site,
            ..Instruction::new(op::<Before>())
        });

        // Cold calls are not inlined; an inlined one could branch past what comes after it.
        let was_cold = self.is_cold;
        self.is_cold |= wants_result;
        let next = self.unwatched(body, bytecode);
        self.is_cold = was_cold;
        if wants_result {
            let a = self.slot_at(first);
            self.emit_stop(Instruction {
                a,
                ..Instruction::new(op::<After>())
            });
        }
        next
    }
}

fn operand_slots(body: &Body, bytecode: Bytecode) -> usize {
    let type_of = |index| body.method.class().pool().descriptor(index);
    match bytecode {
        Bytecode::GetField(_) => 1,
        Bytecode::PutField(index) => 1 + BasicType::of(type_of(index)).slots(),
        Bytecode::PutStatic(index) => BasicType::of(type_of(index)).slots(),
        Bytecode::ArrayLoad(_) => 2,
        Bytecode::ArrayStore(element) => 2 + element.slots(),
        Bytecode::Invoke(kind, index) => {
            descriptor::parameter_slots(type_of(index)) + usize::from(kind.has_receiver())
        }
        _ => 0,
    }
}
