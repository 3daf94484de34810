//! What is on record about hot code. One lock guards it all, and is never held across a safepoint.
//!
//! Invariant: nothing here outlives its class. A full collection takes out what it unloads.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use parking_lot::{Mutex, MutexGuard};
use runtime::{Class, Method};
use rustc_hash::FxHashMap;

use super::hierarchy::Hierarchy;
use crate::ir::Guess;
use crate::threaded::{Tier, Translation};

/// Something that can be optimized: a whole method, or one of its loops while that runs.
#[derive(Clone, Copy)]
pub struct Goal {
    pub baseline: &'static Translation,
    /// The offset of the loop's head in the baseline code.
    pub loop_head: Option<u32>,
}

impl Goal {
    /// The goal that optimized code was made for.
    pub fn of(optimized: &Translation) -> Goal {
        let (baseline, loop_head) = optimized.origin().expect("optimized code");
        Goal {
            baseline,
            loop_head,
        }
    }

    pub fn class(self) -> &'static Class {
        self.baseline.method.class()
    }

    fn key(self) -> (usize, Option<u32>) {
        (std::ptr::from_ref(self.baseline) as usize, self.loop_head)
    }
}

impl PartialEq for Goal {
    fn eq(&self, other: &Goal) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Goal {}

impl Hash for Goal {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

#[derive(Default)]
pub struct History {
    /// The optimized code that is in use, and its number of statements.
    pub current: Option<(&'static Translation, usize)>,
    /// What it is in the queue for, or being worked on for.
    pub wanted: Option<Tier>,
    /// How often its counters have reported since its code last changed.
    pub heat: u32,
    /// How often the current code has deoptimized for something that a new one would cover.
    pub failures: u32,
    /// How often it has been made again for that reason.
    pub retries: u32,
    pub wrong_guesses: Vec<(&'static Method, u16, Guess)>,
    /// The lowest tier that has turned out to be impossible.
    pub refused: Option<Tier>,
}

/// What one piece of optimized code counts on.
#[derive(Default)]
pub struct Assumptions {
    /// It does what these methods' bodies do, and no tool observes them.
    pub methods: Vec<&'static Method>,
    /// Each instance of the class selects, for the first method, the second.
    pub selections: Vec<(&'static Class, &'static Method, &'static Method)>,
}

#[derive(Default)]
pub struct Table {
    pub histories: FxHashMap<Goal, History>,
    pub queue: Vec<Goal>,
    /// All optimized code that a frame may still be running.
    pub valid: Vec<(&'static Translation, Assumptions)>,
    pub hierarchy: Hierarchy,
    /// Counts the changes of methods and of observers, so that a job can tell if it is out of date.
    pub changes: u64,
    /// The first translations that have been replaced, for the frames that are still in them.
    pub retired: Vec<&'static Translation>,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

pub fn table() -> MutexGuard<'static, Table> {
    TABLE.lock()
}

pub fn classes_unloading(stays: &dyn Fn(&Class) -> bool) {
    let mut table = table();
    table.histories.retain(|goal, _| stays(goal.class()));
    table.queue.retain(|goal| stays(goal.class()));
    table.valid.retain(|(code, _)| stays(code.method.class()));
    table.retired.retain(|code| stays(code.method.class()));
    table.hierarchy.retain(stays);
}
