//! Decides which collections to run, and keeps the books around each.
//!
//! A failed allocation tries ever more costly steps until the block fits: a young collection, a full one,
//! under mark-sweep a compacting one, and at last one that also clears soft references.

use std::sync::atomic::Ordering::Relaxed;

use crate::compact::{self, Reclaim};
use crate::config::OldGeneration;
use crate::heap::{Heap, State};
use crate::object::Ref;
use crate::references::Discovery;
use crate::region::Region;
use crate::roots::{Collection, Roots};
use crate::statistics::Pause;
use crate::{verify, young};

/// Under stress, one collection in this many is a full one.
const STRESS_FULL_PERIOD: u64 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cause {
    /// A block of this many bytes could not be allocated.
    Allocation(usize),
    /// `System.gc()`: a full collection.
    Explicit,
    /// The method area is filling up: a full collection, which unloads classes.
    Metadata,
    /// A full collection that clears soft references.
    LastResort,
    /// A young collection, or a full one if the old generation is short of room.
    Young,
}

impl Cause {
    /// HotSpot's name for it, as logs and management beans show it.
    pub fn name(self) -> &'static str {
        match self {
            Cause::Allocation(_) => "Allocation Failure",
            Cause::Explicit => "System.gc()",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::LastResort => "Metadata GC Clear Soft References",
            Cause::Young => "Diagnostic Command",
        }
    }
}

/// How hard a full collection tries.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    Usual,
    CompactAll,
    ClearSoft,
}

impl Heap {
    /// Collects. For [`Cause::Allocation`] it returns the block, as [`allocate`](Self::allocate) would, or
    /// `None` if the heap is exhausted.
    ///
    /// # Safety
    /// The world must be stopped, with every TLAB retired and every header written. `roots` must name only
    /// objects, and every object that the VM will use again must be reachable from them.
    pub unsafe fn collect(&self, cause: Cause, roots: &mut dyn Roots) -> Option<Ref> {
        let mut collector = Collector { heap: self, state: &mut self.state.lock(), roots, cause };
        let stress = self.config.stress.is_some();
        if stress {
            collector.verify();
        }
        let stress_full = stress && (self.collections() + 1).is_multiple_of(STRESS_FULL_PERIOD);
        match cause {
            Cause::Allocation(size) => return collector.make_room(size, stress_full),
            Cause::Young if collector.try_young() => {}
            Cause::Young | Cause::Explicit | Cause::Metadata => collector.full(Effort::Usual),
            Cause::LastResort => collector.full(Effort::ClearSoft),
        }
        None
    }

    /// Checks the heap's invariants, and panics with the first that is broken.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    pub unsafe fn verify(&self, roots: &mut dyn Roots) {
        // SAFETY: the caller's promise.
        unsafe { verify::verify(&mut self.state.lock(), roots, &self.pending) }
    }
}

/// Exists only inside [`Heap::collect`], whose caller's promises all its methods rely on.
struct Collector<'a> {
    heap: &'a Heap,
    state: &'a mut State,
    roots: &'a mut dyn Roots,
    cause: Cause,
}

