//! Calls: of Java methods, of the twin, and of the runtime's helpers.

use classfile::Kind;
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use interpreter::frame::Slot;
use interpreter::ir::{Callee, Operand};
use interpreter::native::{self, CALLEE_OFFSET, ENTRY_OFFSET};
use runtime::{Selector, offsets};

use super::registers::Registers;
use super::{Emitter, TRUSTED};

/// Everything that is passed or returned is 64 bits wide.
pub fn signature(parameters: usize, results: usize) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); parameters],
        returns: vec![AbiParam::new(I64); results],
        call_conv: CallConv::SystemV,
    }
}

impl Emitter<'_> {
    fn call_function<const RESULTS: usize>(
        &mut self,
        function: Value,
        arguments: &[Value],
    ) -> [Value; RESULTS] {
        let shape = (arguments.len(), RESULTS);
        let known = self
            .signatures
            .iter()
            .find(|known| known.0 == shape)
            .map(|known| known.1);
        let signature = known.unwrap_or_else(|| {
            let new = self
                .cursor
                .func
                .import_signature(signature(shape.0, shape.1));
            self.signatures.push_mut((shape, new)).1
        });
        let call = self
            .cursor
            .ins()
            .call_indirect(signature, function, arguments);
        std::array::from_fn(|index| self.cursor.func.dfg.inst_results(call)[index])
    }

    /// For one that cannot collect, so that values stay in registers.
    pub(super) fn call_helper(&mut self, helper: *const (), arguments: &[Value]) -> Value {
        let helper = self.address(helper as usize);
        let [result] = self.call_function(helper, arguments);
        result
    }

    /// The whole slot is written, since the interpreter may move it as a whole.
    pub(super) fn argument(&mut self, position: u16, operand: Operand) {
        let value = self.read(operand);
        let bits = self.bits_of(self.kind_of(operand), value);
        let slot = self.unit.arguments.plus(position.into());
        self.cursor
            .ins()
            .store(TRUSTED, bits, self.frame, 8 * slot.0);
    }

    fn result_kind(&self) -> Option<Kind> {
        let statement = &self.unit.graph[self.block].statements[self.index];
        statement
            .instruction
            .result()
            .map(|result| self.kind_of(result))
    }

    /// Runs the current statement through the [`native::Entry`] that `find` gives for its address.
    fn call_entry(&mut self, find: impl FnOnce(&mut Self, Value) -> Value) -> Option<Value> {
        self.complete_frame();
        self.write_header();
        let address = self.twin_address();
        let entry = find(self, address);
        let arguments = self.address_of(self.unit.arguments);
        let [bits, is_dropped] =
            self.call_function(entry, &[arguments, self.thread, self.frame, address]);
        self.registers = Registers::empty(self.registers.is_past_loop);
        let dropped = self.dropped();
        self.jump_if(is_dropped, dropped);
        self.result_kind().map(|kind| self.value_of(kind, bits))
    }

    /// Has the twin run the current statement.
    pub(super) fn delegate(&mut self) -> Option<Value> {
        let bits =
            self.call_entry(|emitter, _| emitter.address(native::delegate as *const () as usize));
        // An operand's move to a scratch slot may come first, so the result is taken from its home.
        let statement = &self.unit.graph[self.block].statements[self.index];
        bits.and(statement.instruction.result()).map(|result| {
            let value = self.read(result);
            self.registers.held.clear();
            value
        })
    }

    /// Delegates the current statement if it `is_unusual`, and else does it with `fast`.
    pub(super) fn or_delegate(
        &mut self,
        is_unusual: Value,
        fast: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let slow = self.new_block_as(true);
        self.jump_if(is_unusual, slow);
        let mut arrivals = Vec::with_capacity(2);
        self.aside(slow, |emitter| {
            let was_cold = std::mem::replace(&mut emitter.is_cold, true);
            let result = emitter.delegate();
            arrivals.push(emitter.arrival(Vec::from_iter(result), 0.0));
            emitter.is_cold = was_cold;
        });
        let result = fast(self);
        arrivals.push(self.arrival(Vec::from_iter(result), 1.0));

        let statement = &self.unit.graph[self.block].statements[self.index];
        let live = std::mem::take(&mut self.live[self.index + 1]);
        self.join(arrivals, &live, statement.instruction.result().as_slice());
        self.live[self.index + 1] = live;
    }

    pub(super) fn call(&mut self, callee: Callee) -> Option<Value> {
        match callee {
            // The twin's instruction holds the callee's code, and is corrected when that is replaced.
            Callee::Direct(_) => self.call_entry(|emitter, call| {
                let start = emitter.cursor.ins().load(I64, TRUSTED, call, CALLEE_OFFSET);
                emitter.cursor.ins().load(I64, TRUSTED, start, ENTRY_OFFSET)
            }),
            Callee::Virtual {
                referenced,
                resolved,
            } => {
                let selector = resolved.selector(referenced);
                self.call_entry(|emitter, _| emitter.select_entry(selector))
            }
            Callee::Leaf(_, leaf) => {
                let helper = self.address(native::call_leaf as *const () as usize);
                let arguments = [
                    self.address_of(self.unit.arguments),
                    self.thread,
                    self.address(leaf as usize),
                ];
                let [bits, has_declined] = self.call_function(helper, &arguments);
                self.or_delegate(has_declined, |emitter| {
                    emitter
                        .result_kind()
                        .map(|kind| emitter.value_of(kind, bits))
                });
                None
            }
            Callee::Member(_) => self.call_entry(|emitter, _| {
                emitter.address(native::call_member as *const () as usize)
            }),
            Callee::Linked { .. } => self.delegate(),
        }
    }

    /// Looks at the selector's first place in the receiver's dispatch table.
    fn select_entry(&mut self, Selector(selector): Selector) -> Value {
        use offsets::class::{DISPATCH, DISPATCH_CODE, DISPATCH_ENTRY_SIZE, DISPATCH_SELECTOR};
        let receiver = self.load_kind(Kind::Reference, self.frame, 8 * self.unit.arguments.0);
        let class = self.class_of(receiver);
        let packed = self.load(I64, class, DISPATCH);
        let table = self.cursor.ins().ushr_imm_s(packed, 16);
        let index = self
            .cursor
            .ins()
            .band_imm_s(packed, i64::from(selector as u16));
        let offset = self
            .cursor
            .ins()
            .imul_imm_s(index, DISPATCH_ENTRY_SIZE as i64);
        let place = self.cursor.ins().iadd(table, offset);
        let (found, wanted) = (
            self.load(I32, place, DISPATCH_SELECTOR),
            self.int(selector as i32),
        );
        let is_elsewhere = self.cursor.ins().icmp(IntCC::NotEqual, found, wanted);

        let (elsewhere, end) = (self.new_block_as(true), self.new_block());
        self.jump_if(is_elsewhere, elsewhere);
        let start = self.load(I64, place, DISPATCH_CODE);
        let entry = self.cursor.ins().load(I64, TRUSTED, start, ENTRY_OFFSET);
        self.cursor.ins().jump(end, &[entry.into()]);
        self.cursor.goto_bottom(elsewhere);
        let search = self.address(native::call_virtual as *const () as usize);
        self.cursor.ins().jump(end, &[search.into()]);
        self.cursor.goto_bottom(end);
        self.cursor.func.dfg.append_block_param(end, I64)
    }

    pub(super) fn monitor(&mut self, object: Operand, frame: Slot, enters: bool) {
        let helper = if enters {
            native::enter_monitor as *const ()
        } else {
            native::exit_monitor as *const ()
        };
        let arguments = [self.read(object), self.thread, self.address_of(frame)];
        let is_done = self.call_helper(helper, &arguments);
        let has_failed = self.cursor.ins().icmp_imm_s(IntCC::Equal, is_done, 0);
        self.or_delegate(has_failed, |_| None);
    }

    pub(super) fn check_unlocked(&mut self, frame: Slot) {
        let arguments = [self.thread, self.address_of(frame)];
        let is_unlocked = self.call_helper(native::is_unlocked as *const (), &arguments);
        let is_locked = self.cursor.ins().icmp_imm_s(IntCC::Equal, is_unlocked, 0);
        let exit = self.exit();
        self.jump_if(is_locked, exit);
    }
}
