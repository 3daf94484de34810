//! Encoding: chooses a handler for each statement of a listing, and lays the instructions out.
//!
//! [`Encoder::statement`] has a line for each kind of instruction. Most become one threaded
//! instruction. An operand for which that has no room goes through a *scratch* slot first.
//!
//! Invariant: encoding the same listing in the same style gives the same offsets.

mod accumulators;
mod calls;
mod control;
mod objects;
mod profile;
mod values;

use std::sync::atomic::AtomicU64;

use runtime::{Method, MethodBody};

use self::accumulators::Accumulators;
pub use self::profile::read_profile;
use super::handlers::counting::CountCall;
use super::handlers::superinstructions;
use super::machine::{Op, op};
use super::native::EnterCompiled;
use super::translation::{Optimized, PREFIX_WORDS, Site, SiteGroup, Tier, Translation};
use crate::frame::Slot;
use crate::ir::{Instruction, Label, Listing, Reason, StateId, Statement, States};

/// Past the slots of the listing.
const SCRATCH_SLOTS: usize = 4;

/// How often a counter reports: each time that these bits of its count are all 0.
#[derive(Clone, Copy, Debug)]
pub struct Masks {
    pub calls: u16,
    pub loops: u16,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub tier: Tier,
    /// For code that counts its calls and its loops. Baseline code always does.
    pub masks: Option<Masks>,
    /// Whether a debugger may end a callee's frame, which leaves nothing in the accumulators.
    pub is_debuggable: bool,
}

/// What the optimizer has to say beyond its listing.
pub struct Optimization {
    pub baselines: Box<[&'static Translation]>,
    pub loop_head: Option<u32>,
    pub states: States,
    /// In a twin: the labels at which it goes back into machine code.
    pub reentries: Vec<Label>,
}

/// For code that follows its bytecode.
pub fn encode(
    method: &'static Method,
    body: Option<&'static MethodBody>,
    listing: &Listing,
    style: Style,
) -> Translation {
    let mut encoder = Encoder::new(Some(method), listing, style);
    encoder.all_statements();
    encoder.note_entries(body);
    encoder.finish(method, body)
}

/// Also returns the offset of each statement.
pub fn encode_optimized(
    listing: &Listing,
    optimization: Optimization,
    style: Style,
) -> (Translation, Vec<u32>) {
    let baseline = optimization.baselines[0];
    let mut encoder = Encoder::new(Some(baseline.method), listing, style);
    encoder.reentries = &optimization.reentries;
    encoder.is_loop = optimization.loop_head.is_some();
    encoder.offsets = Some(Vec::with_capacity(listing.statements.len() + 1));
    encoder.all_statements();
    if style.tier == Tier::Optimized {
        encoder.fuse();
    }
    let offsets = encoder.offsets.take().expect("set above");
    let safepoints = std::mem::take(&mut encoder.safepoints).into();
    let mut translation = encoder.finish(baseline.method, baseline.body);
    translation.optimized = Some(Box::new(Optimized {
        baselines: optimization.baselines,
        loop_head: optimization.loop_head,
        states: optimization.states,
        safepoints,
        machine_code: Default::default(),
    }));
    (translation, offsets)
}

/// The handler and the words of an instruction that takes the place of an unresolved one.
pub(super) fn linked(instruction: &Instruction, tier: Tier) -> (Op, [u64; 4]) {
    let style = Style {
        tier,
        masks: None,
        is_debuggable: false,
    };
    let listing = Listing::default();
    let mut encoder = Encoder::new(None, &listing, style);
    encoder.instruction(instruction);
    let encoded = encoder.linked.expect("one instruction");
    (encoded.op, encoded.words())
}

pub(super) fn first_op_of_baseline() -> Op {
    op::<CountCall>()
}

/// One threaded instruction. What its fields mean is up to its handler.
#[derive(Clone, Copy)]
struct Encoded {
    op: Op,
    a: i16,
    b: i16,
    c: i32,
    wide: [u64; 2],
}

impl Encoded {
    fn new(op: Op) -> Encoded {
        Encoded {
            op,
            a: 0,
            b: 0,
            c: 0,
            wide: [0; 2],
        }
    }

    fn words(self) -> [u64; 4] {
        let (a, b, c) = (self.a as u16, self.b as u16, self.c as u32);
        let operands = u64::from(a) | u64::from(b) << 16 | u64::from(c) << 32;
        [
            self.op.handler as usize as u64,
            operands,
            self.wide[0],
            self.wide[1],
        ]
    }
}

fn near(slot: Slot) -> i16 {
    i16::try_from(slot.0).expect("a slot near the header")
}

struct Encoder<'a> {
    /// `None` while linking a single instruction, which then ends up in `linked`.
    method: Option<&'static Method>,
    linked: Option<Encoded>,
    listing: &'a Listing,
    style: Style,
    words: Vec<u64>,
    /// The index of the current statement, and the site that its instructions get.
    index: usize,
    site: Option<Site>,
    scratch_used: usize,
    accumulators: Accumulators,

