//! The table in each class that makes virtual calls fast.
//!
//! [Selecting](crate::loading::selection) a method (JVMS 5.4.6) searches the receiver's supertypes,
//! which is too slow for every call. But the answer depends only on the receiver's class and on the
//! method that the call names. So each such method gets a number, its *selector*, and each class
//! remembers what it has selected for each number.
//!
//! One table serves virtual and interface calls alike. It is an open-addressed hash table from
//! selector to the engine's code, filled as calls happen, so that loading a class builds nothing.
//!
//! Invariants: a table is at most a third full and probes start in its first two thirds, so they
//! never wrap around; an entry's selector is published after its code; and a table that has been
//! outgrown stays readable, for threads that are still probing it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use crate::{Class, Method};

/// Numbers a resolved method as a call names it. Never 0, and never reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Selector(pub u32);

#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) selector: AtomicU32,
    pub(crate) code: AtomicUsize,
}

static EMPTY: [Entry; 1] = [Entry {
    selector: AtomicU32::new(0),
    code: AtomicUsize::new(0),
}];

pub(crate) struct DispatchTable {
    /// The entries' address above the 16-bit mask for a selector, so that both change at once.
    pub(crate) entries: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: &'static [Entry],
    used: usize,
    /// In an interface: the selectors of inherited methods called through it, by their own selector.
    inherited: Vec<(Selector, Selector)>,
}

impl Default for DispatchTable {
    fn default() -> DispatchTable {
        DispatchTable {
            entries: AtomicU64::new((EMPTY.as_ptr() as u64) << 16),
            state: Mutex::default(),
        }
    }
}

/// The selector's entry, or else the free one where it belongs.
#[inline(always)]
fn probe(packed: u64, selector: Selector) -> Result<&'static Entry, &'static Entry> {
    let mut next = ((packed >> 16) as *const Entry)
        .wrapping_add(usize::from(selector.0 as u16 & packed as u16));
    loop {
        // SAFETY: the table is `EMPTY` or owned by the class's arena, and ends in a free entry.
        let entry = unsafe { &*next };
        let found = entry.selector.load(Acquire);
        if found == selector.0 {
            return Ok(entry);
        }
        std::hint::cold_path();
        if found == 0 {
            return Err(entry);
        }
        next = next.wrapping_add(1);
    }
}

fn new_selector() -> Selector {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    Selector(NEXT.fetch_add(1, Relaxed))
}

impl Class {
    /// The cell that holds the code that `selector` selects in this class, once that is known.
    ///
    /// # Safety
    /// Only the engine writes to the cell.
    #[inline(always)]
    pub unsafe fn dispatch(&self, selector: Selector) -> Option<&AtomicUsize> {
        probe(self.dispatch.entries.load(Acquire), selector)
            .ok()
            .map(|entry| &entry.code)
    }

    /// # Safety
    /// `code` is the engine's code for the method that `selector` selects in this class.
    pub unsafe fn remember_dispatch(&self, selector: Selector, code: usize) {
        let fill = |packed, selector: Selector, code| {
            let (Ok(entry) | Err(entry)) = probe(packed, selector);
            entry.code.store(code, Release);
            entry.selector.swap(selector.0, Release) == 0
        };
        let mut state = self.dispatch.state.lock();
        if 3 * state.used == state.entries.len() {
            let capacity = (2 * state.used).max(4);
            let grown: Box<[Entry]> = (0..3 * capacity).map(|_| Entry::default()).collect();
            let grown = self.arena.own(grown, 3 * capacity * size_of::<Entry>());
            let packed =
                (grown.as_ptr() as u64) << 16 | (2 * capacity as u64 - 1).min(u16::MAX.into());
            for entry in state
                .entries
                .iter()
                .filter(|entry| entry.selector.load(Relaxed) != 0)
            {
                fill(
                    packed,
                    Selector(entry.selector.load(Relaxed)),
                    entry.code.load(Acquire),
                );
            }
            self.dispatch.entries.store(packed, Release);
            state.entries = grown;
        }
        state.used += usize::from(fill(self.dispatch.entries.load(Relaxed), selector, code));
    }
}

impl Method {
    /// The selector of calls that name this method through `referenced`.
    #[inline]
    pub fn selector(&self, referenced: &Class) -> Selector {
        if self.selector.load(Relaxed) == 0 {
            _ = self
                .selector
                .compare_exchange(0, new_selector().0, Relaxed, Relaxed);
        }
        let own = Selector(self.selector.load(Relaxed));
        if !referenced.is_interface() || referenced == self.class() {
            return own;
        }
        // A call that finds an entry skips the check that the receiver implements the named interface.
        let inherited = &mut referenced.dispatch.state.lock().inherited;
        match inherited.iter().find(|(method, _)| *method == own) {
            Some(&(_, selector)) => selector,
            None => inherited.push_mut((own, new_selector())).1,
        }
    }
}
