//! The young collection: copies what is live in Eden and the from-space to the to-space, or promotes it.
//!
//! Its work follows the survivors: it starts from the roots and the dirty cards, and never looks at a dead
//! object. Neighbours, which were allocated together, are copied depth first and so stay together. Distant
//! objects wait in a queue, which lets several be fetched from memory at once.
//!
//! Invariant: an object that has been dealt with has `FORWARDED` set in its class word. If it was copied,
//! the rest of that word is zero and the mark word names the copy. If there was no room for it anywhere
//! (a promotion failure), it stays where it is, and a full collection must follow.

use std::collections::VecDeque;
use std::ops::Range;

use crate::cards::{self, CARD_SIZE, write_barrier};
use crate::layout::mark::{self, AGE_SHIFT, MAX_AGE};
use crate::layout::{Ref, ReferenceCell, Shape, ShapeKind};
use crate::object::Object;
use crate::old::OldSpace;
use crate::os::{LINE_SIZE, prefetch, prefetch_lines};
use crate::references::{Discovery, ReferenceLayout, Tracer};
use crate::roots::{Collection, Roots};
use crate::spaces::Spaces;
use crate::world::StoppedHeap;

const FORWARDED: u32 = 1 << 31;
/// How many elements of an array are queued at a time, which bounds the queue.
const ARRAY_CHUNK: usize = 128;
/// How many dirty cards are fetched from memory together.
const CARD_BATCH: usize = 16;
/// Objects no more than this many bytes apart are neighbours.
const NEARBY: usize = 16 << 10;
/// How many of the queued distant objects are being fetched at a time.
const PREFETCH_DISTANCE: usize = 16;
/// How many cache lines are fetched for each: it probably points to the neighbours that follow it.
const PREFETCH_LINES: usize = 4;

/// The bytes in the survivor space, by age.
pub(crate) type AgeTable = [usize; MAX_AGE as usize + 1];

/// What a young collection did.
#[derive(Default)]
pub(crate) struct Survival {
    pub ages: AgeTable,
    pub promoted: usize,
    /// The bytes that had been in the from-space and were copied again.
    pub recopied: usize,
    /// The roots, weak table entries and dirty cards visited.
    pub visits: usize,
    pub failed: bool,
}

/// Runs a young collection, promoting objects that have reached `tenuring_threshold`.
pub(crate) fn collect(
    world: StoppedHeap,
    spaces: &mut Spaces,
    roots: &mut dyn Roots,
    pending: &ReferenceCell,
    layout: ReferenceLayout,
    tenuring_threshold: u32,
) -> Survival {
    assert_eq!(spaces.to.used(), 0, "the to-space is empty");
    let (old_objects, old_used) = (spaces.old.region.occupied(), spaces.old.used());
    let mut copier = Copier {
        world,
        heap_end: spaces.addresses().end,
        old: &mut spaces.old,
        young_start: spaces.eden.start,
        eden_limit: spaces.eden.limit,
        to: spaces.to.start..spaces.to.end(),
        to_top: spaces.to.start,
        tenuring_threshold,
        source: 0,
        near: Vec::new(),
        far: VecDeque::new(),
        arrays: Vec::new(),
        stayed: Vec::new(),
        discovery: Discovery::new(layout, false),
        survival: Survival::default(),
    };
    copier.scan_cards(old_objects);
    copier.update_root(pending);
    roots.strong(Collection::Young, &mut |slot| copier.update_root(slot));
    copier.process_references(pending);
    let weak_entries = std::cell::Cell::new(0);
    roots.retain(Collection::Young, &|object| {
        weak_entries.update(|count| count + 1);
        copier.forwarded(object)
    });

    let Copier {
        to_top,
        stayed,
        mut survival,
        ..
    } = copier;
    survival.visits += weak_entries.get();
    survival.promoted = spaces.old.used() - old_used;
    survival.failed = !stayed.is_empty();
    spaces.to.set_top(to_top);
    for object in stayed {
        object.set_header(object.mark(), object.class() & !FORWARDED);
    }
    if !survival.failed {
        spaces.eden.set_top(spaces.eden.start);
        spaces.from.set_top(spaces.from.start);
        spaces.settle_survivors();
    }
    survival
}

