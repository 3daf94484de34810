//! Builds the graph of a hot method, by *running* its baseline listing on values that are not known.
//!
//! The builder keeps a picture of the frame, which says for each slot what value it would hold. A
//! move only changes the picture. Any other statement adds instructions to the graph, unless
//! [`Knowledge`] finds them needless. A call that is worth it is run in the same way, with a picture
//! of its own, and that is *inlining*. A path that the profile has never seen is left out.

mod accesses;
mod calls;
mod constants;
mod control;
mod inline;
mod intrinsics;
mod method_handles;
mod paths;
mod source;
mod statements;

use std::rc::Rc;

use classfile::flow::SlotKind;
use classfile::{Kind, descriptor};
use runtime::{Class, Method, MethodBody, Thread};
use rustc_hash::FxHashMap;

use self::source::Source;
use super::Target;
use super::knowledge::{Knowledge, Verdict};
use crate::frame::{MONITOR, Slot};
use crate::ir::{
    Fact, Graph, Guess, Instruction, Label, Operand, Profile, Reason, Resumption, State, StateId,
    Statement, Test, Variable,
};

/// What the builder needs to know of the running program. Whoever answers must see to it that the
/// code is given up when an answer stops being true.
pub trait Program {
    /// The method's profile, and the number by which states are to name its baseline code. `None` if
    /// the method must have a frame of its own.
    fn profile(&mut self, method: &'static Method) -> Option<(u16, &'static MethodBody, Profile)>;

    /// Says that the code does what this method does, without running its bytecode.
    fn stand_in_for(&mut self, method: &'static Method);

    /// How many statements the method's own optimized code has, if it has some.
    fn optimized_size(&self, method: &'static Method) -> Option<usize>;

    /// The method that every instance of `class` selects so far, if there is just one.
    fn only_selection(
        &mut self,
        class: &'static Class,
        resolved: &'static Method,
    ) -> Option<&'static Method>;

    /// Whether this guess has not yet been wrong at offset `pc` of the method with this number.
    fn may_guess(&self, method: u16, pc: u16, guess: Guess) -> bool;
}

#[derive(Clone, Copy)]
pub struct Request {
    pub method: &'static Method,
    /// To cover only one running loop: the offset of its head in the baseline code.
    pub loop_head: Option<u32>,
    /// Whether what has not happened so far may be left out.
    pub speculates: bool,
    pub target: Target,
    /// Whether a compiler will replace the code if it stays hot. It must then be quick to make.
    pub is_interim: bool,
    pub keeps_variables: bool,
}

/// `None` if the method is not one that can be optimized.
pub fn build(cx: &Thread, program: &mut dyn Program, request: Request) -> Option<Graph> {
    let (index, body, profile) = program.profile(request.method)?;
    let source = Source::new(
        index,
        body,
        profile,
        request.loop_head,
        request.keeps_variables,
    )?;
    if source.layout().locals > inline::MOST_LOCALS || source.slots() > inline::MOST_SLOTS {
        return None;
    }
    let mut builder = Builder {
        cx,
        program,
        request,
        graph: Graph::default(),
        knowledge: Knowledge::default(),
        sources: FxHashMap::default(),
        dominators: Vec::new(),
        current: None,
        inlined: vec![request.method],
        stable_arrays: Vec::new(),
        size: 0,
        has_failed: false,
    };
    builder.graph.layout = source.layout();
    let entry = builder.new_block(1.0, None);
    builder.resume(entry);
    let frame = match request.loop_head {
        Some(_) => builder.running_frame(&source)?,
        None => builder.new_frame(&source),
    };
    let scope = Scope {
        source: Rc::new(source),
        caller: None,
        header: Slot(0),
    };
    builder.run(&scope, frame);
    builder.graph.constants = builder.knowledge.constants;
    (!builder.has_failed).then_some(builder.graph)
}

/// By slot, as [`Layout::index_of`](crate::frame::Layout::index_of) numbers them.
type Picture = Vec<Option<Operand>>;

/// One method that is being run: the hot one itself, or an inlined one.
struct Scope {
    source: Rc<Source>,
    caller: Option<StateId>,
    /// Where its frame's header would lie, counted from that of the hot method.
    header: Slot,
}

/// A statement that is being run.
struct Point<'a> {
    scope: &'a Scope,
    index: usize,
    frame: &'a mut Picture,
    /// Its state, once a check has needed it.
    checked: Option<StateId>,
}

impl Point<'_> {
    fn source(&self) -> &Source {
        &self.scope.source
    }

