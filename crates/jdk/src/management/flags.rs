//! The `-XX:` flags that the VM reports: to `-XX:+PrintFlagsFinal`, to `jcmd`, and to
//! `HotSpotDiagnosticMXBean`, which libraries ask to learn the size of an object or of the heap.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt::{self, Display, Write};

use heap::Space;
use parking_lot::Mutex;
use runtime::{Handle, Thread, Throws, Value, class, exception, method, vm};

use crate::config;
use crate::natives::nothing;
use crate::table::natives;

const FLAG: &str = "com/sun/management/internal/Flag";
/// The flags that can be changed while the VM runs.
const MANAGEABLE: [&str; 2] = ["HeapDumpOnOutOfMemoryError", "HeapDumpPath"];

static CHANGED: Mutex<BTreeMap<&str, Setting>> = Mutex::new(BTreeMap::new());

natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &mut Thread| all().len() as i32,
        "getFlags" => get_flags,
        "setBooleanValue" => |cx: &mut Thread, name: String, on: bool| set_for_bean(cx, &name, &on.to_string()),
        "setStringValue" => |cx: &mut Thread, name: String, text: String| set_for_bean(cx, &name, &text),
    }
}

#[derive(Clone, PartialEq)]
pub enum Setting {
    Switch(bool),
    Number(usize),
    Text(String),
}

impl Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Setting::Switch(on) => on.fmt(f),
            Setting::Number(number) => number.fmt(f),
            Setting::Text(text) => text.fmt(f),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Default,
    CommandLine,
    /// Worked out from the machine.
    Ergonomic,
    Management,
}

pub struct Flag {
    pub name: &'static str,
    pub setting: Setting,
    origin: Origin,
}

/// As a command line would give it.
impl Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.setting {
            Setting::Switch(on) => write!(f, "-XX:{}{}", if *on { '+' } else { '-' }, self.name),
            setting => write!(f, "-XX:{}={setting}", self.name),
        }
    }
}

fn switches() -> Vec<(&'static str, bool)> {
    let (config, options, heap) = (config(), &vm().options, vm().heap.config());
    vec![
        ("BackgroundCompilation", !config.compilation.is_waited_for),
        ("CompactStrings", true),
        ("CrashOnOutOfMemoryError", config.crash_on_out_of_memory),
        ("DisableExplicitGC", config.disable_explicit_gc),
        ("ExitOnOutOfMemoryError", config.exit_on_out_of_memory),
        (
            "HeapDumpOnOutOfMemoryError",
            config.heap_dump_on_out_of_memory,
        ),
        ("MaxFDLimit", !config.keep_open_file_limit),
        ("PrintCompilation", config.compilation.is_printed),
        ("ReduceSignalUsage", config.reduce_signal_usage),
        (
            "ShowCodeDetailsInExceptionMessages",
            !config.plain_null_messages,
        ),
        ("ShowHiddenFrames", options.show_hidden_frames),
        ("UseCompiler", config.compilation.mode.has_compiler()),
        ("UseCompressedClassPointers", true),
        ("UseCompressedOops", true),
        ("UseContainerSupport", !config.ignore_container),
        ("UseG1GC", false),
        ("UseParallelGC", false),
        ("UseSerialGC", true),
        ("UseShenandoahGC", false),
        ("UseTLAB", !heap.no_tlab),
        ("UseZGC", false),
    ]
}

