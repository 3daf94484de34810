//! Global handles: roots that any thread may use, and that last until dropped.

use heap::{Collection, Ref, ReferenceCell};
use parking_lot::Mutex;

use crate::{Object, Thread, vm};

/// Entries are made so many at a time, and never move or go away.
const BLOCK: usize = 256;

/// A table of references. Invariant: each entry that points to a young object is listed in
/// `young`, so that a young collection need not look at the rest.
#[derive(Default)]
pub(crate) struct RootTable {
    blocks: Vec<&'static [ReferenceCell; BLOCK]>,
    /// For each entry, whether it is in `young`.
    listed: Vec<bool>,
    free: Vec<u32>,
    young: Vec<u32>,
}

impl RootTable {
    pub(crate) fn insert(&mut self, reference: Ref) -> u32 {
        let index = self.free.pop().unwrap_or_else(|| self.new_entry());
        self.slot(index).set(reference);
        if !std::mem::replace(&mut self.listed[index as usize], true) {
            self.young.push(index);
        }
        index
    }

    fn new_entry(&mut self) -> u32 {
        let index = self.listed.len();
        if index.is_multiple_of(BLOCK) {
            let block = std::array::from_fn(|_| ReferenceCell::default());
            self.blocks.push(Box::leak(Box::new(block)));
        }
        self.listed.push(false);
        index as u32
    }

    pub(crate) fn remove(&mut self, index: u32) {
        self.slot(index).set(Ref::NULL);
        self.free.push(index);
    }

    pub(crate) fn slot(&self, index: u32) -> &'static ReferenceCell {
        &self.blocks[index as usize / BLOCK][index as usize % BLOCK]
    }

    /// Visits the entries that `collection` can affect.
    pub(crate) fn visit(&self, collection: Collection, mut visit: impl FnMut(u32, &ReferenceCell)) {
        let visit = |index| visit(index, self.slot(index));
        match collection {
            Collection::Young => self.young.iter().copied().for_each(visit),
            Collection::Full => (0..self.listed.len() as u32).for_each(visit),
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
            self.young = (0..self.listed.len() as u32).collect();
        }
        let mut young = std::mem::take(&mut self.young);
        young.retain(|&index| {
            let is_young = vm().heap.is_young(self.slot(index).get());
            self.listed[index as usize] = is_young;
            is_young
        });
        self.young = young;
    }
}

/// A strong or weak root.
#[derive(Debug)]
pub struct Global {
    slot: &'static ReferenceCell,
    index: u32,
    weak: bool,
}

impl Global {
    pub fn new(object: Object<'_>) -> Global {
        Global::insert(object, false)
    }

    /// A root that does not keep `object` alive.
    pub fn weak(object: Object<'_>) -> Global {
        Global::insert(object, true)
    }

    fn insert(object: Object<'_>, weak: bool) -> Global {
        let mut table = Global::table(weak).lock();
        let index = table.insert(object.to_ref());
        let slot = table.slot(index);
        Global { slot, index, weak }
    }

    fn table(weak: bool) -> &'static Mutex<RootTable> {
        if weak {
            &vm().weak_globals
        } else {
            &vm().globals
        }
    }

    /// `None` once a weak root's object has been collected.
    #[inline]
    pub fn get<'a>(&self, _cx: &'a Thread) -> Option<Object<'a>> {
        // SAFETY: the collector keeps the table current, and cannot run while the thread is borrowed.
        unsafe { Object::from_ref(self.slot.get()) }
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        Global::table(self.weak).lock().remove(self.index);
    }
}
