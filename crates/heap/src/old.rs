//! The old generation: bump allocation, free lists for the holes that sweeping leaves, and the table
//! that finds the object at the start of a card.
//!
//! Invariants: every hole is a filler. For each card that holds any part of an object, `starts` names
//! the object or filler that covers the card's first byte.

use std::io;
use std::ops::Range;

use crate::cards::CARD_SIZE;
use crate::layout::Ref;
use crate::os::Table;
use crate::region::Region;

/// A request looks at one hole in each free list, and one more for every so many bytes that it asks for.
const BYTES_PER_PROBE: usize = 64;

pub(crate) struct OldSpace {
    pub region: Region,
    starts: Table<u32>,
    /// List `n` holds the holes of at least `2^n` and under `2^(n + 1)` bytes.
    free_lists: [Vec<Range<Ref>>; 36],
    /// The bytes on the free lists.
    free: usize,
    /// The bytes in holes that were too few to be worth compacting away.
    dead: usize,
}

impl OldSpace {
    pub fn new(region: Region) -> io::Result<OldSpace> {
        let starts = Table::new((region.limit - region.start) / CARD_SIZE)?;
        Ok(OldSpace {
            region,
            starts,
            free_lists: [const { Vec::new() }; _],
            free: 0,
            dead: 0,
        })
    }

    /// The bytes in objects.
    pub fn used(&self) -> usize {
        self.region.used() - self.free - self.dead
    }

    /// The bytes that can still be allocated, if the generation grows to its limit.
    pub fn available(&self) -> usize {
        self.region.maximum() - self.region.used() + self.free
    }

    /// Takes `size` bytes, not zeroed, growing up to the limit.
    #[inline(always)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let hole = if self.free == 0 {
            None
        } else {
            self.take_hole(size)
        };
        let address = hole
            .or_else(|| self.region.bump(size, self.region.bound()))
            .or_else(|| self.commit_and_bump(size))?;
        self.record(address, size);
        Some(address)
    }

    #[cold]
    fn commit_and_bump(&self, size: usize) -> Option<usize> {
        if size > self.region.maximum() - self.region.used() {
            return None;
        }
        self.region.commit(self.region.top() + size);
        self.region.bump(size, self.region.bound())
    }

    #[inline(never)]
    fn take_hole(&mut self, size: usize) -> Option<usize> {
        let searched = 1 + size / BYTES_PER_PROBE;
        let hole = self
            .free_lists
            .get_mut(size.ilog2() as usize..)?
            .iter_mut()
            .find_map(|list| {
                let index = (0..list.len())
                    .rev()
                    .take(searched)
                    .find(|&i| extent(&list[i]).len() >= size)?;
                Some(extent(&list.swap_remove(index)))
            })?;
        self.free -= hole.len();
        if hole.len() > size {
            self.add_hole(hole.start + size..hole.end, true);
        }
        Some(hole.start)
    }

    /// Forgets all holes, before a full collection finds them anew.
    pub fn clear_holes(&mut self) {
        self.free_lists.fill(Vec::new());
        (self.free, self.dead) = (0, 0);
    }

    /// Turns dead objects into a hole, which is allocated from only if it is `reusable`.
    pub fn add_hole(&mut self, hole: Range<usize>, reusable: bool) {
        self.region.fill(hole.clone());
        // The cards wholly inside a hole are never dirty, so only the last one needs its entry.
        let last_card = (hole.end - 1) / CARD_SIZE * CARD_SIZE;
        if last_card >= hole.start {
            self.starts[(last_card - self.region.start) / CARD_SIZE] =
                Ref::from_address(hole.start).bits();
        }
        if reusable {
            self.free_lists[hole.len().ilog2() as usize]
                .push(Ref::from_address(hole.start)..Ref::from_address(hole.end));
            self.free += hole.len();
        } else {
            self.dead += hole.len();
        }
    }

    /// The holes on the free lists, in address order.
    pub fn holes(&self) -> Vec<Range<usize>> {
        let mut holes: Vec<_> = self.free_lists.iter().flatten().map(extent).collect();
        holes.sort_unstable_by_key(|hole| hole.start);
        holes
    }

    /// Notes that an object of `size` bytes now lies at `address`.
    #[inline(always)]
    pub fn record(&mut self, address: usize, size: usize) {
        let (before, last) = (address - 1, address + size - 1);
        if before ^ last >= CARD_SIZE {
            let offset = address - self.region.start;
            let cards = offset.div_ceil(CARD_SIZE)..(offset + size).div_ceil(CARD_SIZE);
            self.starts[cards].fill(Ref::from_address(address).bits());
            self.region.pretouch_after(before..last);
        }
    }

    /// Where the object or filler starts that covers `card`, the first address of a card with an object on it.
    #[inline(always)]
    pub fn start_covering(&self, card: usize) -> usize {
        Ref::from_bits(self.starts[(card - self.region.start) / CARD_SIZE]).address()
    }
}

fn extent(hole: &Range<Ref>) -> Range<usize> {
    hole.start.address()..hole.end.address()
}
