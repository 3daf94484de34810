//! Objects, arrays and monitors.

use classfile::{BasicType, Bytecode, Kind};

use super::{Lowering, kind_of};
use crate::frame::{RETURN_ADDRESS, Slot};
use crate::ir::{Element, Instruction};

/// A method that is not inlined locks in the name of its own frame.
pub(super) const OWN_FRAME: Slot = RETURN_ADDRESS;

impl Lowering {
    /// Its stack effect is all that can be known of such a bytecode before it is linked.
    pub(super) fn unresolved(&mut self, bytecode: Bytecode<'static>) {
        let effect = bytecode.effect(self.body().pool);
        let deepest = self.stack.pop_slots(effect.popped_slots());
        let first = (!effect.pops.is_empty()).then_some(deepest);
        let second = matches!(bytecode, Bytecode::PutField(_)).then(|| deepest.plus(1));
        self.emit_unresolved(bytecode, [first, second], effect.push);
    }

    pub(super) fn emit_unresolved(
        &mut self,
        bytecode: Bytecode<'static>,
        [first, second]: [Option<Slot>; 2],
        result: Option<Kind>,
    ) {
        let kept = self.stack.depth;
        let instruction = Instruction::Unresolved {
            bytecode,
            result: result.map(|kind| self.stack.push(kind)),
            first,
            second,
        };
        self.emit_keeping(kept, instruction);
    }

    /// `checkcast` leaves its operand where it is.
    pub(super) fn check_cast(&mut self, bytecode: Bytecode<'static>) {
        let object = self.listing.layout.stack(self.stack.depth - 1);
        self.emit_unresolved(bytecode, [Some(object), None], None);
    }

    pub(super) fn array_length(&mut self) {
        let array = self.stack.pop(Kind::Reference).into();
        self.emit_result(Kind::Int, |result| Instruction::ArrayLength {
            result,
            array,
        });
    }

    /// `iaload`, `aaload` and their kin.
    pub(super) fn array_load(&mut self, element: BasicType) {
        let index = self.stack.pop(Kind::Int).into();
        let array = self.stack.pop(Kind::Reference).into();
        self.emit_result(kind_of(element), |result| Instruction::ArrayLoad {
            result,
            element: Element::Of(element),
            array,
            index,
        });
    }

    /// `iastore`, `aastore` and their kin.
    pub(super) fn array_store(&mut self, element: BasicType) {
        let value = self.stack.pop(kind_of(element)).into();
        let index = self.stack.pop(Kind::Int).into();
        let array = self.stack.pop(Kind::Reference).into();
        let element = match element {
            BasicType::Byte => Element::ByteOrBoolean,
            other => Element::Of(other),
        };
        self.emit(Instruction::ArrayStore {
            element,
            array,
            index,
            value,
        });
    }

    pub(super) fn monitor_enter(&mut self) {
        let object = self.stack.pop(Kind::Reference).into();
        let frame = OWN_FRAME;
        self.emit(Instruction::MonitorEnter { object, frame });
    }

    pub(super) fn monitor_exit(&mut self) {
        let object = self.stack.pop(Kind::Reference).into();
        let frame = OWN_FRAME;
        self.emit(Instruction::MonitorExit { object, frame });
    }
}
