//! The thread dump that SIGQUIT prints, in HotSpot's layout, which dump analysers read.

use std::fmt::{self, Write as _};
use std::io::Write as _;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Class, Handle, Thread, ThreadStatus, class, field};

use super::snapshot::{self, Detail, Snapshot, is_parked};
use crate::threads;

/// Prints every thread's stack, and any deadlock, on standard output. Needs no room in the heap.
pub(crate) fn thread_dump(cx: &mut Thread) {
    let text = describe_threads(cx, false);
    _ = cx.in_safe_region(|| std::io::stdout().write_all(text.as_bytes()));
}

/// The same as text. Listing the `java.util.concurrent` locks of each thread walks the heap.
pub fn describe_threads(cx: &mut Thread, with_synchronizers: bool) -> String {
    cx.scope(|cx| {
        Dump {
            threads: snapshot::take(
                cx,
                Detail {
                    synchronizers: with_synchronizers,
                    ..Detail::STACKS
                },
            ),
            cx,
            shows_addresses: true,
            shows_synchronizers: with_synchronizers,
        }
        .to_string()
    })
}

/// The cycles of threads that wait for each other's locks, in the same words on every run. If there
/// are none but the VM `is_stuck`, the stacks of the threads that keep it from ending.
pub fn describe_deadlock(cx: &mut Thread, is_stuck: bool) -> String {
    cx.scope(|cx| {
        let dump = Dump {
            threads: snapshot::take(cx, Detail::STACKS),
            cx,
            shows_addresses: false,
            shows_synchronizers: false,
        };
        let cycles = snapshot::deadlocks(cx, &dump.threads, true);
        let text = fmt::from_fn(|f| {
            for cycle in &cycles {
                dump.deadlock(f, cycle.iter().map(|index| &dump.threads[*index]))?;
            }
            let is_shown = |thread: &&Snapshot| {
                !thread.frames.is_empty() && !threads::is_daemon(cx.get(thread.object))
            };
            if is_stuck && cycles.is_empty() {
                for thread in dump.threads.iter().filter(is_shown) {
                    writeln!(f, "{}:", dump.name(thread.object))?;
                    dump.stack(f, thread)?;
                }
            }
            Ok(())
        });
        text.to_string()
    })
}

struct Dump<'a> {
    threads: Vec<Snapshot>,
    shows_addresses: bool,
    shows_synchronizers: bool,
    cx: &'a Thread,
}

impl fmt::Display for Dump<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "Full thread dump minijvm ({} {}):\n",
            env!("CARGO_PKG_VERSION"),
            crate::config().compilation.mode.name()
        )?;
        for thread in &self.threads {
            self.header(f, thread)?;
            self.stack(f, thread)?;
            if self.shows_synchronizers {
                self.synchronizers(f, thread)?;
            }
            writeln!(f)?;
        }
        let cycles = snapshot::deadlocks(self.cx, &self.threads, true);
        for cycle in &cycles {
            self.deadlock(f, cycle.iter().map(|index| &self.threads[*index]))?;
        }
        match cycles.len() {
            0 => Ok(()),
            1 => writeln!(f, "Found 1 deadlock.\n"),
            count => writeln!(f, "Found {count} deadlocks.\n"),
        }
    }
}

