//! Loading agents, and taking them through the phases of the VM's life.
//!
//! An agent is a shared library. One from the command line has its `Agent_OnLoad` called before any
//! class is loaded; one that a tool attaches has its `Agent_OnAttach` called in the running VM.

use std::ffi::{CString, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use classfile::Attributes;
use jdk::tool_interface::{self, Library};
use parking_lot::Mutex;
use runtime::{
    Class, Method, Native, NativeFn, RuntimeConstantPool, Thread, Throws, class, exception, method,
    vm,
};

use crate::events::{Event, post};
use crate::phase::Phase;
use crate::{capabilities, classes, debugging, environment, system, threads};

/// The library that runs Java agents. Its options are the jar's path, then `=` and the agent's own.
const INSTRUMENT: &str = "instrument";

#[derive(Clone, Debug, PartialEq)]
pub struct Agent {
    /// A path, or a bare name such as `jdwp`.
    pub library: OsString,
    pub is_path: bool,
    pub options: Option<OsString>,
}

/// The libraries that have started, for their `Agent_OnUnload`.
static LOADED: Mutex<Vec<Library>> = Mutex::new(Vec::new());

impl Agent {
    /// The agent for `-javaagent:JAR=OPTIONS`.
    pub fn java(jar_and_options: &OsStr) -> Agent {
        Agent {
            library: INSTRUMENT.into(),
            is_path: false,
            options: Some(jar_and_options.into()),
        }
    }

    /// The agent for a library's name or path, which `separator` and its options may follow.
    pub fn native(text: &OsStr, separator: u8, is_path: bool) -> Agent {
        let parts = text.as_bytes().splitn(2, |byte| *byte == separator);
        let mut parts = parts.map(|part| OsStr::from_bytes(part).to_owned());
        Agent {
            library: parts.next().unwrap_or_default(),
            is_path,
            options: parts.next(),
        }
    }

    /// Whether it needs the module `java.instrument`.
    pub fn is_java(&self) -> bool {
        !self.is_path && self.library == INSTRUMENT
    }

    fn open(&self) -> Result<Library, String> {
        let name = self.library.display();
        let opened = if self.is_path {
            tool_interface::open_library(self.library.as_bytes())
        } else {
            let file = format!("lib{name}.so");
            if jdk::config().java_home.join("lib").join(&file).exists() {
                tool_interface::open_in_jdk(&file)
            } else {
                tool_interface::open_library(file.as_bytes())
            }
        };
        opened.map_err(|why| format!("Could not find agent library {name}: {why}"))
    }

    /// Calls the function `entry` of the agent's library, and returns its status.
    fn start(&self, cx: &mut Thread, entry: &str) -> Result<i32, String> {
        let library = self.open()?;
        let name = self.library.display();
        let function = Library::find(Some(library), entry.as_bytes()).ok_or_else(|| {
            format!("Could not find {entry} function in the agent library {name}")
        })?;
        // The agent may keep the text and write to it, so it is never freed.
        let options = match &self.options {
            Some(options) => CString::new(options.as_bytes())
                .map_err(|error| format!("bad options for the agent {name}: {error}"))?
                .into_raw(),
            None => std::ptr::null_mut(),
        };
        // SAFETY: JVMTI gives both entry points this type.
        let function: extern "C" fn(usize, *mut c_char, usize) -> i32 =
            unsafe { std::mem::transmute(function) };
        let java_vm = tool_interface::java_vm();
        let status = tool_interface::call_c(cx, |_| function(java_vm, options, 0));
        if status == 0 {
            LOADED.lock().push(library);
        }
        Ok(status)
    }
}

/// Lets agents into the VM, starting with `agents`. Call it once, before the VM boots.
pub fn install(agents: Vec<Agent>) {
    jdk::EXTENSIONS.add(Box::leak(Box::new(Agents(agents))));
}

/// Returns the status that the agent's `Agent_OnAttach` gave, or why that did not run.
pub fn load_into_running_vm(cx: &mut Thread, agent: &Agent) -> Result<i32, String> {
    if Phase::current() != Phase::Live {
        return Err("agents can be loaded only while the program runs".into());
    }
    if jdk::config().dynamic_agents == Some(false) {
        return Err("Dynamic agent loading is not enabled. \
                    Use -XX:+EnableDynamicAgentLoading to launch target VM."
            .into());
    }
    if agent.is_java()
        && let Err(thrown) = load_instrument_module(cx)
    {
        let throwable = cx.catch(thrown);
        return Err(cx.describe(throwable));
    }
    agent.start(cx, "Agent_OnAttach")
}

fn load_instrument_module(cx: &mut Thread) -> Throws<()> {
    let name = cx.new_string("java.instrument")?;
    let load = method!(
        "jdk/internal/module/Modules",
        "loadModule",
        "(Ljava/lang/String;)Ljava/lang/Module;"
    );
    load.call(cx, &[name.into()]).map(drop)
}

/// Debuggers look these and their superclasses up as soon as they attach, since HotSpot has them then.
const EXPECTED_BY_DEBUGGERS: [&str; 6] = [
    exception::ARITHMETIC,
    exception::ARRAY_STORE,
    exception::CLASS_CAST,
    exception::ILLEGAL_ARGUMENT,
    exception::ILLEGAL_MONITOR_STATE,
    exception::NULL_POINTER,
];

/// Those from the command line, in their order there.
struct Agents(Vec<Agent>);

impl jdk::Extension for Agents {
    fn starting(&self, cx: &mut Thread) -> Result<(), String> {
        for agent in &self.0 {
            if agent.start(cx, "Agent_OnLoad")? != 0 {
                let name = agent.library.display();
                return Err(format!("agent library failed Agent_OnLoad: {name}"));
            }
        }
        if capabilities::is_debugging() {
            interpreter::OBSERVERS.add(&debugging::Debugger);
        }
        Phase::Primordial.begin();
        Ok(())
    }

    fn modules_booted(&self, cx: &mut Thread) {
        Phase::Start.begin();
        post(cx, Event::VmStart, &[]);
    }

    fn booted(&self, cx: &mut Thread) -> Throws<()> {
        Phase::Live.begin();
        debugging::update_observed(cx);
        if !self.0.is_empty() {
            // Once this class is loaded, the main thread ends as any other does, with its event.
            class!("java/lang/Shutdown").get(cx)?;
        }
        if capabilities::is_debugging() {
            for name in EXPECTED_BY_DEBUGGERS {
                vm().boot_loader.load_class(cx, name)?.link(cx)?;
            }
        }
        post(cx, Event::VmInit, &[]);
        post(cx, Event::ThreadStart, &[]);
        Ok(())
    }

    fn thread_attached(&self, cx: &mut Thread) {
        threads::attached(cx);
    }

    fn dying(&self, cx: &mut Thread) {
        static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
        if HAS_BEGUN.swap(true, SeqCst) {
            return;
        }
        crate::heap::report_freed(cx);
        post(cx, Event::VmDeath, &[]);
        Phase::Dead.begin();
        let loaded = std::mem::take(&mut *LOADED.lock());
        for library in loaded {
            if let Some(function) = Library::find(Some(library), b"Agent_OnUnload") {
                // SAFETY: JVMTI gives the function this type.
                let function: extern "C" fn(usize) = unsafe { std::mem::transmute(function) };
                tool_interface::call_c(cx, |_| function(tool_interface::java_vm()));
            }
        }
    }

    fn environment(&self, version: i32) -> Option<usize> {
        environment::create(version).map(|environment| environment.address())
    }

    fn annotations(
        &self,
        class: &Class,
        attributes: Attributes,
        name: &str,
    ) -> Option<Option<Vec<u8>>> {
        classes::annotations::latest(class, attributes, name)
    }

    fn later_constant(
        &self,
        class: &Class,
        index: u16,
    ) -> Option<(&'static RuntimeConstantPool, u16)> {
        classes::annotations::later_constant(class, index)
    }

    fn properties(&self) -> Vec<(OsString, OsString)> {
        system::properties_set_by_agents()
    }

    fn native(&self, method: &Method) -> Option<NativeFn> {
        threads::virtual_threads::native(method)
    }

    fn wrap_native(&self, method: &'static Method, native: Native) -> Native {
        debugging::with_entry_and_exit_events(method, native)
    }

    fn unprefixed(&self, method: &'static Method) -> Option<&'static Method> {
        classes::prefixes::unprefixed(method)
    }
}
