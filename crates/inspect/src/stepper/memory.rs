//! The memory areas, as the prompt shows them.

use classfile::dump::{constant_type, escaped};
use heap::Space;
use interpreter::SlotView;
use runtime::{Class, Content, Thread, World, vm};

use super::frames::{self, thread_name};
use super::terminal::style;
use crate::datum::Datum;
use crate::schedule::working_memory::Table;
use crate::style::{Ink, aligned, bytes, counted};
use crate::{listing, program};

const MOST_HOLES: usize = 10;
const BAR_WIDTH: usize = 20;

pub fn pool(class: &'static Class) -> String {
    let row = |index| {
        let target = listing::target(class, index);
        let target = target.map_or(style().paint(Ink::Faint, "unresolved"), |target| {
            style().paint(Ink::Change, format!("→ {target}"))
        });
        let (kind, text) = (
            constant_type(class.pool(), index),
            listing::constant(class.pool(), index),
        );
        format!(
            "{:>6}  {kind:<18} {text:<36} {target}\n",
            format!("#{index}")
        )
    };
    let heading = format!(
        "The constant pool of {}, without its names and numbers:\n",
        escaped(&class.to_string())
    );
    std::iter::once(heading)
        .chain(listing::symbolic_entries(class).map(row))
        .collect()
}

fn gauge(name: &str, start: usize, used: usize, size: usize) -> String {
    let filled = (used * BAR_WIDTH).div_ceil(size.max(1)).min(BAR_WIDTH);
    let bar = style().paint(Ink::Mnemonic, "█".repeat(filled))
        + &style().paint(Ink::Faint, "░".repeat(BAR_WIDTH - filled));
    format!(
        "  {name:<20} {start:#011x}  {bar}  {} of {}\n",
        bytes(used),
        bytes(size)
    )
}

fn heading(text: impl AsRef<str>) -> String {
    style().paint(Ink::Heading, text) + "\n"
}

/// Every run-time data area of JVMS 2.5, and the direct buffers.
pub fn areas(cx: &Thread, world: &World) -> String {
    let mut out = heap(world) + &method_area(cx) + &stacks(world);
    if let Some(size) = direct_memory(cx) {
        out += &heading("Direct buffers, outside the heap");
        out += &format!("  {}\n", bytes(size));
    }
    out
}

fn heap(world: &World) -> String {
    let (statistics, holes) = (vm().heap.statistics(), vm().heap.holes());
    let mut out = heading(format!(
        "Heap, after {} young and {} full collections",
        statistics.young.count, statistics.full.count
    ));
    for space in [Space::Eden, Space::Survivor, Space::Old] {
        let pool = statistics.pool(space);
        let name = format!("{space:?}");
        out += &gauge(&name, pool.start, pool.usage.used, pool.usage.committed);
    }
    out += &match holes.len() {
        0 => "  Free-list holes: none; only --old-gen=sweep leaves any\n".into(),
        count => {
            let size = bytes(holes.iter().map(|hole| hole.len()).sum());
            format!("  Free-list holes: {count}, with {size}\n")
        }
    };
    for hole in holes.iter().take(MOST_HOLES) {
        out += &format!("    {:#011x}  {}\n", hole.start, bytes(hole.len()));
    }
    if holes.len() > MOST_HOLES {
        out += &format!("    and {} more\n", holes.len() - MOST_HOLES);
    }

    let mut tlabs = String::new();
    for thread in world.threads() {
        let tlab = thread.tlab_usage();
        if !tlab.bounds.is_empty() {
            let (start, size) = (tlab.bounds.start, tlab.bounds.len());
            tlabs += &gauge(&thread_name(thread), start, tlab.top - start, size);
        }
    }
    if tlabs.is_empty() {
        tlabs += "  none until a thread allocates\n";
    }
    out + &heading("TLABs, in Eden") + &tlabs
}

fn method_area(cx: &Thread) -> String {
    let size = |content| bytes(vm().class_space.gauge(content).used());
    let own = program::classes(cx)
        .filter(|it| program::is_own(it))
        .count();
    format!(
        "{}  {:<20} {}, for {} classes and their constant pools; {own} of the program\n  {:<20} {}\n",
        heading("Method area"),
        "Metadata",
        size(Content::Metadata),
        program::classes(cx).count(),
        "Translated code",
        size(Content::Code),
    )
}

fn stacks(world: &World) -> String {
    let (mut stacks, mut registers, mut native) = (String::new(), String::new(), String::new());
    for thread in world.threads() {
        let (frames, stack, name) = (thread.frames(), thread.stack(), thread_name(thread));
        let Some(top) = frames.first() else { continue };
        let used = vm().engine.stack_top(thread).saturating_sub(stack.start);
        let gauge = gauge(&name, stack.start, used, stack.end - stack.start);
        stacks += &format!(
            "{}, {}\n",
            gauge.trim_end(),
            counted(frames.len() as u64, "frame")
        );
        registers += &format!("  {name:<20} {}\n", frames::place(*top));
        let calls = frames.iter().filter(|frame| frame.method.is_native());
        let titles: Vec<_> = calls.take(4).map(|it| listing::title(it.method)).collect();
        if !titles.is_empty() {
            native += &format!("  {name:<20} in {}\n", titles.join(", under "));
        }
    }
    if native.is_empty() {
        native += "  no native method is running\n";
    }
    [
        heading("JVM stacks, one for each thread"),
        stacks,
        heading("Program counters"),
        registers,
        heading("Native method stacks, which are the system threads' own"),
        native,
    ]
    .concat()
}

/// The JDK's own count of what its direct buffers take.
fn direct_memory(cx: &Thread) -> Option<usize> {
    let Some(bits) = vm().boot_loader.find("java/nio/Bits") else {
        return Some(0);
    };
    let counter = Datum::static_field(cx, bits.field_named("RESERVED_MEMORY")?).object()?;
    match Datum::named(cx, counter, "value")?.0 {
        SlotView::Long(size) => usize::try_from(size).ok(),
        _ => None,
    }
}

pub fn working_memory(table: &Table) -> String {
    if table.rows.is_empty() {
        return "No shared variable has been written since the first thread started.".into();
    }
    let mut titles = vec!["variable".to_owned(), "main memory".into()];
    titles.extend(table.threads.iter().map(|name| format!("{name} may read")));
    let mut rows = vec![titles];
    for row in &table.rows {
        let mut cells = vec![row.variable.clone(), row.latest.clone()];
        for older in &row.older {
            cells.push(
                [std::slice::from_ref(&row.latest), older]
                    .concat()
                    .join(" or "),
            );
        }
        rows.push(cells);
    }
    let mut lines = aligned(&rows);
    lines[0] = style().paint(Ink::Faint, &lines[0]);
    for (line, row) in lines[1..].iter_mut().zip(&table.rows) {
        if row.older.iter().any(|values| !values.is_empty()) {
            *line = style().paint(Ink::Alarm, &line);
        }
    }
    lines.extend(table.omissions.iter().map(|words| format!("… and {words}")));
    lines.iter().map(|line| format!("  {line}\n")).collect()
}
