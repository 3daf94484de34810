//! The second half of a full collection: sweeps the bottom of the old generation and slides the rest down.
//!
//! ```text
//!        | old generation                        | Eden          | survivor
//! before | A B . C D | . . E . . . F . .         | . G . . H .   | I .
//! after  | A B _ C D | E F G H I                 |               |
//!          prefix
//! ```
//!
//! The objects of the prefix stay where they are, and its dead space becomes holes. Mark-compact ends the
//! prefix after a little dead space; mark-sweep extends it over the whole old generation.
//!
//! An object's new address is its block's entry in a table plus the live words before it in the block, so
//! no header is overwritten, and one pass both moves objects and updates their slots. No dead object is read.
//!
//! While native code holds a pointer into the heap nothing may move, and [`sweep_in_place`] is used instead.

use std::ops::Range;

use crate::cards::{self, write_barrier};
use crate::layout::{Ref, ReferenceCell, Shape};
use crate::marking::{Marks, STRETCH_SIZE};
use crate::object::Object;
use crate::old::OldSpace;
use crate::os::prefetch_lines;
use crate::references::ReferenceLayout;
use crate::roots::{Collection, Roots};
use crate::spaces::Spaces;
use crate::world::StoppedHeap;

/// How many bytes ahead of a walk the heap is fetched. Dead objects hide its stride from the processor.
const READ_AHEAD: usize = 2 << 10;

/// What to do about dead space in the old generation.
#[derive(Clone, Copy)]
pub(crate) enum Reclaim {
    /// Put all of it on the free lists.
    Sweep,
    /// Slide objects over it, except for up to this many bytes at the bottom.
    Compact { tolerated: usize },
}

/// Reclaims all that marking with the same `roots` did not reach, and returns the live bytes that were young.
pub(crate) fn reclaim(
    world: StoppedHeap,
    spaces: &mut Spaces,
    marks: &mut Marks,
    roots: &mut dyn Roots,
    pending: &ReferenceCell,
    layout: ReferenceLayout,
    how: Reclaim,
) -> usize {
    cards::clean(spaces.old.region.occupied());
    let prefix_end = sweep_prefix(&mut spaces.old, marks, how);
    let mut sources = spaces.regions().map(|region| region.occupied());
    sources[0].start = prefix_end;
    let old_end = assign_destinations(marks, &sources[..1], prefix_end);
    let end = assign_destinations(marks, &sources[1..], old_end);

    let mut plan = Plan {
        world,
        marks,
        layout,
        prefix_end,
        young_start: spaces.eden.start,
        spills: Vec::new(),
    };
    let tops = plan.spill(spaces, &sources[1..], old_end..end);
    roots.retain(Collection::Full, &|object| {
        marks.is_live(object).then(|| plan.forward(object))
    });
    pending.set(plan.forward(pending.get()));
    roots.strong(Collection::Full, &mut |slot| {
        slot.set(plan.forward(slot.get()))
    });
    plan.update_prefix(&spaces.old);
    plan.slide(&mut spaces.old, &sources);

    spaces
        .regions()
        .iter()
        .zip(tops)
        .for_each(|(region, top)| region.set_top(top));
    spaces.settle_survivors();
    marks.clear();
    end - old_end
}

/// Like [`reclaim`], but moves nothing. Only the old generation's dead space can then be used again.
pub(crate) fn sweep_in_place(
    world: StoppedHeap,
    spaces: &mut Spaces,
    marks: &mut Marks,
    roots: &mut dyn Roots,
    layout: ReferenceLayout,
) {
    roots.retain(Collection::Full, &|object| {
        marks.is_live(object).then_some(object)
    });
    cards::clean(spaces.old.region.occupied());
    let old_top = sweep_prefix(&mut spaces.old, marks, Reclaim::Sweep);
    spaces.old.region.set_top(old_top);
    // With all of the heap as its prefix, the plan only marks the cards anew.
    let plan = Plan {
        world,
        marks,
        layout,
        prefix_end: usize::MAX,
        young_start: spaces.eden.start,
        spills: Vec::new(),
    };
    plan.for_each_live(spaces.old.region.occupied(), |object, shape, _| {
        plan.update(object, shape)
    });

    // A dead young object's class may be unloaded now, so it becomes a filler.
    for region in &spaces.regions()[1..] {
        let Range {
            start: mut address,
            end: top,
        } = region.occupied();
        while address < top {
            let dead = marks.live.find(false, address..top);
            address = marks.live.find(true, dead..top);
            if address == top {
                region.set_top(dead);
            } else {
                region.fill(dead..address);
            }
        }
    }
    spaces.settle_survivors();
    marks.clear();
}

/// Turns the dead space of the prefix into holes, and returns where the prefix ends.
fn sweep_prefix(old: &mut OldSpace, marks: &Marks, how: Reclaim) -> usize {
    let (mut tolerated, reusable) = match how {
        Reclaim::Sweep => (usize::MAX, true),
        Reclaim::Compact { tolerated } => (tolerated, false),
    };
    old.clear_holes();
    let Range {
        start: mut address,
        end: top,
    } = old.region.occupied();
    loop {
        let dead = marks.live.find(false, address..top);
        address = marks.live.find(true, dead..top);
        if address == top || address - dead > tolerated {
            return dead;
        }
        tolerated -= address - dead;
        old.add_hole(dead..address, reusable);
    }
}

