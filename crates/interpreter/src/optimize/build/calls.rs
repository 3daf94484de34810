//! Calls: finds out which method a virtual call reaches, so that it can be inlined or called directly.
//!
//! There are three ways to know, from the cheapest at run time to the dearest:
//!
//! 1. The receiver's class is known, because the object was made here or has been tested.
//! 2. *Class hierarchy analysis*: no class that has been initialised overrides the method. If one
//!    ever does, the code is given up.
//! 3. The profile has seen only one or two classes, and the code tests for those.

use classfile::{Access, BasicType, Bytecode, InvokeKind, descriptor};
use runtime::{Class, Method};
use smallvec::SmallVec;

use super::paths::Path;
use super::{Builder, Point};
use crate::frame::Slot;
use crate::ir::{Callee, Counts, Fact, Instruction, MemberCall, Operand, Reason, Test};
use crate::link::invoke;

/// A class is worth a test of its own if this share of the calls that are left goes to it.
const DOMINANT: f32 = 0.4;
/// A class that all of so many calls have gone to is worth one even without inlining: a direct call
/// need not look into the dispatch table, which is seldom in the processor's cache.
const CONVINCING: u64 = 32;

pub struct Call {
    /// Each with its position among the slots.
    pub arguments: SmallVec<[(u16, Operand); 8]>,
    pub slots: u16,
    /// Where the arguments start in the baseline frame.
    pub first: Slot,
    pub result: BasicType,
}

impl Call {
    pub fn argument(&self, index: usize) -> Operand {
        self.arguments[index].1
    }
}

