//! A run of addresses that is filled from the bottom by bumping a pointer.
//!
//! ```text
//! start            top                end              start + maximum       limit
//! | objects        | free             | room to grow   | only addresses      |
//! ```
//!
//! Invariants: memory above both `top` and `touched` is zero, so allocating it needs no zeroing. Memory
//! is writable up to `committed`, which is at or above both `top` and `end`.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed, Ordering::Release};

use crate::object::Object;
use crate::os::{self, HUGE_PAGE};
use crate::pretouch;

/// What freed memory is overwritten with under stress. As a class word it points to nothing.
const POISON: u8 = 0xBD;
/// How far ahead of the objects new pages are touched, at most.
const PRETOUCH_DISTANCE: usize = 4 * HUGE_PAGE;

pub(crate) struct Region {
    pub start: usize,
    pub limit: usize,
    top: AtomicUsize,
    end: AtomicUsize,
    touched: AtomicUsize,
    /// Pages up to here may have memory, although they are still zero.
    pretouched: AtomicUsize,
    committed: AtomicUsize,
    maximum: AtomicUsize,
}

impl Region {
    /// The bytes must be reserved, with padding up to a huge page.
    pub fn new(start: usize, maximum: usize) -> Region {
        Region {
            start,
            limit: start + maximum,
            top: start.into(),
            end: start.into(),
            touched: start.into(),
            pretouched: start.into(),
            committed: start.into(),
            maximum: maximum.into(),
        }
    }

    #[inline(always)]
    pub fn top(&self) -> usize {
        self.top.load(Relaxed)
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end.load(Relaxed)
    }

    pub fn occupied(&self) -> Range<usize> {
        self.start..self.top()
    }

    pub fn used(&self) -> usize {
        self.top() - self.start
    }

    pub fn capacity(&self) -> usize {
        self.end().max(self.top()) - self.start
    }

    pub fn maximum(&self) -> usize {
        self.maximum.load(Relaxed)
    }

    /// The objects must fit in `bytes`, and those in the region's addresses.
    pub fn set_maximum(&self, bytes: usize) {
        assert!(self.used() <= bytes && bytes <= self.limit - self.start);
        self.maximum.store(bytes, Relaxed);
        self.end.fetch_min(self.start + bytes, Relaxed);
    }

    /// The address that objects may reach without asking the system for more.
    #[inline(always)]
    pub fn bound(&self) -> usize {
        self.committed
            .load(Relaxed)
            .min(self.start + self.maximum())
    }

    /// Raises the [`bound`](Self::bound) to `address`, or to the maximum if that is lower, unless the
    /// system refuses. The heap's lock must be held.
    pub fn commit(&self, address: usize) {
        let wanted = address.min(self.start + self.maximum());
        let pages = self.committed.load(Relaxed)..wanted.next_multiple_of(HUGE_PAGE);
        // SAFETY: the pages are this region's, or its padding.
        if !pages.is_empty() && unsafe { os::commit(pages.clone()) } {
            self.committed.store(pages.end, Relaxed);
        }
    }

    /// Moves `end`, but not past what can be committed nor below the objects.
    pub fn set_capacity(&self, bytes: usize) {
        self.commit(self.start + bytes);
        let end = (self.start + bytes).min(self.bound()).max(self.top());
        // A thread that sees the new end may write up to it at once.
        self.end.store(end, Release);
    }

    pub fn set_top(&self, top: usize) {
        self.touched.fetch_max(self.top.swap(top, Relaxed), Relaxed);
    }

    /// Takes `size` bytes below `bound`, when no other thread can be allocating here.
    #[inline(always)]
    pub fn bump(&self, size: usize, bound: usize) -> Option<usize> {
        let top = self.top();
        (top + size <= bound).then(|| {
            self.top.store(top + size, Relaxed);
            top
        })
    }

    /// Takes at least `least` and at most `most` zeroed bytes, in competition with other threads.
    #[inline]
    pub fn claim(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let end = self.end();
        let advance = |top: usize| (top + least <= end).then(|| end.min(top + most));
        let start = self.top.try_update(Relaxed, Relaxed, advance).ok()?;
        let block = start..end.min(start + most);
        self.pretouch_after(block.clone());
        self.zero(block.clone());
        Some(block)
    }

    /// Asks for the pages that come next, if a block that was just taken ends on a new one.
    #[inline(always)]
    pub fn pretouch_after(&self, block: Range<usize>) {
        if block.start / HUGE_PAGE != block.end / HUGE_PAGE {
            self.pretouch_from(block.end);
        }
    }

    #[cold]
    fn pretouch_from(&self, address: usize) {
        // No more than a quarter of what the region holds, so that a small one wastes nothing.
        let distance = PRETOUCH_DISTANCE.min((address - self.start) / 4);
        let end = self.end().min(address + distance) / HUGE_PAGE * HUGE_PAGE;
        let touched = address.max(self.top()).max(self.touched.load(Relaxed));
        let start = self.pretouched.fetch_max(end, Relaxed).max(touched);
        pretouch::request(start.next_multiple_of(HUGE_PAGE)..end);
    }

    /// Zeroes a block that was just taken from this region.
    #[inline]
    pub fn zero(&self, block: Range<usize>) {
        let dirty = block.start..block.end.min(self.touched.load(Relaxed));
        // SAFETY: the block is part of the heap and nobody else has it yet.
        unsafe { (dirty.start as *mut u8).write_bytes(0, dirty.len()) };
    }

    /// Turns a block of this region that holds nothing live into a filler.
    #[inline]
    pub fn fill(&self, block: Range<usize>) {
        debug_assert!(
            self.start <= block.start && block.start < block.end && block.end <= self.limit
        );
        // SAFETY: the block lies inside the region, and its owner has given it up.
        unsafe { Object::fill(block.start, block.len()) };
    }

    /// Overwrites what a collection has just freed, up to `former_top`, so that a stale reference fails fast.
    pub fn poison(&self, former_top: usize) {
        // SAFETY: nothing lives above `top`.
        unsafe {
            (self.top() as *mut u8).write_bytes(POISON, former_top.saturating_sub(self.top()))
        };
    }

    /// Gives back the free pages beyond the first `keep` bytes. The world must be stopped.
    pub fn release_beyond(&self, keep: usize) {
        let start = (self.start + keep)
            .max(self.top())
            .next_multiple_of(HUGE_PAGE);
        let touched = self.touched.fetch_min(start, Relaxed);
        let pretouched = self.pretouched.fetch_min(start, Relaxed);
        let pages = start..touched.max(pretouched).next_multiple_of(HUGE_PAGE);
        pretouch::cancel(pages.clone());
        // SAFETY: nothing lives above `top`, and each region is padded to a huge page.
        unsafe { os::discard(pages) };
    }
}