    /// By label: its offset.
    labels: Vec<u32>,
    /// The offsets of the jumps and of the switches whose targets are still to be filled in.
    jumps: Vec<(u32, Label)>,
    switches: Vec<(u32, &'a crate::ir::Cases)>,
    /// The cases of switches, which baseline code counts.
    cases: crate::ir::ValueSet,
    /// The places to which guards jump.
    exits: Vec<(Label, StateId, Reason)>,

    sites: Vec<Site>,
    site_groups: Vec<SiteGroup>,
    entries: Vec<(u16, u32)>,
    has_marks: bool,
    tries_leaf: bool,
    observers: u16,
    locked_from: Option<u32>,
    offsets: Option<Vec<u32>>,

    /// The rest is only for optimized code.
    ops: Vec<(u32, Op)>,
    safepoints: Vec<(u32, u32)>,
    reentries: &'a [Label],
    is_loop: bool,
}

impl<'a> Encoder<'a> {
    fn new(method: Option<&'static Method>, listing: &'a Listing, style: Style) -> Encoder<'a> {
        let statements = listing.statements.len();
        let mut words = Vec::new();
        if method.is_some() {
            words.reserve(PREFIX_WORDS + 3 * statements);
            words.resize(PREFIX_WORDS, 0);
        }
        Encoder {
            method,
            linked: None,
            listing,
            style,
            words,
            index: 0,
            site: None,
            scratch_used: 0,
            accumulators: Accumulators::new(style.tier == Tier::Optimized),
            labels: vec![0; listing.labels],
            jumps: Vec::new(),
            switches: Vec::new(),
            cases: Default::default(),
            exits: Vec::new(),
            sites: Vec::with_capacity(statements * 2 / 3),
            site_groups: Vec::new(),
            entries: Vec::new(),
            has_marks: false,
            tries_leaf: false,
            observers: 0,
            locked_from: None,
            offsets: None,
            ops: Vec::new(),
            safepoints: Vec::new(),
            reentries: &[],
            is_loop: false,
        }
    }

    fn is_optimized(&self) -> bool {
        self.style.tier >= Tier::Optimized
    }

    fn is_twin(&self) -> bool {
        self.style.tier == Tier::Compiled
    }

    fn keeps_profile(&self) -> bool {
        self.style.tier == Tier::Baseline
    }

    /// Where the next instruction goes.
    fn offset(&self) -> u32 {
        8 * (self.words.len() - PREFIX_WORDS) as u32
    }

    fn all_statements(&mut self) {
        if self.is_twin() && self.is_loop {
            self.reenter(0);
        } else if self.is_twin() {
            self.entries.push((0, 0));
            self.emit(Encoded::new(op::<EnterCompiled<true>>()));
        }
        let statements = &self.listing.statements;
        while let Some(statement) = statements.get(self.index) {
            let (first, offset) = (self.index, self.offset());
            self.statement(statement);
            self.index += 1;
            if let Some(offsets) = &mut self.offsets {
                offsets.extend((first..self.index).map(|_| offset));
            }
        }
        let end = self.offset();
        if let Some(offsets) = &mut self.offsets {
            offsets.push(end);
        }
        self.exits_of_guards();
        self.fill_in_targets();
    }

    fn statement(&mut self, statement: &'a Statement) {
        let instruction = &statement.instruction;
        self.scratch_used = 0;
        self.site = match statement.state {
            Some(state) => Some(Site::Optimized(state)),
            None if self.is_optimized() || !can_stop(instruction) => None,
            None => Some(Site::Bytecode {
                pc: statement.pc,
                unwritten: statement.unwritten,
            }),
        };
        match instruction {
            Instruction::Mark => {
                self.entries.push((statement.pc, self.offset()));
                self.has_marks = true;
            }
            Instruction::Switch { key, cases } => self.switch(*key, cases),
            Instruction::Guard {
                test,
                expected,
                reason,
            } => self.guard(*test, *expected, statement.state, *reason),
            Instruction::Hook(hook) => self.hook(*hook, statement.pc),
            _ => self.instruction(instruction),
        }
    }

