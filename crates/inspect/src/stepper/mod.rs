//! `--step`: decides where the program stops. While the prompt is up, so is every thread stopped.
//!
//! The program's own methods are observed from the start, and a JDK method from its next call after
//! a [`Point`] names it. Invariant: `gate` is the only lock held across a safepoint, and is waited
//! for only in a safe region.

mod commands;
mod expression;
mod frames;
mod memory;
mod points;
mod terminal;

use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use classfile::BasicType;
use interpreter::{Observer, Step};
use parking_lot::{Mutex, RwLock};
use runtime::{Handle, Listener, Method, Thread, Throws, Value, VmStack};

use self::commands::{Prompt, Verdict};
use self::points::Point;
use self::terminal::Terminal;
use crate::datum::Datum;
use crate::listing::Listing;
use crate::style::Ink;
use crate::{program, tables, trace};

/// After Ctrl-C, how long a thread has to reach the program's own code.
const PATIENCE: Duration = Duration::from_millis(200);

/// Where to stop next, besides at the points.
#[derive(Clone, Copy)]
enum Goal {
    /// The first bytecode of the main method.
    Entry,
    None,
    /// Any thread's next bytecode.
    Interrupt,
    Move(Move),
}

#[derive(Clone, Copy)]
struct Move {
    thread: u64,
    unit: Unit,
    /// The frame's address, line and offset at which the last unit ended.
    from: (usize, Option<u16>, u32),
    /// Frames above this address are passed over.
    ceiling: usize,
    count: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Bytecode,
    Line,
    /// A bytecode, after which the returned value is shown.
    Return(BasicType),
}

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
    pub fn new() -> Result<Stepper> {
        Ok(Stepper {
            entry: OnceLock::new(),
            goal: Mutex::new(Goal::Entry),
            points: RwLock::default(),
            gate: Mutex::new(Session {
                terminal: Terminal::open()?,
                last_command: String::new(),
                last_point: 0,
                thread: 0,
            }),
            last_thrown: Mutex::new(0),
        })
    }

    /// Makes Ctrl-C break in. This must follow boot, in which the JDK installs a handler of its own.
    fn take_interrupts(&'static self) {
        let interrupt = move || {
            *self.goal.lock() = Goal::Interrupt;
            std::thread::sleep(PATIENCE);
            // All threads may be blocked, or busy in the JDK.
            if matches!(*self.goal.lock(), Goal::Interrupt) && !self.gate.is_locked() {
                let mut cx = Thread::attach(VmStack::new(0).expect("memory for a stack"), 1 << 20);
                self.stop(&mut cx, "Interrupted".into());
                cx.detach();
            }
        };
        if let Err(error) = ctrlc::set_handler(interrupt) {
            crate::report(format_args!("warning: Ctrl-C will not break in: {error}"));
        }
    }

    /// Shows the prompt until the user lets the program go on.
    fn stop(&self, cx: &mut Thread, reason: String) {
        let mut session = cx.in_safe_region(|| self.gate.lock());
        if cx.stack.frame != 0 {
            session.thread = cx.peer.id;
        }
        let (mut notice, mut frame) = (Some(reason), None);
        let goal = loop {
            let verdict = cx.stop_the_world(|cx, world| {
                Prompt { cx, world, session: &mut session, points: &self.points, frame: &mut frame }
                    .run(notice.take())
            });
            match verdict {
                Verdict::Resume(goal) => break goal,
                Verdict::Collect(cause) => {
                    cx.collect(cause);
                    terminal::print(&trace::last_collection().0);
                }
            }
        };
        *self.goal.lock() = goal;
    }

    /// The reason to stop at this step, if it is the goal.
    fn reaches_goal(&self, cx: &Thread, step: Step, listing: &Listing) -> Option<String> {
        let mut goal = self.goal.lock();
        let (method, pc) = (step.frame.method, step.frame.pc);
        let reason = match &mut *goal {
            Goal::None => return None,
            Goal::Interrupt => "Interrupted".into(),
            Goal::Entry => {
                let is_main = || program::is_own(method.class()) && method.name == "main";
                self.entry.get().map_or_else(is_main, |entry| *entry == method).then_some(())?;
                "Stopped at the first bytecode. Type `help` for the commands.".into()
            }
            Goal::Move(Move { thread, ceiling, .. })
                if *thread != cx.peer.id || step.address() > *ceiling =>
            {
                return None;
            }
            Goal::Move(Move { unit, from, count, ceiling, .. }) => {
                let here = (step.address(), listing.op(pc).line, pc);
                let before = std::mem::replace(from, here);
                // A jump back within one line starts it anew.
                if *unit == Unit::Line
                    && here.1.is_some()
                    && (here.0, here.1) == (before.0, before.1)
                    && pc > before.2
                {
                    return None;
                }
                if *ceiling != usize::MAX {
                    *ceiling = here.0;
                }
                *count -= 1;
                (*count == 0).then_some(())?;
                let is_after_call = || pc > 0 && listing.code.handlers().all(|entry| entry.handler != pc);
                let top =
                    step.stack(cx).map(|slot| Datum(slot, BasicType::Int)).rfind(|value| value.is_value());
                match (*unit, top) {
                    (Unit::Return(declared), Some(Datum(value, _)))
                        if declared != BasicType::Void && is_after_call() =>
                    {
                        format!("Returned {}", Datum(value, declared).brief(cx))
                    }
                    _ => String::new(),
                }
            }
        };
        *goal = Goal::None;
        Some(reason)
    }
}