impl Dump<'_> {
    /// In quotes, and on one line whatever it holds.
    fn name(&self, thread: Handle) -> String {
        let name = self
            .cx
            .get(thread)
            .reference(field!("java/lang/Thread", "name"));
        let mut quoted = String::from('"');
        for c in name.map(|name| name.to_name()).unwrap_or_default().chars() {
            _ = if c.is_control() {
                write!(quoted, "{}", c.escape_default())
            } else {
                quoted.write_char(c)
            };
        }
        quoted + "\""
    }

    fn lock(&self, lock: Handle) -> String {
        let object = self.cx.get(lock);
        let is_mirror = class!("java/lang/Class").includes(object.class());
        let of = if is_mirror {
            format!(" for {}", Class::of_mirror(object))
        } else {
            String::new()
        };
        match self.shows_addresses {
            true => format!("<{:#018x}> (a {}{of})", object.address(), object.class()),
            false => format!("(a {}{of})", object.class()),
        }
    }

    fn header(&self, f: &mut fmt::Formatter, thread: &Snapshot) -> fmt::Result {
        let (doing, state) = match thread.status {
            ThreadStatus::Runnable => ("runnable", "RUNNABLE"),
            ThreadStatus::Sleeping => ("waiting on condition", "TIMED_WAITING (sleeping)"),
            ThreadStatus::Waiting => ("in Object.wait()", "WAITING (on object monitor)"),
            ThreadStatus::TimedWaiting => ("in Object.wait()", "TIMED_WAITING (on object monitor)"),
            ThreadStatus::Parked => ("waiting on condition", "WAITING (parking)"),
            ThreadStatus::TimedParked => ("waiting on condition", "TIMED_WAITING (parking)"),
            ThreadStatus::Blocked => ("waiting for monitor entry", "BLOCKED (on object monitor)"),
        };
        let object = self.cx.get(thread.object);
        let daemon = if threads::is_daemon(object) {
            " daemon"
        } else {
            ""
        };
        let (id, priority) = (threads::id_of(object), threads::priority(object));
        write!(
            f,
            "{} #{id}{daemon} prio={priority}",
            self.name(thread.object)
        )?;
        writeln!(
            f,
            " tid={:#018x} nid={:#x} {doing}",
            thread.peer.id,
            thread.peer.os_id.load(Relaxed)
        )?;
        writeln!(f, "   java.lang.Thread.State: {state}")
    }

    fn stack(&self, f: &mut fmt::Formatter, thread: &Snapshot) -> fmt::Result {
        let mut monitors = thread
            .monitors
            .iter()
            .filter(|(_, entered)| entered.is_some())
            .peekable();
        for (index, frame) in thread.frames.iter().enumerate() {
            writeln!(f, "\tat {frame}")?;
            if index == 0
                && let Some(awaited) = thread.awaited
            {
                let doing = match thread.status {
                    ThreadStatus::Blocked => "waiting to lock",
                    status if is_parked(status) => "parking to wait for ",
                    _ => "waiting on",
                };
                writeln!(f, "\t- {doing} {}", self.lock(awaited))?;
            }
            while let Some((monitor, _)) = monitors.next_if(|(_, entered)| *entered == Some(index))
            {
                writeln!(f, "\t- locked {}", self.lock(*monitor))?;
            }
        }
        Ok(())
    }

    fn synchronizers(&self, f: &mut fmt::Formatter, thread: &Snapshot) -> fmt::Result {
        writeln!(f, "\n   Locked ownable synchronizers:")?;
        if thread.synchronizers.is_empty() {
            writeln!(f, "\t- None")?;
        }
        for &lock in &thread.synchronizers {
            writeln!(f, "\t- {}", self.lock(lock))?;
        }
        Ok(())
    }

    fn deadlock<'t>(
        &self,
        f: &mut fmt::Formatter,
        cycle: impl Iterator<Item = &'t Snapshot> + Clone,
    ) -> fmt::Result {
        writeln!(
            f,
            "Found one Java-level deadlock:\n============================="
        )?;
        for thread in cycle.clone() {
            let (awaited, owner) = thread
                .awaited
                .zip(thread.owner)
                .expect("a thread in a cycle waits");
            let doing = if is_parked(thread.status) {
                "for ownable synchronizer"
            } else {
                "to lock monitor"
            };
            writeln!(
                f,
                "{}:\n  waiting {doing} {},",
                self.name(thread.object),
                self.lock(awaited)
            )?;
            writeln!(f, "  which is held by {}\n", self.name(owner))?;
        }
        writeln!(
            f,
            "Java stack information for the threads listed above:\n{}",
            "=".repeat(51)
        )?;
        for thread in cycle {
            writeln!(f, "{}:", self.name(thread.object))?;
            self.stack(f, thread)?;
        }
        writeln!(f)
    }
}
