//! The heap as the VM sees it, and the slow path of allocation.
//!
//! Threads take memory from Eden with one atomic operation. All else is behind one lock, which a
//! collection holds from start to end.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::MB;
use crate::config::{Config, HeapError, Limits, SPACE_ALIGNMENT};
use crate::layout::mark::MAX_AGE;
use crate::layout::{Ref, ReferenceCell, WORD};
use crate::log::Log;
use crate::marking::Marks;
use crate::references::ReferenceLayout;
use crate::region::Region;
use crate::roots::Collection;
use crate::sizing::Sizing;
use crate::spaces::{Space, Spaces};
use crate::statistics::Statistics;
use crate::tlab::{Tlab, TlabTotals};

/// Under stress, objects are promoted by this age, so that some are promoted between full collections.
const STRESS_TENURING_THRESHOLD: u32 = 3;

pub struct Heap {
    pub(crate) config: Config,
    eden: Arc<Region>,
    pub(crate) pending: ReferenceCell,
    pub(crate) collections: AtomicU64,
    pub(crate) tlab_totals: TlabTotals,
    /// Counted only under stress.
    allocations: AtomicU64,
    pub(crate) state: Mutex<State>,
}

pub(crate) struct State {
    pub spaces: Spaces,
    pub sizing: Sizing,
    pub marks: Marks,
    pub layout: ReferenceLayout,
    pub statistics: Statistics,
    pub log: Log,
    pub last_collection: Collection,
    /// The last collection was a full one that had to leave objects in the young spaces.
    pub crowded: bool,
}

impl Heap {
    pub fn new(config: &Config) -> Result<Heap, HeapError> {
        config.check()?;
        let (limits, spaces, marks) = reserve(config)?;
        let mut threshold = config.max_tenuring_threshold.unwrap_or(MAX_AGE);
        if config.stress.is_some() {
            threshold = threshold.min(STRESS_TENURING_THRESHOLD);
        }
        let sizing = Sizing::new(limits, threshold, &spaces);
        let statistics = Statistics::new(&spaces);
        if spaces.eden.capacity() == 0 {
            let (bytes, cause) = (config.least_maximum(), io::ErrorKind::OutOfMemory.into());
            return Err(HeapError::Reserve { bytes, cause });
        }
        let log = Log::new(Arc::clone(&config.log));
        let set = |flag: Option<usize>| flag.filter(|&bytes| bytes > 0);
        Ok(Heap {
            config: Config {
                pretenure_threshold: set(config.pretenure_threshold),
                tlab_size: set(config.tlab_size)
                    .map(|size| size.min(spaces.eden.maximum()) / WORD * WORD),
                stress: config.stress.filter(|&period| period > 0),
                ..config.clone()
            },
            eden: Arc::clone(&spaces.eden),
            pending: ReferenceCell::default(),
            collections: AtomicU64::new(0),
            tlab_totals: TlabTotals::default(),
            allocations: AtomicU64::new(0),
            state: Mutex::new(State {
                spaces,
                sizing,
                marks,
                layout: ReferenceLayout::default(),
                statistics,
                log,
                last_collection: Collection::Young,
                crowded: false,
            }),
        })
    }

    /// Takes `size` zeroed bytes, a multiple of 8, that `tlab` does not have: from a new buffer or outside
    /// any. `None` means that a collection is due.
    ///
    /// The caller writes the header, and the length or size, before the next safepoint. The block may be
    /// old, so even the first stores into it need the write barrier.
    pub fn allocate(&self, tlab: &mut Tlab, size: usize) -> Option<Ref> {
        if let Some(period) = self.config.stress
            && (self.allocations.fetch_add(1, Relaxed) + 1).is_multiple_of(period)
        {
            return None;
        }
        let buffer = self.config.tlab_size.unwrap_or(tlab.next_size());
        let buffered = !self.config.no_tlab && self.config.stress.is_none() && size <= buffer / 4;
        let pretenured = self.is_pretenured(size);
        if buffered
            && !pretenured
            && let Some(buffer) = self.eden.claim(size, buffer)
        {
            tlab.refill(&self.eden, buffer);
            return tlab.bump(size);
        }
        let block = if pretenured {
            None
        } else {
            claim(&self.eden, size)
        };
        let block = block.or_else(|| self.state.lock().allocate(size, pretenured))?;
        tlab.count_outside(size);
        Some(block)
    }

    /// Like [`Heap::allocate`], for when Eden cannot be emptied. `None` if the old generation is due too.
    pub fn allocate_in_old(&self, size: usize) -> Option<Ref> {
        self.state.lock().allocate(size, true)
    }

    pub(crate) fn is_pretenured(&self, size: usize) -> bool {
        self.config
            .pretenure_threshold
            .is_some_and(|threshold| size >= threshold)
    }

    /// Empties `tlab`. Every thread's must be retired before a collection or a walk, and when it exits.
    pub fn retire(&self, tlab: &mut Tlab) {
        tlab.retire(&self.eden, &self.tlab_totals);
    }

    /// How many collections there have been, of both kinds.
    #[inline]
    pub fn collections(&self) -> u64 {
        self.collections.load(Relaxed)
    }

