//! Decides what to optimize, from what the running code reports.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Location, Thread};

use super::table::{Goal, History, table};
use super::{job, worker};
use crate::ir::Reason;
use crate::threaded::{Masks, Tier, Translation};
use crate::{Mode, hooks, settings};

/// Baseline code is optimized after 512 calls or 2,048 iterations.
const BASELINE: Masks = Masks {
    calls: 511,
    loops: 2047,
};
/// Optimized code is compiled after 2,048 calls or 8,192 iterations more.
const OPTIMIZED: Masks = Masks {
    calls: 2047,
    loops: 8191,
};
/// With one processor the worker's time is the program's, so a counter must come round this often.
const REPORTS_TO_OPTIMIZE_ALONE: u32 = 2;
const REPORTS_TO_COMPILE_ALONE: u32 = 64;

/// The worker is not started before so many reports, which the shortest programs never make.
const FIRST_REPORTS: u32 = 32;

/// A loop gets code of its own if it goes round so often for each call of its method, or has
/// reported so many times. Else the code of the whole method will come soon enough.
const LONG_LOOP: u32 = 400;
const INSISTENT: u32 = 8;

/// Code is made again after so many deoptimizations, and after four times as many each further time.
const FAILURES: u32 = 4;
/// Compiled code that fails so often while it waits for the compiler is replaced by optimized code.
const FAILURES_IN_A_HURRY: u32 = 500;
/// After so many tries the optimizer stops speculating, and after so many more it stops trying.
pub const SPECULATIVE_TRIES: u32 = 6;
const FURTHER_TRIES: u32 = 6;

#[derive(Clone, Copy)]
pub enum Counter {
    Calls,
    /// `offset` is that of the loop's head. The counts make sense only in baseline code.
    Loop {
        offset: u32,
        iterations: u32,
        calls: u32,
    },
}

pub fn can_compile() -> bool {
    settings().mode == Mode::Compiled && settings().compiler.is_some()
}

/// Whether methods are optimized at their first call, before they have a profile.
pub fn is_eager() -> bool {
    settings().tiering.threshold == Some(1)
}

pub fn masks_of(tier: Tier) -> Option<Masks> {
    match (tier, settings().tiering.threshold) {
        (Tier::Baseline, Some(calls)) => {
            let mask = |count: u32| (count.clamp(1, 1 << 16).next_power_of_two() - 1) as u16;
            Some(Masks {
                calls: mask(calls),
                loops: mask(calls.saturating_mul(4)),
            })
        }
        (Tier::Baseline, None) => Some(BASELINE),
        (Tier::Optimized, _) if can_compile() => Some(OPTIMIZED),
        _ => None,
    }
}

/// A counter of `code` has come round. Returns whether a frame in a loop of it should deoptimize,
/// because better code has taken its place.
pub fn counted(cx: &mut Thread, code: &'static Translation, counter: Counter) -> bool {
    if hooks::watches_accesses() {
        return false;
    }
    if code.tier != Tier::Baseline {
        let goal = Goal::of(code);
        report(cx, goal, |history| {
            let is_due = is_current(history, code) && is_hot_enough(history, Tier::Compiled);
            is_due.then_some(Tier::Compiled)
        });
        return !table()
            .histories
            .get(&goal)
            .is_some_and(|history| is_current(history, code));
    }

    let skips_a_tier = settings().tiering.threshold.is_some() && can_compile();
    let tier = if skips_a_tier {
        Tier::Compiled
    } else {
        Tier::Optimized
    };
    let mut is_method_hot = true;
    if let Counter::Loop {
        offset,
        iterations,
        calls,
    } = counter
    {
        let goal = Goal {
            baseline: code,
            loop_head: Some(offset),
        };
        report(cx, goal, |history| {
            let is_long = iterations / calls.max(1) >= LONG_LOOP || history.heat >= INSISTENT;
            let is_due = (is_long || skips_a_tier) && is_hot_enough(history, tier);
            (history.current.is_none() && is_due).then_some(tier)
        });
        is_method_hot = calls > 1;
    }
    // The bytecode of a method with an intrinsic runs only when that declines.
    if is_method_hot && code.is_current() && !code.tries_leaf {
        let goal = Goal {
            baseline: code,
            loop_head: None,
        };
        report(cx, goal, |history| {
            (history.current.is_none() && is_hot_enough(history, tier)).then_some(tier)
        });
    }
    false
}

