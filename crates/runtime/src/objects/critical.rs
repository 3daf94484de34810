//! Critical sections, in which native code holds a pointer into the heap, so that nothing may move.
//!
//! A collection waits for the sections to end, and new ones wait for it. It waits with the world
//! running, so nothing else is held up. A section may in turn be waiting for the thread that wants
//! the collection, or be that thread's own, so after a while the collection goes ahead without
//! moving anything.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use crate::{Thread, WaitList, World};

const PATIENCE: Duration = Duration::from_millis(100);

/// The threads that are in a section. It changes only while the world runs.
static INSIDE: AtomicUsize = AtomicUsize::new(0);
/// The threads that want a collection.
static COLLECTORS: AtomicUsize = AtomicUsize::new(0);
/// Whether a collection has given up on the present sections, so that the next need not wait.
static IS_OVERDUE: AtomicBool = AtomicBool::new(false);
/// The threads that wait for either count to reach 0.
static WAITERS: WaitList = WaitList::new();

pub(super) fn is_heap_free() -> bool {
    INSIDE.load(SeqCst) == 0
}

impl Thread {
    /// Sections nest. Objects may move during this call, but not after it.
    pub fn enter_critical_section(&mut self) {
        if self.critical_sections == 0 {
            WAITERS.block_until(self, None, |_| COLLECTORS.load(SeqCst) == 0);
            INSIDE.fetch_add(1, SeqCst);
        }
        self.critical_sections += 1;
    }

    pub fn leave_critical_section(&mut self) {
        if self.critical_sections == 1 && INSIDE.fetch_sub(1, SeqCst) == 1 {
            IS_OVERDUE.store(false, SeqCst);
            if COLLECTORS.load(SeqCst) > 0 {
                WAITERS.wake_all();
            }
        }
        self.critical_sections = self.critical_sections.saturating_sub(1);
    }

    /// Stops the world outside any section. Fails in a section of this thread's own, and if it
    /// `may_give_up`, also once another's has lasted too long.
    pub(crate) fn stop_for_collection<R>(
        &mut self,
        may_give_up: bool,
        body: impl Fn(&Thread, &World) -> R,
    ) -> Option<R> {
        if self.critical_sections > 0 {
            return None;
        }
        COLLECTORS.fetch_add(1, SeqCst);
        let mut result = None;
        while result.is_none() && self.await_free_heap(may_give_up) {
            // Another thread may have read `COLLECTORS` before it was raised, and entered a section since.
            self.stop_the_world(|cx, world| {
                if is_heap_free() {
                    result = Some(body(cx, world));
                }
            });
        }
        if COLLECTORS.fetch_sub(1, SeqCst) == 1 {
            WAITERS.wake_all();
        }
        result
    }

    /// Returns false if it gave up.
    fn await_free_heap(&mut self, may_give_up: bool) -> bool {
        let patience = if !may_give_up {
            None
        } else if IS_OVERDUE.load(SeqCst) {
            Some(Duration::ZERO)
        } else {
            Some(PATIENCE)
        };
        let is_free = WAITERS.block_until(self, patience, |_| is_heap_free());
        if !is_free {
            IS_OVERDUE.store(true, SeqCst);
        }
        is_free
    }
}
