//! The events before an observed bytecode, in the order that the specification gives them:
//! method entry, single step, breakpoint, field access, and then method exit and frame pop.
//!
//! Any callback may suspend the thread, and the debugger may then ask for more. So what is wanted
//! is looked up afresh after each one.

use std::cell::Cell;

use classfile::{BasicType, Bytecode};
use interpreter::{Observer, Step};
use runtime::{Field, Location, Method, Native, Thread, Throws, Value};

use super::points::Watch;
use super::values::value_in;
use super::{frames, observed, variables};
use crate::boundary::Argument;
use crate::capabilities::{self, METHOD_ENTRY_EVENTS, METHOD_EXIT_EVENTS};
use crate::classes::{MethodId, with_bytecode};
use crate::environment;
use crate::events::{Event, post, post_to};
use crate::threads::stack::FrameInfo;

pub(crate) struct Debugger;

thread_local! {
    /// Whether the last bytecode could branch to offset 0, which is then no entry of a method.
    static MAY_LOOP_TO_START: Cell<bool> = const { Cell::new(false) };
}

impl Observer for Debugger {
    fn observes(&self, method: &'static Method) -> bool {
        observed::is_observed(method)
    }

    fn may_observe_more(&self) -> bool {
        true
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        let Some(body) = step.frame.body else {
            return Ok(());
        };
        let (instruction, _) = classfile::decode(body.code.bytecode, step.frame.pc)
            .expect("bytecode that is running can be decoded");
        let is_entry = !MAY_LOOP_TO_START.replace(false) && step.frame.pc == 0;
        observed::count_step(cx);
        cx.scope(|cx| {
            let here = Here { step, instruction };
            if here.post_events(cx, is_entry)? {
                let mut may_loop = false;
                instruction.for_each_target(|target| may_loop |= target == 0);
                MAY_LOOP_TO_START.set(may_loop);
                return Ok(());
            }
            frames::obey_order(cx, step.frame, Some(step));
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
struct Here {
    step: Step,
    instruction: Bytecode<'static>,
}

/// A method and an offset in it, as events pass them.
pub(super) fn place(frame: Location) -> [Argument; 2] {
    let info = FrameInfo::of(frame);
    [info.method.into(), info.location.into()]
}

impl Here {
    /// Returns false as soon as the thread has an order to end a frame.
    fn post_events(self, cx: &mut Thread, is_entry: bool) -> Throws<bool> {
        let stages: [fn(Here, &mut Thread) -> Throws<()>; 5] = [
            Here::post_entry,
            Here::post_step,
            Here::post_breakpoint,
            Here::post_field,
            Here::post_exit,
        ];
        for stage in &stages[usize::from(!is_entry)..] {
            variables::make_postponed_writes(cx);
            if frames::has_order(cx) {
                return Ok(false);
            }
            stage(self, cx)?;
        }
        // An exception that a debugger has thrown in this thread comes before the bytecode.
        if cx.stack().is_poll_due() {
            cx.poll()?;
        }
        variables::make_postponed_writes(cx);
        Ok(!frames::has_order(cx))
    }

    fn post_entry(self, cx: &mut Thread) -> Throws<()> {
        if Event::MethodEntry.is_wanted() {
            post(cx, Event::MethodEntry, &place(self.step.frame)[..1]);
        }
        Ok(())
    }

    fn post_step(self, cx: &mut Thread) -> Throws<()> {
        // Loading a class or linking a call site is part of one bytecode, and is not stepped through.
        if Event::SingleStep.is_wanted() && cx.internal_calls.get() == 0 {
            post(cx, Event::SingleStep, &place(self.step.frame));
        }
        Ok(())
    }

    fn post_breakpoint(self, cx: &mut Thread) -> Throws<()> {
        let frame = self.step.frame;
        let point = (MethodId::of(frame.method), frame.pc);
        for environment in environment::all() {
            let is_set = environment.points.read().breakpoints.contains_key(&point);
            if is_set && MethodId::running_in(frame) == point.0 {
                post_to(cx, environment, Event::Breakpoint, &place(frame));
            }
        }
        Ok(())
    }

    fn post_field(self, cx: &mut Thread) -> Throws<()> {
        let Some(index) = observed::field_of(self.instruction) else {
            return Ok(());
        };
        let pool = self.step.frame.pool();
        let may_be_meant = |watch: &Watch| watch.field.name == pool.member(index).name;
        for environment in environment::all() {
            if !environment.points.read().watches.iter().any(may_be_meant) {
                continue;
            }
            // What these throw, the instruction would.
            let field = pool.resolve_field(cx, index)?;
            let method = self.step.frame.method;
            if field.check_use(method, self.instruction).is_err() {
                return Ok(());
            }
            if field.is_static() {
                field.class().initialize(cx)?;
            }
            let (watch, event, arguments) = self.describe_use(cx, field);
            if environment.points.read().watches.contains(&watch) {
                post_to(cx, environment, event, &arguments);
            }
        }
        Ok(())
    }

    fn describe_use(self, cx: &Thread, field: &'static Field) -> (Watch, Event, Vec<Argument>) {
        let is_for_writes = matches!(
            self.instruction,
            Bytecode::PutField(_) | Bytecode::PutStatic(_)
        );
        let value_slots = usize::from(is_for_writes) * field.basic_type.slots();
        let object = if field.is_static() {
            None
        } else {
            self.operand(cx, value_slots + 1).reference()
        };
        let mut arguments = place(self.step.frame).to_vec();
        arguments.extend([
            field.class().mirror(cx).into(),
            object.into(),
            Argument::pointer(field),
        ]);
        let mut event = Event::FieldAccess;
        if is_for_writes {
            event = Event::FieldModification;
            let letter = match field.basic_type {
                BasicType::Reference => b'L',
                _ => field.descriptor.as_bytes()[0],
            };
            let value = Argument::value(cx, self.operand(cx, value_slots));
            arguments.extend([Argument::Word(letter.into()), value]);
        }
        let watch = Watch {
            field,
            is_for_writes,
        };
        (watch, event, arguments)
    }

    fn post_exit(self, cx: &mut Thread) -> Throws<()> {
        if let Bytecode::Return(kind) = self.instruction {
            let result = kind.map_or(Value::Void, |kind| self.operand(cx, kind.slots()));
            frames::post_end(cx, self.step.frame, Some(result));
        }
        Ok(())
    }

    /// The value that starts `slots` below the top of the operand stack.
    fn operand(self, cx: &Thread, slots: usize) -> Value {
        let slot = self.step.stack(cx).nth_back(slots - 1);
        let value = slot.and_then(|slot| value_in(cx, slot));
        value.expect("verified bytecode has its operands")
    }
}

/// A native method has no bytecodes to observe, so its body is made to send these two itself.
#[expect(unsafe_code)]
pub(crate) fn with_entry_and_exit_events(method: &'static Method, native: Native) -> Native {
    let may_be_wanted = capabilities::were_taken(METHOD_ENTRY_EVENTS | METHOD_EXIT_EVENTS);
    if !may_be_wanted || with_bytecode(method) != method {
        return native;
    }
    Box::new(move |cx, arguments| {
        if Event::MethodEntry.is_wanted() {
            post(cx, Event::MethodEntry, &[MethodId::of(method).into()]);
        }
        let outcome = native(cx, arguments);
        if !Event::MethodExit.is_wanted() {
            return outcome;
        }
        // If it throws, the unwinding reports the exit.
        // SAFETY: a native returns a value of its method's result type.
        let result = unsafe { Value::from_slot(cx, method.return_type(), outcome?) };
        frames::post_end(cx, Location::new(method, 0), Some(result));
        Ok(result.to_slot(cx))
    })
}
