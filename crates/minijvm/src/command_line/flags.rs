//! The table of flags. Parsing, help, suggestions, completions and the man page all come from it.

use std::env;
use std::ffi::OsStr;

use anyhow::{Context, Result, ensure};
use heap::OldGeneration;
use inspect::{Format, Pattern};
use interpreter::{Mode as Engine, Stage};
use jdk::ExecutionMode;
use jvmti::Agent;
use runtime::Verify;

use super::logs::{set_log, set_verbose};
use super::syntax::Syntax::{Attached, Bare, Optional, Separate, Toggle};
use super::syntax::{Flag, Match};
use super::value::Value;
use super::words;
use crate::bench::Assignment;
use crate::options::{Action, LaunchMode, Options, Shell, VersionStyle};

pub struct Group {
    pub title: &'static str,
    pub flags: &'static [Flag],
    /// Whether `RuntimeMXBean` reports these. Programs pass that list on to other JVMs, so it
    /// leaves out what only minijvm understands.
    pub are_vm_arguments: bool,
}

pub static GROUPS: &[Group] = &[
    Group {
        title: "What to run",
        flags: LAUNCH,
        are_vm_arguments: false,
    },
    Group {
        title: "Java",
        flags: JAVA,
        are_vm_arguments: true,
    },
    Group {
        title: "Modules",
        flags: MODULES,
        are_vm_arguments: true,
    },
    Group {
        title: "Memory",
        flags: MEMORY,
        are_vm_arguments: true,
    },
    Group {
        title: "The process",
        flags: PROCESS,
        are_vm_arguments: true,
    },
    Group {
        title: "The compiler",
        flags: COMPILER,
        are_vm_arguments: true,
    },
    Group {
        title: "Agents and debuggers",
        flags: AGENTS,
        are_vm_arguments: true,
    },
    Group {
        title: "Watching it run",
        flags: WATCH,
        are_vm_arguments: false,
    },
    Group {
        title: "The memory model",
        flags: MEMORY_MODEL,
        are_vm_arguments: false,
    },
    Group {
        title: "Inside the VM",
        flags: INSIDE,
        are_vm_arguments: false,
    },
    Group {
        title: "Asking the VM",
        flags: QUERIES,
        are_vm_arguments: false,
    },
    Group {
        title: "About minijvm",
        flags: ABOUT,
        are_vm_arguments: false,
    },
];

pub fn all() -> impl Iterator<Item = &'static Flag> {
    GROUPS.iter().flat_map(|group| group.flags)
}

/// The row that `word` starts, and its group.
pub fn find(word: &OsStr) -> Option<(&'static Group, Match<'_>)> {
    GROUPS.iter().find_map(|group| {
        Some((
            group,
            group.flags.iter().find_map(|flag| flag.recognise(word))?,
        ))
    })
}

/// Each row is `names syntax [common] "help" => what it does`, with the options and the value
/// bound to the two names given first. Rows marked `common` appear in the short help.
macro_rules! rows {
    (|$options:ident, $value:ident| $([$($name:literal),+] $syntax:expr, $($common:ident)? $help:literal => $apply:expr;)*) => {
        &[$(Flag {
            names: &[$($name),+],
            syntax: $syntax,
            help: $help,
            common: !stringify!($($common)?).is_empty(),
            apply: |$options, #[allow(unused_variables, reason = "bare flags have none")] $value| {
                $apply;
                Ok(())
            },
        }),*]
    };
}

/// The engines, by the names that the command line has for them.
pub const ENGINES: &[(&str, Engine)] = &[
    ("compiled", Engine::Compiled),
    ("fused", Engine::Fused),
    ("plain", Engine::Plain),
];

const STAGES: &[(&str, Option<Stage>)] = &[
    ("ir", Some(Stage::Lowered)),
    ("fused", Some(Stage::Folded)),
    ("compiled", Some(Stage::Compiled)),
];

const SMALLEST_HEAP: usize = 1 << 20;
const SMALLEST_STACK: usize = 128 << 10;

