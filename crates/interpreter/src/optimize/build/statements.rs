//! What each statement of a baseline listing adds to the graph.

use classfile::{Bytecode, Condition, Kind};
use runtime::Class;

use super::paths::Paths;
use super::{Builder, Point};
use crate::frame::Slot;
use crate::ir::{Counts, Guess, Instruction, Label, Operand, Operator, Reason, Test};
use crate::link;
use crate::optimize::Target;

impl Builder<'_> {
    pub(super) fn statement(&mut self, at: &mut Point, block: Label, paths: &mut Paths) {
        let scope = at.scope;
        let instruction = &scope.source.statement(at.index).instruction;
        match *instruction {
            Instruction::Label(_) | Instruction::Mark => {}
            Instruction::Enter if scope.caller.is_some() => {}
            Instruction::Enter | Instruction::LoopHead { .. } => {
                self.add_safepoint(at, instruction.clone(), None);
            }
            Instruction::Unresolved {
                bytecode,
                result,
                first,
                second,
            } => {
                self.link(
                    at,
                    bytecode,
                    link::Slots {
                        result,
                        first,
                        second,
                    },
                );
            }

            Instruction::Goto(to) => self.jump(scope, std::mem::take(at.frame), to, paths),
            Instruction::Branch {
                test,
                target,
                otherwise,
            } => {
                self.branch(at, block, test, [target, otherwise], paths);
            }
            Instruction::Switch { key, ref cases } => self.switch(at, key, cases, paths),
            Instruction::Return(value) => {
                let value = value.map(|value| self.read(at, value));
                match scope.caller {
                    Some(_) => paths.returning.extend(self.set_aside(vec![value])),
                    None => self.add_plain(Instruction::Return(value)),
                }
            }
            Instruction::Throw(throwable) => {
                let throwable = self.read(at, throwable);
                self.check_non_null(at, throwable);
                self.add_safepoint(at, Instruction::Throw(throwable), None);
            }
            _ => self.work(at, instruction),
        }
    }

    /// A bytecode that has never run may have to load a class, which optimized code never does.
    fn link(&mut self, at: &mut Point, bytecode: Bytecode, slots: link::Slots) {
        let has_run = at.source().runs(at.index) != Some(0);
        let mut linked = None;
        if has_run || !self.request.speculates {
            linked = link::instruction(self.cx, at.source().location(at.index), bytecode, slots);
        }
        match (linked, bytecode) {
            (
                Some(Instruction::Call {
                    result,
                    callee,
                    arguments,
                    ..
                }),
                _,
            ) => {
                self.call(at, bytecode, callee, arguments, result);
            }
            (Some(instruction), _) => self.work(at, &instruction),
            // Null passes without the class.
            (None, Bytecode::CheckCast(_) | Bytecode::InstanceOf(_)) => {
                let object = self.read(at, slots.first.expect("an operand"));
                self.guard(at, Test::is_null(object), true, Reason::Unseen);
                slots
                    .result
                    .into_iter()
                    .for_each(|result| at.set(result, Operand::int(0)));
            }
            (None, _) => _ = self.add_checked(at, Instruction::Deoptimize(Reason::Unseen)),
        }
    }

    /// An instruction that goes on to the next.
    fn work(&mut self, at: &mut Point, instruction: &Instruction) {
        if let Instruction::Move {
            result,
            from: Operand::Slot(from),
        } = *instruction
        {
            let layout = at.source().layout();
            at.frame[layout.index_of(result)] = at.frame[layout.index_of(from)];
            return;
        }
        let mut instruction = instruction.clone();
        instruction.for_each_operand(|operand| *operand = self.read(at, *operand));
        let slot = instruction.result();
        let value = match instruction {
            Instruction::Move { from, .. } => Some(from),
            Instruction::Compute {
                operator,
                left,
                right,
                ..
            } => {
                if operator.is_division() {
                    let kind = operator.signature().left;
                    let is_zero =
                        Test::compare(kind, right, Condition::Eq, Operand::Number(kind, 0));
                    self.guard(at, is_zero, false, Reason::Throws);
                }
                Some(self.compute(operator, left, right))
            }

            Instruction::GetField { object, field, .. } => Some(self.get_field(at, object, field)),
            Instruction::PutField { object, .. } => {
                self.check_non_null(at, object);
                self.add(instruction, |_| None)
            }
            Instruction::ArrayLength { array, .. } => Some(self.array_length(at, array)),
            Instruction::ArrayLoad {
                element,
                array,
                index,
                ..
            } => Some(self.array_load(at, element, array, index)),
            Instruction::ArrayStore {
                element,
                array,
                index,
                value,
            } => {
                self.array_store(at, element, array, index, value);
                None
            }

            Instruction::New { .. } | Instruction::NewArray { .. } => {
                *instruction.result_mut().expect("an object") =
                    self.graph.new_value(Kind::Reference);
                self.add_safepoint(at, instruction, None)
            }
            Instruction::NewMultiArray {
                arguments,
                dimensions,
                ..
            } => {
                for position in 0..dimensions.into() {
                    let value = self.read(at, arguments.plus(usize::from(position)));
                    self.add_plain(Instruction::Argument { position, value });
                }
                *instruction.result_mut().expect("an array") =
                    self.graph.new_value(Kind::Reference);
                self.add_safepoint(at, instruction, Some(arguments))
            }
            Instruction::CheckCast { object, class } => {
                self.expect_profiled_class(at, object, class);
                self.guard_cast(at, object, class);
                None
            }
            Instruction::InstanceOf { object, class, .. } => {
                self.expect_profiled_class(at, object, class);
                Some(self.value(Kind::Int, |result| Instruction::InstanceOf {
                    result,
                    object,
                    class,
                }))
            }
            Instruction::Constructed { .. } => self.add_safepoint(at, instruction, None),

            Instruction::MonitorEnter { object, .. } => {
                self.check_non_null(at, object);
                let frame = self.locking_frame(at);
                self.add_safepoint(at, Instruction::MonitorEnter { object, frame }, None)
            }
            Instruction::MonitorExit { object, .. } => {
                self.check_non_null(at, object);
                let frame = self.locking_frame(at);
                self.add_safepoint(at, Instruction::MonitorExit { object, frame }, None)
            }
            Instruction::CheckUnlocked { .. } => {
                let frame = self.locking_frame(at);
                self.add_checked(at, Instruction::CheckUnlocked { frame })
            }
            _ => {
                self.has_failed = true;
                None
            }
        };
        if let Some((slot, value)) = slot.zip(value) {
            at.set(slot, value);
        }
    }

    pub(super) fn compute(&mut self, operator: Operator, left: Operand, right: Operand) -> Operand {
        let kind = operator.signature().result;
        self.value(kind, |result| Instruction::Compute {
            operator,
            result,
            left,
            right,
        })
    }

    /// No real frame may lie where an inlined method that locks says that its own does.
    fn locking_frame(&mut self, at: &Point) -> Slot {
        let header = at.scope.header;
        self.graph.reserved = self.graph.reserved.max(header.0 as usize + 1);
        header
    }

    /// What `checkcast` asks: the object is null or an instance of the class.
    pub(super) fn guard_cast(&mut self, at: &mut Point, object: Operand, class: &'static Class) {
        let test = Test::IsInstance {
            object,
            class,
            if_null: Some(true),
        };
        self.guard(at, test, true, Reason::Throws);
    }

    /// A test for an interface takes a search. If only one class has been seen, one for that is quicker.
    fn expect_profiled_class(&mut self, at: &mut Point, object: Operand, tested: &'static Class) {
        let is_slow = tested.is_interface() || tested.is_array();
        let fact = self.knowledge.fact(object);
        let is_known = fact.is_exact || fact.class.is_some_and(|known| known.is_subtype_of(tested));
        if let Counts::Types {
            seen: [Some((class, _)), None],
            others: 0,
        } = at.source().profile.counts[at.index]
            && is_slow
            && !is_known
            && self.request.speculates
            && self.request.target == Target::Machine
            && self.may_guess(at, Guess::Operand)
        {
            let reason = Reason::Guessed(Guess::Operand);
            self.guard(at, Test::is_null(object), false, reason);
            self.guard(at, Test::IsExactly { object, class }, true, reason);
        }
    }
}
