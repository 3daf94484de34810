//! What a run could not check. A race detector that stays silent about that would be believed wrongly.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::happens_before::clock::{self, LANE_COUNT};
use crate::happens_before::shadow::PLANES;

#[derive(Clone, Copy)]
pub enum Gap {
    OutsideHeap,
    NativeCode,
    NativeArray,
    Initializer,
    ForeignThread,
    Reads,
    Places,
}

/// One bit for each kind.
static NOTED: AtomicU8 = AtomicU8::new(0);

pub fn is_noted(gap: Gap) -> bool {
    NOTED.load(Relaxed) & 1 << gap as u8 != 0
}

pub fn note(gap: Gap) {
    if !is_noted(gap) {
        NOTED.fetch_or(1 << gap as u8, Relaxed);
    }
}

/// Each gap that this run has had, in words.
pub fn all() -> Vec<String> {
    let gaps = [
        (
            is_noted(Gap::OutsideHeap),
            "accesses to memory outside the heap, such as a direct buffer's".into(),
        ),
        (
            is_noted(Gap::NativeCode),
            "the program's native methods".into(),
        ),
        (
            is_noted(Gap::NativeArray),
            "what the JDK's native code did with an array that threads use in no order".into(),
        ),
        (
            is_noted(Gap::Initializer),
            "races with a class initialiser's earlier writes to shared variables of others".into(),
        ),
        (
            is_noted(Gap::ForeignThread),
            "the program's code on a finaliser's, a cleaner's or native code's thread".into(),
        ),
        (
            is_noted(Gap::Reads),
            format!("some reads of a variable that more than {PLANES} threads read in no order"),
        ),
        (
            is_noted(Gap::Places),
            "some accesses by the JDK for the program, as there were too many stacks to keep"
                .into(),
        ),
        (
            clock::lanes_ran_out(),
            format!(
                "some pairs of threads, as more than {LANE_COUNT} that use shared memory had to share clocks"
            ),
        ),
        (
            clock::time_ran_out(),
            "a thread's accesses after it had synchronised 2^32 times".into(),
        ),
    ];
    let found = gaps.into_iter().filter(|(is_found, _)| *is_found);
    found.map(|(_, words)| words).collect()
}
