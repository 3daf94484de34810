//! Global handles: roots that any thread may use, and that last until dropped.

use heap::{Collection, Ref, ReferenceCell};
use parking_lot::Mutex;

use crate::{Object, Thread, vm};

/// A table of references. Invariant: each entry that points to a young object is listed in
/// `young`, so that a young collection need not look at the rest.
#[derive(Default)]
pub(crate) struct RootTable {
    entries: Vec<Entry>,
    free: Vec<u32>,
    young: Vec<u32>,
}

#[derive(Default)]
struct Entry {
    slot: ReferenceCell,
    listed: bool,
}

impl RootTable {
    pub(crate) fn insert(&mut self, reference: Ref) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() as u32 - 1
        });
        let entry = &mut self.entries[index as usize];
        entry.slot.set(reference);
        if !std::mem::replace(&mut entry.listed, true) {
            self.young.push(index);
        }
        index
    }

    pub(crate) fn remove(&mut self, index: u32) {
        self.slot(index).set(Ref::NULL);
        self.free.push(index);
    }

    pub(crate) fn slot(&self, index: u32) -> &ReferenceCell {
        &self.entries[index as usize].slot
    }

    /// Visits the entries that `collection` can affect.
    pub(crate) fn visit(&self, collection: Collection, mut visit: impl FnMut(u32, &ReferenceCell)) {
        let visit = |index| visit(index, self.slot(index));
        match collection {
            Collection::Young => self.young.iter().copied().for_each(visit),
            Collection::Full => (0..self.entries.len() as u32).for_each(visit),
        }
    }

    /// Treats the entries as weak: moves each, or clears it and reports it to `cleared`.
    pub(crate) fn forward(
        &self,
        collection: Collection,
        forward: &dyn Fn(Ref) -> Option<Ref>,
        mut cleared: impl FnMut(u32),
    ) {
        self.visit(collection, |index, slot| {
            if !slot.get().is_null() {
                slot.set(forward(slot.get()).unwrap_or_else(|| {
                    cleared(index);
                    Ref::NULL
                }));
            }
        });
    }

    /// Restores the invariant after a collection.
    pub(crate) fn relist(&mut self, collection: Collection) {
        if collection == Collection::Full {
            self.young = (0..self.entries.len() as u32).collect();
        }
        self.young.retain(|&index| {
            let entry = &mut self.entries[index as usize];
            entry.listed = vm().heap.is_young(entry.slot.get());
            entry.listed
        });
    }
}

/// A strong or weak root.
#[derive(Debug)]
pub struct Global {
    index: u32,
    weak: bool,
}

impl Global {
    pub fn new(object: Object<'_>) -> Global {
        Global {
            index: Global::table(false).lock().insert(object.to_ref()),
            weak: false,
        }
    }

    /// A root that does not keep `object` alive.
    pub fn weak(object: Object<'_>) -> Global {
        Global {
            index: Global::table(true).lock().insert(object.to_ref()),
            weak: true,
        }
    }

    fn table(weak: bool) -> &'static Mutex<RootTable> {
        if weak {
            &vm().weak_globals
        } else {
            &vm().globals
        }
    }

    /// `None` once a weak root's object has been collected.
    pub fn get<'a>(&self, _cx: &'a Thread) -> Option<Object<'a>> {
        let reference = Global::table(self.weak).lock().slot(self.index).get();
        // SAFETY: the collector keeps the table current, and cannot run while the thread is borrowed.
        unsafe { Object::from_ref(reference) }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        Global::table(self.weak).lock().remove(self.index);
    }
}
