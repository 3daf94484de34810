//! `--schedule=SEED` and `--explore=N`: runs in which a seed makes every choice.
//!
//! Threads take turns ([`turns`]), and plain reads may be stale ([`memory`]). Choices are made only
//! at bytecodes and at blocking, so the engine, the trace and the stepper do not change a run. None is
//! made before the program starts, so all seeds can share one booted VM ([`explore`]). The
//! [`choices`] of a run can be written down, and whittled away to an [`account`] of its outcome.

mod account;
mod choices;
mod explore;
pub mod memory;
mod runs;
mod turns;
mod watchdog;
pub mod working_memory;

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use runtime::{Class, HOOKS, Listener, Method, Peer, Scheduler, Spawn, Thread};
use serde_json::json;

use crate::event::{self, Event};
use crate::happens_before::is_housekeeper;
use crate::happens_before::policy::Origin;
use crate::output::report;
use crate::{Config, locks, program};
use choices::Plan;
use explore::Exploration;
use turns::{State, Turns};

/// Says which threads wait for each other, and if the flag is set and none do, where all are waiting.
pub type DescribeDeadlock = fn(&mut Thread, bool) -> String;

const DEADLOCK_STATUS: i32 = 67;
/// Where the wall clock starts: 2025-01-01T00:00:00Z.
const FIRST_DAY: Duration = Duration::from_secs(1_735_689_600);

struct Seeded {
    turns: Mutex<Turns>,
    seed: u64,
    exploration: Option<Exploration>,
    /// Threads that were started before the program was; `None` once it has been.
    deferred: Mutex<Option<Vec<Spawn>>>,
    describe_deadlock: DescribeDeadlock,
}

static SEEDED: OnceLock<Seeded> = OnceLock::new();

pub fn install(config: &Config, describe_deadlock: DescribeDeadlock) {
    let seeded = SEEDED.get_or_init(|| Seeded {
        turns: Mutex::new(Turns::new()),
        seed: config.schedule.unwrap_or(1),
        exploration: Exploration::of(config),
        deferred: Mutex::new(Some(Vec::new())),
        describe_deadlock,
    });
    HOOKS.scheduler.get_or_init(|| seeded);
    HOOKS.listeners.add(seeded);
}

#[inline]
pub fn is_on() -> bool {
    SEEDED.get().is_some()
}

/// Code of `origin` is about to do something that other threads could see, so another may go first.
#[inline]
pub fn step(cx: &mut Thread, origin: Origin) {
    if let Some(seeded) = SEEDED.get() {
        let mut turns = seeded.turns.lock();
        if turns.step(cx, origin) {
            seeded.give_way(cx, turns, State::Ready);
        }
    }
}

impl Seeded {
    /// Lets the seed choose, from here on.
    fn start(&'static self, cx: &Thread) {
        static START: Once = Once::new();
        START.call_once(|| {
            let plan = match self.exploration {
                // SAFETY: Java threads are still in `deferred`, and tools with threads cannot be combined with
                // exploring. The one other thread waits for signals, which a child does not hand to it.
                Some(exploration) => unsafe { exploration.fork_runs(self.seed) },
                None => Plan::Seed(self.seed),
            };
            cx.peer().os_id.store(std::process::id() as i32, Relaxed);
            self.turns.lock().start(cx, plan);
            let spawns = self.deferred.lock().take().into_iter().flatten();
            let watchdog: Spawn = Box::new(|| watchdog::spawn(&self.turns));
            if let Err(error) = spawns.chain([watchdog]).try_for_each(|spawn| spawn()) {
                report(format_args!("error: cannot start a thread: {error}"));
                runtime::exit(1);
            }
        });
    }

