//! Tools that watch a program run. They hang on [`interpreter::Observer`] and [`runtime::Listener`],
//! and none of them runs Java code or allocates in the Java heap.
//!
//! | modules | job |
//! |---|---|
//! | `trace` | follows the bytecodes, and writes them as text, as JSON or as a replay page |
//! | `stepper` | the prompt of `--step` |
//! | `stats`, `profile` | counting bytecodes, and sampling stacks |
//! | `program`, `listing`, `source` | which code is meant, and how it reads |
//! | `datum`, `contents`, `tables`, `style` | how values read, and what the tools remember |

mod contents;
mod datum;
mod listing;
mod profile;
mod program;
mod source;
mod stats;
mod stepper;
mod style;
mod tables;
mod trace;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use interpreter::{OBSERVERS, Observer};
use runtime::{LISTENERS, Listener};

pub use program::Pattern;
pub use stats::count_bytecodes;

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
    /// Source files, and folders in or near which to look for more.
    pub source_path: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Text,
    Json,
}

/// Installs the tools. Call it once, before any Java code runs.
pub fn install(config: &Config) -> Result<()> {
    let tracer = trace::Tracer::new(config)?;
    if tracer.is_none() && !config.step && !config.stats && config.profile.is_none() {
        return Ok(());
    }
    source::search_in(config.source_path.clone());
    LISTENERS.add(&program::Start);
    LISTENERS.add(&tables::Upkeep);
    if let Some(tracer) = tracer {
        add(tracer);
    }
    if config.step {
        add(stepper::Installed(Box::leak(Box::new(stepper::Stepper::new()?))));
    }
    if config.stats {
        add(stats::Stats::default());
    }
    if let Some(path) = &config.profile {
        LISTENERS.add(profile::Profiler::start(path)?);
    }
    Ok(())
}

fn add(tool: impl Observer + Listener + 'static) {
    let tool = Box::leak(Box::new(tool));
    OBSERVERS.add(tool);
    LISTENERS.add(tool);
}

/// Output files are made before the program starts, so that a bad path costs no run.
fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Prints to stderr, which may be closed.
fn report(message: impl std::fmt::Display) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{message}\n").as_bytes());
}