struct Copier<'a> {
    world: StoppedHeap,
    old: &'a mut OldSpace,
    young_start: usize,
    eden_limit: usize,
    heap_end: usize,
    to: Range<usize>,
    to_top: usize,
    tenuring_threshold: u32,
    /// Where the object last copied came from.
    source: usize,
    /// Heap slots that point to young objects and are still to be updated. One may be queued twice.
    near: Vec<&'static ReferenceCell>,
    far: VecDeque<&'static ReferenceCell>,
    /// The parts of long arrays that are still to be queued.
    arrays: Vec<&'static [ReferenceCell]>,
    stayed: Vec<Object>,
    discovery: Discovery,
    survival: Survival,
}

impl Copier<'_> {
    /// The object that `reference` names, if it lies in Eden or the from-space.
    #[inline(always)]
    fn condemned(&self, reference: Ref) -> Option<Object> {
        let address = reference.address();
        let in_to_space = address.wrapping_sub(self.to.start) < self.to.end - self.to.start;
        (address >= self.young_start && !in_to_space).then(|| self.world.object(address))
    }

    /// Where the object is now, unless it has not been reached.
    #[inline(always)]
    fn forwarded(&self, reference: Ref) -> Option<Ref> {
        self.condemned(reference).map_or(Some(reference), forwardee)
    }

    fn update_root(&mut self, slot: &ReferenceCell) {
        self.survival.visits += 1;
        if let Some(object) = self.condemned(slot.get()) {
            slot.set(self.evacuate(object));
            self.finish();
        }
    }

    /// Copies the object, unless that has been done, and queues the slots of the copy.
    #[inline(always)]
    fn evacuate(&mut self, object: Object) -> Ref {
        if let Some(reference) = forwardee(object) {
            return reference;
        }
        let (mark, class, shape) = (object.mark(), object.class(), object.shape());
        let (size, age) = (object.size(shape), mark::age(mark));
        let copy = if age < self.tenuring_threshold && self.to_top + size <= self.to.end {
            let copy = self.world.copy(object, self.to_top, size);
            self.to_top += size;
            let older = u32::from(age < MAX_AGE);
            copy.set_header(mark + (older << AGE_SHIFT), class);
            self.survival.ages[(age + older) as usize] += size;
            copy
        } else if let Some(address) = self.old.allocate(size) {
            self.world.copy(object, address, size)
        } else {
            return self.stay(object, shape);
        };
        self.survival.recopied += if object.address() >= self.eden_limit {
            size
        } else {
            0
        };
        object.set_header(copy.reference().bits(), FORWARDED);
        self.source = object.address();
        self.scan(copy, shape);
        copy.reference()
    }

    #[cold]
    fn stay(&mut self, object: Object, shape: &Shape) -> Ref {
        object.set_header(object.mark(), object.class() | FORWARDED);
        self.stayed.push(object);
        self.scan(object, shape);
        object.reference()
    }

    #[inline(always)]
    fn scan(&mut self, object: Object, shape: &Shape) {
        // Backwards, so that the first field is copied first, as it was probably allocated first.
        for &offset in shape.references.iter().rev() {
            self.trace(object.slot(offset));
        }
        match shape.kind {
            _ if shape.plain => {}
            ShapeKind::Reference(strength) => self.discover(object, strength),
            _ => self.scan_slots(object.trailing_slots(shape)),
        }
    }

    #[inline(always)]
    fn scan_slots(&mut self, mut slots: &'static [ReferenceCell]) {
        if slots.len() > ARRAY_CHUNK {
            self.arrays.push(&slots[ARRAY_CHUNK..]);
            slots = &slots[..ARRAY_CHUNK];
        }
        slots.iter().for_each(|slot| self.trace(slot));
    }

    /// The next slot to update.
    #[inline(always)]
    fn next_slot(&mut self) -> Option<&'static ReferenceCell> {
        self.near.pop().or_else(|| {
            self.far
                .get(PREFETCH_DISTANCE)
                .inspect(|slot| prefetch_lines(slot.get().address(), PREFETCH_LINES));
            self.far.pop_front()
        })
    }

    /// Traces from every slot on a dirty card. Updating a slot dirties its card again if need be.
    fn scan_cards(&mut self, mut addresses: Range<usize>) {
        let mut batch = Vec::with_capacity(CARD_BATCH);
        while !addresses.is_empty() {
            while batch.len() < CARD_BATCH && !addresses.is_empty() {
                let card = cards::take_dirty(addresses.clone());
                addresses.start = card.map_or(addresses.end, |card| card + CARD_SIZE);
                batch.extend(card);
            }
            for &card in &batch {
                prefetch(self.old.start_covering(card));
                prefetch_lines(card, CARD_SIZE / LINE_SIZE);
            }
            self.survival.visits += batch.len();
            batch.drain(..).for_each(|card| self.scan_card(card));
            self.finish();
        }
    }

    #[inline(always)]
    fn scan_card(&mut self, card: usize) {
        // Most of a dirty card, and often all of it, holds nothing that even looks like a young reference.
        let young =
            Ref::from_address(self.young_start).bits()..Ref::from_address(self.heap_end).bits();
        let lines = (0..CARD_SIZE / LINE_SIZE).fold(0u32, |lines, line| {
            let words = self.world.line(card + line * LINE_SIZE);
            let is_young = |word: &u32| word.wrapping_sub(young.start) < young.end - young.start;
            lines | u32::from(words.iter().fold(false, |any, word| any | is_young(word))) << line
        });
        let Some(last_line) = lines.checked_ilog2() else {
            return;
        };
        let start = card + lines.trailing_zeros() as usize * LINE_SIZE;
        // The present top: cleaning the card also wiped the marks of objects promoted onto it just now.
        let end = self
            .old
            .region
            .top()
            .min(card + (last_line as usize + 1) * LINE_SIZE);
        let mut address = self.old.start_covering(card);
        while address < end {
            let object = self.world.object(address);
            address = object.end();
            if address <= start || object.is_filler() {
                continue;
            }
            let shape = object.shape();
            object.for_each_field(shape, |slot| self.trace(slot));
            match shape.kind {
                _ if shape.plain => {}
                // An old reference is not known to be live, so it must not be made pending.
                ShapeKind::Reference(_) => self.trace(object.slot(self.discovery.layout.referent)),
                _ => object
                    .trailing_slots_within(shape, start, end)
                    .iter()
                    .for_each(|slot| self.trace(slot)),
            }
        }
    }
}

