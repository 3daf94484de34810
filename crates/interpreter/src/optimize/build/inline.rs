//! Inlining: which calls are worth it, and running the callee in the caller's graph.
//!
//! Saving the call is the smaller gain. The callee's checks and loads now meet the caller's
//! knowledge, and an object that passes between the two may no longer escape.

use std::rc::Rc;

use runtime::{Annotation, Method};

use super::calls::Call;
use super::source::Source;
use super::{Builder, Point, Scope};
use crate::ir::Operand;

/// Deoptimization must find room for the baseline frames in [`runtime::VmStack::SLACK`].
pub const MOST_LOCALS: usize = 384;
pub const MOST_SLOTS: usize = 700;

/// Sizes of bytecode: of a callee that is smaller than its call, of one that is worth inlining
/// wherever it is called now and then, and of one that is worth it at a frequent call.
const TRIVIAL: usize = 12;
const SMALL: usize = 40;
const LARGE: usize = 325;
/// A method of this size may be inlined into itself, once.
const RECURSIVE: usize = 80;

/// Calls for each run of the hot method.
const NOW_AND_THEN: f32 = 0.01;
const FREQUENT: f32 = 0.15;

/// Statements of the graph: beyond the first, only small callees; beyond the second, only trivial ones.
const COMFORTABLE: usize = 600;
const FULL: usize = 1400;
/// A callee whose own optimized code has more statements than this is better called.
const OPTIMIZED_AND_LARGE: usize = 250;
/// Interim code inlines only small callees, and beyond this size only trivial ones.
const FULL_FOR_NOW: usize = 200;
const DEEPEST: usize = 16;

impl Builder<'_> {
    pub(super) fn worth_inlining(
        &mut self,
        at: &Point,
        call: &Call,
        method: &'static Method,
        frequency: f32,
    ) -> Option<Rc<Source>> {
        let size = method.body()?.code.bytecode.len();
        let recursions = self
            .inlined
            .iter()
            .filter(|outer| **outer == method)
            .count();
        let is_plumbing = method.has(Annotation::ForceInline)
            || method.has(Annotation::CallerSensitive)
            || method.class().is_hidden();
        let is_large_already = || self.program.optimized_size(method) > Some(OPTIMIZED_AND_LARGE);
        let limit = if self.inlined.len() > DEEPEST || self.size > 2 * FULL || recursions > 1 {
            0
        } else if recursions == 1 {
            if frequency >= FREQUENT && self.size < COMFORTABLE && !self.request.is_interim {
                RECURSIVE
            } else {
                0
            }
        } else if self.size > FULL || frequency < NOW_AND_THEN {
            TRIVIAL
        } else if is_plumbing {
            LARGE
        } else if self.request.is_interim {
            if self.size > FULL_FOR_NOW {
                TRIVIAL
            } else {
                SMALL
            }
        } else if size > TRIVIAL && size <= LARGE && is_large_already() {
            TRIVIAL
        } else if frequency >= FREQUENT && self.size < COMFORTABLE {
            LARGE
        } else {
            SMALL
        };
        if size > limit {
            return None;
        }

        let source = self.source_of(method)?;
        let end = at.scope.header.0 as usize + call.first.0 as usize + source.slots();
        let has_profile = source.calls() > 0 || !self.request.speculates;
        (has_profile && end <= MOST_SLOTS).then_some(source)
    }

    fn source_of(&mut self, method: &'static Method) -> Option<Rc<Source>> {
        let (program, keeps_variables) = (&mut *self.program, self.request.keeps_variables);
        let source = self
            .sources
            .entry(std::ptr::from_ref(method) as usize)
            .or_insert_with(|| {
                let (index, body, profile) = program.profile(method)?;
                Source::new(index, body, profile, None, keeps_variables).map(Rc::new)
            });
        source.clone()
    }

    pub(super) fn inline(
        &mut self,
        at: &Point,
        call: &Call,
        source: Rc<Source>,
    ) -> Option<Operand> {
        let mut frame = vec![None; source.slots()];
        for &(position, value) in &call.arguments {
            frame[usize::from(position)] = Some(value);
        }
        let caller =
            Builder::state_during(&mut self.graph, at, call.result.kind(), Some(call.first));
        let method = source.body.method;
        let scope = Scope {
            caller: Some(caller),
            header: at
                .scope
                .header
                .plus(call.first.0 as usize + source.layout().locals),
            source,
        };
        self.inlined.push(method);
        let returning = self.run(&scope, frame);
        self.inlined.pop();
        self.join(returning, None)?[0]
    }
}
