//! The VM's logs, chosen and laid out as HotSpot's `-Xlog` does it, so that its log readers work.
//!
//! ```text
//! -Xlog:gc*=info,class+load:file=vm.log:uptime,tags:filecount=3,filesize=1m
//!       selectors           output      decorators  options
//! ```
//!
//! Each line has a [`Level`] and one of the [`TAG_SETS`]. It goes to every output that selects it.
//!
//! Invariant: no file is touched before [`Log::open`], so a command can still be refused until then.

mod decorators;
mod file;
#[expect(unsafe_code)]
mod os;
mod output;
mod selectors;

use std::fmt::Arguments;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub use self::file::{check_writable, expand};
pub use self::output::Destination;
use self::output::Output;
pub use self::selectors::{Level, TAG_SETS};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{word}` is no {kind}\nhelp: write one of {choices}")]
    Unknown {
        kind: &'static str,
        word: String,
        choices: String,
    },
    #[error("`{0}` has no valid number\nhelp: write filecount=5 (at most 1000), or filesize=20m")]
    Number(String),
    #[error("cannot write the log {}: {cause}", .path.display())]
    File { path: PathBuf, cause: io::Error },
}

#[derive(Debug)]
pub struct Log {
    outputs: Mutex<Vec<Output>>,
    /// Whether anything is selected. Usually nothing is, and then a line costs one test.
    is_active: AtomicBool,
    started: Instant,
}

impl Default for Log {
    fn default() -> Log {
        Log {
            outputs: Mutex::default(),
            is_active: AtomicBool::new(false),
            started: Instant::now(),
        }
    }
}

impl Log {
    /// Obeys what follows `-Xlog:`. Returns the selectors that ask for lines which this VM never writes.
    pub fn configure(&self, text: &str) -> Result<Vec<String>, Error> {
        let parts = split_outside_quotes(text);
        let part = |index: usize| parts.get(index).copied().unwrap_or_default();
        match part(0) {
            "disable" => {
                self.change(|outputs| outputs.clear());
                return Ok(Vec::new());
            }
            // Lines are always written at once.
            "async" => return Ok(Vec::new()),
            _ => {}
        }
        self.change_output(Destination::parse(part(1)), |output| {
            output.set_decorators(part(2))?;
            output.set_options(part(3))?;
            output.selection.add(part(0))
        })
    }

    /// Adds `selectors` to one output, as the short flags and the management beans do.
    ///
    /// # Panics
    /// If the selectors are malformed.
    pub fn select(&self, destination: Destination, selectors: &str) {
        self.change_output(destination, |output| output.selection.add(selectors))
            .expect("the VM's own selectors");
    }

    /// Whether the standard output gets the `info` lines with these tags.
    pub fn is_printed(&self, tags: &str) -> bool {
        self.outputs.lock().iter().any(|output| {
            output.destination == Destination::Stdout && output.selection.has(Level::Info, tags)
        })
    }

    /// Whether [`Log::open`] would succeed, as far as that can be told without touching a file.
    pub fn check(&self) -> Result<(), Error> {
        self.outputs.lock().iter().try_for_each(Output::check)
    }

    /// Opens the files. What an earlier run left in them is kept under another name.
    pub fn open(&self) -> Result<(), Error> {
        self.outputs.lock().iter_mut().try_for_each(Output::open)
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.is_active.load(Relaxed)
    }

    /// The time since the log was made, which its lines count from.
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    #[inline]
    pub fn write(&self, level: Level, tags: &str, message: Arguments) {
        if self.is_active() {
            self.write_to_outputs(level, tags, message);
        }
    }

    #[cold]
    fn write_to_outputs(&self, level: Level, tags: &str, message: Arguments) {
        for output in self.outputs.lock().iter_mut() {
            if output.selection.has(level, tags) {
                output.write(self.uptime(), level, tags, message);
            }
        }
    }

    fn change_output<R>(&self, destination: Destination, edit: impl FnOnce(&mut Output) -> R) -> R {
        self.change(|outputs| {
            let known = outputs.iter().position(|it| it.destination == destination);
            let index = known.unwrap_or_else(|| {
                outputs.push(Output::new(destination));
                outputs.len() - 1
            });
            edit(&mut outputs[index])
        })
    }

    fn change<R>(&self, edit: impl FnOnce(&mut Vec<Output>) -> R) -> R {
        let mut outputs = self.outputs.lock();
        let result = edit(&mut outputs);
        let is_active = outputs.iter().any(|output| !output.selection.is_empty());
        self.is_active.store(is_active, Relaxed);
        result
    }
}

/// Splits at colons. A file's name may hold one between double quotes.
fn split_outside_quotes(text: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let is_separator = |character| {
        is_quoted ^= character == '"';
        character == ':' && !is_quoted
    };
    text.split(is_separator).collect()
}

fn unknown<'a>(kind: &'static str, word: &str, choices: impl Iterator<Item = &'a str>) -> Error {
    Error::Unknown {
        kind,
        word: word.into(),
        choices: choices.collect::<Vec<_>>().join(", "),
    }
}

/// A count of bytes as the VM's flags write it: `512`, `512k`, `64M`, `2g`.
pub fn parse_size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * power))
}

/// The time of day, by a pattern of `strftime`.
pub fn local_time(pattern: &str) -> String {
    os::format_time(decorators::now(), os::Zone::Local, pattern)
}