    fn instruction(&mut self, instruction: &Instruction) {
        use Instruction::*;
        match *instruction {
            Enter => self.enter(),
            Label(label) => self.label(label),
            LoopHead { polls } => self.loop_head(polls),

            Move { result, from } => self.move_or_moves(result, from),
            Compute {
                operator,
                result,
                left,
                right,
            } => self.compute(operator, result, left, right),
            Select {
                result,
                ref test,
                then,
                otherwise,
            } => self.select(result, **test, then, otherwise),

            GetField {
                result,
                object,
                field,
            } => self.get_field(result, object, field),
            PutField {
                object,
                field,
                value,
            } => self.put_field(object, field, value),
            ArrayLength { result, array } => self.array_length(result, array),
            ArrayLoad {
                result,
                element,
                array,
                index,
            } => self.array_load(result, element, array, index),
            ArrayStore {
                element,
                array,
                index,
                value,
            } => self.array_store(element, array, index, value),
            Raw {
                result,
                access,
                basic_type,
                ref operands,
                ..
            } => self.raw(result, access, basic_type, **operands),

            New { .. }
            | NewArray { .. }
            | NewMultiArray { .. }
            | CheckCast { .. }
            | InstanceOf { .. }
            | GetClass { .. }
            | CurrentThread { .. }
            | Constructed { .. }
            | MonitorEnter { .. }
            | MonitorExit { .. }
            | CheckUnlocked { .. } => self.on_object(instruction),
            Unresolved {
                bytecode,
                result,
                first,
                second,
            } => self.unresolved(bytecode, result, first, second),

            Call {
                result,
                callee,
                arguments,
                slots,
            } => self.call(result, callee, arguments, slots),
            CallNative { result } => self.call_native(result),
            TryLeaf(leaf) => self.try_leaf(leaf),
            CannotRun => self.cannot_run(),
            Return(value) => self.return_(value),

            Deoptimize(reason) => self.deoptimize(reason),
            Goto(target) => self.goto(target),
            Branch {
                test,
                target,
                otherwise,
            } => self.branch(test, target, otherwise),
            Ret { address } => self.ret(address),
            Throw(throwable) => self.throw(throwable),

            Mark | Switch { .. } | Guard { .. } | Hook(_) | BeforeLoop | Argument { .. } => {
                unreachable!("{instruction:?} is not encoded here")
            }
        }
    }

    /// Appends an instruction that has no result.
    #[inline]
    fn emit(&mut self, encoded: Encoded) {
        if self.method.is_none() {
            self.linked = Some(encoded);
            return;
        }
        if let Some(site) = self.site {
            let word = self.words.len() - PREFIX_WORDS;
            let before = self.sites.len() as u32;
            if self.site_groups.len() <= word / 32 {
                let group = SiteGroup { starts: 0, before };
                self.site_groups.resize(word / 32 + 1, group);
            }
            self.site_groups[word / 32].starts |= 1 << (word % 32);
            self.sites.push(site);
        }
        if self.style.tier == Tier::Optimized {
            self.ops.push((self.offset(), encoded.op));
        }
        let end = self.words.len() + encoded.op.words;
        self.words.extend_from_slice(&encoded.words());
        self.words.resize(end, 0);
    }

    /// Appends one at which the thread may stop, and later go on to the next.
    fn emit_safepoint(&mut self, encoded: Encoded) {
        if !self.is_optimized() {
            return self.emit(encoded);
        }
        let start = self.offset();
        self.emit(encoded);
        self.safepoints.push((start, self.offset()));
    }

    /// Gives each instruction the longest superinstruction that starts with it.
    fn fuse(&mut self) {
        let ops: Vec<Op> = self.ops.iter().map(|(_, op)| *op).collect();
        for (index, (offset, _)) in self.ops.iter().enumerate() {
            let fused = superinstructions::longest(&ops[index..], self.style.masks.is_some());
            self.words[PREFIX_WORDS + *offset as usize / 8] = fused.handler as usize as u64;
        }
    }

    /// Notes where handlers start and where subroutines return to.
    fn note_entries(&mut self, body: Option<&'static MethodBody>) {
        if !self.has_marks {
            let handlers = body.iter().flat_map(|body| body.code.handlers());
            let labels = handlers.map(|entry| Label(entry.handler));
            for label in labels.chain(self.listing.return_points.iter().copied()) {
                let offset = self.labels[label.index()];
                self.entries.push((label.0 as u16, offset));
            }
        }
        self.entries.sort_unstable();
        self.entries.dedup();
    }

    fn finish(self, method: &'static Method, body: Option<&'static MethodBody>) -> Translation {
        Translation {
            method,
            body,
            tier: self.style.tier,
            layout: self.listing.layout,
            tries_leaf: self.tries_leaf,
            observers: self.observers,
            extent: self.listing.extent + SCRATCH_SLOTS,
            locked_from: self.locked_from,
            words: self.words.into_iter().map(AtomicU64::new).collect(),
            sites: self.sites.into(),
            site_groups: self.site_groups.into(),
            entries: self.entries.into(),
            has_marks: self.has_marks,
            optimized: None,
            maps: Default::default(),
        }
    }
}

/// Whether the instruction may throw, or stop for any other reason, in code that is not optimized.
fn can_stop(instruction: &Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Compute { operator, .. } => operator.is_division(),
        Label(_) | Mark | Move { .. } | Goto(_) | Branch { .. } | Switch { .. } | Return(_) => {
            false
        }
        _ => true,
    }
}
