//! What `Runtime`, the management beans and the stepper report about the heap.

use std::time::Duration;

use crate::collect::Cause;
use crate::roots::Collection;
use crate::spaces::{Space, Spaces};

/// The figures of a `java.lang.management.MemoryUsage`, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Usage {
    pub initial: usize,
    pub used: usize,
    pub committed: usize,
    pub max: usize,
}

impl Usage {
    pub fn sum(pools: &[Usage]) -> Usage {
        let sum = |field: fn(&Usage) -> usize| pools.iter().map(field).sum();
        Usage {
            initial: sum(|pool| pool.initial),
            used: sum(|pool| pool.used),
            committed: sum(|pool| pool.committed),
            max: sum(|pool| pool.max),
        }
    }
}

#[derive(Clone, Default, Debug)]
pub struct PoolStatistics {
    pub usage: Usage,
    pub peak: Usage,
    /// The usage after the last collection that covered this pool.
    pub after_collection: Usage,
    /// The address where the space begins.
    pub start: usize,
    /// The address where its last object ends.
    pub top: usize,
}

#[derive(Clone, Default, Debug)]
pub struct CollectorStatistics {
    pub count: u64,
    pub time: Duration,
    pub last: Option<Pause>,
}

/// One collection.
#[derive(Clone, Debug)]
pub struct Pause {
    pub cause: Cause,
    /// The time since the heap was made.
    pub start: Duration,
    pub duration: Duration,
    /// The usage of Eden, the survivor space and the old generation.
    pub before: [Usage; 3],
    pub after: [Usage; 3],
}

#[derive(Clone, Default, Debug)]
pub struct Statistics {
    pools: [PoolStatistics; 3],
    pub young: CollectorStatistics,
    pub full: CollectorStatistics,
}

impl Statistics {
    /// As on HotSpot, the survivor pool is the one survivor space that holds objects.
    pub fn pool(&self, space: Space) -> &PoolStatistics {
        &self.pools[space as usize]
    }

    /// The whole heap: `Runtime.totalMemory` is `committed`, and `Runtime.maxMemory` is `max`.
    pub fn total(&self) -> Usage {
        Usage::sum(&self.usages())
    }

    fn usages(&self) -> [Usage; 3] {
        self.pools.each_ref().map(|pool| pool.usage)
    }

    pub(crate) fn new(spaces: &Spaces) -> Statistics {
        let mut statistics = Statistics::default();
        statistics.refresh(spaces);
        for pool in &mut statistics.pools {
            pool.usage.initial = pool.usage.committed;
            pool.after_collection = Usage {
                committed: 0,
                ..pool.usage
            };
        }
        statistics
    }

    /// Measures the spaces anew, and returns their usage.
    pub(crate) fn refresh(&mut self, spaces: &Spaces) -> [Usage; 3] {
        let Spaces {
            eden, from, old, ..
        } = spaces;
        let measured = [
            (&**eden, eden.used()),
            (from, from.used()),
            (&old.region, old.used()),
        ];
        for (pool, (region, used)) in self.pools.iter_mut().zip(measured) {
            let usage = Usage {
                used,
                committed: region.capacity(),
                max: region.maximum(),
                ..pool.usage
            };
            let (used, committed) = (
                used.max(pool.peak.used),
                usage.committed.max(pool.peak.committed),
            );
            (pool.usage, pool.peak) = (
                usage,
                Usage {
                    used,
                    committed,
                    ..usage
                },
            );
            (pool.start, pool.top) = (region.start, region.top());
        }
        self.usages()
    }

    pub(crate) fn reset_peak(&mut self, spaces: &Spaces, space: Space) {
        self.pools[space as usize].peak = Usage::default();
        self.refresh(spaces);
    }

    pub(crate) fn record(&mut self, collection: Collection, pause: Pause) {
        let (collector, covered) = match collection {
            Collection::Young => (&mut self.young, &mut self.pools[..Space::Old as usize]),
            Collection::Full => (&mut self.full, &mut self.pools[..]),
        };
        covered
            .iter_mut()
            .for_each(|pool| pool.after_collection = pool.usage);
        collector.count += 1;
        collector.time += pause.duration;
        collector.last = Some(pause);
    }
}