impl Collector<'_> {
    fn make_room(&mut self, size: usize, skip_young: bool) -> Option<Ref> {
        let pretenured = self.heap.is_pretenured(size);
        let State { sizing, spaces, .. } = &mut *self.state;
        let young_helps =
            (!pretenured && sizing.admit_to_eden(spaces, size)) || sizing.old_has_room(spaces, size);
        if !skip_young
            && young_helps
            && self.try_young()
            && let Some(block) = self.state.allocate(size, pretenured)
        {
            return Some(block);
        }
        let efforts: &[Effort] = match self.heap.config.old_generation {
            OldGeneration::Compact => &[Effort::Usual, Effort::ClearSoft],
            OldGeneration::Sweep => &[Effort::Usual, Effort::CompactAll, Effort::ClearSoft],
        };
        efforts.iter().find_map(|&effort| {
            self.full(effort);
            self.state.allocate_anywhere(size, pretenured)
        })
    }

    /// Runs a young collection unless the old generation is due or unlikely to take what is promoted.
    /// Unless this returns true, a full collection must follow.
    fn try_young(&mut self) -> bool {
        let State { sizing, spaces, .. } = &*self.state;
        let promotion = spaces.young_used().min(sizing.promotion + sizing.promotion / 4);
        spaces.to.used() == 0
            && sizing.old_has_room(spaces, 0)
            && spaces.old.available() >= promotion
            && self.young()
    }

    fn young(&mut self) -> bool {
        self.pause(Collection::Young, |Collector { heap, state, roots, .. }| {
            let State { spaces, sizing, layout, log, crowded, .. } = &mut **state;
            // SAFETY: the promises of `Heap::collect`, and `try_young` found the to-space empty.
            let survival =
                unsafe { young::collect(spaces, *roots, &heap.pending, *layout, sizing.tenuring_threshold) };
            if survival.failed {
                log.promotion_failed();
            } else {
                sizing.after_young(spaces, &survival);
                log.ages(&survival.ages, sizing, spaces);
                *crowded = false;
            }
            !survival.failed
        })
    }

    fn full(&mut self, effort: Effort) {
        self.pause(Collection::Full, |Collector { heap, state, roots, cause }| {
            let State { spaces, sizing, marks, layout, log, crowded, .. } = &mut **state;
            let request = if let Cause::Allocation(size) = *cause { Some(size) } else { None };
            let sweep = effort == Effort::Usual && heap.config.old_generation == OldGeneration::Sweep;
            let short_of_memory = request.is_some() && *crowded && !sweep;
            let discovery = Discovery::new(*layout, effort == Effort::ClearSoft || short_of_memory);
            // SAFETY: the promises of `Heap::collect`.
            let live = log.phase("Phase 1: Mark live objects", || unsafe {
                marks.mark(*roots, &heap.pending, discovery)
            });

            // A little dead space is cheaper to keep than to slide everything over, while there is room.
            let spare = spaces.old.region.maximum().saturating_sub(live + request.unwrap_or(0));
            let tolerated = if effort == Effort::Usual { (live / 64).min(spare / 8) } else { 0 };
            let (how, phase) = match sweep {
                true => (Reclaim::Sweep, "Phase 2: Sweep"),
                false => (Reclaim::Compact { tolerated }, "Phase 2: Move objects and adjust pointers"),
            };
            // SAFETY: as above, and the marks are those just made.
            let promoted = log.phase(phase, || unsafe {
                compact::reclaim(spaces, marks, *roots, &heap.pending, *layout, how)
            });
            sizing.after_full(spaces, promoted, *cause == Cause::Explicit);
            *crowded = live > spaces.old.region.maximum();
            true
        });
        if self.heap.config.stress.is_some() {
            self.verify();
        }
    }

    /// Runs `work` as one logged and counted collection, and passes on its result.
    fn pause(&mut self, collection: Collection, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let State { spaces, statistics, log, .. } = &mut *self.state;
        let (start, before) = (log.uptime(), statistics.refresh(spaces));
        let former_tops = spaces.regions().map(Region::top);
        log.begin(self.heap.collections(), collection, self.cause, &self.heap.tlab_totals, spaces);

        let method_area = self.roots.method_area();
        let result = work(self);
        self.roots.finished(collection);

        let State { spaces, statistics, log, last_collection, .. } = &mut *self.state;
        if self.heap.config.stress.is_some() {
            spaces.regions().iter().zip(former_tops).for_each(|(region, top)| region.poison(top));
        }
        spaces.release(self.cause == Cause::Explicit);
        let (cause, after) = (self.cause, statistics.refresh(spaces));
        let pause = Pause { cause, start, duration: log.uptime() - start, before, after };
        log.end(collection, &pause, [method_area, self.roots.method_area()]);
        statistics.record(collection, pause);
        *last_collection = collection;
        self.heap.collections.fetch_add(1, Relaxed);
        result
    }

    fn verify(&mut self) {
        // SAFETY: the promises of `Heap::collect`.
        unsafe { verify::verify(self.state, self.roots, &self.heap.pending) }
    }
}
