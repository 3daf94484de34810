//! Everything that a command line can ask for, as plain data.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

pub use interpreter::Mode as Engine;
pub use jdk::Assertions;
pub use runtime::Verify;

/// A parsed command line. Sizes are in bytes, and `None` leaves the choice to the VM.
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
    pub engine: Engine,
    /// System properties, each key once. The class path and the module flags are among them.
    pub properties: Properties,
    /// The flags that `RuntimeMXBean.getInputArguments` reports, spelt as HotSpot spells them.
    pub vm_arguments: Vec<OsString>,
    /// Folders and jars that the boot loader searches after the JDK's own classes.
    pub boot_class_path: Vec<PathBuf>,
    pub assertions: Assertions,
    pub enable_preview: bool,
    pub verify: Verify,

    pub heap: heap::Config,
    /// Already applied to `heap.maximum`.
    pub max_ram_percentage: Option<f64>,
    pub stack_size: Option<usize>,
    pub max_metaspace_size: Option<usize>,
    pub disable_explicit_gc: bool,
    pub heap_dump_on_out_of_memory: bool,
    /// A file, or a folder to put `java_pid<pid>.hprof` in.
    pub heap_dump_path: Option<PathBuf>,
    pub exit_on_out_of_memory: bool,
    pub active_processor_count: Option<usize>,
    /// Leave out of a `NullPointerException`'s message what was null.
    pub plain_null_messages: bool,
    pub verbose_class: bool,
    pub show_version: Option<VersionStyle>,

    pub inspect: inspect::Config,

    /// Lines for stderr about how the command line was read.
    pub notices: Vec<String>,
}

impl Options {
    /// Sets a property that the launcher derives, as if the user had given it with `-D`.
    pub fn set_reported_property(&mut self, key: &str, value: &OsStr) {
        self.vm_arguments.push(OsString::from_iter([format!("-D{key}=").as_ref(), value]));
        self.properties.set(key, value);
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

/// The numbers are the modes of `sun.launcher.LauncherHelper.checkAndLoadMain`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LaunchMode {
    #[default]
    Class = 1,
    Jar = 2,
    Module = 3,
    /// Once launch is prepared, `main` is the JDK's source launcher and the file its first argument.
    Source = 4,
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

#[derive(Debug, Default)]
pub struct Properties {
    values: std::collections::BTreeMap<OsString, OsString>,
    series_lengths: std::collections::BTreeMap<&'static str, usize>,
}

impl Properties {
    pub fn get(&self, key: &str) -> Option<&OsStr> {
        self.values.get(OsStr::new(key)).map(OsString::as_os_str)
    }

    pub fn set(&mut self, key: impl Into<OsString>, value: impl Into<OsString>) {
        self.values.insert(key.into(), value.into());
    }

    /// Sets the next of `series.0`, `series.1`…, which is how the JDK takes a repeatable flag.
    pub fn push(&mut self, series: &'static str, value: impl Into<OsString>) {
        let length = self.series_lengths.entry(series).or_default();
        self.values.insert(format!("{series}.{length}").into(), value.into());
        *length += 1;
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.values.iter().map(|(key, value)| (key.as_os_str(), value.as_os_str()))
    }
}
