//! Which values are in registers, and which of those the frame does not have yet.
//!
//! A value is written to its home only when that is needed: before a call, before a loop, or in an
//! exit. It is read from there only when it is used. After a call nothing is in a register, since a
//! collection may have changed the frame.
//!
//! Invariant: a live value is in a register or in its home.

use classfile::Kind;
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Value};
use interpreter::frame::{CALLER, RETURN_ADDRESS, Slot, TRANSLATION};
use interpreter::ir::{Operand, ValueSet};
use runtime::offsets;

use super::{Emitter, TRUSTED, type_of};

/// A reference in the heap or in a frame is an address without its three low bits, which are 0.
const REFERENCE_SHIFT: i64 = 3;

#[derive(Clone, Copy)]
pub struct Held {
    pub name: Slot,
    pub value: Value,
    /// Whether its home has yet to be written.
    pub is_dirty: bool,
}

#[derive(Clone, Default)]
pub struct Registers {
    pub held: Vec<Held>,
    pub has_header: bool,
    /// Whether the path may have started at a loop, and so does not know what the header should hold.
    pub is_past_loop: bool,
    /// An exit that will do for the next check, since nothing has been changed after it was made.
    pub exit: Option<ir::Block>,
    /// The instance that was made last, if no collection can have come since.
    pub fresh: Option<Slot>,
}

impl Registers {
    pub fn find(&self, name: Slot) -> Option<Held> {
        self.held
            .iter()
            .rev()
            .find(|held| held.name == name)
            .copied()
    }

    /// With a complete frame, and nothing in a register.
    pub fn empty(is_past_loop: bool) -> Registers {
        Registers {
            has_header: true,
            is_past_loop,
            ..Registers::default()
        }
    }
}

