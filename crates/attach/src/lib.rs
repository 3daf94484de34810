//! Lets the JDK's own tools look into a running VM. The core knows this crate only as a [`jdk::Extension`].
//!
//! | tool | reaches the VM through | modules |
//! |---|---|---|
//! | `jps`, `jstat` | a file of counters | `counter_file`, `counters` |
//! | `jcmd`, `jstack`, `jmap`, `jinfo` | a socket that is made when a tool asks | `listener`, `operations` |
//! | JMX clients | the JDK's management agent, and the diagnostic-command bean | `jmx`, `bean` |
//!
//! The socket and the bean run the same `commands`, whose syntax is in `arguments`. `files` keeps both
//! files safe from other users, and `os` is what that needs of Linux.

mod arguments;
mod bean;
mod commands;
mod counter_file;
mod counters;
mod files;
mod heap_report;
mod jmx;
mod listener;
mod operations;
#[expect(unsafe_code)]
mod os;

use std::sync::OnceLock;

use runtime::{Method, NativeFn, Thread, Throws, native};

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// `-XX:+DisableAttachMechanism`
    pub disable_attach: bool,
    /// `-XX:+StartAttachListener`: make the socket without being asked.
    pub start_listener: bool,
    /// `-XX:-UsePerfData` or `-XX:+PerfDisableSharedMem`
    pub disable_counters: bool,
    /// A `-Dcom.sun.management.` property was given.
    pub start_jmx: bool,
}

/// What a tool asks to have loaded into the running VM.
pub struct AgentRequest<'a> {
    /// A library's path, or its bare name. For a Java agent it is "instrument".
    pub library: &'a str,
    pub is_path: bool,
    /// For a Java agent: the jar's path, and after `=` its own options.
    pub options: &'a str,
}

/// Loads an agent, on an attached thread. Returns what its `Agent_OnAttach` did, or why that did not run.
pub type AgentLoader = fn(&mut Thread, &AgentRequest) -> Result<i32, String>;

/// Without one, a request to load an agent is refused.
pub static AGENT_LOADER: OnceLock<AgentLoader> = OnceLock::new();

static CONFIG: OnceLock<Config> = OnceLock::new();

/// Call it once, before the VM boots. Nothing is started until then.
pub fn install(config: Config) {
    jdk::EXTENSIONS.add(CONFIG.get_or_init(|| config));
}

impl jdk::Extension for Config {
    fn native(&self, method: &Method) -> Option<NativeFn> {
        Some(match (method.class().name, method.name) {
            (bean::CLASS, "getDiagnosticCommands") => native!(bean::names),
            (bean::CLASS, "getDiagnosticCommandInfo") => native!(bean::describe),
            (bean::CLASS, "executeDiagnosticCommand") => native!(bean::execute),
            // The list of commands never changes.
            (bean::CLASS, "setNotificationEnabled") => native!(|_: &mut Thread| ()),
            ("jdk/internal/vm/VMSupport", "initAgentProperties") => native!(jmx::agent_properties),
            ("jdk/internal/perf/Perf", "attach0") => native!(counter_file::map),
            ("jdk/internal/perf/Perf", "attach") => native!(counter_file::map_on_17),
            _ => return None,
        })
    }

    fn booted(&self, cx: &mut Thread) -> Throws<()> {
        if !self.disable_counters {
            counter_file::start();
        }
        // Without its handler for SIGQUIT, the VM cannot be asked later.
        if !self.disable_attach && (self.start_listener || jdk::config().reduce_signal_usage) {
            listener::start();
        }
        if self.start_jmx {
            jmx::start_from_properties(cx)?;
        }
        Ok(())
    }

    fn takes_quit_signal(&self) -> bool {
        let is_asked = !self.disable_attach && listener::is_asked_for();
        if is_asked {
            listener::start();
        }
        is_asked
    }

    fn ending(&self) {
        files::remove_all();
    }
}

/// The text of a property from the command line, or nothing.
fn launch_property(key: &str) -> String {
    let value = jdk::config().property(key).unwrap_or_default();
    value.to_string_lossy().into()
}

fn vm_arguments() -> String {
    let arguments = jdk::config().vm_arguments.join(" ".as_ref());
    arguments.to_string_lossy().into()
}
