//! The phases of the VM's life. Each function and event belongs to some of them.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Phase {
    /// The agents' `Agent_OnLoad` functions run. There are no classes yet.
    OnLoad,
    /// The class library boots.
    Primordial,
    /// The module system is up, and JNI works.
    Start,
    Live,
    Dead,
}

use Phase::*;

// Sets of phases, with a bit for each.
pub(crate) const ONLOAD: u8 = 1 << OnLoad as u8;
pub(crate) const LIVE: u8 = 1 << Live as u8;
pub(crate) const ONLOAD_OR_LIVE: u8 = ONLOAD | LIVE;
pub(crate) const START_OR_LIVE: u8 = 1 << Start as u8 | LIVE;
pub(crate) const ANY: u8 = u8::MAX;

static CURRENT: AtomicU8 = AtomicU8::new(OnLoad as u8);

impl Phase {
    pub fn current() -> Phase {
        [OnLoad, Primordial, Start, Live, Dead][CURRENT.load(SeqCst) as usize]
    }

    pub fn begin(self) {
        CURRENT.store(self as u8, SeqCst);
    }

    pub fn is_among(self, phases: u8) -> bool {
        phases >> self as u8 & 1 != 0
    }

    /// Its `jvmtiPhase`.
    pub fn code(self) -> i32 {
        [1, 2, 6, 4, 8][self as usize]
    }
}
