//! Decides which collections to run, and keeps the books around each.
//!
//! A failed allocation tries ever more costly steps until the block fits: a young collection, a full one,
//! under mark-sweep a compacting one, and at last one that also clears soft references.

use std::sync::atomic::Ordering::Relaxed;

use crate::compact::{self, Reclaim};
use crate::config::OldGeneration;
use crate::heap::{Heap, State};
use crate::layout::Ref;
use crate::references::Discovery;
use crate::region::Region;
use crate::roots::{Collection, Roots};
use crate::statistics::Pause;
use crate::world::StoppedHeap;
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

/// Does the work of [`Heap::collect`].
pub(crate) fn collect(
    world: StoppedHeap,
    heap: &Heap,
    cause: Cause,
    may_move: bool,
    roots: &mut dyn Roots,
) -> Option<Ref> {
    let mut collector = Collector {
        world,
        heap,
        state: &mut heap.state.lock(),
        roots,
        cause,
        may_move,
    };
    collector.verify_under_stress();
    let stress_full =
        heap.config.stress.is_some() && (heap.collections() + 1).is_multiple_of(STRESS_FULL_PERIOD);
    match cause {
        Cause::Allocation(size) => return collector.make_room(size, stress_full),
        Cause::Young if collector.try_young() => {}
        Cause::Young | Cause::Explicit | Cause::Metadata => collector.full(Effort::Usual),
        Cause::LastResort => collector.full(Effort::ClearSoft),
    }
    None
}

struct Collector<'a> {
    world: StoppedHeap,
    heap: &'a Heap,
    state: &'a mut State,
    roots: &'a mut dyn Roots,
    cause: Cause,
    /// If not, every collection is a full one that sweeps.
    may_move: bool,
}

impl Collector<'_> {
    fn make_room(&mut self, size: usize, skip_young: bool) -> Option<Ref> {
        let pretenured = self.heap.is_pretenured(size);
        let State { sizing, spaces, .. } = &mut *self.state;
        let young_helps = (!pretenured && sizing.admit_to_eden(spaces, size))
            || sizing.old_has_room(spaces, size);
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
            let block = self.state.allocate_anywhere(size, pretenured);
            block.or_else(|| self.state.allocate_on_loan(size))
        })
    }

    /// Runs a young collection unless the old generation is due or unlikely to take what is promoted.
    /// Unless this returns true, a full collection must follow.
    fn try_young(&mut self) -> bool {
        let State { sizing, spaces, .. } = &*self.state;
        let promotion = spaces
            .young_used()
            .min(sizing.promotion + sizing.promotion / 4);
        self.may_move
            && spaces.to.used() == 0
            && sizing.old_has_room(spaces, 0)
            && spaces.old.available() >= promotion
            && self.young()
    }

    fn young(&mut self) -> bool {
        self.pause(
            Collection::Young,
            |Collector {
                 world,
                 heap,
                 state,
                 roots,
                 ..
             }| {
                let State {
                    spaces,
                    sizing,
                    layout,
                    log,
                    crowded,
                    ..
                } = &mut **state;
                let survival = young::collect(
                    *world,
                    spaces,
                    *roots,
                    &heap.pending,
                    *layout,
                    sizing.tenuring_threshold,
                );
                if survival.failed {
                    log.promotion_failed();
                } else {
                    sizing.after_young(spaces, &survival);
                    log.ages(&survival.ages, sizing, spaces);
                    *crowded = false;
                }
                !survival.failed
            },
        )
    }

    fn full(&mut self, effort: Effort) {
        self.pause(
            Collection::Full,
            |Collector {
                 world,
                 heap,
                 state,
                 roots,
                 cause,
                 may_move,
             }| {
                let State {
                    spaces,
                    sizing,
                    marks,
                    layout,
                    log,
                    crowded,
                    ..
                } = &mut **state;
                let request = if let Cause::Allocation(size) = *cause {
                    Some(size)
                } else {
                    None
                };
                let sweep = !*may_move
                    || effort == Effort::Usual
                        && heap.config.old_generation == OldGeneration::Sweep;
                let short_of_memory = request.is_some() && *crowded && !sweep;
                let discovery =
                    Discovery::new(*layout, effort == Effort::ClearSoft || short_of_memory);
                let old_before = spaces.old.used();
                let mark = || marks.mark(*world, *roots, &heap.pending, discovery);
                let live = log.phase("Phase 1: Mark live objects", mark);

                // A little dead space is cheaper to keep than to slide everything over, while there is room.
                let spare = spaces
                    .old
                    .region
                    .maximum()
                    .saturating_sub(live + request.unwrap_or(0));
                let tolerated = if effort == Effort::Usual {
                    (live / 64).min(spare / 8)
                } else {
                    0
                };
                let (how, phase) = match sweep {
                    true => (Reclaim::Sweep, "Phase 2: Sweep"),
                    false => (
                        Reclaim::Compact { tolerated },
                        "Phase 2: Move objects and adjust pointers",
                    ),
                };
                let reclaim = || {
                    if *may_move {
                        compact::reclaim(*world, spaces, marks, *roots, &heap.pending, *layout, how)
                    } else {
                        compact::sweep_in_place(*world, spaces, marks, *roots, *layout);
                        0
                    }
                };
                let promoted = log.phase(phase, reclaim);
                sizing.after_full(spaces, old_before, promoted, *cause == Cause::Explicit);
                *crowded = live > spaces.old.region.maximum();
                true
            },
        );
        self.verify_under_stress();
    }

    /// Runs `work` as one logged and counted collection, and passes on its result.
    fn pause(&mut self, collection: Collection, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let State {
            spaces,
            statistics,
            log,
            ..
        } = &mut *self.state;
        let (start, before) = (log.uptime(), statistics.refresh(spaces));
        let former_tops = spaces.regions().map(Region::top);
        log.begin(
            self.heap.collections(),
            collection,
            self.cause,
            &self.heap.tlab_totals,
            spaces,
        );

        let method_area = self.roots.method_area();
        let result = work(self);
        self.roots.finished(collection);

        let State {
            spaces,
            statistics,
            log,
            last_collection,
            ..
        } = &mut *self.state;
        if self.heap.config.stress.is_some() {
            spaces
                .regions()
                .iter()
                .zip(former_tops)
                .for_each(|(region, top)| region.poison(top));
        }
        spaces.release(self.cause == Cause::Explicit);
        let (cause, after) = (self.cause, statistics.refresh(spaces));
        let pause = Pause {
            cause,
            start,
            duration: log.uptime() - start,
            before,
            after,
        };
        log.end(collection, &pause, [method_area, self.roots.method_area()]);
        statistics.record(collection, pause);
        *last_collection = collection;
        self.heap.collections.fetch_add(1, Relaxed);
        result
    }

    fn verify_under_stress(&mut self) {
        if self.heap.config.stress.is_some() {
            verify::verify(self.world, self.state, self.roots, &self.heap.pending);
        }
    }
}
