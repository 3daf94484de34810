//! What the launcher tells the class library and its natives.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

/// The value of `java.vm.name`.
pub const VM_NAME: &str = "minijvm 64-Bit VM";

/// Text stays an `OsString` until the JDK has worked out the user's encoding.
#[derive(Debug, Default)]
pub struct Config {
    pub java_home: PathBuf,
    /// Such as "21.0.2".
    pub java_version: String,
    /// Whether the process is another program's, which has loaded the VM as a library.
    pub is_embedded: bool,
    /// System properties. The class path and the module flags are among them.
    pub properties: BTreeMap<OsString, OsString>,
    /// The flags that `RuntimeMXBean.getInputArguments` reports, spelt as HotSpot spells them.
    pub vm_arguments: Vec<OsString>,
    /// Folders and jars that the bootstrap loader searches after the JDK's own classes.
    pub boot_class_path: Vec<PathBuf>,
    pub assertions: Assertions,
    pub disable_explicit_gc: bool,
    pub heap_dump_on_out_of_memory: bool,
    /// A file, or a folder to put `java_pid<pid>.hprof` in.
    pub heap_dump_path: Option<PathBuf>,
    pub exit_on_out_of_memory: bool,
    pub crash_on_out_of_memory: bool,
    /// Shell commands for when memory first runs out, and for after a fault.
    pub on_out_of_memory: Vec<OsString>,
    pub on_error: Vec<OsString>,
    /// `-Xrs`: handle none of the signals that end a process.
    pub reduce_signal_usage: bool,
    /// `-XX:±EnableDynamicAgentLoading`. If it is not given, JDK 21 and later warn of each such agent.
    pub dynamic_agents: Option<bool>,
    pub keep_open_file_limit: bool,
    pub ignore_container: bool,
    pub active_processor_count: Option<usize>,
    /// Compile a source file that is run as `javac -g` would.
    pub names_source_variables: bool,
    /// Leave out of a `NullPointerException`'s message what was null.
    pub plain_null_messages: bool,
    pub compilation: Compilation,
}

/// What the properties, flags and beans say about the engine, which this crate does not know.
#[derive(Debug, Default)]
pub struct Compilation {
    pub mode: ExecutionMode,
    pub is_waited_for: bool,
    pub is_printed: bool,
    /// The limit on machine code, in bytes.
    pub capacity: usize,
    /// Gives the time spent so far.
    pub clock: Option<fn() -> Duration>,
}

/// HotSpot's `-Xint`, `-Xmixed` and `-Xcomp`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ExecutionMode {
    Interpreted,
    #[default]
    Mixed,
    Compiled,
}

impl ExecutionMode {
    pub fn has_compiler(self) -> bool {
        self != ExecutionMode::Interpreted
    }

    /// As `java.vm.info` gives it.
    pub fn name(self) -> &'static str {
        match self {
            ExecutionMode::Interpreted => "interpreted mode",
            ExecutionMode::Mixed => "mixed mode",
            ExecutionMode::Compiled => "compiled mode",
        }
    }
}

impl Config {
    pub fn property(&self, key: &str) -> Option<&OsStr> {
        self.properties
            .get(OsStr::new(key))
            .map(OsString::as_os_str)
    }

    /// Whether the key of any property starts with one of `prefixes`.
    pub fn has_property(&self, prefixes: &[&str]) -> bool {
        let mut keys = self.properties.keys().map(|key| key.as_encoded_bytes());
        keys.any(|key| {
            prefixes
                .iter()
                .any(|prefix| key.starts_with(prefix.as_bytes()))
        })
    }

    /// Whether the built-in loaders may find classes outside the image, the module path and the class path.
    pub fn has_unusual_places(&self) -> bool {
        !self.boot_class_path.is_empty()
            || self.has_property(&["jdk.module.patch.", "jdk.module.upgrade.path"])
    }
}

/// The `-ea` family, in the shape of `java.lang.AssertionStatusDirectives`. Later entries win.
#[derive(Debug, Default)]
pub struct Assertions {
    /// The default outside the boot loader.
    pub user: bool,
    /// The default for the boot loader's classes.
    pub system: bool,
    /// Dotted class names.
    pub classes: Vec<(String, bool)>,
    /// Dotted package names, each covering its subpackages. The unnamed package is "".
    pub packages: Vec<(String, bool)>,
}

pub(crate) static CONFIG: OnceLock<Config> = OnceLock::new();

pub fn config() -> &'static Config {
    CONFIG.get().expect("the class library has been opened")
}
