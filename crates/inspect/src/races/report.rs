//! Tells the user of each race, once for each pair of places in the program.

use std::fmt::Write;
use std::sync::LazyLock;

use classfile::dump::escaped;
use parking_lot::Mutex;
use runtime::{Listener, Location};
use rustc_hash::FxHashSet;

use super::trail::{self, Description};
use crate::happens_before::clock::Epoch;
use crate::happens_before::policy::Origin;
use crate::happens_before::variable::Variable;
use crate::output::report;
use crate::source;
use crate::style::{Ink, Style};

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
    places: FxHashSet<([String; 2], Option<String>)>,
    has_ended: bool,
}

static SEEN: LazyLock<Mutex<Seen>> = LazyLock::new(Mutex::default);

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
    if !seen
        .places
        .insert((lines, own_field.map(ToString::to_string)))
    {
        return;
    }
    let style = Style::of(&std::io::stderr());
    let mut text = style.paint(Ink::Alarm, format!("Data race on {variable}")) + "\n";
    for ((access, description), when) in accesses
        .into_iter()
        .zip(&descriptions)
        .zip(["", "earlier "])
    {
        let kind = if access.is_write { "write" } else { "read" };
        let thread = escaped(&Epoch::from_bits(access.record).thread_name());
        let locks = if description.locks.is_empty() {
            "no lock".into()
        } else {
            description.locks.join(", ")
        };
        _ = writeln!(
            text,
            "  {when}{kind} by thread \"{thread}\", holding {locks}"
        );
        write_stack(&mut text, style, description);
    }
    report(text);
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

pub struct Summary;

impl Listener for Summary {
    fn exiting(&self, status: i32) -> i32 {
        let mut seen = SEEN.lock();
        seen.has_ended = true;
        match seen.places.len() {
            0 => return status,
            1 => report("Found 1 data race."),
            count => report(format_args!("Found {count} data races.")),
        }
        EXIT_STATUS
    }
}
