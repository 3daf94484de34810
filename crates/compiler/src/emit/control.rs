//! Jumps, and the places where paths meet.
//!
//! Paths must agree on what is in registers. The most frequent one decides, and the others load or
//! store to suit it. A loop's header decides for itself, from what the loop uses.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, JumpTableData, Value};
use interpreter::frame::Slot;
use interpreter::ir::{Cases, Graph, Instruction, Label, Operand, Test, ValueSet};
use interpreter::native::FIRST_ADDRESS;
use runtime::offsets;

use super::registers::{Held, Registers};
use super::{Emitter, type_of};

/// A block is laid out of the way if it runs this rarely, compared with its loop or its method.
const RARE: f32 = 0.03;
/// A loop keeps in registers what it uses in this share of its iterations, unless it calls in more.
const OFTEN: f32 = 0.2;
const MOSTLY: f32 = 0.6;

/// A path that has reached a block, and has no terminator yet.
pub struct Arrival {
    block: ir::Block,
    registers: Registers,
    arguments: Vec<Value>,
    frequency: f32,
}

/// A loop's header. Its parameters are the graph's, and then the values that it keeps in registers.
#[derive(Clone)]
pub struct Header {
    block: ir::Block,
    kept: Vec<Slot>,
}

impl Emitter<'_> {
    /// The start of the function, where the twin may also ask to enter a loop.
    pub(super) fn enter(&mut self) {
        self.registers.has_header = self.unit.is_loop;
        if !self.unit.reentries.is_empty() {
            let (usual, other, number) =
                (self.new_block(), self.new_block_as(true), self.header[0]);
            let is_usual = if self.unit.is_loop {
                self.cursor.ins().icmp_imm_s(IntCC::Equal, number, 0)
            } else {
                self.cursor.ins().icmp_imm_s(
                    IntCC::UnsignedGreaterThanOrEqual,
                    number,
                    FIRST_ADDRESS as i64,
                )
            };
            // In this order, Cranelift meets each loop at its usual way in.
            self.cursor.ins().brif(is_usual, usual, &[], other, &[]);
            self.aside(other, |emitter| emitter.reenter(number));
            self.cursor.goto_bottom(usual);
        }
        let arrival = self.arrival(Vec::new(), 1.0);
        self.arrivals[Graph::ENTRY.index()].push(arrival);
    }

    fn reenter(&mut self, number: Value) {
        let mut targets = Vec::new();
        for &header in self.unit.reentries {
            let block = self.new_block_as(true);
            targets.push(block);
            self.aside(block, |emitter| {
                emitter.registers = Registers::empty(true);
                let parameters = emitter.unit.graph[header].parameters.iter();
                let arguments = parameters
                    .map(|parameter| emitter.read(*parameter))
                    .collect();
                let arrival = emitter.arrival(arguments, 0.0);
                emitter.arrivals[header.index()].push(arrival);
            });
        }
        let number = self.cursor.ins().ireduce(I32, number);
        let index = self.cursor.ins().iadd_imm_s(number, -1);
        self.jump_table(
            index,
            &targets[..targets.len() - 1],
            targets[targets.len() - 1],
        );
    }

    fn jump_table(&mut self, index: Value, targets: &[ir::Block], default: ir::Block) {
        let dfg = &mut self.cursor.func.dfg;
        let calls: Vec<_> = targets
            .iter()
            .map(|target| dfg.block_call(*target, &[]))
            .collect();
        let table = JumpTableData::new(dfg.block_call(default, &[]), &calls);
        let table = self.cursor.func.create_jump_table(table);
        self.cursor.ins().br_table(index, table);
    }

    /// The current path, as one that has arrived somewhere.
    pub(super) fn arrival(&self, arguments: Vec<Value>, frequency: f32) -> Arrival {
        Arrival {
            block: self.current_block(),
            registers: self.registers.clone(),
            arguments,
            frequency,
        }
    }

    pub(super) fn is_rare(&self, label: Label) -> bool {
        let graph = self.unit.graph;
        let mut around = self
            .loops
            .iter()
            .filter(|one| one.contains(label) && one.header != label);
        let usual = around.next().map_or(1.0, |one| graph[one.header].frequency);
        let leaves = matches!(
            graph[label].terminator(),
            Instruction::Deoptimize(_) | Instruction::Throw(_)
        );
        label != Graph::ENTRY && (leaves || graph[label].frequency < RARE * usual)
    }

    pub(super) fn start_block(&mut self, label: Label) {
        let (graph, live) = (self.unit.graph, &self.unit.liveness.on_entry[label.index()]);
        if !self.order.is_loop_header(label) {
            let arrivals = std::mem::take(&mut self.arrivals[label.index()]);
            return self.join(arrivals, live, &graph[label].parameters);
        }
        let header = Header {
            block: self.new_block(),
            kept: self.used_in_loop(label, live),
        };
        self.cursor.goto_bottom(header.block);
        self.registers = Registers::empty(true);
        let parameters = graph[label].parameters.iter().map(|name| (*name, true));
        for (name, is_dirty) in parameters.chain(header.kept.iter().map(|name| (*name, false))) {
            let value = self.add_parameter(header.block, name);
            self.registers.held.push(Held {
                name,
                value,
                is_dirty,
            });
        }
        self.headers[label.index()] = Some(header);
    }

    fn add_parameter(&mut self, block: ir::Block, name: Slot) -> Value {
        let of = type_of(self.kind_of(name));
        self.cursor.func.dfg.append_block_param(block, of)
    }

    /// The values from outside a loop that are worth keeping in registers.
    fn used_in_loop(&self, header: Label, live: &ValueSet) -> Vec<Slot> {
        let graph = self.unit.graph;
        let own = self
            .loops
            .iter()
            .find(|one| one.header == header)
            .expect("a loop");
        let (mut used, mut calls) = (ValueSet::default(), 0.0);
        for block in own.blocks.iter().map(|block| &graph[*block]) {
            let share = block.frequency / graph[header].frequency;
            for statement in &block.statements {
                if statement.instruction.calls_java() {
                    calls += share;
                } else if share >= OFTEN {
                    statement
                        .instruction
                        .for_each_use(|value| _ = used.insert(value.number()));
                }
            }
        }
        if calls >= MOSTLY {
            return Vec::new();
        }
        used.iter()
            .filter(|value| live.contains(*value))
            .map(|value| Slot(value as i32))
            .collect()
    }

    /// Sends every path that has reached a loop's header there.
    pub(super) fn close_loops(&mut self) {
        for index in 0..self.headers.len() {
            let Some(header) = self.headers[index].take() else {
                continue;
            };
            for arrival in std::mem::take(&mut self.arrivals[index]) {
                self.cursor.goto_bottom(arrival.block);
                self.registers = arrival.registers;
                self.keep_only(&self.unit.liveness.on_entry[index]);
                self.write_header();
                self.write_back(|_| true);
                let kept = header.kept.iter().map(|name| self.read(*name));
                let arguments: Vec<BlockArg> = arrival
                    .arguments
                    .into_iter()
                    .chain(kept)
                    .map(BlockArg::from)
                    .collect();
                self.cursor.ins().jump(header.block, &arguments);
            }
        }
    }

    /// Goes on with all these paths as one. Their arguments become `parameters`.
    pub(super) fn join(
        &mut self,
        mut arrivals: Vec<Arrival>,
        live: &ValueSet,
        parameters: &[Slot],
    ) {
        arrivals.sort_by(|first, second| second.frequency.total_cmp(&first.frequency));
        self.cursor.goto_bottom(arrivals[0].block);
        self.registers = arrivals[0].registers.clone();
        self.keep_only(live);
        if let [only] = &arrivals[..] {
            return parameters
                .iter()
                .zip(&only.arguments)
                .for_each(|(name, value)| self.define(*name, *value));
        }

        let mut agreed = Registers {
            exit: None,
            fresh: None,
            ..std::mem::take(&mut self.registers)
        };
        agreed.is_past_loop = arrivals.iter().any(|one| one.registers.is_past_loop);
        agreed.has_header |= agreed.is_past_loop;
        let mut passed = Vec::with_capacity(arrivals.len());
        for arrival in &mut arrivals {
            self.cursor.goto_bottom(arrival.block);
            self.registers = std::mem::take(&mut arrival.registers);
            self.keep_only(live);
            if agreed.has_header {
                self.write_header();
            }
            self.write_back(|name| agreed.find(name).is_none_or(|held| !held.is_dirty));
            let held = agreed.held.iter().map(|held| self.read(held.name));
            passed.push(
                held.chain(arrival.arguments.iter().copied())
                    .collect::<Vec<Value>>(),
            );
        }

        let joined = self.new_block();
        let first = passed[0].clone();
        let names = parameters.iter().zip(&first[agreed.held.len()..]);
        agreed.held.extend(names.map(|(&name, &value)| Held {
            name,
            value,
            is_dirty: true,
        }));
        let differing: Vec<usize> = (0..first.len())
            .filter(|at| passed.iter().any(|values| values[*at] != first[*at]))
            .collect();
        for &at in &differing {
            agreed.held[at].value = self.add_parameter(joined, agreed.held[at].name);
        }
        for (arrival, values) in arrivals.iter().zip(passed) {
            let arguments: Vec<BlockArg> = differing.iter().map(|at| values[*at].into()).collect();
            self.cursor.goto_bottom(arrival.block);
            self.cursor.ins().jump(joined, &arguments);
        }
        self.cursor.goto_bottom(joined);
        self.registers = agreed;
    }

    pub(super) fn goto(&mut self, target: Label) {
        let block = &self.unit.graph[self.block];
        let arguments = block
            .arguments
            .iter()
            .map(|argument| self.read(*argument))
            .collect();
        let arrival = self.arrival(arguments, block.frequency);
        self.arrivals[target.index()].push(arrival);
    }

    /// A block that leads to `target`, which has no parameters.
    fn edge_to(&mut self, target: Label) -> ir::Block {
        let graph = self.unit.graph;
        let block = self.new_block_as(self.is_cold || self.is_rare(target));
        let frequency = graph[self.block].frequency.min(graph[target].frequency);
        let arrival = Arrival {
            block,
            ..self.arrival(Vec::new(), frequency)
        };
        self.arrivals[target.index()].push(arrival);
        block
    }

    /// Reads a test's operands, so that every way out of it finds them in registers.
    pub(super) fn read_operands(&mut self, mut test: Test) {
        test.for_each_operand(&mut |operand| {
            if operand.slot().is_some() {
                self.read(*operand);
            }
        });
    }

    pub(super) fn branch(&mut self, test: Test, target: Label, otherwise: Label) {
        self.read_operands(test);
        let graph = self.unit.graph;
        let stays = |to: Label| {
            self.loops
                .iter()
                .find(|one| one.contains(self.block))
                .is_none_or(|one| one.contains(to))
        };
        let weight = |to: Label| (stays(to), graph[to].frequency);
        let is_likely = weight(target) > weight(otherwise);
        let (yes, no) = (self.edge_to(target), self.edge_to(otherwise));
        self.decide(test, yes, no, is_likely);
    }

    pub(super) fn guard(&mut self, test: Test, expected: bool) {
        self.read_operands(test);
        let (exit, next) = (self.exit(), self.new_block());
        let (yes, no) = if expected { (next, exit) } else { (exit, next) };
        self.decide(test, yes, no, expected);
        self.cursor.goto_bottom(next);
    }

    pub(super) fn switch(&mut self, key: Operand, cases: &Cases) {
        let key = self.read(key);
        let targets = self.unit.graph[self.block].terminator().targets();
        let blocks: Vec<ir::Block> = targets.iter().map(|target| self.edge_to(*target)).collect();
        let block_of = |label: Label| {
            blocks[targets
                .iter()
                .position(|one| *one == label)
                .expect("a target")]
        };
        let keyed = cases.keyed.iter().filter(|case| case.1 != cases.default);
        let keyed: Vec<(i32, ir::Block)> = keyed.map(|&(key, to)| (key, block_of(to))).collect();
        self.search(key, &keyed, block_of(cases.default));
    }

    /// Halves the cases until they are few, or dense enough for a table.
    fn search(&mut self, key: Value, cases: &[(i32, ir::Block)], default: ir::Block) {
        if cases.len() <= 3 {
            for &(case, target) in cases {
                let case = self.int(case);
                let is_equal = self.cursor.ins().icmp(IntCC::Equal, key, case);
                self.jump_if(is_equal, target);
            }
            self.cursor.ins().jump(default, &[]);
            return;
        }
        let lowest = cases[0].0;
        let span = cases[cases.len() - 1].0.abs_diff(lowest) as usize;
        if span <= 64 + 8 * cases.len() {
            let mut table = vec![default; span + 1];
            cases
                .iter()
                .for_each(|&(case, target)| table[case.abs_diff(lowest) as usize] = target);
            let lowest = self.int(lowest);
            let index = self.cursor.ins().isub(key, lowest);
            return self.jump_table(index, &table, default);
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let (middle, above) = (self.int(upper[0].0), self.new_block());
        let is_above = self
            .cursor
            .ins()
            .icmp(IntCC::SignedGreaterThanOrEqual, key, middle);
        self.jump_if(is_above, above);
        self.search(key, lower, default);
        self.cursor.goto_bottom(above);
        self.search(key, upper, default);
    }

    /// Exits if the stack is full or a safepoint is wanted.
    pub(super) fn poll(&mut self) {
        self.keep_in_order();
        let limit = self.load(I64, self.thread, offsets::thread::LIMIT);
        let must_stop = self
            .cursor
            .ins()
            .icmp(IntCC::UnsignedGreaterThan, self.frame, limit);
        let exit = self.exit();
        self.jump_if(must_stop, exit);
    }

    /// Only a method that calls can be a part of a recursion, so the others skip the checks.
    pub(super) fn check_stacks(&mut self) {
        let mut statements = self
            .unit
            .graph
            .blocks
            .iter()
            .flat_map(|block| &block.statements);
        if !statements.any(|statement| statement.instruction.calls_java()) {
            return;
        }
        self.poll();
        let floor = self.load(I64, self.thread, offsets::thread::NATIVE_FLOOR);
        let pointer = self.cursor.ins().get_stack_pointer(I64);
        let is_low = self
            .cursor
            .ins()
            .icmp(IntCC::UnsignedLessThan, pointer, floor);
        let exit = self.exit();
        self.jump_if(is_low, exit);
    }

    pub(super) fn return_(&mut self, value: Option<Operand>) {
        let zero = self.cursor.ins().iconst(I64, 0);
        let bits = value.map_or(zero, |operand| {
            let value = self.read(operand);
            self.bits_of(self.kind_of(operand), value)
        });
        self.cursor.ins().return_(&[bits, zero]);
    }
}
