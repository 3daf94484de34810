//! The accesses of `Unsafe`. Null is address 0, so the same code serves inside the heap and outside it.

use classfile::{BasicType, Kind};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, InstBuilder, MemFlagsData, Value};
use interpreter::ir::{Operand, RawAccess, Region};
use runtime::offsets::thread::HAS_FAULTED;

use super::memory::kind_of;
use super::{Emitter, TRUSTED};

/// An access that Cranelift must neither move nor drop.
const MAY_FAULT: MemFlagsData = MemFlagsData::new();

impl Emitter<'_> {
    pub(super) fn raw(
        &mut self,
        access: RawAccess,
        region: Region,
        basic_type: BasicType,
        operands: [Operand; 4],
    ) -> Option<Value> {
        let [object, offset, value, expected] = operands.map(|operand| self.read(operand));
        let place = self.cursor.ins().iadd(object, offset);
        let flags = if region.may_fault() {
            MAY_FAULT
        } else {
            TRUSTED
        };
        if access != (RawAccess::Load { is_ordered: false }) {
            self.keep_in_order();
        }
        let found = match access {
            RawAccess::Load { .. } => Some(self.load_as(basic_type, flags, place, 0)),
            RawAccess::Store { .. } => {
                self.store_as(basic_type, flags, value, place, 0);
                None
            }
            RawAccess::CompareAndExchange | RawAccess::GetAndAdd | RawAccess::GetAndSet => {
                Some(self.update(access, kind_of(basic_type), flags, place, value, expected))
            }
        };
        if region.may_fault() {
            self.exit_after_fault();
        }
        if access.values() > 0 {
            self.write_barrier(operands[2], place, 0, true);
        }
        if access == (RawAccess::Store { is_volatile: true }) {
            self.fence();
        }
        found
    }

    /// A signal handler skips an access that faults, and leaves a note in the thread. The twin then
    /// makes the access again.
    fn exit_after_fault(&mut self) {
        self.keep_in_order();
        let has_faulted = self.load(I8, self.thread, HAS_FAULTED);
        let (exit, faulted) = (self.exit(), self.new_block_as(true));
        self.jump_if(has_faulted, faulted);
        self.aside(faulted, |emitter| {
            let (cursor, thread) = (&mut emitter.cursor, emitter.thread);
            let cleared = cursor.ins().iconst(I8, 0);
            cursor
                .ins()
                .store(TRUSTED, cleared, thread, HAS_FAULTED as i32);
            cursor.ins().jump(exit, &[]);
        });
    }

    /// An atomic update. Returns what was at `place`.
    fn update(
        &mut self,
        access: RawAccess,
        kind: Kind,
        flags: MemFlagsData,
        place: Value,
        value: Value,
        expected: Value,
    ) -> Value {
        let width = if kind == Kind::Long { I64 } else { I32 };
        let stored = |emitter: &mut Self, value| match kind {
            Kind::Reference => {
                let bits = emitter.bits_of(kind, value);
                emitter.cursor.ins().ireduce(I32, bits)
            }
            _ => value,
        };
        let value = stored(self, value);
        let found = if access == RawAccess::CompareAndExchange {
            let expected = stored(self, expected);
            self.cursor.ins().atomic_cas(flags, place, expected, value)
        } else {
            let operation = match access {
                RawAccess::GetAndAdd => AtomicRmwOp::Add,
                _ => AtomicRmwOp::Xchg,
            };
            self.cursor
                .ins()
                .atomic_rmw(width, flags, operation, place, value)
        };
        if kind != Kind::Reference {
            return found;
        }
        let bits = self.cursor.ins().uextend(I64, found);
        self.value_of(kind, bits)
    }
}
