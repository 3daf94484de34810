//! What the commands tell of the heap. None of it needs room there, so it works when the heap is full.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::Path;

use heap::{Cause, Space};
use runtime::{Class, Content, Thread, vm};
use rustc_hash::FxHashMap;

pub(crate) fn histogram(cx: &mut Thread, with_unreachable: bool) -> String {
    if !with_unreachable {
        cx.collect(Cause::Explicit);
    }
    // Classes are named before the world runs again, when they could be unloaded.
    let mut rows: Vec<(usize, usize, String)> = cx.stop_the_world(|cx, world| {
        let mut totals = FxHashMap::default();
        world.for_each_object(cx, |object| {
            let class = object.class();
            let (count, bytes, _) = totals.entry(class.word()).or_insert((0, 0, class));
            *count += 1;
            *bytes += object.size();
        });
        let row = |(count, bytes, class)| (count, bytes, name_and_module(class));
        totals.into_values().map(row).collect()
    });
    rows.sort_by_key(|&(count, bytes, _)| Reverse((bytes, count)));

    let mut text = String::from(" num     #instances         #bytes  class name (module)\n");
    _ = writeln!(text, "{}", "-".repeat(55));
    for (number, (count, bytes, name)) in (1..).zip(&rows) {
        _ = writeln!(text, "{number:4}: {count:13} {bytes:14}  {name}");
    }
    let count: usize = rows.iter().map(|row| row.0).sum();
    let bytes: usize = rows.iter().map(|row| row.1).sum();
    text + &format!("Total {count:13} {bytes:14}\n")
}

fn name_and_module(class: &Class) -> String {
    // A name may hold a line break.
    let name = class.to_string().replace(char::is_control, "?");
    let module = class.element_class().module;
    match (&module.name, module.version.get()) {
        (Some(module), Some(version)) => format!("{name} ({module}@{version})"),
        (Some(module), None) => format!("{name} ({module})"),
        (None, _) => name,
    }
}

pub(crate) fn dump(cx: &mut Thread, path: &Path, with_unreachable: bool) -> String {
    if !with_unreachable {
        cx.collect(Cause::Explicit);
    }
    format!(
        "Dumping heap to {} ...\n{}\n",
        path.display(),
        jdk::dump_heap(cx, path)
    )
}

pub(crate) fn spaces() -> String {
    let statistics = vm().heap.statistics();
    let mut text = String::new();
    let generations: [(_, &[_]); 2] = [
        (
            "def new generation",
            &[("eden", Space::Eden), ("from", Space::Survivor)],
        ),
        ("tenured generation", &[(" the", Space::Old)]),
    ];
    for (generation, spaces) in generations {
        let usages = spaces
            .iter()
            .map(|&(_, space)| statistics.pool(space).usage);
        let total = usages.clone().map(|usage| usage.committed).sum::<usize>() >> 10;
        let used = usages.map(|usage| usage.used).sum::<usize>() >> 10;
        _ = writeln!(text, " {generation}   total {total}K, used {used}K");
        for &(name, space) in spaces {
            let pool = statistics.pool(space);
            let (start, top, size) = (pool.start, pool.top, pool.usage.committed);
            _ = writeln!(
                text,
                "  {name} space {}K, {:3}% used [{start:#018x}, {top:#018x}, {:#018x})",
                size >> 10,
                pool.usage.used * 100 / size.max(1),
                start + size
            );
        }
    }
    let used = vm().class_space.gauge(Content::Metadata).used() >> 10;
    text + &format!(" Metaspace       used {used}K, committed {used}K\n")
}
