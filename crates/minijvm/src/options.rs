//! Everything that a command line can ask for, as plain data.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use jdk::launcher::LaunchMode;

/// A parsed command line. Each crate's settings are in that crate's own type.
///
/// Text that Java code will see stays an `OsString`: the JDK decodes it by the user's locale.
#[derive(Debug, Default)]
pub struct Options {
    pub action: Action,
    /// How to read `main`.
    pub mode: LaunchMode,
    /// The class, jar or `module[/class]` to start.
    pub main: OsString,
    /// The arguments of the program, or of the method that `--call` names.
    pub arguments: Vec<OsString>,
    /// The method of the class `main` that `--call` names.
    pub method: String,
    pub jdk: Option<PathBuf>,
    pub show_version: Option<VersionStyle>,

    pub engine: interpreter::Mode,
    pub vm: runtime::Options,
    pub library: jdk::Config,
    pub inspect: inspect::Config,
    pub heap: heap::Config,
    /// Already applied to `heap.maximum`.
    pub max_ram_percentage: Option<f64>,

    /// Lines for stderr about how the command line was read.
    pub notices: Vec<String>,
    last_in_series: BTreeMap<&'static str, usize>,
}

impl Options {
    pub fn set_property(&mut self, key: impl Into<OsString>, value: impl Into<OsString>) {
        self.library.properties.insert(key.into(), value.into());
    }

    /// Sets a property that the launcher derives, as if the user had given it with `-D`.
    pub fn set_reported_property(&mut self, key: &str, value: &OsStr) {
        self.library
            .vm_arguments
            .push(OsString::from_iter([format!("-D{key}=").as_ref(), value]));
        self.set_property(key, value);
    }

    /// Sets the next of `series.0`, `series.1`…, which is how the JDK takes a repeatable flag.
    pub fn push_property(&mut self, series: &'static str, value: impl Into<OsString>) {
        let index = *self
            .last_in_series
            .entry(series)
            .and_modify(|last| *last += 1)
            .or_default();
        self.set_property(format!("{series}.{index}"), value);
    }
}

#[derive(Debug, Default, PartialEq)]
pub enum Action {
    /// Run the program's main method.
    #[default]
    Run,
    /// Call one static method and print its result; with `bench`, time repeated calls.
    Call {
        bench: bool,
    },
    /// Print the class files named by `main` and `arguments`.
    Dump,
    /// Print the main class's methods with their fused translation, which takes a running VM.
    DumpFused,
    MakeHome(PathBuf),
    Version(VersionStyle),
    Help,
    FullHelp,
    ManPage,
    Completions(Shell),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VersionStyle {
    /// `-version`: on stderr, with the number in quotes.
    Classic,
    /// `--version`: on stdout.
    Modern,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Bash,
    Fish,
    Zsh,
}
