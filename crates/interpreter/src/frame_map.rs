//! Frame maps: what each slot of a stopped frame holds, worked out when a collection first asks.
//!
//! The bytecode's flow analysis gives the kinds, and the [`Site`] says which values were folded
//! away. Invariant: a frame's arguments belong to it alone, so no slot is visited twice.

use std::sync::OnceLock;

use classfile::flow::{Flow, FrameKinds, SlotKind};
use classfile::{Kind, descriptor};
use heap::{Ref, ReferenceCell};
use parking_lot::Mutex;
use runtime::{Location, Method};
use rustc_hash::FxHashMap;

use crate::frame::{Activation, Fp};

#[derive(Default)]
pub struct FrameMaps(OnceLock<Box<Cache>>);

struct Cache {
    /// Of the method itself; `None` if it has no bytecode.
    flow: Option<Flow>,
    /// The slots with references, by site offset.
    references: Mutex<FxHashMap<u32, Box<[i32]>>>,
    /// In observed code, the kinds by bytecode offset.
    kinds: OnceLock<Box<[OnceLock<FrameKinds>]>>,
}

pub fn analyze(method: &Method) -> Option<Flow> {
    Some(Flow::analyze(
        method.class().pool(),
        &method.code()?,
        method.descriptor,
        method.is_static(),
    ))
}

/// One Java frame of an activation. Slots count from the frame pointer; one that was not written
/// has no kind.
pub struct Layout {
    pub frame: Location,
    pub locals: Vec<(isize, Option<SlotKind>)>,
    pub stack: Vec<(isize, Option<SlotKind>)>,
}

impl Activation {
    fn cache(self) -> &'static Cache {
        let code = self.fp.code();
        code.maps.0.get_or_init(|| {
            let flow = analyze(code.method);
            Box::new(Cache {
                flow,
                references: Mutex::default(),
                kinds: OnceLock::new(),
            })
        })
    }

    /// The kinds before the bytecode at `pc` of the activation's own method, kept for next time.
    pub fn kinds_at(self, pc: u32) -> &'static FrameKinds {
        let (method, cache) = (self.fp.code().method, self.cache());
        let body = || method.code().expect("bytecode");
        let by_pc = cache
            .kinds
            .get_or_init(|| body().bytecode.iter().map(|_| OnceLock::new()).collect());
        by_pc[pc as usize].get_or_init(|| {
            cache
                .flow
                .as_ref()
                .and_then(|flow| flow.at(method.class().pool(), &body(), pc))
                .expect("reached")
        })
    }

    /// The Java frames of this activation, innermost first.
    pub fn layouts(self) -> Vec<Layout> {
        let (code, site) = (self.fp.code(), self.site());
        let mut ceiling = isize::MAX;
        let describe = |(frame, scope): (Location, u16)| {
            let inlined_flow = (scope > 0).then(|| analyze(frame.method)).flatten();
            let (locals, stack) = code.slots_of(scope);
            let return_pc = |slot: usize| match slot.checked_sub(code.locals) {
                Some(position) => self.fp.get(stack + position as isize) as u32,
                None => self.fp.get(locals + slot as isize) as u32,
            };
            let kinds = match inlined_flow
                .as_ref()
                .or(self.cache().flow.as_ref())
                .zip(frame.method.code())
            {
                Some((flow, body)) => flow
                    .at_running(frame.method.class().pool(), &body, frame.pc, return_pc)
                    .expect("reached"),
                None => FrameKinds {
                    locals: parameter_kinds(frame.method),
                    stack: Vec::new(),
                },
            };
            let place = |first: isize, kinds: Vec<SlotKind>| {
                (first..ceiling)
                    .zip(kinds)
                    .map(|(slot, kind)| (slot, code.is_written(site, slot).then_some(kind)))
                    .collect()
            };
            let layout = Layout {
                frame,
                locals: place(locals, kinds.locals),
                stack: place(stack, kinds.stack),
            };
            ceiling = locals;
            layout
        };
        code.scopes_at(site).map(describe).collect()
    }

    fn for_each_reference(self, mut visit: impl FnMut(Fp)) {
        let work_out = || {
            let slots = self
                .layouts()
                .into_iter()
                .flat_map(|layout| layout.locals.into_iter().chain(layout.stack));
            slots
                .filter(|(_, kind)| *kind == Some(SlotKind::Value(Kind::Reference)))
                .map(|(slot, _)| slot as i32)
                .collect()
        };
        let cache = self.cache();
        let mut known = cache.references.lock();
        // Inside a subroutine the map depends on who called it.
        if cache.flow.as_ref().is_some_and(Flow::has_subroutines) {
            known.clear();
        }
        let slots = known
            .entry((self.ip.0 - self.fp.code().start().0.0) as u32)
            .or_insert_with(work_out);
        slots
            .iter()
            .map(|slot| self.fp.slot(*slot as isize))
            .chain(self.monitor())
            .for_each(&mut visit);
    }
}

fn parameter_kinds(method: &Method) -> Vec<SlotKind> {
    descriptor::argument_kinds(method.descriptor, method.is_static())
        .flat_map(|kind| {
            [SlotKind::Value(kind), SlotKind::Unusable]
                .into_iter()
                .take(kind.slots())
        })
        .collect()
}

/// Visits the slots that hold references in consecutive activations, given innermost first.
pub fn for_each_reference(
    activations: impl Iterator<Item = Activation>,
    mut visit: impl FnMut(Fp),
) {
    let mut ceiling = Fp(usize::MAX);
    for activation in activations {
        if !activation.is_entry() {
            activation.for_each_reference(|slot| {
                if slot < ceiling {
                    visit(slot);
                }
            });
        }
        ceiling = activation.bottom();
    }
}

/// Lets the collector read and update those slots.
pub fn visit_references(
    activations: impl Iterator<Item = Activation>,
    visit: &mut dyn FnMut(&ReferenceCell),
) {
    for_each_reference(activations, |slot| {
        let root = ReferenceCell::new(Ref::from_bits(slot.get(0) as u32));
        visit(&root);
        slot.set(0, root.get().bits().into());
    });
}
