//! The stopped world: the heap's `unsafe` entry points, and the collectors' one way to reach objects.
//!
//! Each entry point turns its caller's promise into a [`StoppedHeap`], which lasts only for that call. With
//! it, the heap's invariants hold: spaces can be walked, and roots and slots hold null or objects. So
//! the collectors pass it only what they read from a root, a slot or one of their side tables, and move
//! objects only to memory that holds nothing else live. `verify` checks all this under `--gc-stress`.

use std::ops::Range;

use crate::collect::{self, Cause};
use crate::heap::Heap;
use crate::layout::Ref;
use crate::object::Object;
use crate::os::LINE_SIZE;
use crate::references::ReferenceLayout;
use crate::region::Region;
use crate::roots::Roots;
use crate::verify;

impl Heap {
    /// # Safety
    /// These are the offsets of `java.lang.ref.Reference`'s fields, and none has been allocated yet.
    pub unsafe fn set_reference_layout(&self, layout: ReferenceLayout) {
        self.state.lock().layout = layout;
    }

    /// Collects. For [`Cause::Allocation`] it returns the block, as [`allocate`](Self::allocate) would, or
    /// `None` if the heap is exhausted.
    ///
    /// # Safety
    /// The world must be stopped, with every TLAB retired and every header written. `roots` must name only
    /// objects, and every object that the VM will use again must be reachable from them.
    pub unsafe fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Option<Ref> {
        collect::collect(StoppedHeap(()), self, cause, true, roots)
    }

    /// Collects without moving any object, for when native code holds a pointer to one.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    pub unsafe fn collect_in_place(&self, cause: Cause, roots: &mut dyn Roots) -> Option<Ref> {
        collect::collect(StoppedHeap(()), self, cause, false, roots)
    }

    /// Checks the heap's invariants, and panics with the first that is broken.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    pub unsafe fn verify(&self, roots: &mut dyn Roots) {
        verify::verify(
            StoppedHeap(()),
            &mut self.state.lock(),
            roots,
            &self.pending,
        );
    }

    /// Visits every object, unreachable ones included, in address order. `f` may ask for statistics.
    ///
    /// # Safety
    /// The world must be stopped, with every TLAB retired and every header written.
    pub unsafe fn for_each_object(&self, f: &mut dyn FnMut(Ref)) {
        let occupied = self.state.lock().spaces.regions().map(Region::occupied);
        for addresses in occupied {
            StoppedHeap(()).for_each_object(addresses, |object| f(object.reference()));
        }
    }
}

/// Proof that no other thread uses the heap, and that the VM has left it in order.
#[derive(Clone, Copy)]
pub(crate) struct StoppedHeap(());

impl StoppedHeap {
    /// The object or filler at an address that a root, a slot, a side table or a walk gave.
    #[inline(always)]
    pub fn object(self, address: usize) -> Object {
        // SAFETY: in a stopped world those name only objects and fillers.
        unsafe { Object::at(address) }
    }

    /// Visits each object in the occupied part of a region, in address order, before relying on its size.
    pub fn for_each_object(self, occupied: Range<usize>, mut visit: impl FnMut(Object)) {
        let mut address = occupied.start;
        while address < occupied.end {
            let object = self.object(address);
            if !object.is_filler() {
                visit(object);
            }
            assert!(
                object.end() > address,
                "the block at {address:#x} has no header"
            );
            address = object.end();
        }
    }

    /// Copies an object's `size` bytes to a block that holds nothing else live. The two may overlap.
    #[inline(always)]
    pub fn copy(self, object: Object, address: usize, size: usize) -> Object {
        // SAFETY: no other thread uses the block, which the collector has set aside for this object.
        unsafe { object.copy_to(address, size) }
    }

    /// The contents of a cache line of the old generation, whatever they mean.
    #[inline(always)]
    pub fn line(self, address: usize) -> [u32; LINE_SIZE / 4] {
        // SAFETY: the whole generation is mapped, and no other thread writes to it.
        unsafe { *(address as *const _) }
    }
}