    fn set(&mut self, slot: Slot, value: Operand) {
        let index = self.source().layout().index_of(slot);
        self.frame[index] = Some(value);
    }

    /// The frame before the statement, as far as it lies below `end`.
    fn state_below(&self, graph: &Graph, end: usize) -> State {
        let source = self.source();
        let variables = source.live[self.index]
            .iter()
            .take_while(|slot| *slot < end);
        let variables = variables.filter_map(|index| {
            let (slot, value) = (source.layout().local(index), self.frame[index]?);
            let kind = graph.kind_of(value);
            Some(Variable { slot, kind, value })
        });
        let offsets = &source.profile.offsets;
        State {
            method: source.index,
            pc: source.statement(self.index).pc,
            resumption: Resumption {
                at: offsets[self.index],
                next: offsets[self.index + 1],
                ..Resumption::default()
            },
            variables: variables.collect(),
            caller: self.scope.caller,
            ..State::default()
        }
    }
}

struct Builder<'a> {
    cx: &'a Thread,
    program: &'a mut dyn Program,
    request: Request,
    graph: Graph,
    knowledge: Knowledge,
    /// By the method's address.
    sources: FxHashMap<usize, Option<Rc<Source>>>,
    /// By block.
    dominators: Vec<Option<Label>>,
    /// The block that is being filled. `None` once the path has ended, and then nothing is added.
    current: Option<Label>,
    /// The methods of the scopes, outermost first.
    inlined: Vec<&'static Method>,
    /// The constant arrays of references that came from a [stable](runtime::Field::is_stable) field.
    stable_arrays: Vec<Operand>,
    /// Statements so far.
    size: usize,
    has_failed: bool,
}

