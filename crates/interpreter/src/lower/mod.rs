//! Lowering: from bytecode to the [IR](crate::ir), once for each method, before its first call.
//!
//! [`Lowering::bytecode`] has a line for each kind of bytecode, in the groups of JVMS 2.11. Each
//! pops its operands from the [`OperandStack`], pushes its result, and emits an instruction that
//! names those slots. `iadd` on a stack of depth 2 becomes `s0 = IAdd s0, s1`.
//!
//! Nothing here looks into other classes. A bytecode that names an entry of the constant pool
//! becomes an [`Instruction::Unresolved`], and is [linked](crate::link) when it first runs.
//!
//! Invariant: the bytecode has been verified, so the stack never underflows.

mod blocks;
mod control;
mod methods;
mod objects;
mod values;

use classfile::{BasicType, Bytecode, Kind};
use runtime::{Leaf, Method, MethodBody};

use self::blocks::Blocks;
pub use self::methods::MAX_DEPTH;
use crate::frame::{Layout, OperandStack};
use crate::ir::{Instruction, Listing, Operand, Operator, Statement};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// An intrinsic for the method to try first.
    pub leaf: Option<Leaf>,
    /// Whether each bytecode starts with an [`Instruction::Mark`].
    pub marks: bool,
}

/// `body` is `None` for a native or abstract method.
pub fn lower(
    method: &'static Method,
    body: Option<&'static MethodBody>,
    options: Options,
) -> Listing {
    let code = body.map(|body| &body.code);
    let layout = Layout::of(method, code);
    let length = code.map_or(0, |code| code.bytecode.len());
    let mut lowering = Lowering {
        method,
        body,
        options,
        listing: Listing {
            statements: Vec::with_capacity(length * 2 / 3 + 8),
            layout,
            labels: length + 1,
            ..Listing::default()
        },
        blocks: Blocks::of(code),
        stack: OperandStack::empty(layout),
        flow: None,
        deepest: 0,
        pc: 0,
        next: 0,
    };
    lowering.whole_method();
    lowering.listing
}

struct Lowering {
    method: &'static Method,
    body: Option<&'static MethodBody>,
    options: Options,
    listing: Listing,
    blocks: Blocks,
    stack: OperandStack,
    /// Worked out only for a method with subroutines.
    flow: Option<classfile::flow::Flow>,
    /// The greatest depth of the stack so far.
    deepest: usize,
    /// The offsets of the current bytecode and of the next one.
    pc: u32,
    next: u32,
}

impl Lowering {
    fn bytecode(&mut self, bytecode: Bytecode<'static>) {
        match bytecode {
            Bytecode::Nop => {}

            // Loads and stores (JVMS 2.11.2): iload, astore, iconst_1, bipush, ldc and their kin.
            Bytecode::Null => self.push(Kind::Reference, Operand::NULL),
            Bytecode::Int(value) => self.push(Kind::Int, Operand::int(value)),
            Bytecode::Long(value) => self.push(Kind::Long, Operand::long(value)),
            Bytecode::Float(value) => self.push_number(Kind::Float, value.to_bits().into()),
            Bytecode::Double(value) => self.push_number(Kind::Double, value.to_bits()),
            Bytecode::Ldc(index) => self.ldc(index),
            Bytecode::Load(kind, local) => self.push(kind, self.local(local).into()),
            Bytecode::Store(kind, local) => self.store(kind, local),

            // Arithmetic (JVMS 2.11.3): iadd, lmul, dneg, iinc, lcmp and their kin.
            Bytecode::Binary(kind, operation) => self.compute(Operator::binary(kind, operation)),
            Bytecode::Negate(kind) => self.compute(Operator::negation(kind)),
            Bytecode::Compare(kind, nan) => self.compute(Operator::comparison(kind, nan)),
            Bytecode::Increment(local, amount) => self.increment(local, amount),

            // Conversions (JVMS 2.11.4): i2l, d2i and their kin.
            Bytecode::Convert(from, to) => self.convert(from, to),

            // Objects and arrays (JVMS 2.11.5): new, getfield, iaload, checkcast and their kin.
            Bytecode::GetStatic(_)
            | Bytecode::PutStatic(_)
            | Bytecode::GetField(_)
            | Bytecode::PutField(_)
            | Bytecode::New(_)
            | Bytecode::NewArray(_)
            | Bytecode::NewReferenceArray(_)
            | Bytecode::NewMultiArray(..)
            | Bytecode::InstanceOf(_) => self.unresolved(bytecode),
            Bytecode::CheckCast(_) => self.check_cast(bytecode),
            Bytecode::ArrayLength => self.array_length(),
            Bytecode::ArrayLoad(element) => self.array_load(element),
            Bytecode::ArrayStore(element) => self.array_store(element),

            // The operand stack (JVMS 2.11.6): pop, dup, swap and their kin.
            Bytecode::Shuffle(shuffle) => self.shuffle(shuffle),

            // Control transfer (JVMS 2.11.7): ifeq, if_icmplt, goto, tableswitch and their kin.
            Bytecode::If(condition, target) => self.if_zero(Kind::Int, condition, target),
            Bytecode::IfNull(condition, target) => self.if_zero(Kind::Reference, condition, target),
            Bytecode::IfCompare(kind, condition, target) => {
                self.if_compare(kind, condition, target)
            }
            Bytecode::Goto(target) => self.goto(target),
            Bytecode::Switch(switch) => self.switch(switch),
            Bytecode::Jsr(target) => self.jsr(target),
            Bytecode::Ret(local) => self.ret(local),

            // Calls and returns (JVMS 2.11.8): invokevirtual and the other invokes, ireturn.
            Bytecode::Invoke(kind, index) => self.invoke(kind, index),
            Bytecode::Return(kind) => self.return_(kind),

            // athrow (JVMS 2.11.9), monitorenter and monitorexit (JVMS 2.11.10).
            Bytecode::Throw => self.throw(),
            Bytecode::MonitorEnter => self.monitor_enter(),
            Bytecode::MonitorExit => self.monitor_exit(),
        }
    }

    /// Emits an instruction that leaves the stack as it now is.
    fn emit(&mut self, instruction: Instruction) {
        self.emit_keeping(self.stack.depth, instruction);
    }

    /// Emits an instruction whose operands have been popped, and pushes its result.
    fn emit_result(&mut self, kind: Kind, make: impl FnOnce(crate::frame::Slot) -> Instruction) {
        let kept = self.stack.depth;
        let result = self.stack.push(kind);
        self.emit_keeping(kept, make(result));
    }

    fn emit_keeping(&mut self, kept: usize, instruction: Instruction) {
        self.deepest = self.deepest.max(self.stack.depth);
        self.listing.statements.push(Statement {
            pc: self.pc as u16,
            kept: kept as u16,
            ..Statement::new(instruction)
        });
    }

    fn body(&self) -> &'static MethodBody {
        self.body.expect("a method with bytecode")
    }
}

fn kind_of(basic_type: BasicType) -> Kind {
    basic_type.kind().expect("not void")
}