/// Lines up the live words of `sources` from `next` on, and returns where they end.
fn assign_destinations(marks: &mut Marks, sources: &[Range<usize>], mut next: usize) -> usize {
    for source in sources.iter().filter(|source| !source.is_empty()) {
        next -= marks.live.marked_before(source.start);
        for block in marks.live.block_of(source.start)..=marks.live.block_of(source.end - 1) {
            let marked = marks.live.marked_in(block);
            if marked != 0 {
                marks.destinations[block] = Ref::from_address(next).bits();
                next += marked;
            }
        }
    }
    next
}

/// Where each live object goes. Its *position* is where it would go if the old generation had no limit.
struct Plan<'a> {
    world: StoppedHeap,
    marks: &'a Marks,
    layout: ReferenceLayout,
    prefix_end: usize,
    young_start: usize,
    /// For each young space that takes the overflow: the first position in it, and its start.
    spills: Vec<(usize, usize)>,
}

impl Plan<'_> {
    /// Finds room for the young objects, which have `positions`, and returns the new top of each space.
    fn spill(
        &mut self,
        spaces: &Spaces,
        young: &[Range<usize>],
        positions: Range<usize>,
    ) -> [usize; 4] {
        let regions = spaces.regions();
        let mut tops = regions.map(|region| region.start);
        regions[0].commit(positions.end);
        if positions.end <= regions[0].bound() {
            tops[0] = positions.end;
            return tops;
        }
        regions[1].commit(regions[1].start + positions.len());
        tops[0] = positions.start;
        let (mut space, mut position, mut spills) = (0, positions.start, Vec::new());
        for source in young {
            self.for_each_live(source.clone(), |_, _, size| {
                // This stops at the object's own space at the latest.
                while tops[space] + size > regions[space].bound() {
                    space += 1;
                    spills.push((position, regions[space].start));
                }
                tops[space] += size;
                position += size;
            });
        }
        self.spills = spills;
        tops
    }

    #[inline(always)]
    fn place(&self, position: usize) -> usize {
        let spill = self.spills.iter().rfind(|&&(first, _)| first <= position);
        spill.map_or(position, |(first, start)| start + position - first)
    }

    #[inline(always)]
    fn forward(&self, object: Ref) -> Ref {
        let address = object.address();
        if address < self.prefix_end {
            return object;
        }
        let block = Ref::from_bits(self.marks.destinations[self.marks.live.block_of(address)]);
        Ref::from_address(self.place(block.address() + self.marks.live.marked_before(address)))
    }

    /// Visits the live objects that start in `addresses`, whose start must not be inside one.
    #[inline(always)]
    fn for_each_live(&self, addresses: Range<usize>, mut visit: impl FnMut(Object, &Shape, usize)) {
        let mut address = self.marks.live.find(true, addresses.clone());
        while address < addresses.end {
            // The first marked word after an object starts another, which has not moved yet.
            let object = self.world.object(address);
            prefetch_lines(address + READ_AHEAD, 2);
            let shape = object.shape();
            let size = object.size(shape);
            visit(object, shape, size);
            address += size;
            if !self.marks.live.get(address) {
                address = self.marks.live.find(true, address..addresses.end);
            }
        }
    }

    /// Updates the slots of an object that is in its final place.
    #[inline(always)]
    fn update(&self, object: Object, shape: &Shape) {
        self.layout.for_each_slot(object, shape, |slot| {
            let target = self.forward(slot.get());
            slot.set(target);
            if target.address() >= self.young_start {
                write_barrier(slot.address());
            }
        });
    }

    fn update_prefix(&self, old: &OldSpace) {
        let stretches = (old.region.start..self.prefix_end).step_by(STRETCH_SIZE);
        for stretch in stretches.filter(|&stretch| self.marks.reach_of(stretch) >= self.prefix_end)
        {
            let mut first = stretch;
            if self.marks.live.get(stretch) && old.start_covering(stretch) < stretch {
                // A live object covers that card, so the card's entry names it.
                first = self.world.object(old.start_covering(stretch)).end();
            }
            let end = self.prefix_end.min(stretch + STRETCH_SIZE);
            self.for_each_live(first..end, |object, shape, _| self.update(object, shape));
        }
    }

    fn slide(&self, old: &mut OldSpace, sources: &[Range<usize>]) {
        let mut position = self.prefix_end;
        for source in sources {
            self.for_each_live(source.clone(), |object, shape, size| {
                let address = self.place(position);
                position += size;
                // Objects move down in address order, so all that was live there has left.
                self.update(self.world.copy(object, address, size), shape);
                if address < self.young_start {
                    old.record(address, size);
                }
            });
        }
    }
}
