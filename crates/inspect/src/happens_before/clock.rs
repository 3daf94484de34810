//! Vector clocks, and the *lanes* that index them: one for each thread whose accesses are checked.

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

const LANE_BITS: u32 = 10;
/// The bits that an [`Epoch`] leaves free.
pub const SPARE_BITS: u32 = 32 - LANE_BITS;

/// A stretch of one thread's actions between two releases: a lane and a time. The default is before
/// everything.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Epoch(u64);

impl Epoch {
    pub fn new(lane: usize, time: u32) -> Epoch {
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

    pub fn thread_name(self) -> String {
        let lanes = LANES.lock();
        let users = &lanes.users[self.lane()];
        users[users.partition_point(|(since, _)| *since < self.time()) - 1]
            .1
            .clone()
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

/// For each lane, the last time that is known to have happened.
#[derive(Clone, Default)]
pub struct Clock(Vec<u32>);

impl Clock {
    #[inline]
    pub fn knows(&self, epoch: Epoch) -> bool {
        self.0.get(epoch.lane()).copied().unwrap_or(0) >= epoch.time()
    }

    pub fn join(&mut self, other: &Clock) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(own, other)| *own = (*own).max(*other));
    }

    #[inline]
    pub fn epoch(&self, lane: usize) -> Epoch {
        Epoch::new(lane, self.0[lane])
    }

    pub fn tick(&mut self, lane: usize) {
        self.0[lane] = self.0[lane].saturating_add(1);
    }

    /// Finds the thread with this clock a lane, unless all are in use. To take over one from a thread
    /// that has ended is to come after that thread, so it is done unasked only as a last resort.
    pub fn take_lane(&mut self, name: String) -> Option<usize> {
        let Lanes { users, free } = &mut *LANES.lock();
        let last = match free.iter().position(|last| self.knows(*last)) {
            Some(index) => free.remove(index)?,
            None if users.len() < 1 << LANE_BITS => {
                users.push(Vec::new());
                Epoch::new(users.len() - 1, 0)
            }
            None => free.pop_front()?,
        };
        users[last.lane()].push((last.time(), name));
        self.0.resize(self.0.len().max(last.lane() + 1), 0);
        self.0[last.lane()] = last.time();
        Some(last.lane())
    }

    pub fn leave_lane(&self, lane: usize) {
        LANES.lock().free.push_back(self.epoch(lane));
    }
}

struct Lanes {
    /// By lane, the name of each thread that has had it, after the time at which it took over.
    users: Vec<Vec<(u32, String)>>,
    /// The last epoch of each lane that no thread has.
    free: VecDeque<Epoch>,
}

static LANES: Mutex<Lanes> = Mutex::new(Lanes {
    users: Vec::new(),
    free: VecDeque::new(),
});
