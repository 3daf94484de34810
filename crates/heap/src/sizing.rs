//! How large each generation is now, and at what age objects are promoted.
//!
//! A small Eden stays in the cache and keeps the footprint low; a large one gives objects time to die. So
//! the young generation starts small and grows while collecting it is costly. Cost is counted in bytes and
//! not in time, so the same program gets the same collections on every run.
//!
//! The generations share the maximum in a fixed ratio. But so that one array can take nearly all of it,
//! the old generation *borrows* from the young one's share, and repays once its objects fit its own again.

use crate::MB;
use crate::config::{Limits, SPACE_ALIGNMENT, align_down};
use crate::layout::mark::MAX_AGE;
use crate::spaces::Spaces;
use crate::young::Survival;

/// The young generation grows to this size, or to a quarter of the old objects if that is more.
const YOUNG_CEILING: usize = 80 * MB;
/// The same once the old generation has filled up mostly with dead objects: they were promoted too soon.
const RAISED_YOUNG_CEILING: usize = 160 * MB;
/// Visiting a root or a dirty card takes about as long as copying this many bytes.
const VISIT_COST: usize = 16;
/// Passing over the cards of this many old bytes takes about as long as copying one byte.
const CLEAN_BYTES_PER_COST: usize = 16 << 10;
/// How many cheap collections in a row halve the young generation.
const CHEAP_STREAK: u32 = 16;

pub(crate) struct Sizing {
    pub limits: Limits,
    /// The bytes of the young generation's maximum that the old one has borrowed.
    borrowed: usize,
    young: usize,
    /// A full collection is due once the old objects take up more than this.
    old: usize,
    ceiling: usize,
    cheap_streak: u32,
    /// A running average of the bytes that a collection promotes.
    pub promotion: usize,
    pub tenuring_threshold: u32,
    pub max_tenuring_threshold: u32,
}

impl Sizing {
    pub fn new(limits: Limits, max_tenuring_threshold: u32, spaces: &Spaces) -> Sizing {
        let sizing = Sizing {
            young: limits.young.start,
            old: limits.old.start,
            limits,
            borrowed: 0,
            ceiling: YOUNG_CEILING,
            cheap_streak: 0,
            promotion: 0,
            tenuring_threshold: max_tenuring_threshold,
            max_tenuring_threshold,
        };
        sizing.apply(spaces);
        sizing
    }

    /// Whether the old generation can take `size` more bytes before it is due for collection.
    pub fn old_has_room(&self, spaces: &Spaces, size: usize) -> bool {
        spaces.old.used() + size <= self.old
    }

    /// Grows the young generation, up to its ceiling, until `size` bytes are a small part of Eden. Says
    /// whether a block of that size belongs in Eden.
    pub fn admit_to_eden(&mut self, spaces: &Spaces, size: usize) -> bool {
        let ceiling = self.young_ceiling(spaces);
        if size > self.limits.split_young(ceiling).0 {
            return false;
        }
        self.young = self
            .young
            .max(size.next_power_of_two().saturating_mul(5).min(ceiling));
        self.apply(spaces);
        true
    }

    /// Grows the young generation to its limit, because the old one has no room left.
    pub fn maximize_young(&mut self, spaces: &Spaces) {
        self.young = self.largest_young();
        self.apply(spaces);
    }

    pub fn after_young(&mut self, spaces: &Spaces, survival: &Survival) {
        self.promotion = self.promotion.midpoint(survival.promoted);
        // What is copied again is left out: ageing, not a larger Eden, is the cure for that.
        let copied = survival.ages.iter().sum::<usize>() + survival.promoted - survival.recopied;
        let cost =
            copied + survival.visits * VISIT_COST + spaces.old.region.used() / CLEAN_BYTES_PER_COST;
        self.resize_young(spaces, cost);
        self.apply(spaces);

        // Promote from the age at which the younger survivors fill half of a survivor space.
        let mut total = 0;
        let age = survival.ages.iter().position(|bytes| {
            total += bytes;
            total > spaces.from.capacity() / 2
        });
        self.tenuring_threshold = age
            .map_or(MAX_AGE + 1, |age| age as u32)
            .min(self.max_tenuring_threshold);
    }

