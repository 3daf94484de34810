//! Roots: the places outside the heap that hold a reference, and that the collector keeps current.
//!
//! Invariant: every [`Root`] that other crates can reach belongs to a thread or an arena, whose
//! roots the collector visits. That is why only this crate can make or set one.

use heap::{Ref, ReferenceCell};

use crate::{Handle, Object, Thread};

/// A reference cannot be parked in a root that the collector does not know:
///
/// ```compile_fail,E0624
/// fn forge(cx: &mut minijvm_runtime::Thread, handle: minijvm_runtime::Handle) {
///     let root = minijvm_runtime::Root::new(cx.get(handle).to_ref());
///     cx.collect(heap::Cause::Explicit);
///     cx.object_in(&root);
/// }
/// ```
///
/// Nor does the heap's own kind of cell pass for one:
///
/// ```compile_fail,E0308
/// fn forge(cx: &mut minijvm_runtime::Thread, handle: minijvm_runtime::Handle) {
///     let cell = heap::ReferenceCell::new(cx.get(handle).to_ref());
///     cx.collect(heap::Cause::Explicit);
///     cx.object_in(&cell);
/// }
/// ```
#[repr(transparent)]
#[derive(Debug)]
pub struct Root(ReferenceCell);

impl Root {
    #[inline(always)]
    pub(crate) const fn new(reference: Ref) -> Root {
        Root(ReferenceCell::new(reference))
    }

    pub(crate) const fn null() -> Root {
        Root::new(Ref::NULL)
    }

    /// The raw reference, which the next collection may make stale.
    #[inline(always)]
    pub fn get(&self) -> Ref {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn set(&self, object: Option<Object<'_>>) {
        self.0.set(object.map_or(Ref::NULL, Object::to_ref));
    }

    /// For the collector.
    pub(crate) fn cell(&self) -> &ReferenceCell {
        &self.0
    }
}

impl Thread {
    /// The object in a root, until the next chance of a collection.
    #[inline]
    pub fn object_in(&self, root: &Root) -> Option<Object<'_>> {
        // SAFETY: the collector keeps roots current, and cannot run while `self` is borrowed.
        unsafe { Object::from_ref(root.get()) }
    }

    #[inline]
    pub fn handle_of(&self, root: &Root) -> Option<Handle> {
        self.object_in(root).map(|object| self.handle(object))
    }
}