static LAUNCH: &[Flag] = rows! { |o, v|
    ["--class-path", "-classpath", "-cp"] Separate("PATH"), common "Folders, jars and DIR/* to find classes in, joined by ':'"
        => o.set_property("java.class.path", v.0);
    ["-jar"] Bare, "Run the Main-Class of a jar" => o.mode = LaunchMode::Jar;
    ["--module", "-m"] Separate("MODULE[/CLASS]"), "Run a module's main class"
        => (o.mode, o.main) = (LaunchMode::Module, v.required()?.into());
    ["--source"] Separate("VERSION"), "Run a source file of any name, in that version of Java"
        => { o.mode = LaunchMode::Source; o.set_reported_property("jdk.internal.javac.source", v.required()?) };
    ["--call"] Bare, common "Call the static method CLASS.METHOD and print its result"
        => if o.action == Action::Run { o.action = Action::Call { bench: false } };
    ["--bench"] Bare, common "Like --call, but time it; methods joined by ',' are compared"
        => o.action = Action::Call { bench: true };
    ["--bench-engines"] Separate("NAMES|all"), "Compare these engines, joined by ','" => o.bench.engines = engines(v)?;
    ["--bench-runs"] Separate("N"), "How many VMs time each method (default: 5)" => o.bench.runs = Some(v.number(1..=1000)?);
    ["--bench-format"] Separate("text|json"), "How the times are reported (default: text)"
        => o.bench.as_json = v.one_of(&[("text", false), ("json", true)])?;
    ["--jdk"] Separate("DIR"), common "The JDK to use (default: JAVA_HOME, else the java on PATH)" => o.jdk = Some(v.path()?);
};

static JAVA: &[Flag] = rows! { |o, v|
    ["-D"] Attached("NAME=VALUE"), common "Set a system property" => set_property(o, v)?;
    ["-enableassertions", "-ea"] Optional(':', "NAME"), common "Enable assertions: all, of a class, or of a PACKAGE..."
        => set_assertions(o, v, true)?;
    ["-disableassertions", "-da"] Optional(':', "NAME"), "Disable them likewise" => set_assertions(o, v, false)?;
    ["-enablesystemassertions", "-esa"] Bare, "Enable assertions in the JDK's classes" => o.library.assertions.system = true;
    ["-disablesystemassertions", "-dsa"] Bare, "Disable them" => o.library.assertions.system = false;
    ["--enable-preview"] Bare, "Allow classes that use preview features" => o.vm.preview = true;
    ["-verbose"] Optional(':', "class|gc"), "Print each class loaded, or each collection" => set_verbose(o, v)?;
    ["-Xbootclasspath/a:"] Attached("PATH"), "Append to the boot loader's search path"
        => o.library.boot_class_path.extend(env::split_paths(v.required()?));
    ["-Xverify"] Optional(':', "all|remote|none"), "Which classes to verify (default: remote, all but the JDK's)"
        => o.vm.verify = v.choice(Verify::All, &[("all", Verify::All), ("remote", Verify::Remote), ("none", Verify::None)])?;
    ["-verify", "-Xfuture"] Bare, "The same as -Xverify:all" => o.vm.verify = Verify::All;
    ["-verifyremote"] Bare, "The same as -Xverify:remote" => o.vm.verify = Verify::Remote;
    ["BytecodeVerificationLocal"] Toggle, "With +, the same as -Xverify:all" => if v.is_on() { o.vm.verify = Verify::All };
    ["BytecodeVerificationRemote"] Toggle, "With -, the same as -Xverify:none" => if !v.is_on() { o.vm.verify = Verify::None };
    ["-noverify"] Bare, "Verify nothing, so that bad bytecode can crash the VM" => o.vm.verify = Verify::None;
    ["ShowCodeDetailsInExceptionMessages"] Toggle, "Say what was null in a NullPointerException (default: on)"
        => o.library.plain_null_messages = !v.is_on();
    ["-XX:MaxJavaStackTraceDepth="] Attached("N"), "The most frames in a stack trace; 0 means all (default: 1024)"
        => o.vm.max_trace_depth = match v.number(0..=1 << 30)? { 0 => usize::MAX, depth => depth };
    ["StackTraceInThrowable"] Toggle, "With -, exceptions have no stack traces" => if !v.is_on() { o.vm.max_trace_depth = 0 };
    ["ShowHiddenFrames"] Toggle, "Show the frames of lambdas' classes and method handles in stack traces"
        => o.vm.show_hidden_frames = v.is_on();
    ["--finalization"] Separate("enabled|disabled"), "Whether finalize methods are called (default: enabled)"
        => o.vm.finalization = v.one_of(&[("enabled", true), ("disabled", false)])?;
    ["-XX:AutoBoxCacheMax="] Attached("N"), "The largest int that always gets the same box (default: 127)"
        => o.set_property("java.lang.Integer.IntegerCache.high", v.number(0..=i32::MAX)?.to_string());
    ["-XX:ActiveProcessorCount="] Attached("N"), "The number of processors that the program sees"
        => o.library.active_processor_count = usize::try_from(v.number(-1..=65_535)?).ok().filter(|&count| count > 0);
    ["--sun-misc-unsafe-memory-access"] Separate("allow|warn|debug|deny"), "What sun.misc.Unsafe's memory methods do on JDK 25"
        => o.set_property("sun.misc.unsafe.memory.access", v.required()?);
};

