//! `--races`: finds two accesses to one variable, at least one a write, of which neither happens
//! before the other.
//!
//! Each variable remembers its last write and the reads since. Each of those is one word: an epoch,
//! which says whether a later access is ordered after it, and a [`trail`], which describes it. Each
//! access notes itself before it looks at the others, so two that come at once cannot miss each other.

mod gaps;
mod report;
mod summary;
mod trail;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use runtime::{HOOKS, Object, Thread};

use self::gaps::Gap;
use self::report::Access;
pub use self::summary::Summary;
pub use self::trail::note_owner;
use crate::Pattern;
use crate::happens_before::actor::Actor;
use crate::happens_before::clock::{Clock, Epoch};
use crate::happens_before::policy::Origin;
use crate::happens_before::shadow::{self, ArrayUse, Cell, Shadow};
use crate::happens_before::variable::Variable;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn install(ignored: &[Pattern]) {
    IS_ON.store(true, Relaxed);
    report::ignore(ignored);
    HOOKS.listeners.add(&report::Reporter);
}

#[inline]
fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

pub fn note_outside_heap(cx: &Thread, actor: &mut Actor) {
    if is_on() && !gaps::is_noted(Gap::OutsideHeap) && trail::of_program(cx, actor).is_some() {
        gaps::note(Gap::OutsideHeap);
    }
}

/// The JDK's native code is about to read or write some of `array`.
pub fn note_native_use(actor: &mut Actor, array: Object<'_>) {
    if let Some(now) = actor.epoch()
        && is_on()
    {
        let array_use = &shadow::of(array).array_use;
        array_use.is_native.store(true, SeqCst);
        note_array_use(array_use, now, &actor.view.clock);
    }
}

/// Native code can be part of a race only on an array that has two uses in no order.
#[inline]
fn note_array_use(array: &ArrayUse, now: Epoch, clock: &Clock) {
    if !array.is_unordered.load(SeqCst) {
        if array.last.load(Relaxed) == now.bits()
            || clock.knows(Epoch::from_bits(array.last.swap(now.bits(), SeqCst)))
        {
            return;
        }
        array.is_unordered.store(true, SeqCst);
    }
    if array.is_native.load(SeqCst) {
        gaps::note(Gap::NativeArray);
    }
}

/// Checks and notes an access to `count` variables, from `first` on.
#[inline]
pub fn check(
    cx: &Thread,
    actor: &mut Actor,
    origin: Origin,
    first: Variable<'_>,
    count: usize,
    is_write: bool,
) {
    // Lanes are taken at the same moments whether or not races are looked for, since a seed's run depends on them.
    let now = actor.epoch();
    if !is_on() {
        return;
    }
    let Some(now) = now else {
        if origin == Origin::Program {
            gaps::note(Gap::ForeignThread);
        }
        return;
    };
    let shadow = shadow::of(first.holder);
    if first.field.is_none() {
        note_array_use(&shadow.array_use, now, &actor.view.clock);
    }
    let is_now = |record: &AtomicU64| Epoch::from_bits(record.load(Relaxed)) == now;
    let mut trail = None;
    for (cell, index) in shadow.cells(first)[first.index..][..count]
        .iter()
        .zip(first.index..)
    {
        if is_now(&cell.write) || !is_write && cell.reads.iter().any(is_now) {
            continue;
        }
        if trail.is_none() {
            trail = trail::of_program(cx, actor);
        }
        // What the JDK does for itself is not the program's fault.
        if trail.is_none() && origin != Origin::Program {
            return;
        }
        let check = Check {
            clock: &actor.view.clock,
            shadow,
            cell,
            variable: Variable { index, ..first },
            access: Access {
                record: now.bits() | u64::from(trail.unwrap_or(0)),
                is_write,
            },
        };
        match (actor.initializers, is_write) {
            (0, true) => check.write(),
            (0, false) => check.read(),
            _ => check.in_initializer(cx),
        }
    }
}

/// An access to one variable.
struct Check<'a> {
    clock: &'a Clock,
    shadow: &'a Shadow,
    cell: &'a Cell,
    variable: Variable<'a>,
    access: Access,
}

impl Check<'_> {
    #[inline]
    fn is_known(&self, record: u64) -> bool {
        self.clock.knows(Epoch::from_bits(record))
    }

    #[inline]
    fn compare_with(&self, record: u64, is_write: bool) {
        let is_frozen = || self.shadow.frozen.follows(Epoch::from_bits(record));
        if !self.is_known(record) && (self.access.is_write || !is_frozen()) {
            report::race(self.variable, [self.access, Access { record, is_write }]);
        }
    }

    #[inline]
    fn reads(&self) -> impl Iterator<Item = &AtomicU64> {
        let further = self.shadow.further_reads(self.variable.index);
        self.cell.reads.iter().chain(further)
    }

    fn write(&self) {
        self.compare_with(self.cell.write.swap(self.access.record, SeqCst), true);
        let mut places = 0;
        for place in self.reads() {
            let read = place.load(SeqCst);
            if read != 0 {
                places += 1;
                self.compare_with(read, false);
                place.store(0, Relaxed);
            }
        }
        // A read can have been lost only if the cell had overflowed.
        if places > self.cell.reads.len()
            && let Some(lost) = &self.shadow.notes.lock().lost_reads
            && !self.clock.knows_all(lost)
        {
            gaps::note(Gap::Reads);
        }
    }

    /// A read takes the place of one that happens before it, since what races with that races with it too.
    fn read(&self) {
        let record = self.access.record;
        let replace = |place: &AtomicU64| {
            let earlier = place.load(Relaxed);
            self.is_known(earlier)
                && place
                    .compare_exchange(earlier, record, SeqCst, Relaxed)
                    .is_ok()
        };
        if !self.cell.reads.iter().any(replace) {
            let lane = Epoch::from_bits(record).lane();
            let place = self.shadow.further_read(self.variable, lane);
            let earlier = place.swap(record, SeqCst);
            if !self.is_known(earlier) {
                let lost = &mut self.shadow.notes.lock().lost_reads;
                lost.get_or_insert_default().add(Epoch::from_bits(earlier));
            }
        }
        self.compare_with(self.cell.write.load(SeqCst), true);
    }

    /// Whoever uses a class comes after its initialiser, in more ways than are followed. So its accesses
    /// are compared with earlier ones, but not noted for later ones.
    fn in_initializer(&self, cx: &Thread) {
        let write = self.cell.write.load(SeqCst);
        self.compare_with(write, true);
        if !self.access.is_write {
            return;
        }
        let mut was_used = write != 0;
        for read in self.reads().map(|place| place.load(SeqCst)) {
            was_used |= read != 0;
            self.compare_with(read, false);
        }
        let initializing = cx.find_frame(|frame| match frame.method.name {
            "<clinit>" => Some(frame.method.class()),
            _ => None,
        });
        let is_foreign_static = self
            .variable
            .field
            .is_some_and(|field| field.is_static() && Some(field.class()) != initializing);
        if was_used || is_foreign_static {
            gaps::note(Gap::Initializer);
        }
    }
}