    /// Takes on `state`, and returns when it is this thread's turn again.
    fn give_way(&self, cx: &mut Thread, mut turns: MutexGuard<'_, Turns>, state: State) {
        let id = cx.peer().id;
        // A cycle may be left to stand for a while: some programs time out, or look for it themselves.
        let is_audit_due = state != State::Ended && turns.is_new_minute();
        if is_audit_due {
            MutexGuard::unlocked(&mut turns, || self.report_deadlock(cx, false));
        }
        if turns.give_way(id, state).is_err() {
            drop(turns);
            return self.report_deadlock(cx, true);
        }
        account::describe_switch(cx, &mut turns, state);
        let has_turn = state == State::Ended || turns.is_turn_of(id);
        drop(turns);
        if !has_turn {
            cx.in_safe_region(|| turns::wait(&self.turns, id));
        }
    }

    /// False for a thread from outside, which takes no turns.
    fn give_way_if_listed(&self, cx: &mut Thread, state: State) -> bool {
        let turns = self.turns.lock();
        let is_listed = turns.has(cx.peer().id);
        if is_listed {
            self.give_way(cx, turns, state);
        }
        is_listed
    }

    fn report_deadlock(&self, cx: &mut Thread, is_stuck: bool) {
        let text = (self.describe_deadlock)(cx, is_stuck);
        if is_stuck || !text.is_empty() {
            let which = if is_stuck {
                "no thread can"
            } else {
                "some threads can never"
            };
            event::announce(cx, || {
                Event::new("deadlock", format!("deadlock: {which} go on"), json!({}))
            });
            let locks = cx.stop_the_world(locks::describe);
            let text = format!("Deadlock: {which} go on.\n{}\n\n{locks}", text.trim_end());
            report(text.trim_end());
            runtime::exit(DEADLOCK_STATUS);
        }
    }
}

fn start(cx: &Thread) {
    SEEDED.get().expect("installed").start(cx);
}

impl Scheduler for Seeded {
    fn now(&self) -> Duration {
        self.turns.lock().now
    }

    fn wall_clock(&self) -> Duration {
        FIRST_DAY + self.now()
    }

    fn spawn(&self, spawn: Spawn) -> io::Result<()> {
        match &mut *self.deferred.lock() {
            Some(deferred) => deferred.push(spawn),
            None => spawn()?,
        }
        Ok(())
    }

    fn block(&self, cx: &mut Thread, deadline: Option<Duration>) -> bool {
        // An agent or a class loader may need other threads before the program starts.
        if cx.peer().id == turns::MAIN {
            start(cx);
        }
        self.give_way_if_listed(cx, State::waiting_until(deadline))
    }

    fn wake(&self, peer: &Peer) {
        self.turns.lock().wake(peer.id);
    }

    fn may_switch(&self, cx: &mut Thread) {
        step(cx, Origin::Program);
    }

    fn switch(&self, cx: &mut Thread) {
        self.give_way_if_listed(cx, State::Yielding);
    }

    fn detaching(&self, cx: &mut Thread) {
        self.give_way_if_listed(cx, State::Ended);
    }
}

impl Listener for Seeded {
    fn exiting(&self, status: i32) -> i32 {
        self.turns.lock().chooser.tell_parent();
        status
    }

    fn launching(&self, cx: &mut Thread, _: &'static Method) {
        if program::has_started() {
            start(cx);
        }
    }

    fn class_initializing(&self, cx: &Thread, _: &'static Class) {
        if program::has_started() {
            start(cx);
        }
    }

    fn thread_starting(&self, cx: &Thread, child: &Peer) {
        let thread = cx
            .object_in(&child.object)
            .expect("a thread that has not ended");
        let name = program::name_of(thread);
        let is_cleaner = is_housekeeper(thread) && name.contains("Cleaner");
        self.turns.lock().add(child.id, name, is_cleaner);
    }

    fn thread_started(&self, cx: &mut Thread) {
        let id = cx.peer().id;
        self.turns.lock().introduce(cx.peer().clone());
        cx.in_safe_region(|| turns::wait(&self.turns, id));
    }
}