static MODULES: &[Flag] = rows! { |o, v|
    ["--module-path", "-p"] Separate("PATH"), "Where to find modules" => o.set_property("jdk.module.path", v.0);
    ["--upgrade-module-path"] Separate("PATH"), "Modules that replace the JDK's upgradeable ones"
        => o.set_property("jdk.module.upgrade.path", v.0);
    ["--add-modules"] Separate("MODULES"), "Resolve these too" => o.push_property("jdk.module.addmods", v.required()?);
    ["--limit-modules"] Separate("MODULES"), "See only these and what they need"
        => o.set_property("jdk.module.limitmods", v.required()?);
    ["--add-reads"] Separate("MODULE=TARGETS"), "Let a module read others"
        => o.push_property("jdk.module.addreads", v.required()?);
    ["--add-exports"] Separate("MODULE/PACKAGE=TARGETS"), "Export a package to modules, or to ALL-UNNAMED"
        => o.push_property("jdk.module.addexports", v.required()?);
    ["--add-opens"] Separate("MODULE/PACKAGE=TARGETS"), "Open a package to reflection likewise"
        => o.push_property("jdk.module.addopens", v.required()?);
    ["--patch-module"] Separate("MODULE=PATH"), "Override or add to a module's classes"
        => o.push_property("jdk.module.patch", v.required()?);
    ["--enable-native-access"] Separate("MODULES"), "Let these load libraries and call foreign functions"
        => o.push_property("jdk.module.enable.native.access", v.required()?);
    ["--illegal-native-access"] Separate("allow|warn|deny"), "What happens on JDK 25 when other modules do"
        => o.set_property("jdk.module.illegal.native.access", v.required()?);
    ["--show-module-resolution"] Bare, "Print how modules are resolved"
        => o.set_property("jdk.module.showModuleResolution", "true");
};

