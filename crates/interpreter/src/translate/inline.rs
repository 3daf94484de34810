//! Inlining, guided by the counts in baseline code.
//!
//! The callee's locals become entries of the caller's operand stack, so an argument that is a local
//! or a constant is never copied. A virtual call is inlined behind a guard that falls back on the
//! real call; nothing is assumed that could later turn false.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, BasicType, Bytecode, Condition, Kind};
use runtime::{Annotation, Class, Method, Selector};

use super::blocks::Body;
use super::control::holds;
use super::members::Call;
use super::stack::Entry;
use super::{Instruction, Item, Label, Translator};
use crate::code::{Code, Scope, Start, Tier};
use crate::machine::{class_of_word, op};
use crate::observer;
use crate::ops::guard::{Guard, ReceiverProfile, SecondGuard};
use crate::ops::source::{Move, Root};
use crate::resolved::{Resolved, intrinsic_of};

/// Bytecode sizes: of a callee worth inlining wherever it is called, and at a frequent call.
const SMALL: usize = 40;
const FREQUENT: usize = 325;
/// Bytecode that one translation may inline in all; beyond that, only trivial callees.
const BUDGET: usize = 3000;
/// A callee of this size may be inlined into itself, once.
const RECURSIVE: usize = 80;
const TRIVIAL: usize = 8;
const MAX_NESTING: usize = 8;

/// The counts that a method's baseline code has gathered.
#[derive(Default)]
pub struct Profile {
    pub baseline: Option<&'static Code>,
}

impl Profile {
    pub fn of(method: &Method) -> Profile {
        let current = Start::of(method).map(Start::code);
        Profile {
            baseline: current
                .map(|code| code.baseline.unwrap_or(code))
                .filter(|code| code.tier == Tier::Baseline),
        }
    }

    fn invocations(&self) -> u32 {
        self.baseline
            .map_or(0, |code| code.start().0.c_cell().load(Relaxed) as u32)
    }
}

