//! `--step`: decides where the program stops. While the prompt is up, so is every thread stopped.
//!
//! The program's own methods are observed from the start, and a JDK method from its next call after
//! a [`Point`] names it. Invariant: `gate` is the only lock held across a safepoint, and is waited
//! for only in a safe region.

mod commands;
mod completion;
mod expression;
mod frames;
mod goal;
mod memory;
mod points;
mod terminal;

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use interpreter::{Observer, Step};
use parking_lot::{Mutex, RwLock};
use runtime::{Handle, Listener, Method, Thread, Throws, Value, VmStack};

use self::commands::{Prompt, Verdict};
use self::goal::Goal;
use self::points::Point;
use self::terminal::Terminal;
use crate::event::Event;
use crate::listing::Listing;
use crate::output::report;
use crate::style::Ink;
use crate::{program, tables};

/// After Ctrl-C, how long a thread has to reach the program's own code.
const PATIENCE: Duration = Duration::from_millis(200);

pub struct Stepper {
    entry: OnceLock<&'static Method>,
    goal: Mutex<Goal>,
    /// With their numbers.
    points: RwLock<Vec<(u32, Point)>>,
    gate: Mutex<Session>,
    /// The number of the last exception that caused a stop.
    last_thrown: Mutex<u64>,
}

/// What lasts from one stop to the next.
struct Session {
    terminal: Terminal,
    last_command: String,
    last_point: u32,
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
            thread: 0,
        };
        Ok(Box::leak(Box::new(Stepper {
            entry: OnceLock::new(),
            goal: Mutex::new(Goal::Entry),
            points: RwLock::default(),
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
                    points: &self.points,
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
            Goal::Move(way) => way
                .ends_at(cx, step, listing)
                .then(|| way.result(cx, step, listing))?
                .unwrap_or_default(),
            Goal::Entry | Goal::None => return None,
        };
        *goal = Goal::None;
        Some(reason)
    }
}

impl Observer for &'static Stepper {
    fn observes(&self, method: &'static Method) -> bool {
        program::is_own(method.class())
            || self.entry.get() == Some(&method)
            || self
                .points
                .read()
                .iter()
                .any(|(_, point)| point.needs(method))
    }

    fn may_observe_more(&self) -> bool {
        true
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        if self.gate.is_locked() {
            cx.in_safe_region(|| drop(self.gate.lock()));
        }
        if matches!(*self.goal.lock(), Goal::None) && self.points.read().is_empty() {
            return Ok(());
        }
        let listing = Listing::of(step.frame.method);
        let hit = self
            .points
            .read()
            .iter()
            .find_map(|(number, point)| point.hit(*number, cx, step, &listing));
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

    fn thrown(&self, cx: &mut Thread, throwable: Handle) {
        let hit = self
            .points
            .read()
            .iter()
            .find_map(|(number, point)| point.catches(*number, cx, throwable));
        let is_new = |_: &String| {
            let number = tables::number_of(cx.get(throwable));
            std::mem::replace(&mut *self.last_thrown.lock(), number) != number
        };
        if let Some(reason) = hit.filter(is_new) {
            self.stop(cx, reason);
        }
    }

    fn thread_ending(&self, cx: &mut Thread) {
        let mut goal = self.goal.lock();
        if matches!(&*goal, Goal::Move(way) if way.thread == program::thread_id(cx)) {
            *goal = Goal::None;
        }
    }

    fn stale_read(&self, cx: &Thread, variable: &str, seen: Value, latest: Value) {
        let event = Event::stale_read(cx, variable, seen, latest);
        let text = format!("[{}] {}", frames::thread_name(cx), event.text);
        terminal::print(&terminal::style().paint(Ink::Alarm, text));
    }

    fn exiting(&self, status: i32) -> i32 {
        if !self.gate.is_locked() {
            terminal::print(&format!("The program has ended, with status {status}."));
        }
        status
    }
}