/// The stepper's threads need it for good.
pub struct Installed(pub &'static Stepper);

impl Observer for Installed {
    fn observes(&self, method: &'static Method) -> bool {
        let Stepper { entry, points, .. } = self.0;
        program::is_own(method.class())
            || entry.get() == Some(&method)
            || points.read().iter().any(|(_, point)| point.needs(method))
    }

    fn may_observe_more(&self) -> bool {
        true
    }

    fn step(&self, cx: &mut Thread, step: Step) -> Throws<()> {
        let stepper = self.0;
        if stepper.gate.is_locked() {
            cx.in_safe_region(|| drop(stepper.gate.lock()));
        }
        if matches!(*stepper.goal.lock(), Goal::None) && stepper.points.read().is_empty() {
            return Ok(());
        }
        let listing = Listing::of(step.frame.method);
        let hit =
            stepper.points.read().iter().find_map(|(number, point)| point.hit(*number, cx, step, &listing));
        if let Some(reason) = hit.or_else(|| stepper.reaches_goal(cx, step, &listing)) {
            stepper.stop(cx, reason);
        }
        Ok(())
    }
}

impl Listener for Installed {
    fn launching(&self, _: &mut Thread, entry: &'static Method) {
        if !program::is_source_launcher(entry) {
            self.0.entry.get_or_init(|| entry);
        }
        self.0.take_interrupts();
    }

    fn thrown(&self, cx: &mut Thread, throwable: Handle) {
        let hit =
            self.0.points.read().iter().find_map(|(number, point)| point.catches(*number, cx, throwable));
        let is_new = |_: &String| {
            let number = tables::number_of(cx.get(throwable));
            std::mem::replace(&mut *self.0.last_thrown.lock(), number) != number
        };
        if let Some(reason) = hit.filter(is_new) {
            self.0.stop(cx, reason);
        }
    }

    fn thread_ending(&self, cx: &mut Thread) {
        let mut goal = self.0.goal.lock();
        if matches!(*goal, Goal::Move(Move { thread, .. }) if thread == cx.peer.id) {
            *goal = Goal::None;
        }
    }

    fn stale_read(&self, cx: &Thread, variable: &str, seen: Value, latest: Value) {
        let [seen, latest] = [seen, latest].map(|value| Datum::of(cx, value, BasicType::Int).brief(cx));
        let text = format!("[{}] {}", frames::thread_name(cx), trace::stale_text(variable, &seen, &latest));
        terminal::print(&terminal::style().paint(Ink::Alarm, text));
    }

    fn exiting(&self, status: i32) -> i32 {
        if !self.0.gate.is_locked() {
            terminal::print(&format!("The program has ended, with status {status}."));
        }
        status
    }
}
