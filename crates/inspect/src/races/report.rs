//! Tells the user of each race, once for each pair of places in the program.

use std::fmt::Write;
use std::sync::{LazyLock, OnceLock};

use classfile::dump::escaped;
use parking_lot::Mutex;
use runtime::{Class, Listener, Location, Thread};
use rustc_hash::FxHashSet;
use serde_json::json;

use super::gaps::{self, Gap};
use super::summary::Summary;
use super::trail::{self, Description};
use crate::happens_before::clock::Epoch;
use crate::happens_before::policy::Origin;
use crate::happens_before::variable::Variable;
use crate::output::{self, report};
use crate::style::{Ink, Style};
use crate::{Pattern, happens_before, program, source};

/// As ThreadSanitizer's.
const EXIT_STATUS: i32 = 66;

#[derive(Clone, Copy)]
pub struct Access {
    pub record: u64,
    pub is_write: bool,
}

impl Access {
    fn trail(self) -> u32 {
        (self.record - Epoch::from_bits(self.record).bits()) as u32
    }
}

#[derive(Default)]
struct Seen {
    trails: FxHashSet<[u32; 2]>,
    /// Two source lines, and the field if the program declares it.
    places: FxHashSet<String>,
    summary: Summary,
    has_native_methods: bool,
    has_ended: bool,
}

static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);
static IGNORED: OnceLock<Vec<Pattern>> = OnceLock::new();

pub fn ignore(patterns: &[Pattern]) {
    IGNORED.get_or_init(|| patterns.into());
}

/// Whether a pattern names the field, or a method in either stack, or the class of one of those.
fn is_ignored(variable: Variable<'_>, descriptions: &[Description; 2]) -> bool {
    let is_named = |(class, member): (&Class, &str)| {
        let mut patterns = IGNORED.get().into_iter().flatten();
        patterns.any(|pattern| pattern.names_class(class) || pattern.names_member(class, member))
    };
    let field = variable.field.map(|field| (field.class(), field.name));
    let frames = descriptions.iter().flat_map(|access| &access.frames);
    let methods = frames.map(|frame| (frame.method.class(), frame.method.name));
    methods.chain(field).any(is_named)
}

/// `accesses` are the present one and the earlier one.
#[cold]
pub fn race(variable: Variable<'_>, accesses: [Access; 2]) {
    let mut seen = SEEN.lock();
    if seen.has_ended || !seen.trails.insert(accesses.map(Access::trail)) {
        return;
    }
    let descriptions = accesses.map(|access| trail::describe(access.trail()));
    let mut lines = descriptions.each_ref().map(|access| {
        access
            .culprit
            .map(|frame| frame.to_string())
            .unwrap_or_default()
    });
    lines.sort();
    let own_field = variable
        .field
        .filter(|field| Origin::of(field.class()) == Origin::Program);
    let own_field = own_field.map(ToString::to_string).unwrap_or_default();
    let key = format!("{own_field} {}", lines.join(" "));
    if is_ignored(variable, &descriptions) {
        seen.summary.ignored.insert(key);
    } else if seen.places.insert(key.clone()) {
        let text = describe(variable, accesses, &descriptions);
        if output::has_parent() {
            output::tell_parent(json!({ "race": key, "report": text }));
        } else {
            seen.summary.reported += 1;
            report(text);
        }
    }
}

fn describe(
    variable: Variable<'_>,
    accesses: [Access; 2],
    descriptions: &[Description; 2],
) -> String {
    let style = Style::of(&std::io::stderr());
    let mut text = style.paint(Ink::Alarm, format!("Data race on {variable}")) + "\n";
    for ((access, description), when) in accesses.iter().zip(descriptions).zip(["", "earlier "]) {
        let kind = if access.is_write { "write" } else { "read" };
        let thread = match Epoch::from_bits(access.record).thread_name() {
            Some(name) => format!("thread \"{name}\""),
            None => "another thread".into(),
        };
        let locks = if description.locks.is_empty() {
            "no lock".into()
        } else {
            description.locks.join(", ")
        };
        _ = writeln!(text, "  {when}{kind} by {thread}, holding {locks}");
        write_stack(&mut text, style, description);
    }
    text
}

fn write_stack(text: &mut String, style: Style, description: &Description) {
    let is_culprit = |frame: &Location| {
        description
            .culprit
            .is_some_and(|it| (it.method, it.pc) == (frame.method, frame.pc))
    };
    let mut has_shown_source = false;
    for frame in description.frames.iter().filter(|frame| !frame.is_hidden()) {
        _ = writeln!(text, "    at {}", escaped(&frame.to_string()));
        if is_culprit(frame)
            && !std::mem::replace(&mut has_shown_source, true)
            && let Some((source, line)) = source::of(frame.method.class()).zip(frame.line())
            && let Some(code) = source.get(usize::from(line).wrapping_sub(1))
        {
            _ = writeln!(text, "         {}", style.paint(Ink::Source, code.trim()));
        }
    }
    if description.is_cut_short {
        text.push_str("    ...\n");
    }
}

pub struct Reporter;

impl Listener for Reporter {
    fn class_initializing(&self, _: &Thread, class: &'static Class) {
        if program::is_own(class) && class.methods().iter().any(|method| method.is_native()) {
            SEEN.lock().has_native_methods = true;
        }
    }

    fn exiting(&self, status: i32) -> i32 {
        let mut seen = SEEN.lock();
        seen.has_ended = true;
        if seen.has_native_methods && happens_before::is_concurrent() {
            gaps::note(Gap::NativeCode);
        }
        let summary = &mut seen.summary;
        summary.gaps.extend(gaps::all());
        if output::has_parent() {
            for gap in &summary.gaps {
                output::tell_parent(json!({ "gap": gap }));
            }
            for key in &summary.ignored {
                output::tell_parent(json!({ "ignored": key }));
            }
            return status;
        }
        if !summary.is_empty() {
            report(&summary);
        }
        if summary.count() > 0 {
            EXIT_STATUS
        } else {
            status
        }
    }
}