/// The receiver class that a guard expects, and the call's selector.
type Expected = (&'static Class, Selector);

/// How an inlined method returns.
pub struct Exit {
    /// The stack position of its first local, where the result goes.
    pub base: usize,
    join: Label,
    pub is_joined: bool,
    /// Set by a return that just runs on into the caller, to the result's entry if it has one.
    falls_through: Option<Option<Entry>>,
    /// If the caller only tests the result against zero, returns make that branch themselves.
    branch: Option<(Condition, Label)>,
}

impl Translator<'_> {
    /// Inlines the call, if that is possible and seems worth it.
    pub(super) fn inline(&mut self, body: &mut Body, call: Call) -> bool {
        let Some((callee, guard, count)) = self.target_of(body, call) else {
            return false;
        };
        let Some(code) = callee
            .code()
            .filter(|code| self.is_worth_inlining(body, callee, code, count))
        else {
            return false;
        };
        let base = self.depth() - call.slots;
        let exit = Exit {
            base,
            join: self.new_label(),
            is_joined: false,
            falls_through: None,
            branch: None,
        };
        let mut inlined = Body::new(self, callee, Some(code), Some(exit));
        // Without a local, it would have no slot of its own to stand for it in lock records.
        if inlined.has_subroutines || inlined.has_monitors && inlined.locals == 0 {
            return false;
        }
        self.inlined_bytes += code.bytecode.len();
        let branch = self.branch_after(body, call, base);
        let exit = inlined.exit.as_mut().expect("set above");
        exit.branch = branch;

        let receivers = self.receivers.len();
        if matches!(call.bytecode, Bytecode::Invoke(kind, _) if kind.has_receiver()) {
            let receiver = self.slot_at(base);
            match guard {
                Some(guard) => self.guard(body, call, receiver, guard, exit),
                None if self.is_non_null(receiver) || callee.is_constructor() => {}
                None => {
                    self.check_receiver();
                    self.state.unchecked_receiver = Some((receiver, self.site(body)));
                }
            }
            if !inlined.stores_to(0) {
                self.receivers.push(receiver);
            }
        }
        if let Some(Resolved::Linked(runtime::Linkage {
            appendix: Some(appendix),
            ..
        })) = call.resolved
        {
            let instruction = Instruction {
                wide: std::ptr::from_ref(appendix) as u64,
                ..Instruction::new(op::<Move<i64, Root>>())
            };
            self.emit_result(instruction, 0, BasicType::Reference, Kind::Reference);
        }
        for position in (base..self.depth()).filter(|position| inlined.stores_to(position - base)) {
            self.flush_copies_of(self.home(position));
            self.flush(position..position + 1);
            self.state.stack[position] = Entry::Home;
        }
        (self.depth()..base + inlined.locals).for_each(|_| self.push_entry(Entry::Home));

        self.scopes.push(Scope {
            method: callee,
            caller: body.scope,
            caller_pc: body.pc as u16,
            base: base as u16,
            locals: code.max_locals,
            unwritten: self.site(body).unwritten,
        });
        inlined.scope = self.scopes.len() as u16;
        let floor = std::mem::replace(&mut self.floor, base + inlined.locals);
        self.blocks(&mut inlined);
        self.floor = floor;
        self.receivers.truncate(receivers);
        self.join(inlined.exit.expect("set above"), call.result.kind());
        true
    }

    /// The method that the call reaches, the guard that it needs, and how often it has been made.
    fn target_of(
        &self,
        body: &Body,
        call: Call,
    ) -> Option<(&'static Method, Option<Expected>, u32)> {
        let counted = body.profile.baseline.and_then(|code| code.call_at(body.pc));
        match call.resolved? {
            Resolved::Direct(method) => {
                Some((method, None, counted?.c_cell().load(Relaxed) as u32))
            }
            Resolved::Linked(linkage) => Some((linkage.method, None, body.profile.invocations())),
            Resolved::Virtual(referenced, resolved) => {
                let profile = ReceiverProfile::of(counted?);
                let class = (profile.class != 0 && profile.hits / 2 > profile.misses)
                    .then(|| class_of_word(profile.class))?;
                Some((
                    class.select(resolved).ok()?,
                    Some((class, resolved.selector(referenced))),
                    profile.hits.into(),
                ))
            }
            _ => None,
        }
    }

    /// The body's method, and those that it is inlined into.
    fn methods_around(&self, body: &Body) -> impl Iterator<Item = &'static Method> {
        let inlined = |scope: u16| {
            scope
                .checked_sub(1)
                .map(|index| &self.scopes[index as usize])
        };
        let scopes = std::iter::successors(inlined(body.scope), move |scope| inlined(scope.caller));
        scopes.map(|scope| scope.method).chain([self.method])
    }

    /// Whether the object that a constructor's `body` works on may have a finalizer. Its class is
    /// known if the chain of constructors has been inlined all the way to its `new`.
    pub(super) fn may_finalize(&self, body: &Body) -> bool {
        let mut class = body.method.class();
        for caller in self.methods_around(body).skip(1) {
            if !(caller.is_constructor() && caller.class().is_subtype_of(class)) {
                // Deserialization may run just the constructor of an ancestor.
                return caller.class().is_unchecked();
            }
            class = caller.class();
            if class.has_finalizer() {
                return true;
            }
        }
        !class.access.contains(Access::FINAL)
    }

    fn is_worth_inlining(
        &self,
        body: &Body,
        callee: &'static Method,
        code: &classfile::Code,
        count: u32,
    ) -> bool {
        let recursions = self
            .methods_around(body)
            .filter(|method| *method == callee)
            .count();
        let limit = match count {
            _ if self.is_cold || self.methods_around(body).count() > MAX_NESTING => 0,
            _ if self.inlined_bytes > BUDGET || count == 0 => TRIVIAL,
            _ if recursions > 0 => RECURSIVE * usize::from(recursions == 1),
            _ if count >= 32 && count >= body.profile.invocations() / 4
                || callee.has(Annotation::ForceInline) =>
            {
                FREQUENT
            }
            _ => SMALL,
        };
        code.bytecode.len() <= limit
            && Start::of(callee).is_some()
            && self.depth() + usize::from(code.max_locals) + usize::from(code.max_stack) < 256
            && self.scopes.len() < 4096
            && !callee.is(Access::SYNCHRONIZED)
            && observer::allows_inlining(callee)
            && !callee.runs_privileged()
            && intrinsic_of(callee).is_none()
    }

    /// The branch that consumes the call's result: the next bytecode's, or the caller's own if it
    /// returns the result as it is.
    fn branch_after(
        &mut self,
        body: &mut Body,
        call: Call,
        base: usize,
    ) -> Option<(Condition, Label)> {
        if !matches!(call.result, BasicType::Boolean | BasicType::Reference) {
            return None;
        }
        match body.decode(body.next).0 {
            Bytecode::If(condition @ (Condition::Eq | Condition::Ne), target)
            | Bytecode::IfNull(condition, target)
                if !body.is_target(body.next) && !body.is_placed(target) && target > body.pc =>
            {
                self.flush(self.floor..base);
                Some((condition, body.reach(target, base - self.floor)))
            }
            Bytecode::Return(_)
                if body.method.return_type() == call.result && !body.is_target(body.next) =>
            {
                body.exit.as_ref()?.branch
            }
            _ => None,
        }
    }

    fn guard(
        &mut self,
        body: &Body,
        call: Call,
        receiver: i16,
        (class, selector): Expected,
        exit: &mut Exit,
    ) {
        let (inlined, other) = (self.new_label(), self.new_label());
        let wide = u64::from(class.word()) << 32 | u64::from(selector.0);
        let guard = |op, target| Instruction {
            a: receiver,
            wide,
            target: Some(target),
            ..Instruction::new(op)
        };
        self.emit(guard(op::<Guard>(), other));
        // Guards leave the accumulators alone, so this label forgets nothing.
        self.append(Item::Label(inlined));
        self.out_of_line(other, |translator| {
            translator.emit(guard(op::<SecondGuard>(), inlined));
            translator.call(body, call);
            translator.leave(exit, call.result.kind(), false);
        });
    }

    /// Returns from an inlined method. `is_last` says that the caller's code comes next.
    pub(super) fn leave(&mut self, exit: &mut Exit, kind: Option<Kind>, is_last: bool) {
        self.check_receiver();
        let falls_through = is_last && !exit.is_joined;
        let mut result = None;
        if let Some((condition, target)) = exit.branch {
            self.push_entry(Entry::Constant(0));
            match self.pop_test(Kind::Int, condition, false) {
                Ok(test) => self.append(Item::Jump {
                    test: Some(test),
                    target,
                    poll: None,
                }),
                Err(true) => {
                    return self.append(Item::Jump {
                        test: None,
                        target,
                        poll: None,
                    });
                }
                Err(false) => {}
            }
        } else if let Some(kind) = kind {
            let (value, home) = (
                self.copy_of(self.depth() - kind.slots()),
                self.home(exit.base),
            );
            result = Some(value).filter(|value| {
                falls_through && !matches!(value, Entry::Slot(slot) if *slot >= home)
            });
            if result.is_none() {
                // The callee's locals are dead on this path only.
                let entries = self.state.stack.clone();
                self.state.stack.truncate(exit.base);
                self.push_entry(value);
                self.pop_into(Kind::Int, home);
                self.state.stack = entries;
            }
            result = result.or(Some(Entry::Home));
        }
        if falls_through {
            exit.falls_through = Some(result);
        } else {
            exit.is_joined = true;
            self.append(Item::Jump {
                test: None,
                target: exit.join,
                poll: None,
            });
        }
    }

    /// Carries on in the caller.
    fn join(&mut self, exit: Exit, kind: Option<Kind>) {
        if exit.falls_through.is_none() {
            self.place(exit.join);
        }
        self.state.stack.truncate(exit.base);
        match (exit.branch, kind) {
            // The branch was not taken, so any value that would not take it will do.
            (Some((condition, _)), _) => self.push_constant(Kind::Int, holds(condition, 0).into()),
            (None, Some(kind)) => {
                self.push(kind, exit.falls_through.flatten().unwrap_or(Entry::Home))
            }
            (None, None) => {}
        }
    }
}