fn is_hot_enough(history: &History, tier: Tier) -> bool {
    static IS_ALONE: LazyLock<bool> = LazyLock::new(|| heap::processors() == 1);
    let needed = match tier {
        Tier::Compiled => REPORTS_TO_COMPILE_ALONE,
        _ => REPORTS_TO_OPTIMIZE_ALONE,
    };
    history.heat >= needed || !*IS_ALONE || settings().tiering.threshold.is_some()
}

fn is_current(history: &History, code: &Translation) -> bool {
    history
        .current
        .is_some_and(|(current, _)| std::ptr::eq(current, code))
}

/// Adds to the goal's heat, and queues it if `decide` wants new code for it.
fn report(cx: &mut Thread, goal: Goal, decide: impl FnOnce(&mut History) -> Option<Tier>) {
    static REPORTS: AtomicU32 = AtomicU32::new(0);
    if is_eager() && !table().histories.contains_key(&goal) {
        job::resolve_what_is_loaded(cx, goal.baseline.body.expect("bytecode"));
    }
    let is_queued = record(goal, decide);
    let is_early = REPORTS.load(Relaxed) < FIRST_REPORTS && !settings().tiering.waits;
    let is_due = if is_early {
        REPORTS.fetch_add(1, Relaxed) + 1 == FIRST_REPORTS
    } else {
        is_queued
    };
    if is_due {
        worker::wake(cx, goal);
    }
}

/// Returns whether the goal has been queued.
fn record(goal: Goal, decide: impl FnOnce(&mut History) -> Option<Tier>) -> bool {
    let mut table = table();
    let history = table.histories.entry(goal).or_default();
    history.heat = history.heat.saturating_add(1);
    let Some(mut tier) = decide(history) else {
        return false;
    };
    if history.refused == Some(Tier::Compiled) && history.current.is_none() {
        tier = Tier::Optimized;
    }
    if history.refused.is_some_and(|refused| refused <= tier) {
        return false;
    }
    // What is quicker to make comes first.
    let is_new = history.wanted.is_none();
    history.wanted = Some(history.wanted.map_or(tier, |wanted| wanted.min(tier)));
    if is_new {
        table.queue.push(goal);
    }
    is_new
}

/// `code` is giving up at `site`, for something that new code would cover. The frame has no map
/// there, so this must not stop for a collection.
pub fn deoptimized(code: &'static Translation, site: Location, reason: Reason) {
    log::debug!(
        "{:?} deoptimizes at {site} pc {}: {reason:?}",
        code.method,
        site.pc
    );
    let is_queued = record(Goal::of(code), |history| {
        if !is_current(history, code) {
            return None;
        }
        history.failures = history.failures.saturating_add(1);
        let mut needed = if is_eager() {
            1
        } else {
            FAILURES << (2 * history.retries.min(8))
        };
        if let Reason::Guessed(guess) = reason {
            let wrong = (site.method, site.pc as u16, guess);
            if !history.wrong_guesses.contains(&wrong) {
                history.wrong_guesses.push(wrong);
            }
            needed = needed.min(FAILURES);
        }
        if history.failures < needed || history.retries >= SPECULATIVE_TRIES + FURTHER_TRIES {
            return None;
        }
        let is_urgent = history.failures >= needed + FAILURES_IN_A_HURRY && !is_eager();
        Some(if is_urgent {
            Tier::Optimized
        } else {
            code.tier
        })
    });
    if is_queued {
        worker::wake_without_waiting();
    }
}
