//! Says a graph in Cranelift's terms, block by block and statement by statement.
//!
//! An `int` is an `I32`, and a reference is the object's whole address. Cranelift chooses the
//! registers. What it cannot know is that the frame must be complete wherever the code calls or exits,
//! and that objects may have moved afterwards: [`registers`] keeps track of that.

mod arithmetic;
mod calls;
mod control;
mod memory;
mod raw;
mod registers;
mod type_tests;

use classfile::Kind;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{self, Function, InstBuilder, MemFlagsData, Type, Value};
use interpreter::frame::Slot;
use interpreter::ir::{Instruction, Label, Loop, Operand, Order, ValueSet};
use interpreter::native::Unit;

use self::control::{Arrival, Header};
use self::registers::Registers;

/// An access that cannot fault.
const TRUSTED: MemFlagsData = MemFlagsData::new().with_notrap();

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Int => I32,
        Kind::Long | Kind::Reference => I64,
        Kind::Float => F32,
        Kind::Double => F64,
    }
}

/// Fills in `function`, which is empty.
pub fn function(unit: &Unit, function: &mut Function) {
    function.signature = calls::signature(4, 2);
    let order = unit.graph.order();
    let loops = order.loops();
    let mut cursor = FuncCursor::new(function);
    let entry = cursor.func.dfg.make_block();
    cursor.insert_block(entry);
    let [arguments, thread, caller, call] =
        [(); 4].map(|()| cursor.func.dfg.append_block_param(entry, I64));
    let frame = cursor
        .ins()
        .iadd_imm_s(arguments, 8 * unit.graph.layout.locals as i64);

    let blocks = unit.graph.blocks.len();
    let mut emitter = Emitter {
        unit,
        order: &order,
        loops: &loops,
        cursor,
        frame,
        thread,
        header: [call, caller],
        registers: Registers::default(),
        block: Label(0),
        index: 0,
        live: Vec::new(),
        is_cold: false,
        arrivals: (0..blocks).map(|_| Vec::new()).collect(),
        headers: vec![None; blocks],
        exits: [None; 2],
        dropped: None,
        signatures: Vec::new(),
    };
    emitter.enter();
    for &block in &order.blocks {
        emitter.block(block);
    }
    emitter.close_loops();
}

struct Emitter<'a> {
    unit: &'a Unit<'a>,
    order: &'a Order,
    loops: &'a [Loop],
    cursor: FuncCursor<'a>,
    /// The addresses of the frame's header and of the thread.
    frame: Value,
    thread: Value,
    /// The return address and the caller's frame, until they have been written.
    header: [Value; 2],
    registers: Registers,

    /// The current statement, and for each of its block's the values that are needed before it.
    block: Label,
    index: usize,
    live: Vec<ValueSet>,
    /// Whether the code that is being made seldom runs.
    is_cold: bool,

    /// By block: the paths that lead there and have not been joined yet.
    arrivals: Vec<Vec<Arrival>>,
    headers: Vec<Option<Header>>,
    /// The ends that all exits share, with the header still to write and without.
    exits: [Option<ir::Block>; 2],
    /// Where the code goes if its callee has been dropped.
    dropped: Option<ir::Block>,
    /// By the numbers of parameters and of results.
    signatures: Vec<((usize, usize), ir::SigRef)>,
}

