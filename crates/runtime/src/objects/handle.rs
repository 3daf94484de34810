//! Handles: how Rust code holds an object across a collection.
//!
//! The collector moves objects, so an address is good only until the next collection. Each thread
//! therefore has a stack of references that the collector updates, and a [`Handle`] is a position
//! in that stack. It lasts until the enclosing [`Thread::scope`] or native method ends.
//!
//! ```text
//! Handle { index: 2, stamp: 41 } ---.
//!                                   v
//! the thread's stack   | ref, 17 | ref, 41 | ref, 42 |
//! ```
//!
//! Positions are used again. So that a handle which has outlived its scope cannot name the next
//! object there, each entry is stamped with a count, which the handle must match.

use std::cell::{Cell, UnsafeCell};

use std::num::NonZeroU32;

use heap::{Ref, ReferenceCell};

use crate::{Class, Object, Thread, Throws, exception};

/// A rooted, non-null reference. Java's `null` is `None`.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    /// Counts from 1.
    index: NonZeroU32,
    stamp: u32,
}

impl Handle {
    #[inline]
    fn new(index: u32, stamp: u32) -> Handle {
        Handle {
            index: NonZeroU32::new(index).expect("indices count from 1"),
            stamp,
        }
    }

    /// The number that stands for this handle in a JNI local reference. See [`Thread::handle_at`].
    #[inline]
    pub fn index(self) -> u32 {
        self.index.get()
    }
}

#[derive(Clone, Copy)]
struct Entry {
    /// Null once the handle has been cleared.
    reference: Ref,
    stamp: u32,
}

/// Grows through a shared reference, so that an [`Object`], which borrows the thread, can be rooted.
pub(crate) struct HandleStack {
    entries: UnsafeCell<Vec<Entry>>,
    last_stamp: Cell<u32>,
}

impl HandleStack {
    /// Threads start from stamps that lie far apart, so that they refuse each other's handles.
    pub(crate) fn new(first_stamp: u32) -> HandleStack {
        HandleStack {
            entries: UnsafeCell::default(),
            last_stamp: Cell::new(first_stamp),
        }
    }

    #[inline]
    fn with<R>(&self, body: impl FnOnce(&mut Vec<Entry>) -> R) -> R {
        // SAFETY: only the owning thread, or the collector while that thread is stopped, gets here,
        // and no caller in this module re-enters.
        body(unsafe { &mut *self.entries.get() })
    }

    #[inline]
    fn new_entry(&self, reference: Ref) -> Entry {
        let stamp = self.last_stamp.get().wrapping_add(1);
        self.last_stamp.set(stamp);
        Entry { reference, stamp }
    }

    #[inline]
    fn push(&self, reference: Ref) -> Handle {
        let entry = self.new_entry(reference);
        self.with(|entries| {
            entries.push(entry);
            Handle::new(entries.len() as u32, entry.stamp)
        })
    }

    #[inline]
    fn entry(&self, index: u32) -> Option<Entry> {
        self.with(|entries| entries.get((index as usize).wrapping_sub(1)).copied())
    }

    /// Null if the handle has been released or cleared.
    #[inline]
    fn reference(&self, handle: Handle) -> Ref {
        match self.entry(handle.index()) {
            Some(entry) if entry.stamp == handle.stamp => entry.reference,
            _ => Ref::NULL,
        }
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&ReferenceCell)) {
        for index in 0..self.with(|entries| entries.len()) {
            let cell = ReferenceCell::new(self.with(|entries| entries[index].reference));
            visit(&cell);
            self.with(|entries| entries[index].reference = cell.get());
        }
    }
}

impl Thread {
    /// The caller knows that `reference` is null or current.
    #[inline]
    pub(crate) fn root(&self, reference: Ref) -> Option<Handle> {
        if reference.is_null() {
            return None;
        }
        Some(self.handles.push(reference))
    }

    /// Roots `object` in the current scope.
    #[inline]
    pub fn handle(&self, object: Object<'_>) -> Handle {
        self.handles.push(object.to_ref())
    }

    /// The object, until the next chance of a collection. Panics if the handle's scope has ended.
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
        // SAFETY: the collector keeps the stack current, and cannot run while `self` is borrowed.
        let object = unsafe { Object::from_ref(self.handles.reference(handle)) };
        object.expect("a handle was used after its scope had ended")
    }

    /// The handle that now has this [index](Handle::index), if any.
    #[inline]
    pub fn handle_at(&self, index: u32) -> Option<Handle> {
        let entry = self.handles.entry(index)?;
        if entry.reference.is_null() {
            return None;
        }
        Some(Handle::new(index, entry.stamp))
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
        self.handles.with(|entries| entries.len())
    }

    #[inline]
    pub fn release_handles(&mut self, mark: usize) {
        self.handles.with(|entries| entries.truncate(mark));
    }

    /// Releases the handles above `mark`, and roots `kept` anew: at `hole`, the index of a cleared
    /// handle, or else on top.
    #[inline]
    pub fn release_handles_but(
        &mut self,
        mark: usize,
        kept: Option<Handle>,
        hole: Option<u32>,
    ) -> Option<Handle> {
        let kept = kept.map_or(Ref::NULL, |kept| self.get(kept).to_ref());
        self.release_handles(mark);
        let Some(hole) = hole else {
            return self.root(kept);
        };
        let entry = self.handles.new_entry(kept);
        self.handles
            .with(|entries| entries[hole as usize - 1] = entry);
        self.handle_at(hole)
    }

    /// Lets go of the object of the handle with this index. Returns whether there was one.
    pub fn clear_handle(&mut self, index: u32) -> bool {
        if self.handle_at(index).is_none() {
            return false;
        }
        self.handles
            .with(|entries| entries[index as usize - 1].reference = Ref::NULL);
        true
    }

    /// Runs `body`, then releases the handles that it made.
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
        body: impl FnOnce(&mut Thread) -> Throws<Handle>,
    ) -> Throws<Handle> {
        let result = self.scope(|cx| body(cx).map(|handle| cx.get(handle).to_ref()))?;
        Ok(self.handles.push(result))
    }
}