impl Builder<'_> {
    pub(super) fn call(
        &mut self,
        at: &mut Point,
        bytecode: Bytecode,
        callee: Callee,
        first: Slot,
        result: Option<Slot>,
    ) {
        let Bytecode::Invoke(kind, index) = bytecode else {
            unreachable!("{bytecode:?} is no call")
        };
        let pool = at.source().body.pool;
        let positions = at.source().arguments_of(bytecode).into_iter();
        let mut call = Call {
            arguments: positions
                .map(|(position, _)| (position, self.read(at, first.plus(position.into()))))
                .collect(),
            slots: invoke::argument_slots(pool, kind, index) as u16,
            first,
            result: BasicType::of(descriptor::return_type(pool.descriptor(index))),
        };
        if !matches!(kind, InvokeKind::Static | InvokeKind::Dynamic) {
            self.check_non_null(at, call.argument(0));
        }
        let value = match callee {
            Callee::Direct(method) | Callee::Leaf(method, _) => self.call_method(at, &call, method),
            Callee::Virtual {
                referenced,
                resolved,
            } => self.call_virtual(at, &call, referenced, resolved),
            Callee::Linked { linkage, .. } => {
                if let Some(root) = linkage.appendix {
                    let appendix = match self.cx.object_in(root) {
                        Some(_) => self.read(at, Operand::object(root)),
                        None => Operand::NULL,
                    };
                    call.arguments.push((call.slots, appendix));
                    call.slots += 1;
                }
                self.call_method(at, &call, linkage.method)
            }
            Callee::Member(how) => match self.member_target(&call, how) {
                Some(method) => {
                    if how != MemberCall::InvokeBasic {
                        call.arguments.pop();
                        call.slots -= 1;
                    }
                    if !method.is_static() {
                        self.check_non_null(at, call.argument(0));
                    }
                    self.call_method(at, &call, method)
                }
                None => self.add_call(at, &call, callee),
            },
        };
        if let Some((slot, value)) = result.zip(value) {
            at.set(slot, value);
        }
    }

    fn call_method(
        &mut self,
        at: &mut Point,
        call: &Call,
        method: &'static Method,
    ) -> Option<Operand> {
        self.current?;
        if let Some(result) = self.expand(at, call, method) {
            self.program.stand_in_for(method);
            return result;
        }
        let callee = invoke::direct(method);
        if let Callee::Leaf(..) = callee {
            self.program.stand_in_for(method);
        } else if let Some(source) = self.worth_inlining(at, call, method, self.frequency()) {
            return self.inline(at, call, source);
        }
        self.add_call(at, call, callee)
    }

    fn add_call(&mut self, at: &mut Point, call: &Call, callee: Callee) -> Option<Operand> {
        for &(position, value) in &call.arguments {
            self.add_plain(Instruction::Argument { position, value });
        }
        let result = call.result.kind().map(|kind| self.graph.new_value(kind));
        let (arguments, slots) = (call.first, call.slots);
        let instruction = Instruction::Call {
            result,
            callee,
            arguments,
            slots,
        };
        self.add_safepoint(at, instruction, Some(call.first));
        // A return narrows its value to the method's type.
        if self.current.is_some() && !matches!(callee, Callee::Member(_)) {
            result
                .into_iter()
                .for_each(|value| self.declare(value, Fact::of_type(call.result)));
        }
        result.map(Operand::from)
    }

    fn call_virtual(
        &mut self,
        at: &mut Point,
        call: &Call,
        referenced: &'static Class,
        resolved: &'static Method,
    ) -> Option<Operand> {
        let fact = self.knowledge.fact(call.argument(0));
        let bound = match fact.class {
            Some(class) if !class.is_interface() && class.is_subtype_of(referenced) => class,
            _ => referenced,
        };
        let known = match fact.exact_class() {
            Some(class) => invoke::selected_by(class, referenced, resolved),
            // The verifier lets any object pass for an instance of an interface.
            None if bound.is_interface() => None,
            None => {
                let only = self.program.only_selection(bound, resolved);
                only.filter(|method| method.is(Access::PUBLIC) || !referenced.is_interface())
            }
        };
        if let Some(method) = known
            && method.class().state() != runtime::ClassState::Loaded
        {
            return self.call_method(at, call, method);
        }

        let mut targets = SmallVec::<[Target; 2]>::new();
        let mut calls = 0;
        if let Counts::Types { seen, others } = at.source().profile.counts[at.index] {
            calls = u64::from(others);
            for (class, count) in seen.into_iter().flatten() {
                let calls_of_class = count.into();
                calls += calls_of_class;
                if let Some(method) = invoke::selected_by(class, referenced, resolved) {
                    targets.push(Target {
                        class,
                        method,
                        calls: calls_of_class,
                    });
                }
            }
            targets.sort_by_key(|target| std::cmp::Reverse(target.calls));
        }
        let mut results = Vec::new();
        let otherwise = Callee::Virtual {
            referenced,
            resolved,
        };
        self.test_targets(at, call, &targets, calls, otherwise, &mut results);
        self.join(results, None)?[0]
    }

    /// Tests for each target in turn. So many `calls` have got this far.
    fn test_targets(
        &mut self,
        at: &mut Point,
        call: &Call,
        targets: &[Target],
        calls: u64,
        otherwise: Callee,
        results: &mut Vec<Path>,
    ) {
        let share = |target: &Target| target.calls as f32 / calls as f32;
        let Some(target) = targets.first().filter(|target| {
            let is_sure = self.request.speculates
                && target.calls == calls
                && calls >= CONVINCING
                && target.method.class().state() != runtime::ClassState::Loaded;
            let frequency = self.frequency() * share(target);
            share(target) >= DOMINANT
                && (is_sure
                    || invoke::intrinsic_of(target.method).is_some()
                    || self
                        .worth_inlining(at, call, target.method, frequency)
                        .is_some())
        }) else {
            let result = self.add_call(at, call, otherwise);
            return results.extend(self.set_aside(vec![result]));
        };
        let test = Test::IsExactly {
            object: call.argument(0),
            class: target.class,
        };
        if target.calls == calls && self.request.speculates {
            self.guard(at, test, true, Reason::Unseen);
        }
        self.split(test, share(target).min(0.999), |builder, is_that_class| {
            if is_that_class {
                let result = builder.call_method(at, call, target.method);
                results.extend(builder.set_aside(vec![result]));
            } else {
                builder.test_targets(
                    at,
                    call,
                    &targets[1..],
                    calls - target.calls,
                    otherwise,
                    results,
                );
            }
        });
    }
}

/// A class that the profile has seen.
struct Target {
    class: &'static Class,
    method: &'static Method,
    calls: u64,
}
