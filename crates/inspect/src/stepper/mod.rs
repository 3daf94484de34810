//! `--step`: decides where the program stops. While the prompt is up, so is every thread stopped.
//!
//! The program's own methods are observed from the start, and a JDK method from its next call after
//! a [point](points) names it. Invariant: `gate` is the only lock held across a safepoint, and is waited
//! for only in a safe region.

mod commands;
mod completion;
mod condition;
mod expression;
mod frames;
mod goal;
mod layout;
mod lines;
mod memory;
#[expect(unsafe_code)]
mod past;
mod points;
mod prompt;
mod terminal;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::Result;
use heap::{Collection, Ref};
use interpreter::{Observer, Step};
use parking_lot::{Mutex, RwLock};
use runtime::{Class, Handle, Listener, Method, Thread, Throws, VmStack};

use self::goal::{Goal, Move};
use self::past::Past;
use self::points::SetPoint;
use self::prompt::{Prompt, Verdict};
use self::terminal::Terminal;
use crate::event::{Audience, Event};
use crate::listing::Listing;
use crate::output::report;
use crate::style::Ink;
use crate::{program, tables};

/// After Ctrl-C, how long a thread has to reach the program's own code.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Stepper {
    entry: OnceLock<&'static Method>,
    goal: Mutex<Goal>,
    points: RwLock<Vec<SetPoint>>,
    past: Mutex<Past>,
    gate: Mutex<Session>,
    /// The number of the last exception that caused a stop.
    last_thrown: Mutex<u64>,
}

/// What lasts from one stop to the next.
struct Session {
    terminal: Terminal,
    last_command: String,
    last_point: u32,
    /// The values to show at each stop, with their numbers.
    displays: Vec<(u32, String)>,
    last_display: u32,
    /// The thread that stopped last.
    thread: u64,
}

impl Stepper {
    /// It lasts for good, since Ctrl-C may call on it at any time.
    pub fn new() -> Result<&'static Stepper> {
        let session = Session {
            terminal: Terminal::open()?,
            last_command: String::new(),
            last_point: 0,
            displays: Vec::new(),
            last_display: 0,
            thread: 0,
        };
        Ok(Box::leak(Box::new(Stepper {
            entry: OnceLock::new(),
            goal: Mutex::new(Goal::Entry),
            points: RwLock::default(),
            past: Mutex::default(),
            gate: Mutex::new(session),
            last_thrown: Mutex::new(0),
        })))
    }

    /// Makes Ctrl-C break in. This must follow boot, in which the JDK installs a handler of its own.
    fn take_interrupts(&'static self) {
        let interrupt = move || {
            *self.goal.lock() = Goal::Interrupt;
            std::thread::sleep(PATIENCE);
            // All threads may be blocked, or busy in the JDK.
            if matches!(*self.goal.lock(), Goal::Interrupt) && !self.gate.is_locked() {
                let stack = VmStack::new(0).expect("memory for a stack");
                Thread::while_attached(stack, 1 << 20, |cx| self.stop(cx, "Interrupted".into()));
            }
        };
        if let Err(error) = ctrlc::set_handler(interrupt) {
            report(format_args!("warning: Ctrl-C will not break in: {error}"));
        }
    }

    /// Shows the prompt until the user lets the program go on.
    fn stop(&self, cx: &mut Thread, reason: String) {
        let mut session = cx.in_safe_region(|| self.gate.lock());
        if cx.stack().frame != 0 {
            session.thread = cx.peer().id;
        }
        let (mut notice, mut depth) = (Some(reason), None);
        let goal = loop {
            let verdict = cx.stop_the_world(|cx, world| {
                Prompt {
                    cx,
                    world,
                    session: &mut session,
                    stepper: self,
                    looked_back: 0,
                    depth: &mut depth,
                }
                .run(notice.take())
            });
            match verdict {
                Verdict::Resume(goal) => break goal,
                Verdict::Collect(cause) => {
                    cx.collect(cause);
                    terminal::print(&Event::last_collection().text);
                }
            }
        };
        *self.goal.lock() = goal;
        // New points, or a place to run to, may need other methods observed.
        interpreter::reconsider_observed(cx);
    }

    /// The reason to stop at a point. `reached` gives one for each point that has been reached.
    fn reaches_point(
        &self,
        cx: &Thread,
        reached: impl Fn(&SetPoint) -> Option<String>,
    ) -> Option<String> {
        // Each point counts its own ignored stops, so all are asked.
        let points = self.points.read();
        let reasons = points
            .iter()
            .filter_map(|set| set.confirm(cx, reached(set)?));
        let reason = reasons.reduce(|first, next| format!("{first}\n{next}"))?;
        if let Goal::Pass(count @ 1..) = &mut *self.goal.lock() {
            *count -= 1;
            return None;
        }
        Some(reason)
    }

    /// The reason to stop at this step, if it is the goal.
    fn reaches_goal(&self, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        let mut goal = self.goal.lock();
        let method = step.frame.method;
        let is_main = || program::is_own(method.class()) && method.name == "main";
        let reason = match &mut *goal {
            Goal::Interrupt => "Interrupted".into(),
            Goal::Entry
                if self
                    .entry
                    .get()
                    .map_or_else(is_main, |entry| *entry == method) =>
            {
                "Stopped at the first bytecode. Type `help` for the commands.".into()
            }
            Goal::Move(way) => {
                if !way.ends_at(cx, step, listing) {
                    return None;
                }
                way.result(cx, step, listing).unwrap_or_default()
            }
            Goal::Entry | Goal::None | Goal::Pass(_) => return None,
        };
        *goal = Goal::None;
        Some(reason)
    }
}

