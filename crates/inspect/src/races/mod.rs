//! `--races`: finds two accesses to one variable, at least one a write, of which neither happens
//! before the other.
//!
//! Each variable remembers its last write and two of the reads since. Each of those is one word: an
//! epoch, which says whether a later access is ordered after it, and a [`trail`], which describes it.

mod report;
mod trail;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use runtime::{HOOKS, Thread};

use crate::happens_before::actor::Actor;
use crate::happens_before::clock::Epoch;
use crate::happens_before::policy::Origin;
use crate::happens_before::shadow;
use crate::happens_before::variable::Variable;
use report::Access;
pub use trail::note_owner;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub fn install() {
    IS_ON.store(true, Relaxed);
    HOOKS.listeners.add(&report::Summary);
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
    // Whoever uses a class comes after its initialiser, in more ways than are followed.
    let Some(now) = actor
        .epoch()
        .filter(|_| IS_ON.load(Relaxed) && actor.initializers == 0)
    else {
        return;
    };
    let mut trail = None;
    if origin != Origin::Program {
        // What the JDK does for itself is not the program's fault.
        let Some(found) = trail::of_program(cx, actor) else {
            return;
        };
        trail = Some(found);
    }
    let shadow = shadow::of(first.holder);
    let is_now = |record: &AtomicU64| Epoch::from_bits(record.load(Relaxed)) == now;
    for (cell, index) in shadow.cells(first)[first.index..][..count]
        .iter()
        .zip(first.index..)
    {
        if is_now(&cell.write) || !is_write && cell.reads.iter().any(is_now) {
            continue;
        }
        trail = trail.or_else(|| trail::of_program(cx, actor));
        let record = now.bits() | u64::from(trail.unwrap_or(0));
        let is_known = |earlier: u64| actor.clock.knows(Epoch::from_bits(earlier));
        let race = |earlier, was_write| {
            let accesses = [
                Access { record, is_write },
                Access {
                    record: earlier,
                    is_write: was_write,
                },
            ];
            report::race(Variable { index, ..first }, accesses);
        };
        // Each side notes itself before it looks, so two that come at once cannot miss each other.
        if is_write {
            let write = cell.write.swap(record, SeqCst);
            if !is_known(write) {
                race(write, true);
            }
            for place in &cell.reads {
                let read = place.load(SeqCst);
                if !is_known(read) {
                    race(read, false);
                }
                place.store(0, Relaxed);
            }
        } else {
            let superseded = cell.reads.iter().find(|read| is_known(read.load(Relaxed)));
            superseded
                .unwrap_or(&cell.reads[now.lane() % 2])
                .store(record, SeqCst);
            let write = cell.write.load(SeqCst);
            if !actor.must_see(Epoch::from_bits(write), shadow) {
                race(write, true);
            }
        }
    }
}