impl Emitter<'_> {
    fn block(&mut self, label: Label) {
        (self.block, self.is_cold) = (label, self.is_rare(label));
        self.live = self.unit.liveness.within(self.unit.graph, label);
        self.start_block(label);
        for (index, statement) in self.unit.graph[label].statements.iter().enumerate() {
            self.index = index;
            let value = self.instruction(&statement.instruction);
            if let Some((result, value)) = statement.instruction.result().zip(value) {
                self.define(result, value);
            }
            // An exit from before here would have the twin do it again.
            if !statement.instruction.is_pure() && !only_checks(&statement.instruction) {
                self.registers.exit = None;
            }
        }
    }

    /// Returns the result, unless there is none or it has been defined already.
    fn instruction(&mut self, instruction: &Instruction) -> Option<Value> {
        use Instruction::*;
        match *instruction {
            Enter => self.check_stacks(),
            LoopHead { .. } => self.poll(),
            Guard { test, expected, .. } => self.guard(test, expected),
            Deoptimize(_) | Throw(_) => {
                let exit = self.exit();
                self.cursor.ins().jump(exit, &[]);
            }
            Goto(target) => self.goto(target),
            Branch {
                test,
                target,
                otherwise,
            } => self.branch(test, target, otherwise),
            Switch { key, ref cases } => self.switch(key, cases),
            Return(value) => self.return_(value),

            Move { from, .. } => return Some(self.read(from)),
            Compute {
                operator,
                left,
                right,
                ..
            } => return Some(self.compute(operator, left, right)),
            Select {
                ref test,
                then,
                otherwise,
                ..
            } => return Some(self.select(**test, then, otherwise)),
            InstanceOf { object, class, .. } => return Some(self.instance_of(object, class)),

            GetField { object, field, .. } => return Some(self.get_field(object, field)),
            PutField {
                object,
                field,
                value,
            } => self.put_field(object, field, value),
            ArrayLength { array, .. } => return Some(self.array_length(array)),
            ArrayLoad {
                element,
                array,
                index,
                ..
            } => return Some(self.array_load(element, array, index)),
            ArrayStore {
                element,
                array,
                index,
                value,
            } => self.array_store(element, array, index, value),
            Raw {
                access,
                region,
                basic_type,
                ref operands,
                ..
            } => return self.raw(access, region, basic_type, **operands),
            GetClass { object, .. } => return Some(self.mirror_of(object)),
            CurrentThread { is_carrier, .. } => return Some(self.current_thread(is_carrier)),

            New { result, class } => self.new_instance(result, class),
            NewArray { class, length, .. } => self.new_array(class, length),
            NewMultiArray { .. } => return self.delegate(),
            Constructed { object } => self.constructed(object),
            MonitorEnter { object, frame } => self.monitor(object, frame, true),
            MonitorExit { object, frame } => self.monitor(object, frame, false),
            CheckUnlocked { frame } => self.check_unlocked(frame),

            Argument { position, value } => self.argument(position, value),
            Call { callee, .. } => return self.call(callee),

            Label(_)
            | Mark
            | BeforeLoop
            | CheckCast { .. }
            | Unresolved { .. }
            | CallNative { .. }
            | TryLeaf(_)
            | CannotRun
            | Hook(_)
            | Ret { .. } => {
                unreachable!("an optimized graph has no {instruction:?}")
            }
        }
        None
    }

    /// A block to be filled later. It is cold if the current code is.
    fn new_block(&mut self) -> ir::Block {
        self.new_block_as(self.is_cold)
    }

    fn new_block_as(&mut self, is_cold: bool) -> ir::Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    fn current_block(&self) -> ir::Block {
        self.cursor
            .current_block()
            .expect("a block is being filled")
    }

    /// Fills another block, and then goes on where it was.
    fn aside(&mut self, block: ir::Block, fill: impl FnOnce(&mut Self)) {
        let (current, registers) = (self.current_block(), self.registers.clone());
        self.cursor.goto_bottom(block);
        fill(self);
        self.cursor.goto_bottom(current);
        self.registers = registers;
    }

    /// Jumps to `target` if `condition` is not 0, which it seldom is.
    fn jump_if(&mut self, condition: Value, target: ir::Block) {
        let next = self.new_block();
        // Cranelift puts the second block straight after the branch.
        self.cursor.ins().brif(condition, target, &[], next, &[]);
        self.cursor.goto_bottom(next);
    }

    fn address(&mut self, address: usize) -> Value {
        self.cursor.ins().iconst(I64, address as i64)
    }

    fn int(&mut self, value: i32) -> Value {
        self.cursor.ins().iconst(I32, i64::from(value as u32))
    }

    fn load(&mut self, of: Type, base: Value, offset: usize) -> Value {
        self.cursor.ins().load(of, TRUSTED, base, offset as i32)
    }

    fn address_of(&mut self, slot: Slot) -> Value {
        self.cursor
            .ins()
            .iadd_imm_s(self.frame, 8 * i64::from(slot.0))
    }

    fn kind_of(&self, operand: impl Into<Operand>) -> Kind {
        self.unit.graph.kind_of(operand.into())
    }
}

fn only_checks(instruction: &Instruction) -> bool {
    use Instruction::{Enter, Guard, LoopHead};
    matches!(instruction, Enter | LoopHead { .. } | Guard { .. })
}