impl Emitter<'_> {
    pub(super) fn define(&mut self, name: Slot, value: Value) {
        self.registers.held.push(Held {
            name,
            value,
            is_dirty: true,
        });
    }

    fn home_of(&self, name: Slot) -> i32 {
        8 * self.unit.homes[name.number()].0
    }

    pub(super) fn read(&mut self, operand: impl Into<Operand>) -> Value {
        match operand.into() {
            Operand::Slot(name) => self
                .registers
                .find(name)
                .map(|held| held.value)
                .unwrap_or_else(|| {
                    let value = self.load_kind(self.kind_of(name), self.frame, self.home_of(name));
                    self.registers.held.push(Held {
                        name,
                        value,
                        is_dirty: false,
                    });
                    value
                }),
            Operand::Number(Kind::Int, bits) => self.int(bits as i32),
            Operand::Number(Kind::Float, bits) => {
                self.cursor.ins().f32const(f32::from_bits(bits as u32))
            }
            Operand::Number(Kind::Double, bits) => self.cursor.ins().f64const(f64::from_bits(bits)),
            Operand::Number(_, bits) => self.cursor.ins().iconst(I64, bits as i64),
            Operand::Object(root) => {
                let root = self.address(root.address());
                self.load_kind(Kind::Reference, root, 0)
            }
            Operand::Unallocated(_) => unreachable!("only a state has such an operand"),
        }
    }

    pub(super) fn load_kind(&mut self, kind: Kind, base: Value, offset: i32) -> Value {
        if kind != Kind::Reference {
            return self.cursor.ins().load(type_of(kind), TRUSTED, base, offset);
        }
        let bits = self.cursor.ins().uload32(TRUSTED, base, offset);
        self.cursor.ins().ishl_imm_s(bits, REFERENCE_SHIFT)
    }

    pub(super) fn store_kind(&mut self, kind: Kind, value: Value, base: Value, offset: i32) {
        if kind == Kind::Reference {
            let bits = self.bits_of(kind, value);
            self.cursor.ins().istore32(TRUSTED, bits, base, offset);
        } else {
            self.cursor.ins().store(TRUSTED, value, base, offset);
        }
    }

    /// The value as a whole slot holds it.
    pub(super) fn bits_of(&mut self, kind: Kind, value: Value) -> Value {
        let instruction = self.cursor.ins();
        match kind {
            Kind::Int => instruction.uextend(I64, value),
            Kind::Long => value,
            Kind::Reference => instruction.ushr_imm_s(value, REFERENCE_SHIFT),
            Kind::Double => instruction.bitcast(I64, MemFlagsData::new(), value),
            Kind::Float => {
                let bits = instruction.bitcast(I32, MemFlagsData::new(), value);
                self.cursor.ins().uextend(I64, bits)
            }
        }
    }

    /// The reverse. The upper half of a narrow value's slot may hold anything.
    pub(super) fn value_of(&mut self, kind: Kind, bits: Value) -> Value {
        let low = self.cursor.ins().ireduce(I32, bits);
        match kind {
            Kind::Int => low,
            Kind::Long => bits,
            Kind::Float => self.cursor.ins().bitcast(F32, MemFlagsData::new(), low),
            Kind::Double => self.cursor.ins().bitcast(F64, MemFlagsData::new(), bits),
            Kind::Reference => {
                let bits = self.cursor.ins().uextend(I64, low);
                self.cursor.ins().ishl_imm_s(bits, REFERENCE_SHIFT)
            }
        }
    }

    /// Writes to their homes the dirty values that are `wanted`.
    pub(super) fn write_back(&mut self, wanted: impl Fn(Slot) -> bool) {
        for index in 0..self.registers.held.len() {
            let Held {
                name,
                value,
                is_dirty,
            } = self.registers.held[index];
            if is_dirty && wanted(name) {
                self.store_kind(self.kind_of(name), value, self.frame, self.home_of(name));
                self.registers.held[index].is_dirty = false;
                self.registers.exit = None;
            }
        }
    }

    pub(super) fn keep_only(&mut self, live: &ValueSet) {
        self.registers
            .held
            .retain(|held| live.contains(held.name.number()));
    }

    /// A method that calls nothing, and has no loop, never needs its header.
    pub(super) fn write_header(&mut self) {
        if std::mem::replace(&mut self.registers.has_header, true) {
            return;
        }
        let [call, caller] = self.header;
        let start = self.address(self.unit.start);
        for (slot, value) in [
            (RETURN_ADDRESS, call),
            (CALLER, caller),
            (TRANSLATION, start),
        ] {
            self.cursor
                .ins()
                .store(TRUSTED, value, self.frame, 8 * slot.0);
        }
    }

    /// Makes the frame what the twin has before the current statement, apart from its header.
    pub(super) fn complete_frame(&mut self) {
        let live = &self.live[self.index];
        self.registers
            .held
            .retain(|held| live.contains(held.name.number()));
        self.write_back(|_| true);
    }

    /// The address of the current statement in the twin.
    pub(super) fn twin_address(&mut self) -> Value {
        self.address(self.unit.addresses[self.block.index()][self.index])
    }

    /// A block that leaves the frame to the twin, at the current statement or shortly before it.
    pub(super) fn exit(&mut self) -> ir::Block {
        if let Some(exit) = self.registers.exit {
            return exit;
        }
        let (exit, end) = (self.new_block_as(true), self.end_of_exits());
        self.aside(exit, |emitter| {
            emitter.complete_frame();
            let address = emitter.twin_address();
            emitter.cursor.ins().jump(end, &[address.into()]);
        });
        *self.registers.exit.insert(exit)
    }

    fn end_of_exits(&mut self) -> ir::Block {
        let which = usize::from(self.registers.has_header);
        if let Some(end) = self.exits[which] {
            return end;
        }
        let (end, dropped) = (self.new_block_as(true), self.dropped());
        let address = self.cursor.func.dfg.append_block_param(end, I64);
        self.aside(end, |emitter| {
            emitter.write_header();
            let (thread, frame) = (emitter.thread, emitter.frame);
            emitter
                .cursor
                .ins()
                .store(TRUSTED, frame, thread, offsets::thread::TOP_FRAME as i32);
            emitter.cursor.ins().store(
                TRUSTED,
                address,
                thread,
                offsets::thread::TOP_INSTRUCTION as i32,
            );
            emitter.cursor.ins().jump(dropped, &[]);
        });
        *self.exits[which].insert(end)
    }

    /// A block that returns without a value.
    pub(super) fn dropped(&mut self) -> ir::Block {
        if let Some(dropped) = self.dropped {
            return dropped;
        }
        let dropped = self.new_block_as(true);
        self.aside(dropped, |emitter| {
            let one = emitter.cursor.ins().iconst(I64, 1);
            emitter.cursor.ins().return_(&[one, one]);
        });
        *self.dropped.insert(dropped)
    }
}