    #[inline]
    pub fn is_young(&self, object: Ref) -> bool {
        object.address() >= self.eden.start
    }

    #[inline]
    pub fn space_of(&self, object: Ref) -> Space {
        match object.address() {
            address if address < self.eden.start => Space::Old,
            address if address < self.eden.limit => Space::Eden,
            _ => Space::Survivor,
        }
    }

    /// For an object in a survivor space: 0 in the lower one, 1 in the upper.
    pub fn survivor_index(&self, object: Ref) -> usize {
        usize::from(object.address() >= self.state.lock().spaces.regions()[3].start)
    }

    /// Whether references await the JDK's reference handler.
    pub fn has_pending_references(&self) -> bool {
        !self.pending.get().is_null()
    }

    /// Empties the list of those references and returns its head. They are linked through `discovered`.
    pub fn take_pending_references(&self) -> Ref {
        Ref::from_bits(
            self.pending
                .as_atomic()
                .swap(0, std::sync::atomic::Ordering::SeqCst),
        )
    }

    /// The present sizes of the spaces and the record of the collectors. Not for use inside a collection.
    pub fn statistics(&self) -> Statistics {
        let state = &mut *self.state.lock();
        state.statistics.refresh(&state.spaces);
        state.statistics.clone()
    }

    /// Makes a space's present usage its peak.
    pub fn reset_peak(&self, space: Space) {
        let state = &mut *self.state.lock();
        state.statistics.reset_peak(&state.spaces, space);
    }

    /// The holes on the old generation's free lists, in address order. Only mark-sweep leaves any.
    pub fn holes(&self) -> Vec<Range<usize>> {
        self.state.lock().spaces.old.holes()
    }

    /// The flags that the heap was made with.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The VM's log, which the heap shares with the rest of it.
    pub fn log(&self) -> &xlog::Log {
        &self.config.log
    }

    /// Starts the log with the heap's sizes. For when its files have been opened.
    pub fn log_start(&self) {
        let state = &mut *self.state.lock();
        state.log.start_up(&state.spaces);
    }

    /// Ends the detailed log with a summary of the spaces. For when the VM exits.
    pub fn log_exit(&self) {
        let state = &mut *self.state.lock();
        state.log.exit(&state.spaces);
    }
}

impl State {
    /// Allocates what Eden's present capacity did not take, unless a collection is due first.
    pub fn allocate(&mut self, size: usize, pretenured: bool) -> Option<Ref> {
        if !pretenured && self.sizing.admit_to_eden(&self.spaces, size) {
            let block = claim(&self.spaces.eden, size);
            // Collecting a crowded heap frees little, so every last byte is used first.
            block.or_else(|| {
                if self.crowded {
                    self.allocate_anywhere(size, false)
                } else {
                    None
                }
            })
        } else if self.sizing.old_has_room(&self.spaces, size) {
            self.allocate_old(size)
        } else {
            None
        }
    }

    /// Allocates wherever there is room, growing as far as the limits allow.
    pub fn allocate_anywhere(&mut self, size: usize, pretenured: bool) -> Option<Ref> {
        let young = !pretenured && self.sizing.admit_to_eden(&self.spaces, size);
        let block = if young {
            claim(&self.spaces.eden, size)
        } else {
            None
        };
        block.or_else(|| self.allocate_old(size)).or_else(|| {
            if size > self.spaces.eden.maximum() {
                return None;
            }
            self.sizing.maximize_young(&self.spaces);
            claim(&self.spaces.eden, size).or_else(|| claim(&self.spaces.from, size))
        })
    }

    /// The last resort for a large array: the young generation's share. The world must be stopped.
    pub fn allocate_on_loan(&mut self, size: usize) -> Option<Ref> {
        if size < SPACE_ALIGNMENT || !self.sizing.borrow(&self.spaces, size) {
            return None;
        }
        // The young pages go back to the system first, so that the process stays within `-Xmx`.
        self.spaces.release(false);
        self.allocate_old(size)
    }

    fn allocate_old(&mut self, size: usize) -> Option<Ref> {
        let address = self.spaces.old.allocate(size)?;
        self.spaces.old.region.zero(address..address + size);
        if !self.sizing.old_has_room(&self.spaces, 0) {
            self.sizing.fit_old(&self.spaces);
        }
        Some(Ref::from_address(address))
    }
}

fn claim(region: &Region, size: usize) -> Option<Ref> {
    region
        .claim(size, size)
        .map(|block| Ref::from_address(block.start))
}

/// Reserves the heap and its side tables. A default maximum is halved until the address space has room.
fn reserve(config: &Config) -> Result<(Limits, Spaces, Marks), HeapError> {
    let least = config.least_maximum();
    let mut bytes = config.maximum();
    loop {
        let limits = config.limits(bytes);
        let attempt: io::Result<_> = Spaces::reserve(&limits)
            .and_then(|spaces| Ok((Marks::new(spaces.addresses())?, spaces)));
        match attempt {
            Ok((marks, spaces)) => return Ok((limits, spaces, marks)),
            Err(_) if bytes > least.max(16 * MB) => bytes = least.max(bytes / 2),
            Err(cause) => return Err(HeapError::Reserve { bytes, cause }),
        }
    }
}
