//! The questions that branches and guards ask: comparisons, and tests of classes.

use classfile::{Condition, Kind};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use interpreter::ir::{Operand, Test};
use interpreter::native;
use runtime::{Class, offsets};

use super::{Emitter, TRUSTED};

impl Emitter<'_> {
    /// Ends the current block with a jump to `yes` or `no`. `likely` is the more frequent answer.
    pub(super) fn decide(&mut self, test: Test, yes: Block, no: Block, likely: bool) {
        match test {
            Test::IsInstance {
                object,
                class,
                if_null,
            } => {
                let object = self.read(object);
                if let Some(answer) = if_null {
                    self.jump_if_null(object, if answer { yes } else { no });
                }
                let own = self.class_of(object);
                self.decide_subtype(own, class, yes, no, likely);
            }
            Test::CanStore { array, value } => self.decide_storable(array, value, yes, no),
            _ => {
                let is_unlikely = self.condition(test, !likely);
                self.end_with(is_unlikely, yes, no, likely);
            }
        }
    }

    /// Cranelift puts a branch's second block straight after it.
    fn end_with(&mut self, is_unlikely: Value, yes: Block, no: Block, likely: bool) {
        let (first, second) = if likely { (no, yes) } else { (yes, no) };
        self.cursor.ins().brif(is_unlikely, first, &[], second, &[]);
    }

    fn jump_if_null(&mut self, object: Value, target: Block) {
        let is_null = self.cursor.ins().icmp_imm_s(IntCC::Equal, object, 0);
        self.jump_if(is_null, target);
    }

    fn compare_integers(&mut self, code: IntCC, answer: bool, left: Value, right: Value) -> Value {
        let code = if answer { code } else { code.complement() };
        self.cursor.ins().icmp(code, left, right)
    }

    /// Whether a test that takes no branch of its own has this answer.
    pub(super) fn condition(&mut self, test: Test, answer: bool) -> Value {
        match test {
            Test::Compare {
                kind,
                condition,
                if_nan,
                left,
                right,
            } => {
                let (left, right) = (self.read(left), self.read(right));
                if !matches!(kind, Kind::Float | Kind::Double) {
                    return self.compare_integers(integer_code(condition), answer, left, right);
                }
                let code = floating_code(condition, if_nan);
                let code = if answer { code } else { code.complement() };
                self.cursor.ins().fcmp(code, left, right)
            }
            Test::InBounds { index, length } => {
                let (index, length) = (self.read(index), self.read(length));
                self.compare_integers(IntCC::UnsignedLessThan, answer, index, length)
            }
            Test::IsExactly { object, class } => {
                let object = self.read(object);
                let (own, word) = (
                    self.load(I32, object, heap::CLASS_OFFSET),
                    self.int(class.word() as i32),
                );
                self.compare_integers(IntCC::Equal, answer, own, word)
            }
            _ => unreachable!("{test:?} takes branches"),
        }
    }

    /// The address of an object's class, which is its class word.
    pub(super) fn class_of(&mut self, object: Value) -> Value {
        self.cursor
            .ins()
            .uload32(TRUSTED, object, heap::CLASS_OFFSET as i32)
    }

    /// Does what [`Class::is_subtype_of`] does, and calls that only for an array or a very deep class.
    fn decide_subtype(
        &mut self,
        own: Value,
        class: &'static Class,
        yes: Block,
        no: Block,
        likely: bool,
    ) {
        if let Some(offset) = offsets::class::ancestor(class) {
            let (ancestor, word) = (self.load(I32, own, offset), self.int(class.word() as i32));
            let is_unlikely = self.compare_integers(IntCC::Equal, !likely, ancestor, word);
            return self.end_with(is_unlikely, yes, no, likely);
        }
        let target = self.address(class.word() as usize);
        if !class.is_interface() {
            let is_same = self.cursor.ins().icmp(IntCC::Equal, own, target);
            self.jump_if(is_same, yes);
            return self.ask_runtime(own, target, yes, no);
        }
        let filter = self.load(I64, own, offsets::class::INTERFACE_FILTER);
        let bit = self
            .cursor
            .ins()
            .band_imm_s(filter, offsets::class::interface_bit(class) as i64);
        self.jump_if_null(bit, no);

        // With its bit set the list is not empty. It is searched from the end, where the class's own are.
        let first = self.load(I64, own, offsets::class::INTERFACES);
        let end = self.load(I64, own, offsets::class::INTERFACES + 8);
        let search = self.new_block();
        let past = self.cursor.func.dfg.append_block_param(search, I64);
        self.cursor.ins().jump(search, &[end.into()]);
        self.cursor.goto_bottom(search);
        let entry = self.cursor.ins().iadd_imm_s(past, -8);
        let interface = self.load(I64, entry, 0);
        let is_found = self.cursor.ins().icmp(IntCC::Equal, interface, target);
        self.jump_if(is_found, yes);
        let is_last = self.cursor.ins().icmp(IntCC::Equal, entry, first);
        self.cursor
            .ins()
            .brif(is_last, no, &[], search, &[entry.into()]);
    }

    fn ask_runtime(&mut self, own: Value, target: Value, yes: Block, no: Block) {
        let answer = self.call_helper(native::is_subtype as *const (), &[own, target]);
        self.cursor.ins().brif(answer, yes, &[], no, &[]);
    }

    fn decide_storable(&mut self, array: Operand, value: Operand, yes: Block, no: Block) {
        let (array, value) = (self.read(array), self.read(value));
        self.jump_if_null(value, yes);
        let array_class = self.class_of(array);
        let component = self.load(I64, array_class, offsets::class::COMPONENT);
        let own = self.class_of(value);
        let depth = self
            .cursor
            .ins()
            .uload32(TRUSTED, component, offsets::class::DEPTH as i32);
        let offset = self.cursor.ins().ishl_imm_s(depth, 2);
        let place = self.cursor.ins().iadd(own, offset);
        let ancestor = self
            .cursor
            .ins()
            .uload32(TRUSTED, place, offsets::class::ANCESTORS as i32);
        let is_other = self.cursor.ins().icmp(IntCC::NotEqual, ancestor, component);
        let other = self.new_block_as(true);
        self.cursor.ins().brif(is_other, other, &[], yes, &[]);

        self.cursor.goto_bottom(other);
        let was_cold = std::mem::replace(&mut self.is_cold, true);
        let is_same = self.cursor.ins().icmp(IntCC::Equal, own, component);
        self.jump_if(is_same, yes);
        self.ask_runtime(own, component, yes, no);
        self.is_cold = was_cold;
    }

    pub(super) fn instance_of(&mut self, object: Operand, class: &'static Class) -> Value {
        let test = Test::IsInstance {
            object,
            class,
            if_null: Some(false),
        };
        self.read_operands(test);
        let (yes, no, end) = (self.new_block(), self.new_block(), self.new_block());
        self.decide(test, yes, no, true);
        for (block, answer) in [(yes, 1), (no, 0)] {
            self.cursor.goto_bottom(block);
            let answer = self.int(answer);
            self.cursor.ins().jump(end, &[answer.into()]);
        }
        self.cursor.goto_bottom(end);
        self.cursor.func.dfg.append_block_param(end, I32)
    }

    pub(super) fn select(&mut self, test: Test, then: Operand, otherwise: Operand) -> Value {
        let (then, otherwise) = (self.read(then), self.read(otherwise));
        let holds = self.condition(test, true);
        self.cursor.ins().select(holds, then, otherwise)
    }
}

fn integer_code(condition: Condition) -> IntCC {
    match condition {
        Condition::Eq => IntCC::Equal,
        Condition::Ne => IntCC::NotEqual,
        Condition::Lt => IntCC::SignedLessThan,
        Condition::Ge => IntCC::SignedGreaterThanOrEqual,
        Condition::Gt => IntCC::SignedGreaterThan,
        Condition::Le => IntCC::SignedLessThanOrEqual,
    }
}

fn floating_code(condition: Condition, if_nan: bool) -> FloatCC {
    if if_nan {
        return floating_code(condition.negated(), false).complement();
    }
    match condition {
        Condition::Eq => FloatCC::Equal,
        Condition::Ne => FloatCC::OrderedNotEqual,
        Condition::Lt => FloatCC::LessThan,
        Condition::Ge => FloatCC::GreaterThanOrEqual,
        Condition::Gt => FloatCC::GreaterThan,
        Condition::Le => FloatCC::LessThanOrEqual,
    }
}
