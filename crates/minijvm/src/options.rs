//! Everything that a command line can ask for, as plain data.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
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
    /// The last of `-Xint`, `-Xmixed` and `-Xcomp`. They leave the plain engine as it is.
    pub execution: jdk::ExecutionMode,
    pub tiering: interpreter::Tiering,
    pub code_cache: Option<usize>,
    pub vm: runtime::Options,
    pub library: jdk::Config,
    pub inspect: inspect::Config,
    pub heap: heap::Config,
    pub attach: attach::Config,
    pub agents: Vec<jvmti::Agent>,
    pub bench: crate::bench::Config,

    /// Do no work ahead of need, and keep no cache.
    pub no_preloading: bool,
    /// Stop once the main class is loaded.
    pub dry_run: bool,
    /// What `-XshowSettings` asks for, which may be empty.
    pub show_settings: Option<String>,
    pub print_flags: bool,
    pub print_given_flags: bool,

    /// The older flags for the log of collections, until the parser has put them together.
    pub(crate) print_gc: bool,
    pub(crate) print_gc_details: bool,
    pub(crate) gc_log_file: Option<PathBuf>,
    /// The words of an option file that was just named, until the parser has taken them.
    pub(crate) included: Vec<OsString>,

    /// Lines for stderr about how the command line was read.
    pub notices: Vec<String>,
    last_in_series: BTreeMap<&'static str, usize>,
}

impl Options {
    pub fn warn(&mut self, message: impl Display) {
        self.notices.push(format!("warning: {message}"));
    }

    pub fn needs_vm(&self) -> bool {
        match self.action {
            Action::Run | Action::Call { .. } | Action::DumpCode(_) => true,
            Action::Boot | Action::ListModules | Action::DescribeModule(_) => true,
            Action::Version(_) => self.has_reports() || self.heap.log.is_active(),
            _ => false,
        }
    }

    /// Whether `main` names a class that the VM is to load.
    pub fn has_program(&self) -> bool {
        matches!(
            self.action,
            Action::Run | Action::Call { .. } | Action::DumpCode(_)
        )
    }

    /// Whether a running VM is to print something about itself before it does anything else.
    pub fn has_reports(&self) -> bool {
        self.show_settings.is_some() || self.print_flags || self.print_given_flags
    }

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
    /// Print what a class's methods, or those of one name, are translated into. That takes a VM.
    DumpCode(interpreter::Stage),
    /// Start a VM, for what it reports or checks as it does, and end it.
    Boot,
    ListModules,
    DescribeModule(OsString),
    Nothing,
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
    /// `-fullversion` and `--full-version`: the same two, in one line.
    ClassicFull,
    ModernFull,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Bash,
    Fish,
    Zsh,
}