static MEMORY: &[Flag] = rows! { |o, v|
    ["-Xmx", "-XX:MaxHeapSize="] Attached("SIZE"), common "The largest heap (default: a quarter of memory)"
        => o.heap.maximum = heap_size(o, SMALLEST_HEAP, v)?;
    ["-XX:MaxRAMPercentage="] Attached("N"), "The largest heap as a share of memory, unless -Xmx is given"
        => o.heap.max_ram_percentage = Some(v.number(0.0..=100.0)?);
    ["-XX:MaxRAMFraction="] Attached("N"), "The same, as one Nth"
        => o.heap.max_ram_percentage = Some(100.0 / f64::from(v.number(1..=u32::MAX)?));
    ["-XX:MinRAMPercentage="] Attached("N"), "That share where it comes to under 125 MB (default: 50)"
        => o.heap.min_ram_percentage = Some(v.number(0.0..=100.0)?);
    ["-XX:MaxRAM="] Attached("SIZE"), "The memory that those are shares of (default: the machine's or container's)"
        => o.heap.memory = size_from(SMALLEST_HEAP, v.size()?)?;
    ["-Xms", "-XX:InitialHeapSize="] Attached("SIZE"), "The heap's size at the start" => o.heap.initial = heap_size(o, SMALLEST_HEAP, v)?;
    ["-Xmn", "-XX:NewSize=", "-XX:MaxNewSize="] Attached("SIZE"), "The young generation's size"
        => o.heap.young = heap_size(o, 0, v)?.map(|size| size.min(heap::LARGEST_HEAP - 2 * SMALLEST_HEAP));
    ["-XX:NewRatio="] Attached("N"), "The old generation's size over the young's" => o.heap.new_ratio = Some(v.number(1..=1 << 16)?);
    ["-XX:SurvivorRatio="] Attached("N"), "Eden's size over a survivor space's" => o.heap.survivor_ratio = Some(v.number(1..=1 << 16)?);
    ["-XX:MaxTenuringThreshold="] Attached("N"), "The age at which an object is promoted"
        => o.heap.max_tenuring_threshold = Some(v.number(0..=16)?);
    ["-XX:PretenureSizeThreshold="] Attached("SIZE"), "Allocate larger objects in the old generation"
        => o.heap.pretenure_threshold = size_from(0, v.size()?)?;
    ["-XX:TLABSize="] Attached("SIZE"), "The size of each thread's allocation buffer"
        => o.heap.tlab_size = size_from(0, v.size()?)?;
    ["UseTLAB"] Toggle, "With -, all threads share one bump pointer" => o.heap.no_tlab = !v.is_on();
    ["-Xss"] Attached("SIZE"), common "Each thread's stack size" => set_stack_size(o, v.size()?)?;
    ["-XX:ThreadStackSize="] Attached("KB"), "The same, in kilobytes" => set_stack_size(o, v.size()?.saturating_mul(1024))?;
    ["-XX:MaxMetaspaceSize="] Attached("SIZE"), "The limit on class metadata and translated code"
        => o.vm.max_metaspace = Some(v.size()?);
    ["-XX:MaxDirectMemorySize="] Attached("SIZE"), "The limit on direct buffers (default: the largest heap)"
        => o.set_property("sun.nio.MaxDirectMemorySize", v.size()?.to_string());
    ["DisableExplicitGC"] Toggle, "Make System.gc() do nothing" => o.library.disable_explicit_gc = v.is_on();
    ["HeapDumpOnOutOfMemoryError"] Toggle, "Write an HPROF file when memory first runs out"
        => o.library.heap_dump_on_out_of_memory = v.is_on();
    ["-XX:HeapDumpPath="] Attached("PATH"), "The file or folder for it" => o.library.heap_dump_path = Some(v.path()?);
    ["ExitOnOutOfMemoryError"] Toggle, "Exit with 3 when memory first runs out" => o.library.exit_on_out_of_memory = v.is_on();
    ["CrashOnOutOfMemoryError"] Toggle, "Stop as after a fault when memory first runs out"
        => o.library.crash_on_out_of_memory = v.is_on();
    ["-XX:OnOutOfMemoryError="] Attached("COMMANDS"), "Run shell commands when memory first runs out; %p is the process"
        => o.library.on_out_of_memory.push(v.0.into());
    ["-Xlog"] Optional(':', "gc|gc*[:FILE]"), common "Log collections; gc* adds spaces, ages and TLABs" => set_log(o, v)?;
    ["-Xloggc:"] Attached("FILE"), "The same as -Xlog:gc:FILE" => o.gc_log_file = Some(v.path()?);
    ["PrintGC"] Toggle, "The same as -Xlog:gc" => o.print_gc = v.is_on();
    ["PrintGCDetails"] Toggle, "The same as -Xlog:gc*" => o.print_gc_details = v.is_on();
};

static PROCESS: &[Flag] = rows! { |o, v|
    ["-XX:OnError="] Attached("COMMANDS"), "Run shell commands after a fault; %p is the process" => o.library.on_error.push(v.0.into());
    ["-Xrs"] Bare, "Leave SIGINT, SIGTERM, SIGHUP and SIGQUIT alone" => o.library.reduce_signal_usage = true;
    ["ReduceSignalUsage"] Toggle, "With +, the same as -Xrs" => o.library.reduce_signal_usage = v.is_on();
    ["MaxFDLimit"] Toggle, "Raise the limit on open files as far as allowed (default: on)"
        => o.library.keep_open_file_limit = !v.is_on();
    ["UseContainerSupport"] Toggle, "Size the heap and thread pools by a container's limits (default: on)"
        => o.library.ignore_container = !v.is_on();
    ["DisableAttachMechanism"] Toggle, "Let no tool such as jcmd attach" => o.attach.disable_attach = v.is_on();
    ["StartAttachListener"] Toggle, "Make their socket at the start, not when the first one asks" => o.attach.start_listener = v.is_on();
    ["UsePerfData"] Toggle, "Keep the file of counters that jps and jstat read (default: on)" => o.attach.disable_counters = !v.is_on();
    ["PerfDisableSharedMem"] Toggle, "With +, the same as -XX:-UsePerfData" => o.attach.disable_counters |= v.is_on();
    ["ManagementServer"] Toggle, "Start JMX, as -Dcom.sun.management.jmxremote does" => o.attach.start_jmx = v.is_on();
    ["-XX:VMOptionsFile="] Attached("FILE"), "Read flags from a file, as @FILE does" => o.included = words::read_file(&v.path()?)?;
    ["-XX:Flags="] Attached("FILE"), "The same, for -XX: flags that are written without their -XX:"
        => o.included = words::read_file(&v.path()?)?.iter().map(|flag| ["-XX:".as_ref(), &**flag].join(OsStr::new(""))).collect();
    ["-Xshare:off"] Bare, "Load no class ahead of need, and keep no cache" => o.no_preloading = true;
};

