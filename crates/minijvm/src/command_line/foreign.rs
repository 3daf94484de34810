//! HotSpot's flags that have no row in our table.
//!
//! A flag stops the launch only if the user would otherwise be misled about what ran. One that asks for
//! output which minijvm cannot give gets a warning, and one that only tunes HotSpot is ignored.
//!
//! Each list holds names with white space between them. A name that ends in `*` stands for all that
//! start so.

/// The launcher's own flags that change nothing here.
const TUNING: &str = "-server -client -Xshare -Xnoclassgc -noclassgc -Xcheck -Xdiag \
    -Xdebug -Xnoagent -Xincgc -Xmaxf* -Xminf* -Xoss* --illegal-access";

/// Every `-XX:` flag that `-XX:+PrintFlagsFinal` lists on JDK 17, 21 or 25, and a few from before.
const HOTSPOT_FLAGS: &str = include_str!("hotspot_flags.txt");

const REFUSED: &[(&str, &str)] = &[
    ("flight recorder", "StartFlightRecording"),
    (
        "way to replace the boot class path (see --patch-module)",
        "-Xbootclasspath",
    ),
];

const WARNED_OF: &[(&str, &str)] = &[
    (
        "class-data archives",
        "ArchiveClassesAtExit DumpLoadedClassList AOTCacheOutput AOTConfiguration",
    ),
    (
        "such report",
        "Print* Trace* Log* HeapDumpBeforeFullGC HeapDumpAfterFullGC",
    ),
    ("splash screen", "-splash"),
];

pub enum Verdict {
    Ignore,
    /// These two name what minijvm would need in order to obey the flag.
    Warn(&'static str),
    Refuse(&'static str),
    /// HotSpot would refuse it too.
    Unknown,
}

pub fn judge(flag: &str) -> Verdict {
    let lack = |lists: &[(&'static str, &str)]| {
        let row = lists.iter().find(|(_, names)| is_listed(flag, names));
        row.map(|&(lack, _)| lack)
    };
    if let Some(lack) = lack(REFUSED) {
        return Verdict::Refuse(lack);
    }
    if let Some(setting) = flag.strip_prefix("-XX:") {
        let has_value = setting.starts_with(['+', '-']) || setting.contains(['=', ':']);
        if !has_value || !is_listed(flag, HOTSPOT_FLAGS) {
            return Verdict::Unknown;
        }
    }
    match lack(WARNED_OF) {
        // Turning off what is not there is no loss.
        Some(lack) if !flag.starts_with("-XX:-") => Verdict::Warn(lack),
        _ if flag.starts_with("-XX:") || is_listed(flag, TUNING) => Verdict::Ignore,
        _ => Verdict::Unknown,
    }
}

/// The ignored flags, as candidates for a suggestion.
pub fn spellings() -> impl Iterator<Item = String> {
    let xx = HOTSPOT_FLAGS.split_ascii_whitespace();
    TUNING
        .split_ascii_whitespace()
        .map(String::from)
        .chain(xx.map(|name| format!("-XX:{name}")))
        .filter(|name| !name.ends_with('*'))
}

fn is_listed(flag: &str, names: &str) -> bool {
    let flag = flag
        .strip_prefix("-XX:")
        .map_or(flag, |name| name.trim_start_matches(['+', '-']));
    names
        .split_ascii_whitespace()
        .any(|name| match name.strip_suffix('*') {
            Some(start) => flag.starts_with(start),
            None => flag
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['=', ':'])),
        })
}
