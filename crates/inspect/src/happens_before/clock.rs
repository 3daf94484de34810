//! Vector clocks, and the *lanes* that index them. A thread takes a lane at its first access that is
//! checked, so one that only waits needs none.
//!
//! When lanes run out, threads share them. Each step of such a thread then seems to come after the
//! earlier steps of the others in its lane. That can hide a race, but never makes one up.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use parking_lot::Mutex;

const LANE_BITS: u32 = 10;
pub const LANE_COUNT: usize = 1 << LANE_BITS;
/// The bits that an [`Epoch`] leaves free.
pub const SPARE_BITS: u32 = 32 - LANE_BITS;
/// How many changes of hands each lane remembers, to name the thread of an earlier access.
const MOST_NAMES: usize = 1024;

/// A stretch of one thread's actions between two releases: a lane and a time. The default is before
/// everything.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(u64);

impl Epoch {
    fn new(lane: usize, time: u32) -> Epoch {
        Epoch((lane as u64) << (64 - LANE_BITS) | u64::from(time) << SPARE_BITS)
    }

    pub fn from_bits(bits: u64) -> Epoch {
        Epoch(bits >> SPARE_BITS << SPARE_BITS)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn lane(self) -> usize {
        (self.0 >> (64 - LANE_BITS)) as usize
    }

    fn time(self) -> u32 {
        (self.0 >> SPARE_BITS) as u32
    }

    /// Whether this is `earlier`, or a later epoch in its lane.
    pub fn covers(self, earlier: Epoch) -> bool {
        self.lane() == earlier.lane() && self.time() >= earlier.time()
    }

    /// `None` if the lane has changed hands too often since.
    pub fn thread_name(self) -> Option<Arc<str>> {
        let lanes = LANES.lock();
        let names = &lanes.all[self.lane()].names;
        let later = names.partition_point(|(since, _)| *since <= self.time());
        Some(names[later.checked_sub(1)?].1.clone())
    }
}

#[derive(Default)]
pub struct AtomicEpoch(AtomicU64);

impl AtomicEpoch {
    pub fn get(&self) -> Epoch {
        Epoch(self.0.load(Relaxed))
    }

    pub fn set(&self, epoch: Epoch) {
        self.0.store(epoch.0, Relaxed);
    }
}

/// What a thread knows of the others' actions: for each lane, the last time.
#[derive(Clone, Default, PartialEq)]
pub struct Clock {
    /// The actions that happen before.
    ordered: Vec<u32>,
    /// Further actions that fences have made visible. Accesses that only fences order still race.
    fenced: Vec<u32>,
}

#[inline]
fn includes(times: &[u32], epoch: Epoch) -> bool {
    times.get(epoch.lane()).copied().unwrap_or(0) >= epoch.time()
}

fn raise(times: &mut Vec<u32>, others: &[u32]) {
    times.resize(times.len().max(others.len()), 0);
    for (own, other) in times.iter_mut().zip(others) {
        *own = (*own).max(*other);
    }
}

impl Clock {
    /// Whether the actions of `epoch` happen before.
    #[inline]
    pub fn knows(&self, epoch: Epoch) -> bool {
        includes(&self.ordered, epoch)
    }

    pub fn knows_all(&self, other: &Clock) -> bool {
        let mut times = other.ordered.iter().enumerate();
        times.all(|(lane, time)| self.knows(Epoch::new(lane, *time)))
    }

    /// Whether the actions of `epoch` happen before, or fences have made them visible.
    pub fn sees(&self, epoch: Epoch) -> bool {
        self.knows(epoch) || includes(&self.fenced, epoch)
    }

    /// Comes after all that `other` does.
    pub fn join(&mut self, other: &Clock) {
        raise(&mut self.ordered, &other.ordered);
        raise(&mut self.fenced, &other.fenced);
    }

    /// Sees all that `other` does, without coming after it.
    pub fn observe(&mut self, other: &Clock) {
        raise(&mut self.fenced, &other.ordered);
        raise(&mut self.fenced, &other.fenced);
    }

    pub fn add(&mut self, epoch: Epoch) {
        let (lane, times) = (epoch.lane(), &mut self.ordered);
        times.resize(times.len().max(lane + 1), 0);
        times[lane] = times[lane].max(epoch.time());
    }
}

#[derive(Default)]
struct Lane {
    threads: usize,
    /// Each thread that has had the lane, with the time of its first epoch there.
    names: VecDeque<(u32, Arc<str>)>,
}

struct Lanes {
    all: Vec<Lane>,
    /// Those that no thread has.
    free: VecDeque<usize>,
    last_shared: usize,
}

static LANES: Mutex<Lanes> = Mutex::new(Lanes {
    all: Vec::new(),
    free: VecDeque::new(),
    last_shared: 0,
});
/// The time of each lane's latest epoch.
static TIMES: [AtomicU32; LANE_COUNT] = [const { AtomicU32::new(0) }; LANE_COUNT];
static IS_CROWDED: AtomicBool = AtomicBool::new(false);

/// Whether some thread has had to take a lane from another that does not happen before it.
pub fn lanes_ran_out() -> bool {
    IS_CROWDED.load(Relaxed)
}

/// Whether some lane's epochs can no longer be told apart.
pub fn time_ran_out() -> bool {
    TIMES.iter().any(|time| time.load(Relaxed) == u32::MAX)
}

/// Finds a lane for the thread with this clock.
pub fn take_lane(clock: &Clock) -> usize {
    let lanes = &mut *LANES.lock();
    let is_past = |lane: &usize| clock.knows(Epoch::new(*lane, TIMES[*lane].load(Relaxed)));
    let lane = if let Some(index) = lanes.free.iter().position(is_past) {
        lanes.free.remove(index).expect("just found")
    } else if lanes.all.len() < LANE_COUNT {
        lanes.all.push(Lane::default());
        lanes.all.len() - 1
    } else {
        IS_CROWDED.store(true, Relaxed);
        lanes.last_shared = (lanes.last_shared + 1) % LANE_COUNT;
        lanes.free.pop_front().unwrap_or(lanes.last_shared)
    };
    lanes.all[lane].threads += 1;
    lane
}

pub fn leave_lane(lane: usize) {
    let lanes = &mut *LANES.lock();
    lanes.all[lane].threads -= 1;
    if lanes.all[lane].threads == 0 {
        lanes.free.push_back(lane);
    }
}

/// Starts a new epoch for the thread of this name. `is_first` if it has just taken the lane.
pub fn tick(lane: usize, name: &Arc<str>, is_first: bool) -> Epoch {
    let advance = || match TIMES[lane].fetch_update(Relaxed, Relaxed, |time| time.checked_add(1)) {
        Ok(before) => Epoch::new(lane, before + 1),
        Err(last) => Epoch::new(lane, last),
    };
    if !is_first && !lanes_ran_out() {
        return advance();
    }
    let names = &mut LANES.lock().all[lane].names;
    let epoch = advance();
    if names.back().is_none_or(|(_, last)| last != name) {
        if names.len() == MOST_NAMES {
            names.pop_front();
        }
        names.push_back((epoch.time(), name.clone()));
    }
    epoch
}
