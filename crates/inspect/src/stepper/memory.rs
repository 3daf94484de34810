//! The method area and the heap, as the prompt shows them.

use classfile::dump::{constant_type, escaped};
use heap::{CLASS_OFFSET, ELEMENTS_OFFSET, HEADER_SIZE, LENGTH_OFFSET, MARK_OFFSET, Space, mark};
use runtime::{Class, Object, Thread, World, vm};

use super::frames::thread_name;
use super::terminal::style;
use crate::datum::{self, Datum};
use crate::style::{Ink, bytes};
use crate::{contents, listing};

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

pub fn heap(world: &World) -> String {
    let (statistics, holes) = (vm().heap.statistics(), vm().heap.holes());
    let mut out = format!(
        "Spaces, after {} young and {} full collections\n",
        statistics.young.count, statistics.full.count
    );
    for space in [Space::Eden, Space::Survivor, Space::Old] {
        let pool = statistics.pool(space);
        out += &gauge(
            &format!("{space:?}"),
            pool.start,
            pool.usage.used,
            pool.usage.committed,
        );
    }
    let tlab = |thread: &Thread| {
        let bounds = thread.tlab_usage().bounds;
        (!bounds.is_empty()).then(|| {
            gauge(
                &thread_name(thread),
                bounds.start,
                thread.tlab_usage().top - bounds.start,
                bounds.len(),
            )
        })
    };
    let tlabs: String = world.threads().filter_map(tlab).collect();
    out += &if tlabs.is_empty() {
        "TLABs: none until a thread allocates\n".into()
    } else {
        format!("TLABs, in Eden\n{tlabs}")
    };
    out += &match holes.len() {
        0 => "Free-list holes: none; only --old-gen=sweep leaves any\n".into(),
        count => {
            format!(
                "Free-list holes: {count}, with {}\n",
                bytes(holes.iter().map(|hole| hole.len()).sum())
            )
        }
    };
    out.extend(
        holes
            .iter()
            .take(MOST_HOLES)
            .map(|hole| format!("  {:#011x}  {}\n", hole.start, bytes(hole.len()))),
    );
    out
}

pub fn layout(cx: &Thread, object: Object<'_>) -> String {
    let (class, word) = (object.class(), object.mark_word());
    let hash = if word >> mark::HASH_SHIFT == 0 {
        "no hash yet".into()
    } else {
        format!("hash {:#x}", object.identity_hash(cx))
    };
    let lock = if word & mark::LOCKED == 0 {
        "unlocked"
    } else {
        "locked"
    };
    let (age, name) = (mark::age(word), escaped(&class.to_string()));
    let mut parts = vec![
        (
            MARK_OFFSET,
            CLASS_OFFSET - MARK_OFFSET,
            format!("mark word {word:#010x}: {hash}, age {age}, {lock}"),
        ),
        (
            CLASS_OFFSET,
            HEADER_SIZE - CLASS_OFFSET,
            format!("class word {:#010x}: {name}", class.word()),
        ),
    ];
    if let Some(element) = class.element_type() {
        let (length, elements) = (object.length(), contents::describe(cx, object.into(), 1));
        parts.push((
            LENGTH_OFFSET,
            size_of::<u32>(),
            format!("length = {length}"),
        ));
        parts.push((
            ELEMENTS_OFFSET,
            length * element.size(),
            format!("elements: {elements}"),
        ));
    }
    for field in datum::instance_fields(class) {
        let (declared, name) = (datum::simple_type(field.descriptor), escaped(field.name));
        let value = Datum::field(cx, object, field).brief(cx);
        parts.push((
            field.offset as usize,
            field.basic_type.size(),
            format!("{declared} {name} = {value}"),
        ));
    }
    parts.sort();
    parts.push((object.size(), 0, String::new()));

    let (brief, space) = (
        Datum::from(object).brief(cx),
        vm().heap.space_of(object.to_ref()),
    );
    let (size, address) = (object.size(), object.address());
    let mut out = format!("{brief}: {size} bytes at {address:#x}, in {space:?}, age {age}\n");
    out += &style().paint(Ink::Faint, "  offset  size");
    let gap = if class.name == "java/lang/Class" {
        "statics, the VM's own fields or padding"
    } else {
        "padding"
    };
    let mut end = 0;
    for (offset, size, text) in parts {
        let rows = [
            (
                end,
                offset.saturating_sub(end),
                style().paint(Ink::Faint, gap),
            ),
            (offset, size, text),
        ];
        for (offset, size, text) in rows.iter().filter(|(_, size, _)| *size > 0) {
            out += &format!("\n{offset:>8} {size:>5}  {text}");
        }
        end = offset + size;
    }
    out
}
