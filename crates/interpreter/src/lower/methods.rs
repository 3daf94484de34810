//! Calls, and what every method does when it starts and when it returns.

use classfile::{BasicType, Bytecode, InvokeKind, Kind, descriptor};

use super::Lowering;
use super::objects::OWN_FRAME;
use crate::frame::MONITOR;
use crate::ir::{Instruction, Operand};

/// The deepest operand stack whose slots an instruction can name.
pub const MAX_DEPTH: usize = 32_750;

impl Lowering {
    pub(super) fn whole_method(&mut self) {
        self.emit(Instruction::Enter);
        if let Some(leaf) = self.options.leaf {
            self.emit(Instruction::TryLeaf(leaf));
        }
        if self.listing.layout.is_synchronized {
            self.lock_for_method();
        }
        if self.body.is_some() {
            self.all_blocks();
        } else if self.method.is_native() {
            self.native_body();
        } else {
            self.emit(Instruction::CannotRun);
        }

        if self.deepest > MAX_DEPTH {
            (self.pc, self.stack.depth, self.deepest) = (0, 0, 0);
            self.listing.statements.truncate(1);
            self.listing.return_points.clear();
            self.emit(Instruction::CannotRun);
        }
        // Two slots are spare, for the appendix of a call or for an exception.
        self.listing.extent = self.listing.layout.stack(self.deepest + 2).0 as usize;
    }

    /// A synchronized method locks its receiver, or if it is static its class (JVMS 2.11.10).
    fn lock_for_method(&mut self) {
        let from = if self.method.is_static() {
            Operand::object(self.method.class().mirror_root())
        } else {
            self.local(0).into()
        };
        let (result, frame) = (MONITOR, OWN_FRAME);
        self.emit(Instruction::Move { result, from });
        let object = MONITOR.into();
        self.emit(Instruction::MonitorEnter { object, frame });
    }

    fn native_body(&mut self) {
        let result = self.listing.layout.stack(0);
        self.emit(Instruction::CallNative { result });
        let kind = self.method.return_type().kind();
        self.stack.depth = kind.map_or(0, Kind::slots);
        self.return_(kind);
    }

    /// `invokevirtual`, `invokespecial`, `invokestatic`, `invokeinterface` and `invokedynamic`.
    /// The story goes on in [`link::invoke`](crate::link::invoke).
    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) {
        let mut parameters = descriptor::parameters(self.body().pool.descriptor(index));
        let slots: usize = parameters
            .by_ref()
            .map(|parameter| BasicType::of(parameter).slots())
            .sum();
        let slots = slots + usize::from(kind.has_receiver());
        let arguments = self.stack.pop_slots(slots);
        let result = BasicType::of(parameters.return_type()).kind();
        let bytecode = Bytecode::Invoke(kind, index);
        self.emit_unresolved(bytecode, [Some(arguments), None], result);
    }

    /// `return`, `ireturn` and their kin.
    pub(super) fn return_(&mut self, kind: Option<Kind>) {
        let class = self.method.class();
        // The JDK's own code needs neither the narrowing nor the check of its locks.
        let is_trusted = class.loader.is_boot();
        if kind == Some(Kind::Int) && !is_trusted && self.body.is_some() {
            let declared = self.method.return_type();
            if declared != BasicType::Int {
                self.convert(Kind::Int, declared);
            }
        }
        if class.superclass.is_none() && self.method.is_constructor() {
            let object = self.local(0).into();
            self.emit(Instruction::Constructed { object });
        }
        let frame = OWN_FRAME;
        if self.listing.layout.is_synchronized {
            let object = MONITOR.into();
            self.emit(Instruction::MonitorExit { object, frame });
        }
        if self.blocks.has_monitors && !is_trusted {
            self.emit(Instruction::CheckUnlocked { frame });
        }
        let value = kind.map(|kind| self.stack.pop(kind).into());
        self.emit(Instruction::Return(value));
    }
}