    /// `old_before` is the bytes of old objects, dead or alive, that the collection found, and `promoted`
    /// the live bytes that were young. `System.gc()` is `asked_for`.
    pub fn after_full(
        &mut self,
        spaces: &Spaces,
        old_before: usize,
        promoted: usize,
        asked_for: bool,
    ) {
        if self.borrowed > 0 {
            self.borrow(spaces, 0);
        }
        self.promotion = self.promotion.midpoint(promoted);
        let old_survivors = spaces.old.used().saturating_sub(promoted);
        self.ceiling = if old_before > self.old && old_survivors < old_before / 2 {
            RAISED_YOUNG_CEILING
        } else {
            YOUNG_CEILING
        };
        if spaces.young_used() > 0 {
            self.young = self.largest_young();
        } else if asked_for {
            self.halve_young();
        } else {
            self.resize_young(spaces, promoted);
        }
        self.fit_old(spaces);
    }

    /// Makes the loan fit the old objects and `size` more bytes, if the young objects leave room for that.
    /// The world must be stopped.
    pub fn borrow(&mut self, spaces: &Spaces, size: usize) -> bool {
        let lacking = (spaces.old.region.used() + size).saturating_sub(self.limits.old.end);
        let least = lacking.next_multiple_of(SPACE_ALIGNMENT);
        if least == 0 {
            return self.set_loan(spaces, 0);
        }
        if least > self.limits.loan {
            return false;
        }
        // With half of what is left, the old generation can still take promotions.
        let ample = align_down(least.midpoint(self.limits.loan));
        self.set_loan(spaces, ample) || self.set_loan(spaces, least)
    }

    fn set_loan(&mut self, spaces: &Spaces, loan: usize) -> bool {
        let Spaces {
            eden,
            from,
            to,
            old,
            ..
        } = spaces;
        let (eden_size, survivor_size) = self.limits.split_young(self.limits.young.end - loan);
        if eden.used() > eden_size || from.used().max(to.used()) > survivor_size {
            return false;
        }
        old.region.set_maximum(self.limits.old.end + loan);
        eden.set_maximum(eden_size);
        from.set_maximum(survivor_size);
        to.set_maximum(survivor_size);
        self.borrowed = loan;
        self.young = self
            .young
            .max(self.limits.young.start)
            .min(self.largest_young());
        self.apply(spaces);
        true
    }

    fn largest_young(&self) -> usize {
        self.limits.young.end - self.borrowed
    }

    /// Leaves the old generation as much room as it has objects, which keeps the cost per byte constant.
    pub fn fit_old(&mut self, spaces: &Spaces) {
        let wanted = (2 * spaces.old.used()).next_multiple_of(SPACE_ALIGNMENT);
        self.old = wanted.clamp(self.limits.old.start, spaces.old.region.maximum());
        self.apply(spaces);
    }

    fn resize_young(&mut self, spaces: &Spaces, cost: usize) {
        let eden = spaces.eden.capacity();
        self.cheap_streak = if cost < eden / 1024 {
            self.cheap_streak + 1
        } else {
            0
        };
        if cost > eden / 64 {
            let factor = if cost > eden / 8 { 4 } else { 2 };
            self.young = self
                .young
                .max(self.young_ceiling(spaces).min(self.young * factor));
        } else if self.cheap_streak == CHEAP_STREAK {
            self.halve_young();
        }
    }

    fn halve_young(&mut self) {
        self.young = align_down(self.young / 2)
            .max(self.limits.young.start)
            .min(self.largest_young());
        self.cheap_streak = 0;
    }

    fn young_ceiling(&self, spaces: &Spaces) -> usize {
        let ceiling = self
            .ceiling
            .max(align_down(spaces.old.used() / 4))
            .max(self.young);
        ceiling.min(self.largest_young())
    }

    fn apply(&self, spaces: &Spaces) {
        let (eden, survivor) = self.limits.split_young(align_down(self.young));
        spaces.eden.set_capacity(eden);
        spaces.from.set_capacity(survivor);
        spaces.to.set_capacity(survivor);
        spaces.old.region.set_capacity(self.old);
    }
}