impl Observer for &'static Stepper {
    fn observes(&self, method: &'static Method) -> bool {
        program::is_own(method.class())
            || self.entry.get() == Some(&method)
            || self.points.read().iter().any(|set| set.point.needs(method))
            || matches!(&*self.goal.lock(), Goal::Move(Move { target: Some(it), .. }) if it.needs(method))
    }

    fn may_observe_more(&self) -> bool {
        true
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        if self.gate.is_locked() {
            cx.in_safe_region(|| drop(self.gate.lock()));
        }
        self.past.lock().record(cx, step);
        if matches!(*self.goal.lock(), Goal::None) && self.points.read().is_empty() {
            return Ok(());
        }
        let listing = Listing::of(step.frame.method);
        let hit = cx.scope(|cx| self.reaches_point(cx, |set| set.point.hit(cx, step, &listing)));
        if let Some(reason) = hit.or_else(|| self.reaches_goal(cx, step, &listing)) {
            self.stop(cx, reason);
        }
        Ok(())
    }
}

impl Listener for &'static Stepper {
    fn launching(&self, _: &mut Thread, entry: &'static Method) {
        if !program::is_source_launcher(entry) {
            self.entry.get_or_init(|| entry);
        }
        self.take_interrupts();
    }

    fn class_loaded(&self, _: &Thread, class: &'static Class) {
        for set in self.points.read().iter() {
            if set.is_pending.load(Relaxed) && class.methods().iter().any(|it| set.point.needs(it))
            {
                set.is_pending.store(false, Relaxed);
            }
        }
    }

    fn thrown(&self, cx: &mut Thread, throwable: Handle) {
        let catches = |set: &SetPoint| set.point.catches(cx, throwable);
        if !self.points.read().iter().any(|set| catches(set).is_some()) {
            return;
        }
        // Unwinding starts again after each native frame.
        let number = tables::number_of(cx.get(throwable));
        if std::mem::replace(&mut *self.last_thrown.lock(), number) != number
            && let Some(reason) = self.reaches_point(cx, catches)
        {
            self.stop(cx, reason);
        }
    }

    fn objects_moved(&self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        self.past.lock().follow(collection, forward);
    }

    fn thread_ending(&self, cx: &mut Thread) {
        let mut goal = self.goal.lock();
        if matches!(&*goal, Goal::Move(way) if way.thread == program::thread_id(cx)) {
            *goal = Goal::None;
        }
    }

    fn exiting(&self, status: i32) -> i32 {
        if !self.gate.is_locked() {
            for set in self
                .points
                .read()
                .iter()
                .filter(|it| it.is_pending.load(Relaxed))
            {
                let (number, point) = (set.number, &set.point);
                terminal::print(&format!(
                    "Point {number} was never set: no class that loaded has {point}."
                ));
            }
            terminal::print(&format!("The program has ended, with status {status}."));
        }
        status
    }
}

impl Audience for &'static Stepper {
    fn hear(&self, cx: &Thread, event: &Event) {
        let ink = match event.kind {
            "stale" => Ink::Alarm,
            // A running program may synchronise millions of times.
            _ if matches!(*self.goal.lock(), Goal::Move(_)) => Ink::Event,
            _ => return,
        };
        let text = format!("[{}] {}", frames::thread_name(cx), event.text);
        terminal::print(&terminal::style().paint(ink, text));
    }
}
