//! Frame maps: which slots of a stopped frame hold references.
//!
//! Slots carry no types, yet the collector must find and update every reference. For code that
//! follows its bytecode, the map is worked out when a collection first asks: the bytecode's flow
//! analysis gives the kinds, and the [`Site`] says which values were folded away. Optimized code
//! has its maps from the start.
//!
//! Invariant: a frame's arguments belong to it alone, so no slot is visited twice.

use std::sync::OnceLock;

use classfile::flow::{Flow, FrameKinds, SlotKind};
use classfile::{Kind, descriptor};
use heap::{Ref, ReferenceCell};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::activation::{Activation, Fp};
use super::translation::{Site, Translation};
use crate::frame::Slot;

#[derive(Default)]
pub struct FrameMaps(OnceLock<Box<Cache>>);

struct Cache {
    /// `None` if the method has no bytecode.
    flow: Option<Flow>,
    /// The slots with references, by instruction offset.
    references: Mutex<FxHashMap<u32, Box<[Slot]>>>,
    /// In observed code, the kinds by bytecode offset.
    kinds: OnceLock<Box<[OnceLock<FrameKinds>]>>,
}

impl Translation {
    fn cache(&self) -> &Cache {
        self.maps.0.get_or_init(|| {
            let (descriptor, is_static) = (self.method.descriptor, self.method.is_static());
            let analyze = |body: &runtime::MethodBody| {
                Flow::analyze(body.pool, &body.code, descriptor, is_static)
            };
            Box::new(Cache {
                flow: self.body.map(analyze),
                references: Mutex::default(),
                kinds: OnceLock::new(),
            })
        })
    }

    /// What the slots hold before the bytecode at `pc`. Inside a subroutine that depends on who
    /// called it, which only the `frame` itself can tell.
    pub(super) fn kinds_in(&self, frame: Fp, pc: u32) -> FrameKinds {
        let Some((flow, body)) = self.cache().flow.as_ref().zip(self.body) else {
            let kinds = descriptor::argument_kinds(self.method.descriptor, self.method.is_static());
            let slots = |kind: Kind| {
                let halves = [SlotKind::Value(kind), SlotKind::Unusable];
                halves.into_iter().take(kind.slots())
            };
            return FrameKinds {
                locals: kinds.flat_map(slots).collect(),
                stack: Vec::new(),
            };
        };
        let return_pc = |index: usize| {
            let slot = match index.checked_sub(self.layout.locals) {
                Some(position) => self.layout.stack(position),
                None => self.layout.local(index),
            };
            frame.load(slot) as u32
        };
        flow.at_running(body.pool, &body.code, pc, return_pc)
            .expect("reached")
    }

    /// The same for all callers at once, and kept for next time.
    pub(super) fn kinds_at(&self, pc: u32) -> &FrameKinds {
        let (cache, body) = (self.cache(), self.body.expect("bytecode"));
        let offsets = body.code.bytecode.iter();
        let by_pc = cache
            .kinds
            .get_or_init(|| offsets.map(|_| OnceLock::new()).collect());
        by_pc[pc as usize].get_or_init(|| {
            let flow = cache.flow.as_ref().expect("bytecode");
            flow.at(body.pool, &body.code, pc).expect("reached")
        })
    }
}

/// Whether the operand stack's entry at `position` is in its slot.
pub fn is_written(unwritten: u32, position: usize) -> bool {
    position >= u32::BITS as usize || unwritten >> position & 1 == 0
}

impl Activation {
    fn for_each_reference(self, mut visit: impl FnMut(Fp)) {
        let translation = self.translation();
        let (pc, unwritten) = match self.site() {
            Site::Bytecode { pc, unwritten } => (pc, unwritten),
            Site::Optimized(state) => {
                let slots = &translation.optimized().states[state].references;
                return slots.iter().for_each(|slot| visit(self.fp.at(*slot)));
            }
        };
        let work_out = || {
            let (layout, kinds) = (translation.layout, translation.kinds_in(self.fp, pc.into()));
            let holding_references = |kinds: Vec<SlotKind>| {
                (0..kinds.len()).filter(move |at| kinds[*at] == SlotKind::Value(Kind::Reference))
            };
            let locals = holding_references(kinds.locals).map(|index| layout.local(index));
            let stack = holding_references(kinds.stack)
                .filter(|position| is_written(unwritten, *position))
                .map(|position| layout.stack(position));
            locals.chain(stack).collect()
        };
        let cache = translation.cache();
        let mut known = cache.references.lock();
        if cache.flow.as_ref().is_some_and(Flow::has_subroutines) {
            known.clear();
        }
        let offset = translation.offset_of(self.ip);
        let slots = known.entry(offset).or_insert_with(work_out).iter();
        slots
            .map(|slot| self.fp.at(*slot))
            .chain(self.monitor())
            .for_each(visit);
    }
}

/// Visits the slots below `ceiling` that hold references, in consecutive activations that are given
/// innermost first.
pub fn for_each_reference(
    activations: impl Iterator<Item = Activation>,
    mut ceiling: Fp,
    mut visit: impl FnMut(Fp),
) {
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
    for_each_reference(activations, Fp(usize::MAX), |slot| {
        let root = ReferenceCell::new(Ref::from_bits(slot.get(0) as u32));
        visit(&root);
        slot.set(0, root.get().bits().into());
    });
}
