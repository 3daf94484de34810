//! Tools that watch a program run. They hang on [`interpreter::Observer`] and [`runtime::Listener`],
//! and none of them runs Java code or allocates in the Java heap.
//!
//! | modules | job |
//! |---|---|
//! | `trace` | follows the bytecodes, and writes them as text, as JSON or as a replay page |
//! | `stepper` | the prompt of `--step` |
//! | `stats`, `profile` | counting bytecodes, and sampling stacks |
//! | `races`, `schedule` | finding data races, and running threads as a seed decides |
//! | `probes` | tells both of those, and `happens_before`, what each bytecode means to other threads |
//! | `happens_before` | the order of actions, which they rest on |
//! | `program`, `pattern`, `listing`, `source` | which code is meant, and how it reads |
//! | `datum`, `contents`, `locks`, `event`, `style` | how values, locks and events read |
//! | `tables`, `output`, `os` | what the tools remember, where they write, and what they need of Linux |

mod contents;
mod datum;
mod event;
mod happens_before;
mod listing;
mod locks;
#[expect(unsafe_code)]
mod os;
mod output;
mod pattern;
mod probes;
mod profile;
mod program;
mod races;
#[expect(unsafe_code)]
mod schedule;
mod source;
mod stats;
mod stepper;
mod style;
mod tables;
mod trace;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use interpreter::{OBSERVERS, Observer, WATCHER};
use runtime::{HOOKS, Listener};

pub use pattern::Pattern;
pub use stats::{BytecodeCount, count_bytecodes};
pub use style::{aligned, counted};

/// The tools that the user asked for.
#[derive(Debug, Default)]
pub struct Config {
    pub trace: bool,
    /// What to trace, in place of the program's own classes.
    pub pattern: Option<Pattern>,
    pub trace_file: Option<PathBuf>,
    pub trace_format: Option<Format>,
    pub trace_limit: Option<u64>,
    pub trace_html: Option<PathBuf>,
    pub step: bool,
    pub stats: bool,
    pub profile: Option<PathBuf>,
    pub races: bool,
    /// The fields, methods and classes whose races are not to be reported.
    pub ignored_races: Vec<Pattern>,
    /// The seed, or with `explore` the first one.
    pub schedule: Option<u64>,
    /// How many seeds to run.
    pub explore: Option<u64>,
    /// Seconds for each.
    pub explore_timeout: Option<u32>,
    /// Whether to give an account of how each outcome comes about.
    pub explain: bool,
    /// Source files, and folders in or near which to look for more.
    pub source_path: Vec<PathBuf>,
}

impl Config {
    /// Whether a seed is to decide the run.
    pub fn is_seeded(&self) -> bool {
        self.schedule.is_some() || self.explore.is_some()
    }

    fn makes_many_runs(&self) -> bool {
        self.explore.is_some() || self.explain
    }

    /// Whether a tool is to show frames, with their variables.
    pub fn shows_variables(&self) -> bool {
        self.trace
            || self.step
            || self.trace_html.is_some()
            || self.trace_file.is_some()
            || self.trace_format.is_some()
            || self.trace_limit.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Json,
}

/// Installs the tools. Call it once, before any Java code runs.
pub fn install(
    config: &Config,
    describe_deadlock: schedule::DescribeDeadlock,
    read_library_source: source::ReadLibrary,
) -> Result<()> {
    let shows_one_run = config.shows_variables() || config.stats || config.profile.is_some();
    ensure!(
        !(shows_one_run && config.makes_many_runs()),
        "--explore and --explain make many runs, but a trace, the stepper, statistics and a profile show one\n\
         help: explore first, then watch the seed that it prints with --schedule=SEED"
    );
    ensure!(
        !config.explain || config.is_seeded(),
        "--explain needs a seed\nhelp: add --schedule=SEED or --explore=N"
    );
    ensure!(
        config.ignored_races.is_empty() || config.races,
        "--races-ignore has no effect without --races"
    );
    if !shows_one_run && !config.races && !config.is_seeded() {
        return Ok(());
    }
    // The stepper can be refused, so it comes before the tracer empties its files.
    let stepper = match config.step {
        true => Some(stepper::Stepper::new()?),
        false => None,
    };
    let tracer = trace::Tracer::new(config)?;
    source::search_in(config.source_path.clone(), read_library_source);
    HOOKS.listeners.add(&program::Start);
    HOOKS.listeners.add(&tables::Upkeep);
    if config.races || config.is_seeded() {
        WATCHER.get_or_init(|| &probes::Probes);
        HOOKS.listeners.add(&happens_before::Events);
    }
    if config.is_seeded() {
        schedule::install(config, describe_deadlock);
        if config.shows_variables() {
            schedule::working_memory::keep();
        }
    }
    if config.races {
        races::install(&config.ignored_races);
    }
    if let Some(tracer) = tracer {
        event::AUDIENCES.add(add(tracer));
    }
    if let Some(stepper) = stepper {
        event::AUDIENCES.add(add(stepper));
    }
    if config.stats {
        add(stats::Stats::default());
    }
    if let Some(path) = &config.profile {
        HOOKS.listeners.add(profile::Profiler::start(path)?);
    }
    Ok(())
}

fn add<T: Observer + Listener + 'static>(tool: T) -> &'static T {
    let tool = Box::leak(Box::new(tool));
    OBSERVERS.add(tool);
    HOOKS.listeners.add(tool);
    tool
}
