//! Handles: how Rust code holds an object across a collection.
//!
//! A handle is an index into its thread's stack of roots, which the collector updates. It lasts
//! until the enclosing [`Thread::scope`] or native method ends, and means nothing to other threads.

use std::cell::UnsafeCell;
use std::num::NonZeroU32;

use heap::{Ref, Slot};

use crate::{Class, Object, Thread, Throws, exception};

/// A rooted, non-null reference. Java's `null` is `None`.
#[derive(Clone, Copy, Debug)]
pub struct Handle(NonZeroU32);

impl Handle {
    /// The number that stands for this handle in a JNI local reference.
    #[inline]
    pub fn index(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub fn from_index(index: u32) -> Option<Handle> {
        NonZeroU32::new(index).map(Handle)
    }
}

/// Grows through a shared reference, so that an [`Object`], which borrows the thread, can be rooted.
#[derive(Default)]
pub(crate) struct HandleStack(UnsafeCell<Vec<Ref>>);

impl HandleStack {
    #[inline]
    fn with<R>(&self, f: impl FnOnce(&mut Vec<Ref>) -> R) -> R {
        // SAFETY: only the owning thread, or the collector while that thread is stopped, gets here,
        // and no caller in this module re-enters.
        f(unsafe { &mut *self.0.get() })
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&Slot)) {
        self.with(|roots| {
            for root in roots {
                let slot = Slot::new(*root);
                visit(&slot);
                *root = slot.get();
            }
        });
    }
}

impl Thread {
    #[inline]
    pub(crate) fn root(&self, reference: Ref) -> Option<Handle> {
        if reference.is_null() {
            return None;
        }
        self.handles.with(|roots| {
            roots.push(reference);
            Handle::from_index(roots.len() as u32)
        })
    }

    /// Roots `object` in the current scope.
    #[inline]
    pub fn handle(&self, object: Object<'_>) -> Handle {
        self.root(object.to_ref()).expect("an object is not null")
    }

    /// The content of a root that the VM keeps: of an arena, of this thread or of the heap.
    #[inline]
    pub fn object_in(&self, root: &Slot) -> Option<Object<'_>> {
        // SAFETY: the collector keeps roots current, and cannot run while `self` is borrowed.
        unsafe { Object::from_ref(root.get()) }
    }

    #[inline]
    pub fn handle_of(&self, root: &Slot) -> Option<Handle> {
        self.root(root.get())
    }

    /// The object, until the next chance of a collection.
    ///
    /// ```compile_fail,E0502
    /// fn stale(cx: &mut minijvm_runtime::Thread, handle: minijvm_runtime::Handle) {
    ///     let object = cx.get(handle);
    ///     let _ = cx.new_string("this may move every object");
    ///     object.class();
    /// }
    /// ```
    #[inline]
    #[track_caller]
    pub fn get(&self, handle: Handle) -> Object<'_> {
        self.try_get(handle)
            .expect("the handle's scope has not ended")
    }

    /// Like [`Thread::get`], for handles that native code may have released.
    #[inline]
    pub fn try_get(&self, handle: Handle) -> Option<Object<'_>> {
        let reference = self
            .handles
            .with(|roots| roots.get(handle.index() as usize - 1).copied())?;
        // SAFETY: as in `object_in`.
        unsafe { Object::from_ref(reference) }
    }

    #[inline]
    pub fn class_of(&self, handle: Handle) -> &'static Class {
        self.get(handle).class()
    }

    /// Throws `NullPointerException` for null.
    #[inline]
    pub fn non_null(&mut self, handle: Option<Handle>) -> Throws<Handle> {
        handle.ok_or_else(|| self.throw_plain(exception::NULL_POINTER))
    }

    /// The number of handles, for [`Thread::release_handles`].
    #[inline]
    pub fn handle_mark(&self) -> usize {
        self.handles.with(|roots| roots.len())
    }

    #[inline]
    pub fn release_handles(&mut self, mark: usize) {
        self.handles.with(|roots| roots.truncate(mark));
    }

    /// Releases the handles above `mark`, and roots `kept` anew: in `hole`, a cleared handle, or on top.
    #[inline]
    pub fn release_handles_but(
        &mut self,
        mark: usize,
        kept: Option<Handle>,
        hole: Option<Handle>,
    ) -> Option<Handle> {
        let kept = kept.map_or(Ref::NULL, |kept| self.get(kept).to_ref());
        self.release_handles(mark);
        hole.inspect(|hole| {
            self.handles
                .with(|roots| roots[hole.index() as usize - 1] = kept)
        })
        .or_else(|| self.root(kept))
    }

    /// Lets go of a handle's object early. Returns whether it had one.
    pub fn clear_handle(&mut self, handle: Handle) -> bool {
        let clear = |root: &mut Ref| !std::mem::replace(root, Ref::NULL).is_null();
        self.handles.with(|roots| {
            roots
                .get_mut(handle.index() as usize - 1)
                .is_some_and(clear)
        })
    }

    /// Runs `body`, then releases the handles that it made. The result must not contain one.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Thread) -> R) -> R {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    /// Like [`Thread::scope`], but the resulting handle moves to the enclosing scope.
    pub(crate) fn scope_returning(
        &mut self,
        body: impl FnOnce(&mut Thread) -> Throws<Option<Handle>>,
    ) -> Throws<Option<Handle>> {
        let result =
            self.scope(|cx| Ok(body(cx)?.map_or(Ref::NULL, |handle| cx.get(handle).to_ref())))?;
        Ok(self.root(result))
    }
}