fn numbers() -> Vec<(&'static str, usize)> {
    let (options, heap, statistics) = (&vm().options, vm().heap.config(), vm().heap.statistics());
    // The pools leave out the survivor space that is empty.
    let [eden, survivor] = [Space::Eden, Space::Survivor].map(|it| statistics.pool(it).usage);
    let property = |key| config().property(key)?.to_str()?.parse().ok();
    vec![
        (
            "AutoBoxCacheMax",
            property("java.lang.Integer.IntegerCache.high").unwrap_or(128),
        ),
        (
            "InitialHeapSize",
            statistics.total().initial + survivor.initial,
        ),
        (
            "MaxDirectMemorySize",
            property("sun.nio.MaxDirectMemorySize").unwrap_or(0),
        ),
        ("MaxHeapSize", statistics.total().max + survivor.max),
        ("MaxJavaStackTraceDepth", options.max_trace_depth),
        (
            "MaxMetaspaceSize",
            options.max_metaspace.unwrap_or(usize::MAX),
        ),
        ("MaxNewSize", eden.max + 2 * survivor.max),
        ("MaxRAM", heap.memory.unwrap_or_else(heap::machine_memory)),
        (
            "MaxTenuringThreshold",
            heap.max_tenuring_threshold.unwrap_or(15) as usize,
        ),
        ("NewRatio", heap.new_ratio.unwrap_or(2)),
        ("NewSize", eden.initial + 2 * survivor.initial),
        ("ObjectAlignmentInBytes", 8),
        (
            "PretenureSizeThreshold",
            heap.pretenure_threshold.unwrap_or(0),
        ),
        ("ReservedCodeCacheSize", config().compilation.capacity),
        ("SurvivorRatio", heap.survivor_ratio.unwrap_or(8)),
        ("TLABSize", heap.tlab_size.unwrap_or(0)),
        ("ThreadStackSize", options.stack_size >> 10),
    ]
}

fn texts() -> Vec<(&'static str, String)> {
    let commands = |list: &[OsString]| list.join(";".as_ref()).display().to_string();
    let percentage = |share: Option<f64>, default| format!("{:.6}", share.unwrap_or(default));
    let (config, heap) = (config(), vm().heap.config());
    let path = config.heap_dump_path.clone().unwrap_or_default();
    vec![
        ("HeapDumpPath", path.display().to_string()),
        (
            "MaxRAMPercentage",
            percentage(heap.max_ram_percentage, 25.0),
        ),
        (
            "MinRAMPercentage",
            percentage(heap.min_ram_percentage, 50.0),
        ),
        ("OnError", commands(&config.on_error)),
        ("OnOutOfMemoryError", commands(&config.on_out_of_memory)),
    ]
}

/// In the order of their names.
fn all() -> Vec<Flag> {
    let switches = switches()
        .into_iter()
        .map(|(name, on)| (name, Setting::Switch(on)));
    let numbers = numbers()
        .into_iter()
        .map(|(name, n)| (name, Setting::Number(n)));
    let texts = texts()
        .into_iter()
        .map(|(name, text)| (name, Setting::Text(text)));
    let flag = |(name, setting)| {
        let (setting, origin) = match (changed(name), name) {
            (Some(setting), _) => (setting, Origin::Management),
            _ if is_given(name) => (setting, Origin::CommandLine),
            (_, "InitialHeapSize" | "MaxHeapSize" | "UseCompressedOops" | "UseSerialGC") => {
                (setting, Origin::Ergonomic)
            }
            _ => (setting, Origin::Default),
        };
        Flag {
            name,
            setting,
            origin,
        }
    };
    let mut flags: Vec<_> = switches.chain(numbers).chain(texts).map(flag).collect();
    flags.sort_by_key(|flag| flag.name);
    flags
}

pub fn named(name: &str) -> Option<Flag> {
    all().into_iter().find(|flag| flag.name == name)
}

/// What [`set`] has last made of a flag.
pub(super) fn changed(name: &str) -> Option<Setting> {
    CHANGED.lock().get(name).cloned()
}

pub fn set(name: &str, value: &str) -> Result<(), String> {
    let flag = named(name).ok_or_else(|| format!("flag '{name}' does not exist"))?;
    if !MANAGEABLE.contains(&name) {
        return Err(format!("flag '{name}' cannot be changed"));
    }
    let setting = match (flag.setting, value) {
        (Setting::Switch(_), "1" | "true") => Setting::Switch(true),
        (Setting::Switch(_), "0" | "false") => Setting::Switch(false),
        (Setting::Switch(_), _) => return Err(format!("flag '{name}' must be true or false")),
        _ => Setting::Text(value.into()),
    };
    CHANGED.lock().insert(flag.name, setting);
    Ok(())
}