static COMPILER: &[Flag] = rows! { |o, v|
    ["-Xint"] Bare, common "Only interpret: --engine=fused, unless it is plain" => o.execution = ExecutionMode::Interpreted;
    ["-Xmixed"] Bare, "Interpret, and compile hot methods (the default)" => o.execution = ExecutionMode::Mixed;
    ["-Xcomp"] Bare, common "For tests: compile each method at its first call, and wait for that"
        => o.execution = ExecutionMode::Compiled;
    ["UseCompiler"] Toggle, "With -, the same as -Xint" => if !v.is_on() { o.execution = ExecutionMode::Interpreted };
    ["-Xbatch"] Bare, "Wait for each compilation" => o.tiering.waits = true;
    ["BackgroundCompilation"] Toggle, "With -, the same as -Xbatch" => o.tiering.waits = !v.is_on();
    ["PrintCompilation"] Toggle, "Print a line for each method that is optimized or compiled" => o.tiering.prints = v.is_on();
    ["-XX:ReservedCodeCacheSize=", "-Xmaxjitcodesize"] Attached("SIZE"), "The limit on machine code (default: 240m)"
        => o.code_cache = Some(v.size()?);
};

static AGENTS: &[Flag] = rows! { |o, v|
    ["-javaagent:"] Attached("JAR[=OPTIONS]"), "Run a Java agent before the program" => add_agent(o, Agent::java(v.0));
    ["-agentlib:"] Attached("NAME[=OPTIONS]"), "Load a native agent by name; jdwp is the one for debuggers"
        => add_agent(o, Agent::native(v.0, b'=', false));
    ["-agentpath:"] Attached("FILE[=OPTIONS]"), "Load a native agent from a file" => add_agent(o, Agent::native(v.0, b'=', true));
    ["-Xrun"] Attached("NAME[:OPTIONS]"), "The same as -agentlib:" => add_agent(o, Agent::native(v.0, b':', false));
    ["EnableDynamicAgentLoading"] Toggle, "Let tools load agents later (default: on, with a warning from JDK 21)"
        => o.library.dynamic_agents = Some(v.is_on());
};

static WATCH: &[Flag] = rows! { |o, v|
    ["--trace"] Optional('=', "PATTERN"), common "Print each bytecode of the program, or of Class, Class.method, package.*"
        => (o.inspect.trace, o.inspect.pattern) = (true, Some(v.text()?).filter(|text| !text.is_empty()).map(Pattern::new));
    ["--trace-file"] Separate("PATH"), "Write the trace there, not to stderr" => o.inspect.trace_file = Some(v.path()?);
    ["--trace-format"] Separate("text|json"), "json writes one object per line (default: text)"
        => o.inspect.trace_format = Some(v.one_of(&[("text", Format::Text), ("json", Format::Json)])?);
    ["--trace-limit"] Separate("N"), "Stop tracing after N bytecodes (default: none; 100000 for a page)"
        => o.inspect.trace_limit = Some(v.number(1..=u64::MAX)?);
    ["--trace-html"] Separate("PATH"), common "Write a page that replays the run, with its frames and heap"
        => o.inspect.trace_html = Some(v.path()?);
    ["--step"] Bare, common "Stop at the first bytecode, with a prompt like gdb's" => o.inspect.step = true;
    ["--source-path"] Separate("PATH"), "Folders with the sources that those show, joined by ':'"
        => o.inspect.source_path.extend(env::split_paths(v.required()?));
    ["--stats"] Bare, common "End with counts of bytecodes, objects, collections and classes" => o.inspect.stats = true;
    ["--profile"] Separate("PATH"), common "Write a flame graph (.svg) or collapsed stacks" => o.inspect.profile = Some(v.path()?);
};

