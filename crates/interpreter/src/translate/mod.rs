//! Translates bytecode into threaded instructions, in one pass over its reachable blocks.
//!
//! The operand stack's depth is known at each bytecode, so each entry has a fixed *home* slot. The
//! fused tiers go further: an entry may just name a local or a constant, which the instruction that
//! consumes it then takes as its operand ([`stack`]). The result is a list of [`Item`]s, which
//! [`peephole`] tidies and [`assemble`] lays out.

mod assemble;
mod blocks;
mod control;
mod inline;
mod listing;
mod members;
mod peephole;
mod stack;
mod values;
mod watched;

use classfile::{Access, BasicType, Bytecode, ExceptionHandler, Kind};
use runtime::{Method, Thread, VmStack};
use smallvec::SmallVec;

use blocks::Body;
pub use listing::listing;
#[cfg(feature = "census")]
pub use listing::short_name;
use stack::Entry;

use crate::code::{Code, Scope, Site, Tier};
use crate::frame::HEADER_SLOTS;
use crate::machine::{Op, op};
use crate::ops::arithmetic::{compare, convert, negate};
use crate::ops::branch::Test;
use crate::ops::call::{CallNative, CheckStack, ThrowAbstract, TryLeaf};
use crate::ops::monitor::{MonitorEnter, MonitorExit};
use crate::ops::object::Throw;
use crate::ops::source::{A, C, Operand, Root};
use crate::resolved::intrinsic_of;
use crate::stack_fold::Entered;
use crate::tiers::CallHeat;
use crate::watch::{WATCHER, watches_accesses};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct Label(u32);

#[derive(Clone, Copy)]
struct Instruction {
    op: Op,
    a: i16,
    b: i16,
    c: i32,
    wide: u64,
    /// Becomes `c`.
    target: Option<Label>,
    site: Option<Site>,
    is_call: bool,
    has_result: bool,
}

impl Instruction {
    fn new(op: Op) -> Instruction {
        Instruction {
            op,
            a: 0,
            b: 0,
            c: 0,
            wide: 0,
            target: None,
            site: None,
            is_call: false,
            has_result: false,
        }
    }
}

#[derive(Clone)]
enum Item {
    Label(Label),
    /// One that execution can go on from.
    Step(Instruction),
    /// A return, a throw or the like.
    End(Instruction),
    /// A branch, or without a test a `goto`. It polls if it has a site.
    Jump {
        test: Option<Test>,
        target: Label,
        poll: Option<Site>,
    },
    Switch(Box<Switch>),
}

#[derive(Clone)]
struct Switch {
    key: Operand,
    default: Label,
    cases: Vec<(i32, Label)>,
}

struct Translator<'a> {
    cx: &'a Thread,
    method: &'static Method,
    source: Option<classfile::Code<'static>>,
    tier: Tier,
    /// Whether loops that have never run may be left out.
    may_omit: bool,
    items: Vec<Item>,
    /// Rare paths, which go after the rest.
    cold: Vec<Item>,
    is_cold: bool,
    labels: u32,
    /// As in [`Code`], with labels for offsets.
    entries: Vec<(u16, Label)>,
    catches: Vec<(u16, ExceptionHandler, Label)>,
    locked_from: Option<Label>,
    scopes: Vec<Scope>,
    /// The slot of stack position 0.
    base: usize,
    /// The position at which the current method's own operand stack starts.
    floor: usize,
    max_depth: usize,
    /// Slots that are non-null throughout the current scopes: their receivers.
    receivers: SmallVec<[i16; 8]>,
    /// Bytecode inlined so far.
    inlined_bytes: usize,
    /// Worked out only for a method with subroutines.
    flow: Option<classfile::flow::Flow>,
    /// For a listing: each bytecode's offset, and the number of items before its own.
    marks: Option<Vec<(u32, usize)>>,
    state: State,
}

/// What is known at the current point.
#[derive(Clone, Default)]
struct State {
    stack: Vec<Entry>,
    /// The slots that the integer, float and double accumulators are copies of, then the previous
    /// values of the last two.
    accumulators: [Option<i16>; 5],
    non_null: SmallVec<[i16; 8]>,
    /// The slot and type of the last instruction's result, while that may still be redirected.
    last_result: Option<(i16, BasicType)>,
    /// An inlined call's receiver, whose null check the callee's first field access may take over.
    unchecked_receiver: Option<(i16, Site)>,
}

