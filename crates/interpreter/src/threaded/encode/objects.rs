//! Encodes the instructions on fields, arrays, objects and monitors.

use classfile::{Access, BasicType, Bytecode, Kind};
use runtime::{Class, Field};

use super::{Encoded, Encoder, near};
use crate::frame::{MONITOR, Slot};
use crate::ir::{Element, Instruction, Operand, RawAccess};
use crate::threaded::handlers::counting::Profiled;
use crate::threaded::handlers::monitor::{CheckUnlocked, MonitorEnter, MonitorExit};
use crate::threaded::handlers::object::{
    CarrierThread, CheckCast, Constructed, CurrentThread, GetClass, InstanceOf, New, NewArray,
    NewMultiArray,
};
use crate::threaded::handlers::source::{Acc, B, Input};
use crate::threaded::handlers::unresolved::unresolved_op;
use crate::threaded::handlers::{memory, raw};
use crate::threaded::machine::{Op, op};

fn kind_of(basic_type: BasicType) -> Kind {
    basic_type.kind().expect("not void")
}

impl Encoder<'_> {
    pub(super) fn unresolved(
        &mut self,
        bytecode: Bytecode,
        result: Option<Slot>,
        first: Option<Slot>,
        second: Option<Slot>,
    ) {
        self.emit(Encoded {
            // A call without a result may still write one, where its arguments were.
            a: result.or(first).map_or(0, near),
            b: first.map_or(0, near),
            c: second.map_or(0, |slot| slot.0),
            ..Encoded::new(unresolved_op(bytecode))
        });
    }

    pub(super) fn get_field(&mut self, result: Slot, object: Operand, field: &Field) {
        let is_volatile = field.access.contains(Access::VOLATILE);
        let (holder, root) = match object {
            Operand::Object(root) => (None, root.address() as u64),
            _ => {
                let slot = self.in_slot(object);
                (Some(self.input(Kind::Reference, slot)), 0)
            }
        };
        let encoded = Encoded {
            b: holder.map_or(0, |holder| holder.field() as i16),
            c: field.offset as i32,
            wide: [root, 0],
            ..Encoded::new(memory::get_field(field.basic_type, is_volatile, holder))
        };
        self.emit_result(kind_of(field.basic_type), result, encoded);
    }

    pub(super) fn put_field(&mut self, object: Operand, field: &Field, value: Operand) {
        let has_room = !field.access.intersects(Access::STATIC | Access::VOLATILE);
        let value = self.in_slot_unless(has_room && value.fits::<i16>(), value);
        let (holder, root) = if field.is_static() {
            let mirror = std::ptr::from_ref(field.class().mirror_root());
            (Input::Slot(0), mirror as u64)
        } else {
            let slot = self.in_slot(object);
            (self.input(Kind::Reference, slot), 0)
        };
        let value = self.input(kind_of(field.basic_type), value);
        self.emit(Encoded {
            a: holder.field() as i16,
            b: value.field() as i16,
            c: field.offset as i32,
            wide: [root, 0],
            op: memory::put_field(field, holder, value),
        });
    }

    pub(super) fn array_length(&mut self, result: Slot, array: Operand) {
        let slot = self.in_slot(array);
        let array = self.input(Kind::Reference, slot);
        let encoded = Encoded {
            b: near(slot),
            c: heap::LENGTH_OFFSET as i32,
            ..Encoded::new(memory::get_field(BasicType::Int, false, Some(array)))
        };
        self.emit_result(Kind::Int, result, encoded);
    }

    pub(super) fn array_load(
        &mut self,
        result: Slot,
        element: Element,
        array: Operand,
        index: Operand,
    ) {
        let index = self.in_slot_unless(element != Element::Utf16, index);
        let array = self.in_slot(array);
        let (array, index) = (
            self.input(Kind::Reference, array),
            self.input(Kind::Int, index),
        );
        let encoded = Encoded {
            b: array.field() as i16,
            c: index.field(),
            ..Encoded::new(memory::array_load(element, array, index))
        };
        self.emit_result(kind_of(element.basic_type()), result, encoded);
    }

    pub(super) fn array_store(
        &mut self,
        element: Element,
        array: Operand,
        index: Operand,
        value: Operand,
    ) {
        let takes_constants = element != Element::Utf16;
        let index = self.in_slot_unless(takes_constants && index.fits::<i16>(), index);
        let value = self.in_slot_unless(takes_constants && value.fits::<i32>(), value);
        let array = self.in_slot(array);
        let kind = kind_of(element.basic_type());
        let (index, value) = (self.input(Kind::Int, index), self.input(kind, value));
        self.emit(Encoded {
            a: near(array),
            b: index.field() as i16,
            c: value.field(),
            ..Encoded::new(memory::array_store(element, index, value))
        });
        if kind == Kind::Reference {
            // The check of the value's class may take a slow path.
            self.accumulators.forget();
        }
    }

    pub(super) fn raw(
        &mut self,
        result: Option<Slot>,
        access: RawAccess,
        basic_type: BasicType,
        operands: [Operand; 4],
    ) {
        let mut slots = [0; 4];
        for index in 0..2 + access.values() {
            slots[index] = near(self.in_slot(operands[index]));
        }
        let [object, offset, value, expected] = slots;
        let encoded = Encoded {
            b: object,
            c: i32::from(offset as u16) | i32::from(value) << 16,
            wide: [expected as u64, 0],
            ..Encoded::new(raw::raw_access(access, basic_type))
        };
        match result {
            Some(result) => self.emit_result(kind_of(basic_type), result, encoded),
            None => self.emit(encoded),
        }
    }

    pub(super) fn on_object(&mut self, instruction: &Instruction) {
        match *instruction {
            Instruction::New { result, class } => {
                self.allocate(result, of_class(op::<New>(), class, Slot(0)));
            }
            Instruction::NewArray {
                result,
                class,
                length,
            } => {
                let length = self.in_slot(length);
                self.allocate(result, of_class(op::<NewArray>(), class, length));
            }
            Instruction::NewMultiArray {
                result,
                class,
                arguments,
                dimensions,
            } => {
                let encoded = Encoded {
                    wide: [dimensions.into(), 0],
                    ..of_class(op::<NewMultiArray>(), class, arguments)
                };
                self.allocate(result, encoded);
            }
            Instruction::CheckCast { object, class } => {
                let op = if self.keeps_profile() {
                    op::<Profiled<CheckCast>>()
                } else {
                    op::<CheckCast>()
                };
                let object = self.in_slot(object);
                self.emit(of_class(op, class, object));
            }
            Instruction::InstanceOf {
                result,
                object,
                class,
            } => {
                let object = self.in_slot(object);
                let op = match self.input(Kind::Reference, object) {
                    _ if self.keeps_profile() => op::<Profiled<InstanceOf<B>>>(),
                    Input::Acc(_) => op::<InstanceOf<Acc>>(),
                    _ => op::<InstanceOf<B>>(),
                };
                self.accumulators.forget();
                self.emit_result(Kind::Int, result, of_class(op, class, object));
            }
            Instruction::GetClass { result, object } => {
                let encoded = Encoded {
                    b: near(self.in_slot(object)),
                    ..Encoded::new(op::<GetClass>())
                };
                self.emit_result(Kind::Reference, result, encoded);
            }
            Instruction::CurrentThread { result, is_carrier } => {
                let op = if is_carrier {
                    op::<CarrierThread>()
                } else {
                    op::<CurrentThread>()
                };
                self.emit_result(Kind::Reference, result, Encoded::new(op));
            }
            Instruction::Constructed { object } => {
                self.consume(op::<Constructed>(), object, Slot(0));
            }
            Instruction::MonitorEnter { object, frame } => {
                let is_for_method = self.listing.layout.is_synchronized && object == MONITOR.into();
                if is_for_method && !self.is_optimized() {
                    self.locked_from.get_or_insert(self.offset());
                }
                self.consume(op::<MonitorEnter>(), object, frame);
            }
            Instruction::MonitorExit { object, frame } => {
                self.consume(op::<MonitorExit>(), object, frame);
            }
            Instruction::CheckUnlocked { frame } => self.emit(Encoded {
                b: near(frame),
                ..Encoded::new(op::<CheckUnlocked>())
            }),
            _ => unreachable!("{instruction:?} is not encoded here"),
        }
    }

    fn allocate(&mut self, result: Slot, encoded: Encoded) {
        self.emit_delegable(Encoded {
            a: near(result),
            ..encoded
        });
        self.accumulators.produced(Kind::Reference, result);
    }

    fn consume(&mut self, op: Op, object: Operand, frame: Slot) {
        let object = self.in_slot(object);
        self.emit_delegable(Encoded {
            a: near(object),
            b: near(frame),
            ..Encoded::new(op)
        });
    }
}

fn of_class(op: Op, class: &Class, operand: Slot) -> Encoded {
    Encoded {
        b: near(operand),
        c: class.word() as i32,
        ..Encoded::new(op)
    }
}
