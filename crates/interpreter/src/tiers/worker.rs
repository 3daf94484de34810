//! The thread that optimizes and compiles, while the program runs on.
//!
//! It starts when the first code gets hot, and has no `java.lang.Thread`. It holds up a collection
//! only while it builds a graph, which is when it looks at the heap.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use runtime::{Peer, SpareProcessor, Thread, Unstarted, VmStack, WaitList};

use super::job;
use super::table::{Goal, table};
use crate::settings;
use crate::threaded::Tier;

/// Cranelift and the builder recurse, but not deeply.
const NATIVE_STACK: usize = 4 << 20;
/// On a processor that it shares with other helpers.
const TURN: Duration = Duration::from_millis(2);
/// Compiling takes about so many times as long as optimizing.
const COMPILING_COSTS: u64 = 10;

/// `None` if no thread could be started. Then all code stays as it is.
static WORKER: OnceLock<Option<Arc<Peer>>> = OnceLock::new();
static IS_STARTING: AtomicBool = AtomicBool::new(false);
/// The threads that wait for a job to end.
static WAITERS: WaitList = WaitList::new();
static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

/// The time spent on optimizing and compiling so far.
pub fn compilation_time() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Relaxed))
}

/// Says that `goal` is in the queue. The thread must be at a safepoint.
pub fn wake(cx: &mut Thread, goal: Goal) {
    if !IS_STARTING.swap(true, Relaxed) {
        let peer = cx.in_safe_region(start);
        WORKER.get_or_init(|| peer);
    }
    wake_without_waiting();
    if settings().tiering.waits && cx.in_safe_region(|| WORKER.wait().is_some()) {
        WAITERS.block_until(cx, None, |_| {
            table()
                .histories
                .get(&goal)
                .is_none_or(|history| history.wanted.is_none())
        });
    }
}

pub fn wake_without_waiting() {
    if let Some(Some(worker)) = WORKER.get() {
        worker.wake();
    }
}

fn start() -> Option<Arc<Peer>> {
    let thread = Unstarted::new(VmStack::new(0).ok()?);
    let peer = thread.peer().clone();
    let builder = std::thread::Builder::new()
        .name("optimizer".into())
        .stack_size(NATIVE_STACK);
    builder
        .spawn(move || thread.run(NATIVE_STACK / 2, work))
        .ok()?;
    Some(peer)
}

fn work(cx: &mut Thread) {
    let mut processor = SpareProcessor::new(TURN);
    loop {
        processor.await_turn(cx);
        let Some((goal, tier)) = next_job() else {
            processor.end_turn();
            cx.block_until(None, |_| !table().queue.is_empty());
            continue;
        };
        let started = Instant::now();
        cx.scope(|cx| {
            // Everything that the code will name lasts as long as the method's own class.
            let _keeps_loaded = goal.class().mirror(cx);
            job::run(cx, goal, tier);
        });
        NANOSECONDS.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
        WAITERS.wake_all();
    }
}

/// The hottest, for its cost.
fn next_job() -> Option<(Goal, Tier)> {
    let mut table = table();
    let urgency = |goal: &Goal| {
        let history = &table.histories[goal];
        let heat = u64::from(history.heat) + 1;
        match history.wanted {
            Some(Tier::Compiled) => heat,
            _ => heat * COMPILING_COSTS,
        }
    };
    let (index, _) = table
        .queue
        .iter()
        .enumerate()
        .max_by_key(|(_, goal)| urgency(goal))?;
    let goal = table.queue.swap_remove(index);
    Some((goal, table.histories[&goal].wanted?))
}