/// `None` if the operand stack is too deep for an operand to name its slots.
pub fn translate(cx: &Thread, method: &'static Method, tier: Tier, may_omit: bool) -> Option<Code> {
    Translator {
        may_omit,
        ..Translator::new(cx, method, tier)
    }
    .run()
    .map(Translator::assemble)
}

impl<'a> Translator<'a> {
    fn new(cx: &'a Thread, method: &'static Method, tier: Tier) -> Translator<'a> {
        Translator {
            cx,
            method,
            source: method.code(),
            tier,
            may_omit: false,
            items: Vec::new(),
            cold: Vec::new(),
            is_cold: false,
            labels: 0,
            entries: Vec::new(),
            catches: Vec::new(),
            locked_from: None,
            scopes: Vec::new(),
            base: HEADER_SLOTS + usize::from(method.is(Access::SYNCHRONIZED)),
            floor: 0,
            max_depth: 0,
            receivers: SmallVec::new(),
            inlined_bytes: 0,
            flow: None,
            marks: None,
            state: State::default(),
        }
    }

    fn run(mut self) -> Option<Self> {
        let (method, code) = (self.method, self.source);
        self.items
            .reserve(code.map_or(0, |code| code.bytecode.len() / 2) + 4);
        self.state.stack.reserve(16);
        let mut body = Body::new(&mut self, method, code, None);
        self.prologue(&body);
        match code {
            Some(_) => self.blocks(&mut body),
            None => self.without_bytecode(&mut body),
        }
        self.items.append(&mut self.cold);
        self.tidy();
        (self.extent() <= i16::MAX as usize).then_some(self)
    }

    /// Two slots are spare, for an appendix or an exception.
    fn extent(&self) -> usize {
        self.base + self.max_depth + 2
    }

    fn prologue(&mut self, body: &Body) {
        let site = Some(self.site(body));
        let first_local = -(body.locals as i32);
        if self.tier == Tier::Baseline && body.code.is_some() {
            self.emit(Instruction {
                site,
                ..Instruction::new(op::<CallHeat>())
            });
        }
        if watches_accesses() {
            self.emit(Instruction::new(op::<Entered>()));
        }
        let declared_extent =
            body.code.map_or(0, |code| usize::from(code.max_stack)) + self.base + 2;
        if declared_extent * 8 >= VmStack::SLACK {
            self.emit(Instruction {
                c: declared_extent as i32,
                ..Instruction::new(op::<CheckStack>())
            });
        }
        if let Some(leaf) = intrinsic_of(self.method) {
            self.emit(Instruction {
                b: first_local as i16,
                wide: leaf as usize as u64,
                ..Instruction::new(op::<TryLeaf>())
            });
        }
        if !self.method.is_static() && !body.stores_to(0) {
            self.receivers.extend(i16::try_from(first_local));
        }
        if self.method.is(Access::SYNCHRONIZED) {
            let enter = if self.method.is_static() {
                let mirror = std::ptr::from_ref(self.method.class().mirror_root()) as u64;
                Instruction {
                    wide: mirror,
                    ..Instruction::new(op::<MonitorEnter<Root, true>>())
                }
            } else {
                Instruction {
                    c: first_local,
                    ..Instruction::new(op::<MonitorEnter<C, true>>())
                }
            };
            let locked_from = self.new_label();
            self.locked_from = Some(locked_from);
            self.place(locked_from);
            self.emit(Instruction { site, ..enter });
        }
    }

    fn without_bytecode(&mut self, body: &mut Body) {
        let site = Some(self.site(body));
        if !self.method.is_native() {
            return self.end(Instruction {
                site,
                ..Instruction::new(op::<ThrowAbstract>())
            });
        }
        if let Some(op) = crate::continuation::prologue_of(self.method) {
            self.emit(Instruction {
                a: self.home(0),
                b: self.home(0),
                site,
                ..Instruction::new(op)
            });
        }
        let call = Instruction {
            b: -(body.locals as i16),
            site,
            ..Instruction::new(op::<CallNative>())
        };
        let result = self.method.return_type();
        self.emit_call(call, 0, result);
        self.return_(body, result.kind());
    }

    /// Translates one bytecode. Returns where to go on, if execution can.
    #[inline]
    fn bytecode(&mut self, body: &mut Body, bytecode: Bytecode<'static>) -> Option<u32> {
        match WATCHER.get() {
            Some(watcher) => self.watched(*watcher, body, bytecode),
            None => self.unwatched(body, bytecode),
        }
    }

    fn unwatched(&mut self, body: &mut Body, bytecode: Bytecode<'static>) -> Option<u32> {
        let rule = |rule: Option<_>| rule.expect("verified");
        match bytecode {
            Bytecode::Nop => {}
            Bytecode::Null => self.push_constant(Kind::Reference, 0),
            Bytecode::Int(value) => self.push_constant(Kind::Int, value as u64),
            Bytecode::Long(value) => self.push_constant(Kind::Long, value as u64),
            Bytecode::Float(value) => {
                self.push_constant(Kind::Float, value.to_bits() as i32 as u64)
            }
            Bytecode::Double(value) => self.push_constant(Kind::Double, value.to_bits()),
            Bytecode::Ldc(index) => self.ldc(body, index),
            Bytecode::Load(kind, local) => self.load(body, kind, local),
            Bytecode::Store(kind, local) => self.store(body, kind, local),
            Bytecode::Increment(local, amount) => self.increment(body, local, amount),
            Bytecode::ArrayLoad(element) => self.array_load(body, element),
            Bytecode::ArrayStore(element) => self.array_store(body, element),
            Bytecode::ArrayLength => self.array_length(body),
            Bytecode::Shuffle(shuffle) => self.shuffle(shuffle),
            Bytecode::Binary(kind, operator) => self.binary(body, kind, operator),
            Bytecode::Negate(kind) => self.operate(body, rule(negate(kind))),
            Bytecode::Convert(kind, target) => {
                self.convert(body, rule(convert((kind, target))), target)
            }
            Bytecode::Compare(kind, nan) => {
                return self.compare(body, kind, nan, rule(compare((kind, nan))));
            }
            Bytecode::If(condition, target) | Bytecode::IfNull(condition, target) => {
                self.push_entry(Entry::Constant(0));
                return self.branch(body, Kind::Int, condition, false, target);
            }
            Bytecode::IfCompare(_, condition, target) => {
                return self.branch(body, Kind::Int, condition, false, target);
            }
            Bytecode::Goto(target) => return self.goto(body, target),
            Bytecode::Jsr(target) => return self.jsr(body, target),
            Bytecode::Ret(local) => self.ret(body, local),
            Bytecode::Switch(switch) => return self.switch(body, switch),
            Bytecode::Return(kind) => self.return_(body, kind),
            Bytecode::Throw => {
                let throw = self.on_top_reference(body, op::<Throw>());
                self.end(throw);
            }
            Bytecode::MonitorEnter => self.consume_reference(body, op::<MonitorEnter<A, false>>()),
            Bytecode::MonitorExit => self.consume_reference(body, op::<MonitorExit>()),
            Bytecode::GetStatic(index) | Bytecode::GetField(index) => {
                self.get_field(body, bytecode, index)
            }
            Bytecode::PutStatic(index) | Bytecode::PutField(index) => {
                self.put_field(body, bytecode, index)
            }
            Bytecode::Invoke(kind, index) => self.invoke(body, kind, index),
            Bytecode::New(_) => self.on_class(body, bytecode, 0, BasicType::Reference),
            Bytecode::NewMultiArray(_, dimensions) => {
                self.on_class(body, bytecode, dimensions.into(), BasicType::Reference)
            }
            Bytecode::NewArray(_) | Bytecode::NewReferenceArray(_) | Bytecode::CheckCast(_) => {
                self.on_class(body, bytecode, 1, BasicType::Reference)
            }
            Bytecode::InstanceOf(_) => self.on_class(body, bytecode, 1, BasicType::Boolean),
        }
        bytecode.falls_through().then_some(body.next)
    }

    fn on_top_reference(&mut self, body: &Body, op: Op) -> Instruction {
        let a = self.slot_at(self.depth() - 1);
        Instruction {
            a,
            b: self.taker(body),
            site: Some(self.site(body)),
            ..Instruction::new(op)
        }
    }

    fn consume_reference(&mut self, body: &Body, op: Op) {
        let instruction = self.on_top_reference(body, op);
        self.emit_stop(instruction);
        self.pop(1);
    }

    /// The slot that stands for the body's frame in lock records.
    fn taker(&self, body: &Body) -> i16 {
        body.exit.as_ref().map_or(0, |exit| self.home(exit.base))
    }
}
