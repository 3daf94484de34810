//! Soft, weak, final and phantom references, for both collectors.
//!
//! While tracing, a collector *discovers* each active `Reference` instead of following its referent.
//! Afterwards, strongest kind first, those whose referent was not reached go on the pending list, from
//! which the JDK's reference handler thread takes them.

use crate::cards::write_barrier;
use crate::layout::{Ref, ReferenceCell, Shape, ShapeKind, Strength};
use crate::object::Object;

/// The byte offsets of the fields of `java.lang.ref.Reference`.
#[derive(Clone, Copy, Default, Debug)]
pub struct ReferenceLayout {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
}

impl ReferenceLayout {
    /// Visits every reference slot of `object`, a referent included.
    #[inline(always)]
    pub(crate) fn for_each_slot(
        &self,
        object: Object,
        shape: &Shape,
        mut visit: impl FnMut(&'static ReferenceCell),
    ) {
        object.for_each_strong_slot(shape, &mut visit);
        if let ShapeKind::Reference(_) = shape.kind {
            visit(object.slot(self.referent));
        }
    }
}

/// A collector, as reference processing sees it.
pub(crate) trait Tracer {
    fn discovery(&mut self) -> &mut Discovery;
    fn is_live(&self, object: Ref) -> bool;
    /// Keeps the object in `slot` alive and the slot up to date, by the end of the next `finish`.
    fn trace(&mut self, slot: &'static ReferenceCell);
    /// Traces all that is reachable from the slots traced so far.
    fn finish(&mut self);

    /// Discovers `reference`, or else traces its referent like any other field.
    #[inline(never)]
    fn discover(&mut self, reference: Object, strength: Strength) {
        let Discovery {
            layout,
            open,
            clear_soft,
            ..
        } = *self.discovery();
        let referent = reference.slot(layout.referent);
        let active = match strength {
            Strength::Soft => clear_soft,
            Strength::Final => reference.slot(layout.next).get().is_null(),
            Strength::Weak | Strength::Phantom => true,
        };
        if open && active && !self.is_live(referent.get()) {
            self.discovery().lists[strength as usize].push(reference);
        } else {
            self.trace(referent);
        }
    }

    /// Finishes tracing, then decides the fate of each discovered reference.
    fn process_references(&mut self, pending: &ReferenceCell) {
        self.finish();
        // What only a finalizer can still reach is kept whole.
        self.discovery().open = false;
        let layout = self.discovery().layout;
        for strength in [
            Strength::Soft,
            Strength::Weak,
            Strength::Final,
            Strength::Phantom,
        ] {
            let list = std::mem::take(&mut self.discovery().lists[strength as usize]);
            // Decide all before tracing any: one finalizable object does not keep another from finalizing.
            let (live, dead): (Vec<_>, Vec<_>) = list
                .into_iter()
                .partition(|reference| self.is_live(reference.slot(layout.referent).get()));
            for reference in live {
                self.trace(reference.slot(layout.referent));
            }
            for reference in dead {
                if strength == Strength::Final {
                    self.trace(reference.slot(layout.referent));
                    store(reference.slot(layout.next), reference.reference());
                } else {
                    reference.slot(layout.referent).set(Ref::NULL);
                }
                store(reference.slot(layout.discovered), pending.get());
                pending.set(reference.reference());
            }
            self.finish();
        }
    }
}

/// The references that one collection has discovered, by strength.
pub(crate) struct Discovery {
    pub layout: ReferenceLayout,
    lists: [Vec<Object>; 4],
    open: bool,
    clear_soft: bool,
}

impl Discovery {
    pub fn new(layout: ReferenceLayout, clear_soft: bool) -> Discovery {
        Discovery {
            layout,
            lists: Default::default(),
            open: true,
            clear_soft,
        }
    }
}

fn store(slot: &ReferenceCell, value: Ref) {
    slot.set(value);
    write_barrier(slot.address());
}