/// Whether the command line sets the flag.
fn is_given(name: &str) -> bool {
    const SHORT: [(&str, &str); 8] = [
        ("-Xbatch", "BackgroundCompilation"),
        ("-Xmaxjitcodesize", "ReservedCodeCacheSize"),
        ("-Xmx", "MaxHeapSize"),
        ("-Xms", "InitialHeapSize"),
        ("-Xmn", "NewSize"),
        ("-Xmn", "MaxNewSize"),
        ("-Xrs", "ReduceSignalUsage"),
        ("-Xss", "ThreadStackSize"),
    ];
    config()
        .vm_arguments
        .iter()
        .filter_map(|argument| argument.to_str())
        .any(|argument| match argument.strip_prefix("-XX:") {
            Some(flag) => flag.trim_start_matches(['+', '-']).split('=').next() == Some(name),
            None => SHORT
                .iter()
                .any(|(prefix, flag)| *flag == name && argument.starts_with(prefix)),
        })
}

/// The flags that are not at their defaults, in one line.
pub fn summary() -> String {
    let chosen = all()
        .into_iter()
        .filter(|flag| flag.origin != Origin::Default);
    chosen.map(|flag| format!("{flag} ")).collect::<String>() + "\n"
}

/// Every flag, in the columns that scripts pick apart.
pub fn table() -> String {
    let mut table = String::from("[Global flags]\n");
    for Flag {
        name,
        setting,
        origin,
    } in all()
    {
        let kind = match setting {
            Setting::Switch(_) => "bool",
            Setting::Number(_) => "size_t",
            Setting::Text(_) if name.ends_with("Percentage") => "double",
            Setting::Text(_) => "ccstr",
        };
        let scope = if MANAGEABLE.contains(&name) {
            "{manageable}"
        } else {
            "{product}"
        };
        let origin = ["default", "command line", "ergonomic", "management"][origin as usize];
        _ = writeln!(
            table,
            "{kind:>9} {name:40} = {setting:<30} {scope:>20} {{{origin}}}"
        );
    }
    table
}

fn set_for_bean(cx: &mut Thread, name: &str, value: &str) -> Throws<()> {
    set(name, value).map_err(|why| cx.throw(exception::ILLEGAL_ARGUMENT, why))
}

/// Fills `found` with the flag that `names` holds, or with all if it is null.
fn get_flags(cx: &mut Thread, names: Option<Handle>, found: Handle) -> Throws<i32> {
    let flags = match names.and_then(|names| cx.get(names).element(0)) {
        Some(name) => Vec::from_iter(named(&name.to_name())),
        None => all(),
    };
    let origins = class!("com/sun/management/VMOption$Origin").get(cx)?;
    origins.initialize(cx)?;
    for (index, flag) in flags.iter().enumerate() {
        let origin = ["DEFAULT", "VM_CREATION", "ERGONOMIC", "MANAGEMENT"][flag.origin as usize];
        let origin = origins.field_named(origin).expect("an origin");
        let origin = cx.get(origins.mirror(cx)).field(cx, origin);
        // The bean chooses its setter by the value's class, and shows any value as text.
        let value: Value = match flag.setting {
            Setting::Switch(on) => {
                method!("java/lang/Boolean", "valueOf", "(Z)Ljava/lang/Boolean;")
                    .call(cx, &[on.into()])?
            }
            ref other => cx.new_string(&other.to_string())?.into(),
        };
        let is_writable = MANAGEABLE.contains(&flag.name);
        let name = cx.new_string(flag.name)?;
        let flag = method!(
            FLAG,
            "<init>",
            "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V"
        )
        .construct(
            cx,
            &[name.into(), value, is_writable.into(), true.into(), origin],
        )?;
        cx.get(found).set_element(index, Some(cx.get(flag)));
    }
    Ok(flags.len() as i32)
}
