//! Fields, elements and allocation. Guards have made every check by now.

use classfile::{Access, BasicType, Kind};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value};
use interpreter::frame::Slot;
use interpreter::ir::{Element, Operand, is_ordered};
use runtime::{Class, Field, offsets, vm};

use super::{Emitter, TRUSTED, type_of};

pub(super) fn kind_of(basic_type: BasicType) -> Kind {
    basic_type.kind().expect("not void")
}

impl Emitter<'_> {
    /// Comes before an access that another thread's work can make a difference to. Cranelift knows of
    /// no other threads, and would drop a load or store that seems to repeat an earlier one. This
    /// makes it forget those, and takes no instruction.
    pub(super) fn keep_in_order(&mut self) {
        self.cursor.ins().sequence_point();
    }

    /// Keeps later loads from passing earlier stores. Any atomic update does that, and one of the
    /// thread's own memory takes a fraction of the time of Cranelift's `fence`.
    pub(super) fn fence(&mut self) {
        let own = self
            .cursor
            .ins()
            .iadd_imm_s(self.thread, offsets::thread::TLAB_TOP as i64);
        let zero = self.cursor.ins().iconst(I64, 0);
        self.cursor
            .ins()
            .atomic_rmw(I64, TRUSTED, AtomicRmwOp::Add, own, zero);
    }

    /// On x86-64 this serves for a volatile load too, since a volatile store has the fence.
    pub(super) fn load_as(
        &mut self,
        basic_type: BasicType,
        flags: MemFlagsData,
        base: Value,
        offset: i32,
    ) -> Value {
        let instruction = self.cursor.ins();
        match basic_type {
            BasicType::Boolean | BasicType::Byte => instruction.sload8(I32, flags, base, offset),
            BasicType::Char => instruction.uload16(I32, flags, base, offset),
            BasicType::Short => instruction.sload16(I32, flags, base, offset),
            BasicType::Reference => self.load_kind(Kind::Reference, base, offset),
            other => instruction.load(type_of(kind_of(other)), flags, base, offset),
        }
    }

    pub(super) fn store_as(
        &mut self,
        basic_type: BasicType,
        flags: MemFlagsData,
        value: Value,
        base: Value,
        offset: i32,
    ) {
        match basic_type {
            BasicType::Boolean => {
                let bit = self.cursor.ins().band_imm_s(value, 1);
                self.cursor.ins().istore8(flags, bit, base, offset);
            }
            BasicType::Byte => _ = self.cursor.ins().istore8(flags, value, base, offset),
            BasicType::Char | BasicType::Short => {
                _ = self.cursor.ins().istore16(flags, value, base, offset)
            }
            BasicType::Reference => self.store_kind(Kind::Reference, value, base, offset),
            _ => _ = self.cursor.ins().store(flags, value, base, offset),
        }
    }

    /// Does what [`heap::write_barrier`] does, if `stored` may be an object.
    ///
    /// If the place `is_shared`, a dirty card is left alone. One cache line holds the cards of 32 KB,
    /// so threads that write to different objects would still take it from each other.
    pub(super) fn write_barrier(
        &mut self,
        stored: Operand,
        base: Value,
        offset: i32,
        is_shared: bool,
    ) {
        if self.kind_of(stored) != Kind::Reference || stored == Operand::NULL {
            return;
        }
        let (table, shift, dirty) = heap::write_barrier_recipe();
        let place = self.cursor.ins().iadd_imm_s(base, i64::from(offset));
        let index = self.cursor.ins().ushr_imm_s(place, i64::from(shift));
        let card = self.cursor.ins().iadd_imm_s(index, table as i64);
        let dirty = self.cursor.ins().iconst(I8, i64::from(dirty));
        if !is_shared {
            self.cursor.ins().store(TRUSTED, dirty, card, 0);
            return;
        }
        let (mark, next) = (self.new_block_as(true), self.new_block());
        let found = self.load(I8, card, 0);
        let is_dirty = self.cursor.ins().icmp(IntCC::Equal, found, dirty);
        self.cursor.ins().brif(is_dirty, next, &[], mark, &[]);
        self.cursor.goto_bottom(mark);
        self.cursor.ins().store(TRUSTED, dirty, card, 0);
        self.cursor.ins().jump(next, &[]);
        self.cursor.goto_bottom(next);
    }

    pub(super) fn get_field(&mut self, object: Operand, field: &Field) -> Value {
        let object = self.read(object);
        if is_ordered(field) {
            self.keep_in_order();
        }
        self.load_as(field.basic_type, TRUSTED, object, field.offset as i32)
    }

    pub(super) fn put_field(&mut self, holder: Operand, field: &Field, stored: Operand) {
        let (object, value, offset) = (self.read(holder), self.read(stored), field.offset as i32);
        let is_volatile = field.access.contains(Access::VOLATILE);
        if is_ordered(field) {
            self.keep_in_order();
        }
        self.store_as(field.basic_type, TRUSTED, value, object, offset);
        // A young object needs no barrier, and the slow path of `new` has made it for an old one.
        if holder.slot().is_none() || holder.slot() != self.registers.fresh {
            self.write_barrier(stored, object, offset, is_volatile);
        }
        if is_volatile {
            self.fence();
        }
    }

    pub(super) fn array_length(&mut self, array: Operand) -> Value {
        let array = self.read(array);
        self.load(I32, array, heap::LENGTH_OFFSET)
    }

    /// An address and an offset from it.
    fn element(&mut self, element: Element, array: Operand, index: Operand) -> (Value, i32) {
        let (array, index) = (self.read(array), self.read(index));
        let index = self.cursor.ins().uextend(I64, index);
        let shift = element.basic_type().size().ilog2();
        let offset = self.cursor.ins().ishl_imm_s(index, i64::from(shift));
        (
            self.cursor.ins().iadd(array, offset),
            heap::ELEMENTS_OFFSET as i32,
        )
    }

    pub(super) fn array_load(&mut self, element: Element, array: Operand, index: Operand) -> Value {
        let (base, offset) = self.element(element, array, index);
        self.load_as(element.basic_type(), TRUSTED, base, offset)
    }

    pub(super) fn array_store(
        &mut self,
        element: Element,
        array: Operand,
        index: Operand,
        stored: Operand,
    ) {
        let (base, offset) = self.element(element, array, index);
        let mut value = self.read(stored);
        if element == Element::ByteOrBoolean {
            let array = self.read(array);
            let class = self.class_of(array);
            let component = self.load(I64, class, offsets::class::COMPONENT);
            let boolean = i64::from(vm().primitive(BasicType::Boolean).word());
            let is_boolean = self
                .cursor
                .ins()
                .icmp_imm_s(IntCC::Equal, component, boolean);
            let bit = self.cursor.ins().band_imm_s(value, 1);
            value = self.cursor.ins().select(is_boolean, bit, value);
        }
        self.store_as(element.basic_type(), TRUSTED, value, base, offset);
        self.write_barrier(stored, base, offset, false);
    }

    pub(super) fn mirror_of(&mut self, object: Operand) -> Value {
        let object = self.read(object);
        let class = self.class_of(object);
        let root = self.load(I64, class, offsets::class::MIRROR);
        self.load_kind(Kind::Reference, root, 0)
    }

    pub(super) fn current_thread(&mut self, is_carrier: bool) -> Value {
        use offsets::thread::{CARRIER, CURRENT};
        let root = if is_carrier { CARRIER } else { CURRENT };
        self.load_kind(Kind::Reference, self.thread, root as i32)
    }

    pub(super) fn new_instance(&mut self, result: Slot, class: &Class) {
        let size = self.address(class.shape.size as usize);
        self.allocate(class, size, None);
        self.registers.fresh = Some(result);
    }

    /// A negative length comes to a size that no TLAB has room for.
    pub(super) fn new_array(&mut self, class: &Class, length: Operand) {
        let length = self.read(length);
        let count = self.cursor.ins().uextend(I64, length);
        let bytes = self
            .cursor
            .ins()
            .ishl_imm_s(count, i64::from(class.element_shift()));
        let padded = self
            .cursor
            .ins()
            .iadd_imm_s(bytes, heap::ELEMENTS_OFFSET as i64 + 7);
        let size = self.cursor.ins().band_imm_s(padded, !7);
        self.allocate(class, size, Some(length));
    }

    /// Does what [`runtime::Thread::allocate_in_tlab`] does, and leaves the rest to the twin.
    fn allocate(&mut self, class: &Class, size: Value, length: Option<Value>) {
        let object = self.load(I64, self.thread, offsets::thread::TLAB_TOP);
        let top = self.cursor.ins().iadd(object, size);
        let end = self.load(I64, self.thread, offsets::thread::TLAB_END);
        let is_full = self.cursor.ins().icmp(IntCC::UnsignedGreaterThan, top, end);
        self.or_delegate(is_full, |emitter| {
            let (thread, word) = (emitter.thread, emitter.int(class.word() as i32));
            emitter
                .cursor
                .ins()
                .store(TRUSTED, top, thread, offsets::thread::TLAB_TOP as i32);
            emitter
                .cursor
                .ins()
                .store(TRUSTED, word, object, heap::CLASS_OFFSET as i32);
            if let Some(length) = length {
                emitter
                    .cursor
                    .ins()
                    .store(TRUSTED, length, object, heap::LENGTH_OFFSET as i32);
            }
            Some(object)
        });
    }

    pub(super) fn constructed(&mut self, object: Operand) {
        let object = self.read(object);
        let class = self.class_of(object);
        let has_finalizer = self.load(I8, class, offsets::class::HAS_FINALIZER);
        self.or_delegate(has_finalizer, |_| None);
    }
}
