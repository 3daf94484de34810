//! The sampling profiler. No method is observed: a timer asks the running threads to poll, and each
//! records its own stack at its next call or backward branch.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyhow::{Context, Result};
use classfile::dump::escaped;
use inferno::flamegraph;
use parking_lot::Mutex;
use runtime::{Listener, Method, Thread, World, vm};
use rustc_hash::FxHashMap;

use crate::output::{Document, report};
use crate::{program, tables};

const INTERVAL: Duration = Duration::from_millis(1);
/// Of a deeper stack, the innermost frames are kept.
const MOST_FRAMES: usize = 512;

/// A frame's place in [`Samples::names`].
struct Name(u32);

#[derive(Default)]
struct Samples {
    names: Vec<String>,
    /// By stack, innermost frame first, and the label of a last frame that is no method.
    counts: FxHashMap<(Vec<u32>, Option<&'static str>), u64>,
}

pub struct Profiler {
    document: Document,
    ticks: AtomicU64,
    /// The tick at which the present collection began.
    collecting_since: AtomicU64,
    samples: Mutex<Samples>,
}

thread_local! {
    static SAMPLED_AT: Cell<u64> = const { Cell::new(0) };
}

impl Profiler {
    pub fn start(path: &Path) -> Result<&'static Profiler> {
        let profiler = &*Box::leak(Box::new(Profiler {
            document: Document::create(path)?,
            ticks: 0.into(),
            collecting_since: 0.into(),
            samples: Mutex::default(),
        }));
        let tick = || loop {
            std::thread::sleep(INTERVAL);
            if program::has_started() {
                profiler.ticks.fetch_add(1, Relaxed);
                if profiler.collecting_since.load(Relaxed) == 0 {
                    vm().request_polls();
                }
            }
        };
        let timer = std::thread::Builder::new().name("Profiler".into());
        timer.spawn(tick).context("cannot start the profiler")?;
        Ok(profiler)
    }

    fn record(&self, cx: &Thread, label: Option<&'static str>, count: u64) {
        let (Samples { names, counts }, mut stack) = (&mut *self.samples.lock(), Vec::new());
        let mut name_of = |method: &'static Method| {
            let add = || {
                names.push(escaped(&method.to_string()).replace([';', ' '], "_"));
                Arc::new(Name(names.len() as u32 - 1))
            };
            tables::note_on(method, add).0
        };
        cx.find_frame(|frame| {
            if !frame.is_hidden() {
                stack.push(name_of(frame.method));
            }
            if stack.len() == MOST_FRAMES {
                Some(())
            } else {
                None
            }
        });
        if !stack.is_empty() {
            *counts.entry((stack, label)).or_default() += count;
        }
    }

    /// One line for each stack: its frames from the outermost, and its count.
    fn collapsed(&self) -> Vec<String> {
        let Samples { names, counts } = &*self.samples.lock();
        let line = |((stack, label), count): (&(Vec<u32>, Option<&str>), &u64)| {
            let mut frames: Vec<_> = stack
                .iter()
                .rev()
                .map(|name| &*names[*name as usize])
                .collect();
            if stack.len() == MOST_FRAMES {
                frames.insert(0, "[deeper]");
            }
            frames.extend(*label);
            format!("{} {count}", frames.join(";"))
        };
        let mut lines: Vec<_> = counts.iter().map(line).collect();
        lines.sort();
        lines
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let lines = self.collapsed();
        if lines.is_empty() {
            report("warning: the program ended before the profiler's first sample");
            Ok(())
        } else if self
            .document
            .path
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("svg"))
        {
            let mut options = flamegraph::Options::default();
            options.title = "minijvm profile".into();
            options.deterministic = true;
            flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), out)
        } else {
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        }
    }
}

impl Listener for Profiler {
    fn polled(&self, cx: &mut Thread) {
        let now = self.ticks.load(Relaxed);
        if SAMPLED_AT.replace(now) != now {
            self.record(cx, None, 1);
        }
    }

    fn collecting(&self, _: &Thread, _: &World) {
        self.collecting_since
            .store(self.ticks.load(Relaxed), Relaxed);
    }

    fn collected(&self, cx: &Thread, _: &World) {
        let ticks = self.ticks.load(Relaxed) - self.collecting_since.swap(0, Relaxed);
        if ticks > 0 {
            self.record(cx, Some("[collector]"), ticks);
        }
    }

    fn exiting(&self, status: i32) -> i32 {
        self.document.write(|out| self.write(out));
        status
    }
}
