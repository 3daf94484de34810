//! The bound on an analysis's time and memory. Code can be built to take the square of its size or
//! more; no real program comes near.
//!
//! A step is a nanosecond or two of work, or half a byte of memory. Whatever is not bounded by the
//! size of the class spends steps, and the loops around it give up once none are left.

use std::cell::Cell;

const MOST_STEPS: usize = 200_000_000;

pub(crate) const TOO_COMPLEX: &str = "Class is too complex to verify: it takes too many steps";

pub(crate) struct Budget(Cell<usize>);

impl Budget {
    pub fn full() -> Self {
        Self(Cell::new(MOST_STEPS))
    }

    pub fn unlimited() -> Self {
        Self(Cell::new(usize::MAX))
    }

    /// Gives steps back, up to a full budget.
    pub fn refill(&self, steps: usize) {
        self.0
            .set(self.0.get().saturating_add(steps).min(MOST_STEPS));
    }

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.0.set(self.0.get().saturating_sub(steps));
    }

    /// Pays for scanning or hashing a name or descriptor, which may be 65,535 bytes long.
    #[inline]
    pub fn read<'t>(&self, text: &'t str) -> &'t str {
        self.spend(16 + text.len() / 4);
        text
    }

    pub fn allocate(&self, bytes: usize) {
        self.spend(2 * bytes);
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
