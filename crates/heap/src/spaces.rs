//! The four spaces, laid out in one reservation.
//!
//! Invariant: the old generation lies lowest and Eden next. So "is young" is one comparison, which null
//! fails, and a full collection moves objects only downwards.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use crate::config::Limits;
use crate::old::OldSpace;
use crate::os::{self, HUGE_PAGE, LOW_ADDRESSES, Reservation};
use crate::region::Region;
use crate::{GB, cards, pretouch};

/// Where a heap may lie: above the class records, and where a 32-bit reference can name even its end.
pub(crate) const HEAP_ADDRESSES: Range<usize> = LOW_ADDRESSES.end..32 * GB - HUGE_PAGE;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Space {
    Eden,
    Survivor,
    Old,
}

pub(crate) struct Spaces {
    pub old: OldSpace,
    /// Shared with the allocation path, which takes no lock.
    pub eden: Arc<Region>,
    /// The survivor space that holds objects.
    pub from: Region,
    /// The other one. It is empty, unless the live objects did not fit anywhere else.
    pub to: Region,
    memory: Reservation,
}

impl Spaces {
    pub fn reserve(limits: &Limits) -> io::Result<Spaces> {
        let (eden, survivor) = limits.split_young(limits.young.end);
        let padded = |bytes: usize| bytes.next_multiple_of(HUGE_PAGE);
        let eden_offset = padded(limits.old.end + limits.loan);
        let survivors = eden_offset + padded(eden);
        let memory = Reservation::uncommitted(HEAP_ADDRESSES, survivors + 2 * padded(survivor))?;
        let base = memory.start();
        // The start of Eden has ordinary pages, so a program that allocates little never pays for a huge one.
        os::prefer_huge_pages(base..base + eden_offset);
        os::prefer_huge_pages(base + eden_offset + HUGE_PAGE..base + memory.len());
        let old = Region::new(base, limits.old.end + limits.loan);
        old.set_maximum(limits.old.end);
        Ok(Spaces {
            old: OldSpace::new(old)?,
            eden: Arc::new(Region::new(base + eden_offset, eden)),
            from: Region::new(base + survivors, survivor),
            to: Region::new(base + survivors + padded(survivor), survivor),
            memory,
        })
    }

    pub fn addresses(&self) -> Range<usize> {
        self.memory.start()..self.memory.start() + self.memory.len()
    }

    /// The spaces in address order.
    pub fn regions(&self) -> [&Region; 4] {
        let (from, to) = (&self.from, &self.to);
        let (lower, upper) = if from.start < to.start {
            (from, to)
        } else {
            (to, from)
        };
        [&self.old.region, &self.eden, lower, upper]
    }

    pub fn young_used(&self) -> usize {
        self.eden.used() + self.from.used() + self.to.used()
    }

    /// Gives back the pages beyond each space's capacity, and if `eagerly` all that are free in the old
    /// generation. The world must be stopped.
    pub fn release(&self, eagerly: bool) {
        let [old, young @ ..] = self.regions();
        young
            .iter()
            .for_each(|region| region.release_beyond(region.capacity()));
        // The promotion that makes a full collection due overshoots the capacity, and will do so again.
        old.release_beyond(if eagerly {
            0
        } else {
            old.capacity() + old.capacity() / 8
        });
    }

    /// Makes the emptier survivor space the one that the next young collection copies to.
    pub fn settle_survivors(&mut self) {
        if self.to.used() > self.from.used() {
            std::mem::swap(&mut self.from, &mut self.to);
        }
    }
}

impl Drop for Spaces {
    fn drop(&mut self) {
        pretouch::cancel(self.addresses());
        cards::release(self.addresses());
    }
}