static MEMORY_MODEL: &[Flag] = rows! { |o, v|
    ["--races"] Bare, common "Report data races, and exit with 66 if there are any" => o.inspect.races = true;
    ["--races-ignore"] Separate("PATTERN"), "Hide races on these fields, or in these classes or methods"
        => o.inspect.ignored_races.push(Pattern::new(&v.required()?.to_string_lossy()));
    ["--schedule"] Separate("SEED"), common "Run threads in turn as SEED decides, with stale reads and a virtual clock"
        => o.inspect.schedule = Some(v.number(0..=u64::MAX)?);
    ["--explore"] Separate("N"), common "Run N seeds, and print each outcome with a seed that replays it"
        => o.inspect.explore = Some(v.number(1..=u64::MAX)?);
    ["--explain"] Bare, "With either, list the few switches and stale reads that an outcome needs" => o.inspect.explain = true;
    ["--explore-timeout"] Separate("SECONDS"), "End each of those runs after this long (default: 10)"
        => o.inspect.explore_timeout = Some(v.number(1..=u32::MAX)?);
};

static INSIDE: &[Flag] = rows! { |o, v|
    ["--dump"] Optional('=', "ir|fused|compiled"), common "Print class files, or what the bytecode of a CLASS[.METHOD] becomes"
        => o.action = v.choice(None, STAGES)?.map_or(Action::Dump, Action::DumpCode);
    ["--engine"] Separate("compiled|fused|plain"), common "compiled (the default) adds machine code to the fused interpreter"
        => o.choose_engine(v.one_of(ENGINES)?);
    ["--compile-threshold"] Separate("N"), "For tests: optimize or compile a method after about N calls"
        => o.tiering.threshold = Some(v.number(1..=1 << 16)?);
    ["--forced-exits"] Separate("N"), "For tests: deoptimize at one in N of the places where that can happen"
        => o.tiering.forced_exits = Some(v.number(1..=u32::MAX)?);
    ["--bench-run"] Separate("TASK"), "What --bench passes to each VM that it starts"
        => o.bench.assignment = Some(Assignment::parse(v.text()?).context("this flag is for --bench to give")?);
    ["--old-gen"] Separate("compact|sweep"), "How the old generation is collected (default: compact)"
        => o.heap.old_generation = v.one_of(&[("compact", OldGeneration::Compact), ("sweep", OldGeneration::Sweep)])?;
    ["--gc-stress"] Separate("N"), "Collect and verify the heap every N allocations"
        => o.heap.stress = Some(v.number(1..=1_000_000_000)?);
};

static QUERIES: &[Flag] = rows! { |o, v|
    ["-XshowSettings"] Optional(':', "all|locale|properties|security|system|vm"), "Print those settings, then go on"
        => o.show_settings = Some(v.text()?.into());
    ["PrintFlagsFinal", "PrintFlagsInitial"] Toggle, "Print the values of the -XX: flags that minijvm has, then go on"
        => o.print_flags = v.is_on();
    ["PrintCommandLineFlags"] Toggle, "Print those that were given, and the heap's sizes, then go on"
        => o.print_given_flags = v.is_on();
    ["--list-modules"] Bare, "List the modules that can be found" => o.action = Action::ListModules;
    ["--describe-module", "-d"] Separate("MODULE"), "Print a module's declaration"
        => o.action = Action::DescribeModule(v.required()?.into());
    ["--validate-modules"] Bare, "Look for conflicts and errors on the module path"
        => { o.action = Action::Boot; o.set_property("jdk.module.validation", "true") };
    ["--dry-run"] Bare, "Load the main class, but do not run it" => o.dry_run = true;
    ["-Xshare:dump", "-XX:AOTMode=create"] Bare, "Do nothing: minijvm needs no archive to start quickly"
        => { o.action = Action::Nothing; o.warn("minijvm has no class-data archives, so it has written none") };
};

