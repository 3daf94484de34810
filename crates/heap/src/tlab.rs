//! Thread-local allocation buffers: pieces of Eden that one thread fills without synchronising.
//!
//! Invariant: the bytes from `top` to `end` are zero. A buffer is small enough to stay in the processor's
//! cache between being zeroed and being filled.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::KB;
use crate::layout::Ref;
use crate::region::Region;

/// A thread's first buffer after each collection. Small, so that idle threads waste little of Eden.
pub(crate) const SMALLEST_TLAB: usize = 2 * KB;
const LARGEST_TLAB: usize = 32 * KB;

#[repr(C)]
#[derive(Default, Debug)]
pub struct Tlab {
    /// A cell, so that code which holds raw references to objects can allocate.
    pub top: Cell<usize>,
    pub end: usize,
    start: usize,
    /// The bytes allocated outside the present buffer.
    earlier: u64,
    /// This thread's share of the [`TlabTotals`], added to them when it retires the buffer.
    refills: usize,
    outside: usize,
    wasted: usize,
}

impl Tlab {
    /// Takes `size` zeroed bytes, a multiple of 8, if the buffer has them.
    #[inline(always)]
    pub fn bump(&self, size: usize) -> Option<Ref> {
        let address = self.top.get();
        if address + size > self.end {
            return None;
        }
        self.top.set(address + size);
        Some(Ref::from_address(address))
    }

    /// The bytes that this thread has ever allocated.
    #[inline]
    pub fn allocated(&self) -> u64 {
        self.earlier + (self.top.get() - self.start) as u64
    }

    /// The addresses of the present buffer.
    pub fn bounds(&self) -> Range<usize> {
        self.start..self.end
    }

    /// Counts a block that the thread got outside its buffer, such as the one that a collection returns.
    #[inline]
    pub fn count_outside(&mut self, size: usize) {
        self.earlier += size as u64;
        self.outside += 1;
    }

    /// The size for the next buffer, which doubles as the thread shows that it allocates.
    pub(crate) fn next_size(&self) -> usize {
        SMALLEST_TLAB
            << (self.refills + self.outside).min((LARGEST_TLAB / SMALLEST_TLAB).ilog2() as usize)
    }

    /// Continues in a new zeroed buffer. If that follows the present one, nothing is wasted.
    pub(crate) fn refill(&mut self, eden: &Region, buffer: Range<usize>) {
        self.earlier = self.allocated();
        if buffer.start != self.end {
            self.abandon(eden);
            self.top.set(buffer.start);
        }
        (self.start, self.end) = (self.top.get(), buffer.end);
        self.refills += 1;
    }

    /// Gives up the buffer, leaving Eden walkable.
    pub(crate) fn retire(&mut self, eden: &Region, totals: &TlabTotals) {
        self.abandon(eden);
        if self.refills + self.outside > 0 {
            totals.threads.fetch_add(1, Relaxed);
            totals.refills.fetch_add(self.refills, Relaxed);
            totals.outside.fetch_add(self.outside, Relaxed);
            totals.wasted.fetch_add(self.wasted, Relaxed);
        }
        *self = Tlab {
            earlier: self.allocated(),
            ..Tlab::default()
        };
    }

    fn abandon(&mut self, eden: &Region) {
        if self.top.get() < self.end {
            eden.fill(self.top.get()..self.end);
            self.wasted += self.end - self.top.get();
        }
    }
}

/// How all threads have used their buffers since the last collection.
#[derive(Default)]
pub(crate) struct TlabTotals {
    pub threads: AtomicUsize,
    pub refills: AtomicUsize,
    pub outside: AtomicUsize,
    pub wasted: AtomicUsize,
}