impl Tracer for Copier<'_> {
    fn discovery(&mut self) -> &mut Discovery {
        &mut self.discovery
    }

    fn is_live(&self, object: Ref) -> bool {
        self.forwarded(object).is_some()
    }

    #[inline(always)]
    fn trace(&mut self, slot: &'static ReferenceCell) {
        let address = slot.get().address();
        if address < self.young_start {
            return;
        }
        if address.wrapping_sub(self.source).wrapping_add(NEARBY) <= 2 * NEARBY {
            prefetch(address);
            self.near.push(slot);
        } else {
            if self.far.len() < PREFETCH_DISTANCE {
                prefetch_lines(address, PREFETCH_LINES);
            }
            self.far.push_back(slot);
        }
    }

    fn finish(&mut self) {
        loop {
            while let Some(slot) = self.next_slot() {
                let mut target = slot.get();
                if let Some(object) = self.condemned(target) {
                    target = self.evacuate(object);
                    slot.set(target);
                }
                if slot.address() < self.young_start && target.address() >= self.young_start {
                    write_barrier(slot.address());
                }
            }
            let Some(rest) = self.arrays.pop() else {
                return;
            };
            self.scan_slots(rest);
        }
    }
}

#[inline(always)]
fn forwardee(object: Object) -> Option<Ref> {
    match object.class() {
        ..FORWARDED => None,
        FORWARDED => Some(Ref::from_bits(object.mark())),
        _ => Some(object.reference()),
    }
}