static ABOUT: &[Flag] = rows! { |o, v|
    ["--help", "-help", "-h", "-?"] Bare, "Print the common flags" => o.action = Action::Help;
    ["--help-extra", "-X"] Bare, common "Print every flag" => o.action = Action::FullHelp;
    ["--version"] Bare, common "Print the versions of the JDK and of minijvm" => o.action = Action::Version(VersionStyle::Modern);
    ["-version"] Bare, "The same, on stderr" => o.action = Action::Version(VersionStyle::Classic);
    ["--full-version"] Bare, "Print the JDK's build in one line" => o.action = Action::Version(VersionStyle::ModernFull);
    ["-fullversion"] Bare, "The same, on stderr" => o.action = Action::Version(VersionStyle::ClassicFull);
    ["--show-version"] Bare, "Print them, then run" => o.show_version = Some(VersionStyle::Modern);
    ["-showversion"] Bare, "The same, on stderr" => o.show_version = Some(VersionStyle::Classic);
    ["--make-home"] Separate("DIR"), common "Make a JAVA_HOME whose java is minijvm" => o.action = Action::MakeHome(v.path()?);
    ["--completions"] Separate("bash|fish|zsh"), "Print a shell's completion script"
        => o.action = Action::Completions(v.one_of(&[("bash", Shell::Bash), ("fish", Shell::Fish), ("zsh", Shell::Zsh)])?);
    ["--man-page"] Bare, "Print the man page" => o.action = Action::ManPage;
};

/// How the VM passes some flags on to the class library. HotSpot does not let `-D` set them either.
const SET_BY_FLAGS: [&str; 12] = [
    "jdk.boot.class.path.append",
    "jdk.module.addexports",
    "jdk.module.addmods",
    "jdk.module.addopens",
    "jdk.module.addreads",
    "jdk.module.enable.native.access",
    "jdk.module.illegal.native.access",
    "jdk.module.limitmods",
    "jdk.module.patch",
    "jdk.module.path",
    "jdk.module.upgrade.path",
    "sun.nio.MaxDirectMemorySize",
];

fn engines(value: Value) -> Result<Vec<Engine>> {
    if value.0 == "all" {
        return Ok(ENGINES.iter().map(|(_, engine)| *engine).collect());
    }
    let names = value.text()?.split(',');
    names
        .map(|name| Value(name.as_ref()).one_of(ENGINES))
        .collect()
}

fn add_agent(options: &mut Options, agent: Agent) {
    if agent.is_java() {
        options.push_property("jdk.module.addmods", "java.instrument");
    }
    options.agents.push(agent);
}

fn set_property(options: &mut Options, value: Value) -> Result<()> {
    let (key, value) = value.assignment();
    ensure!(
        !key.is_empty(),
        "the property has no name\nhelp: write -Dname=value, with no spaces"
    );
    let name = key.to_string_lossy();
    options.attach.start_jmx |= name.starts_with("com.sun.management");
    if SET_BY_FLAGS.contains(&name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit())) {
        options.warn(format_args!(
            "-D{name} is ignored: only the VM sets that property"
        ));
    } else {
        options.set_property(key, value);
    }
    Ok(())
}

/// A size of at least `least`, or `None` for 0, which asks for the default as it does on HotSpot.
fn size_from(least: usize, size: usize) -> Result<Option<usize>> {
    ensure!(
        size == 0 || size >= least,
        "{size} bytes is too small\nhelp: give at least {}k; a number with no k, m or g counts bytes",
        least >> 10
    );
    Ok((size != 0).then_some(size))
}

/// A size of the heap or of a part of it. Start scripts ask for much and seldom use it, so too much is cut.
fn heap_size(options: &mut Options, smallest: usize, value: Value) -> Result<Option<usize>> {
    let size = value.size()?;
    if size > heap::LARGEST_HEAP {
        let (asked, largest) = (value.0.display(), heap::LARGEST_HEAP >> 20);
        options.warn(format_args!(
            "using {largest}m in place of {asked}: references have 32 bits, so no heap can be larger"
        ));
    }
    size_from(smallest, size.min(heap::LARGEST_HEAP))
}

fn set_stack_size(options: &mut Options, size: usize) -> Result<()> {
    options.vm.stack_size =
        size_from(SMALLEST_STACK, size)?.unwrap_or(runtime::Options::default().stack_size);
    Ok(())
}

fn set_assertions(options: &mut Options, value: Value, enabled: bool) -> Result<()> {
    let (assertions, name) = (&mut options.library.assertions, value.text()?);
    match name.strip_suffix("...") {
        Some(package) => assertions.packages.push((package.into(), enabled)),
        None if name.is_empty() => assertions.user = enabled,
        None => assertions.classes.push((name.into(), enabled)),
    }
    Ok(())
}
