//! The first half of a full collection: finds every live object, without recursion.
//!
//! Invariant: once marking is finished, every word of each live object, and no other, has its bit set.
//! Objects are not written to, except references whose referent died.

use std::io;
use std::ops::Range;

use crate::bitmap::{BLOCK_SIZE, Bitmap};
use crate::layout::{Ref, ReferenceCell, ShapeKind};
use crate::object::Object;
use crate::os::{Table, prefetch};
use crate::references::{Discovery, Tracer};
use crate::roots::{Collection, Roots};
use crate::world::StoppedHeap;

/// The bytes of heap that share an entry of [`Marks::reach`].
pub(crate) const STRETCH_SIZE: usize = 16 << 10;
/// How many elements of an array are scanned at a time, which bounds the stack.
const ARRAY_CHUNK: usize = 512;
/// How many objects are on their way from memory while one is scanned.
const PREFETCH_DEPTH: usize = 16;

/// The side tables of a full collection. They are empty, and take up no memory, between collections.
pub(crate) struct Marks {
    pub live: Bitmap,
    /// For each stretch, the highest reference held by the live objects that start in it. Compaction skips
    /// the stretches that neither move nor point to anything that does.
    reach: Table<u32>,
    /// For each block of the bitmap, where its first live word slides to.
    pub destinations: Table<u32>,
    base: usize,
}

impl Marks {
    pub fn new(addresses: Range<usize>) -> io::Result<Marks> {
        Ok(Marks {
            reach: Table::new(addresses.len() / STRETCH_SIZE)?,
            destinations: Table::new(addresses.len() / BLOCK_SIZE)?,
            base: addresses.start,
            live: Bitmap::new(addresses)?,
        })
    }

    pub fn clear(&mut self) {
        self.live.clear();
        self.reach.clear();
        self.destinations.clear();
    }

    /// Null counts as live.
    #[inline]
    pub fn is_live(&self, object: Ref) -> bool {
        object.is_null() || self.live.get(object.address())
    }

    pub fn reach_of(&self, stretch: usize) -> usize {
        Ref::from_bits(self.reach[(stretch - self.base) / STRETCH_SIZE]).address()
    }

    #[inline(always)]
    fn extend_reach(&mut self, object: Object, highest: u32) {
        let reach = &mut self.reach[(object.address() - self.base) / STRETCH_SIZE];
        *reach = highest.max(*reach);
    }

    /// Marks all that `roots` reach, processes references, and returns the live bytes.
    pub fn mark(
        &mut self,
        world: StoppedHeap,
        roots: &mut dyn Roots,
        pending: &ReferenceCell,
        discovery: Discovery,
    ) -> usize {
        let mut found = vec![pending.get()];
        roots.strong(Collection::Full, &mut |slot| found.push(slot.get()));
        let (stack, arrays) = Default::default();
        let mut marker = Marker {
            world,
            marks: self,
            roots,
            stack,
            arrays,
            holders: Vec::new(),
            discovery,
            live_bytes: 0,
        };
        found.into_iter().for_each(|root| marker.mark(root));
        marker.process_references(pending);
        marker.live_bytes
    }
}

struct Marker<'a> {
    world: StoppedHeap,
    marks: &'a mut Marks,
    roots: &'a mut dyn Roots,
    /// Objects that have their first bit set and are still to be scanned.
    stack: Vec<Ref>,
    /// The parts of long arrays that are still to be scanned.
    arrays: Vec<(Object, &'static [ReferenceCell])>,
    /// The newly marked objects that may keep a class loader's roots alive.
    holders: Vec<Ref>,
    discovery: Discovery,
    live_bytes: usize,
}

impl Marker<'_> {
    #[inline(always)]
    fn mark(&mut self, object: Ref) {
        if !object.is_null() && self.marks.live.set(object.address()) {
            self.stack.push(object);
        }
    }

    /// Scans until nothing is left. Objects pass through a ring, in which their prefetch has time to land.
    fn drain(&mut self) {
        let mut ring = [Ref::NULL; PREFETCH_DEPTH];
        let (mut taken, mut added) = (0, 0);
        loop {
            while added - taken < PREFETCH_DEPTH
                && let Some(object) = self.stack.pop()
            {
                prefetch(object.address());
                ring[added % PREFETCH_DEPTH] = object;
                added += 1;
            }
            if taken < added {
                self.scan(self.world.object(ring[taken % PREFETCH_DEPTH].address()));
                taken += 1;
            } else if let Some((array, rest)) = self.arrays.pop() {
                self.scan_slots(array, rest);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let shape = object.shape();
        let size = object.size(shape);
        self.marks.live.set_range(object.address(), size);
        self.live_bytes += size;
        if let Some(holder) = shape.holder {
            self.mark(holder.get());
        }
        if shape.may_be_holder {
            self.holders.push(object.reference());
        }
        self.mark_all(
            object,
            shape.references.iter().map(|&offset| object.slot(offset)),
        );
        match shape.kind {
            _ if shape.plain => {}
            ShapeKind::Reference(strength) => {
                // Reference processing may yet store anything in it.
                self.marks.extend_reach(object, u32::MAX);
                self.discover(object, strength);
            }
            _ => self.scan_slots(object, object.trailing_slots(shape)),
        }
    }

    #[inline(always)]
    fn scan_slots(&mut self, object: Object, mut slots: &'static [ReferenceCell]) {
        if slots.len() > ARRAY_CHUNK {
            self.arrays.push((object, &slots[ARRAY_CHUNK..]));
            slots = &slots[..ARRAY_CHUNK];
        }
        self.mark_all(object, slots.iter());
    }

    /// Goes backwards, so that objects come off the stack in the order in which copying laid them out.
    #[inline(always)]
    fn mark_all(
        &mut self,
        object: Object,
        slots: impl DoubleEndedIterator<Item = &'static ReferenceCell>,
    ) {
        let mut highest = 0;
        for slot in slots.rev() {
            let target = slot.get();
            highest = target.bits().max(highest);
            self.mark(target);
        }
        self.marks.extend_reach(object, highest);
    }
}

impl Tracer for Marker<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn is_live(&self, object: Ref) -> bool {
        self.marks.is_live(object)
    }

    fn trace(&mut self, slot: &'static ReferenceCell) {
        self.mark(slot.get());
    }

    fn finish(&mut self) {
        let mut found = Vec::new();
        loop {
            self.drain();
            self.roots.dependent(&self.holders, &mut found);
            self.holders.clear();
            if found.is_empty() {
                return;
            }
            found.drain(..).for_each(|root| self.mark(root));
        }
    }
}