impl Builder<'_> {
    fn input(&mut self, frame: &mut Picture, slot: Slot, kind: Kind) -> Slot {
        let value = self.graph.new_value(kind);
        self.graph.inputs.push((value, slot));
        frame[self.graph.layout.index_of(slot)] = Some(value.into());
        value
    }

    /// For a fact that no instruction shows.
    fn declare(&mut self, value: Slot, fact: Fact) {
        if fact != Fact::NONE {
            self.graph.facts.push((value, fact));
            self.knowledge.add_fact(value.into(), fact);
        }
    }

    /// The frame of a method that has just been called.
    fn new_frame(&mut self, source: &Source) -> Picture {
        let (method, layout) = (self.request.method, source.layout());
        let mut frame = vec![None; source.slots()];
        let mut index = 0;
        if !method.is_static() {
            let receiver = self.input(&mut frame, layout.local(0), Kind::Reference);
            self.declare(
                receiver,
                Fact::instance_of(method.class()).and(Fact::NON_NULL),
            );
            index += 1;
        }
        for parameter in descriptor::parameters(method.descriptor) {
            let kind = classfile::BasicType::of(parameter)
                .kind()
                .expect("not void");
            let value = self.input(&mut frame, layout.local(index), kind);
            // Nothing stops a caller from passing any `int` for a `byte`.
            if kind == Kind::Reference {
                self.declare(value, Fact::of_declared(parameter));
            }
            index += kind.slots();
        }
        frame
    }

    /// The frame of a method that stands at a loop's head. `None` if its operand stack is in use.
    fn running_frame(&mut self, source: &Source) -> Option<Picture> {
        let (layout, body) = (source.layout(), source.body);
        let head = source.loop_head_in(source.order.blocks[0])?;
        let kinds = source
            .flow()
            .at(body.pool, &body.code, source.statement(head).pc.into())?;
        if !kinds.stack.is_empty() {
            return None;
        }
        let mut frame = vec![None; source.slots()];
        for (index, kind) in kinds.locals.into_iter().enumerate() {
            if let SlotKind::Value(kind) = kind {
                self.input(&mut frame, layout.local(index), kind);
            }
        }
        if layout.is_synchronized {
            self.input(&mut frame, MONITOR, Kind::Reference);
        }
        Some(frame)
    }

    /// The value of one of the listing's operands.
    fn read(&mut self, at: &Point, operand: impl Into<Operand>) -> Operand {
        match operand.into() {
            Operand::Slot(slot) => {
                at.frame[at.source().layout().index_of(slot)].unwrap_or_else(|| {
                    self.has_failed = true;
                    Operand::NULL
                })
            }
            Operand::Object(root) => self.constant_in(root),
            number => number,
        }
    }

    /// Adds an instruction, unless it is needless. Returns what stands for its result.
    fn add(
        &mut self,
        mut instruction: Instruction,
        state: impl FnOnce(&mut Graph) -> Option<StateId>,
    ) -> Option<Operand> {
        let block = self.current?;
        match self.knowledge.simplify(&mut instruction) {
            Verdict::Keep => {}
            Verdict::Same(same) => return Some(same),
            Verdict::Needless => return None,
        }
        self.knowledge.learn(&instruction);
        let result = instruction.result();
        if instruction.is_terminator() {
            self.current = None;
        }
        let state = state(&mut self.graph);
        self.graph[block].statements.push(Statement {
            state,
            ..Statement::new(instruction)
        });
        self.size += 1;
        result.map(Operand::from)
    }

    /// Adds one that cannot fail or stop.
    fn add_plain(&mut self, instruction: Instruction) {
        self.add(instruction, |_| None);
    }

    /// The same for one with a result.
    fn value(&mut self, kind: Kind, make: impl FnOnce(Slot) -> Instruction) -> Operand {
        let result = self.graph.new_value(kind);
        self.add(make(result), |_| None).unwrap_or(result.into())
    }

    /// Adds one that may deoptimize, to run the current statement again in baseline code.
    fn add_checked(&mut self, at: &mut Point, instruction: Instruction) -> Option<Operand> {
        self.add(instruction, |graph| {
            if at.checked.is_none() {
                let state = at.state_below(graph, usize::MAX);
                at.checked = Some(graph.states.add(state));
            }
            at.checked
        })
    }

    fn guard(&mut self, at: &mut Point, test: Test, expected: bool, reason: Reason) {
        self.add_checked(
            at,
            Instruction::Guard {
                test,
                expected,
                reason,
            },
        );
    }

    fn check_non_null(&mut self, at: &mut Point, object: Operand) {
        self.guard(at, Test::is_null(object), false, Reason::Throws);
    }

    fn may_guess(&self, at: &Point, guess: Guess) -> bool {
        let source = at.source();
        self.program
            .may_guess(source.index, source.statement(at.index).pc, guess)
    }

    /// The state during the current statement, whose result is of this kind. If it takes a run of
    /// `arguments`, those have left the frame.
    fn state_during(
        graph: &mut Graph,
        at: &Point,
        result: Option<Kind>,
        arguments: Option<Slot>,
    ) -> StateId {
        let end = arguments.map_or(usize::MAX, |first| at.source().layout().index_of(first));
        let mut state = at.state_below(graph, end);
        let slot = at.source().statement(at.index).instruction.result();
        state.resumption.result = slot.zip(result);
        state.resumption.arguments = arguments;
        graph.states.add(state)
    }

    /// Adds one that does the current statement's work, and at which the thread may stop.
    fn add_safepoint(
        &mut self,
        at: &Point,
        instruction: Instruction,
        arguments: Option<Slot>,
    ) -> Option<Operand> {
        let kind = instruction
            .result()
            .map(|value| self.graph.kinds[value.number()]);
        self.add(instruction, |graph| {
            Some(Builder::state_during(graph, at, kind, arguments))
        })
    }
}
