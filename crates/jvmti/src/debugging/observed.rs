//! Which methods are *observed*: run so that the engine calls us before each of their bytecodes. All
//! others keep their full speed.
//!
//! Observing more takes effect at once. Observing less waits, since each change makes the engine drop
//! code, and a debugger turns stepping off and on again for every call that it steps over.
//!
//! Invariant: [`OBSERVED`] covers all that any environment needs.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use classfile::Bytecode;
use parking_lot::RwLock;
use runtime::{Class, Method, Thread};
use rustc_hash::FxHashSet;

use super::{frames, variables};
use crate::classes::MethodId;
use crate::events::Event;
use crate::{capabilities, environment};

#[derive(Default, PartialEq)]
struct Observed {
    everything: bool,
    methods: FxHashSet<MethodId>,
    /// The names of the watched fields. Any method that uses a field of such a name is observed.
    fields: FxHashSet<String>,
}

static OBSERVED: LazyLock<RwLock<Observed>> = LazyLock::new(RwLock::default);

/// How many bytecodes are run observed, for nothing, before less is observed.
const PATIENCE: usize = 500_000;
/// What is left of that, or 0 if nothing is observed in vain.
static STEPS_LEFT: AtomicUsize = AtomicUsize::new(0);

impl Observed {
    fn needed() -> Observed {
        let anywhere = [Event::SingleStep, Event::MethodEntry, Event::MethodExit];
        let mut needed = Observed {
            everything: anywhere.into_iter().any(Event::is_wanted)
                || frames::has_orders()
                || variables::has_postponed_writes(),
            ..Observed::default()
        };
        for environment in environment::all() {
            let points = environment.points.read();
            let ending = points.frame_pops.values().flatten();
            let watched = points.watches.iter();
            let methods = &mut needed.methods;
            methods.extend(points.breakpoints.keys().map(|(method, _)| *method));
            methods.extend(ending.map(|frame| MethodId::of(frame.method)));
            needed.fields.extend(watched.map(|it| it.field.name.into()));
        }
        needed
    }

    fn covers(&self, other: &Observed) -> bool {
        let has_parts = self.methods.is_superset(&other.methods);
        let has_parts = has_parts && self.fields.is_superset(&other.fields);
        self.everything || !other.everything && has_parts
    }
}

pub(super) fn is_observed(method: &'static Method) -> bool {
    let observed = OBSERVED.read();
    if observed.everything || observed.methods.contains(&MethodId::of(method)) {
        return true;
    }
    if observed.fields.is_empty() {
        return false;
    }
    let Some(body) = method.body() else {
        return false;
    };
    let mut fields = body.code.instructions().filter_map(|(_, it)| field_of(it));
    fields.any(|index| observed.fields.contains(body.pool.member(index).name))
}

/// The constant that names the field which an instruction reads or writes.
pub(super) fn field_of(instruction: Bytecode) -> Option<u16> {
    use Bytecode::{GetField, GetStatic, PutField, PutStatic};
    match instruction {
        GetField(index) | GetStatic(index) | PutField(index) | PutStatic(index) => Some(index),
        _ => None,
    }
}

/// Call it after any change to what an environment wants.
pub(crate) fn update_observed(cx: &mut Thread) {
    if !capabilities::is_debugging() {
        return;
    }
    let mut observed = OBSERVED.write();
    let needed = Observed::needed();
    let is_covered = observed.covers(&needed);
    let is_needless = !needed.covers(&observed);
    STEPS_LEFT.store(if is_needless { PATIENCE } else { 0 }, Relaxed);
    if !is_covered {
        observed.everything |= needed.everything;
        observed.methods.extend(needed.methods);
        observed.fields.extend(needed.fields);
        drop(observed);
        interpreter::reconsider_observed(cx);
    }
}

/// The engine can start to observe only a method's latest body. So frames that are about to keep an
/// old one are observed from now on, in case a step leads back into them.
pub(crate) fn observe_before_redefining(cx: &mut Thread, classes: &[&'static Class]) {
    if capabilities::is_debugging() && !classes.is_empty() {
        let methods = classes.iter().flat_map(|class| class.methods());
        OBSERVED.write().methods.extend(methods.map(MethodId::of));
        observe_less_soon();
        interpreter::reconsider_observed(cx);
    }
}

/// For a caller that may have ended a need, and has no thread at hand.
pub(crate) fn observe_less_soon() {
    STEPS_LEFT.store(PATIENCE, Relaxed);
}

/// Counts one observed bytecode.
pub(super) fn count_step(cx: &mut Thread) {
    let count_down = |left: usize| left.checked_sub(1);
    if STEPS_LEFT.fetch_update(Relaxed, Relaxed, count_down) != Ok(1) {
        return;
    }
    let mut observed = OBSERVED.write();
    let needed = Observed::needed();
    if *observed != needed {
        *observed = needed;
        drop(observed);
        interpreter::reconsider_observed(cx);
    }
}
