//! The figures that `jps` and `jstat` read, under HotSpot's names and in its layout (version 2.0).
//!
//! ```text
//! header  | magic | byte order, version, ready | used | overflow | time | first entry | entries |
//! entry   | length | name offset | vector length | type, flags, unit, variability | data offset | name | data |
//! ```
//!
//! Invariant: each call gives the same entries at the same places, and perhaps more after them. A tool
//! notes those places once, and reads them again for each sample.

use heap::{Space, Usage};
use runtime::{Content, vm};

use crate::{CONFIG, launch_property, vm_arguments};

pub(crate) const FILE_SIZE: usize = 32 << 10;
const HEADER_SIZE: usize = 32;
const ENTRY_HEADER_SIZE: usize = 20;
const LONGEST_TEXT: usize = 1024;
/// The room for the name of a collection's cause, which changes.
const CAUSE_SIZE: usize = 80;

#[derive(Clone, Copy)]
enum Unit {
    Bytes = 2,
    Ticks = 3,
    Events = 4,
    Text = 5,
    Hertz = 6,
}

#[derive(Default)]
struct Entries {
    bytes: Vec<u8>,
    count: u32,
}

impl Entries {
    fn number(&mut self, name: &str, unit: Unit, value: usize) {
        self.add(name, unit, &value.to_le_bytes());
    }

    fn text(&mut self, name: &str, text: &str) {
        let text = &text[..text.floor_char_boundary(LONGEST_TEXT)];
        self.add(name, Unit::Text, format!("{text}\0").as_bytes());
    }

    fn add(&mut self, name: &str, unit: Unit, data: &[u8]) {
        const IS_SUPPORTED: u8 = 1;
        const VARIABLE: u8 = 3;
        let data_offset = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
        let (start, length) = (
            self.bytes.len(),
            data_offset + data.len().next_multiple_of(8),
        );
        if HEADER_SIZE + start + length > FILE_SIZE {
            return;
        }
        let (kind, vector_length) = match unit {
            Unit::Text => (b'B', data.len()),
            _ => (b'J', 0),
        };
        for number in [length, ENTRY_HEADER_SIZE, vector_length] {
            self.bytes.extend((number as u32).to_le_bytes());
        }
        self.bytes
            .extend([kind, IS_SUPPORTED, unit as u8, VARIABLE]);
        self.bytes.extend((data_offset as u32).to_le_bytes());
        self.bytes.extend(name.as_bytes());
        self.bytes.resize(start + data_offset, 0);
        self.bytes.extend(data);
        self.bytes.resize(start + length, 0);
        self.count += 1;
    }

    fn usage(&mut self, prefix: &str, usage: Usage) {
        for (name, bytes) in [
            ("used", usage.used),
            ("capacity", usage.committed),
            ("minCapacity", usage.initial),
            ("maxCapacity", usage.max),
        ] {
            self.number(&format!("sun.gc.{prefix}.{name}"), Unit::Bytes, bytes);
        }
    }

    fn header(&self) -> Vec<u8> {
        const LITTLE_ENDIAN: u8 = 1;
        const READY: u8 = 1;
        let used = (HEADER_SIZE + self.bytes.len()) as u32;
        let mut header = vec![0xca, 0xfe, 0xc0, 0xc0, LITTLE_ENDIAN, 2, 0, READY];
        // The time of the last change of layout need only grow with the entries.
        for number in [used, 0, self.count, 0, HEADER_SIZE as u32, self.count] {
            header.extend(number.to_le_bytes());
        }
        header
    }
}

/// The file's header, and the entries that follow it.
pub(crate) fn sample() -> (Vec<u8>, Vec<u8>) {
    let mut entries = Entries::default();
    add_process(&mut entries);
    add_heap(&mut entries);
    for (name, text) in jdk::text_counters() {
        entries.text(&name, &text);
    }
    (entries.header(), entries.bytes)
}

fn add_process(entries: &mut Entries) {
    let can_attach = CONFIG.get().is_some_and(|config| !config.disable_attach);
    let capabilities = format!("{:0<64}", u8::from(can_attach));
    let home = jdk::config().java_home.to_string_lossy();
    for (name, text) in [
        ("sun.rt.javaCommand", &*launch_property("sun.java.command")),
        ("java.rt.vmArgs", &vm_arguments()),
        ("java.rt.vmFlags", ""),
        ("sun.rt.jvmCapabilities", &capabilities),
        (
            "java.property.java.class.path",
            &launch_property("java.class.path"),
        ),
        ("java.property.java.home", &home),
        ("java.property.java.version", &jdk::config().java_version),
        ("java.property.java.vm.name", jdk::VM_NAME),
        ("java.property.java.vm.version", env!("CARGO_PKG_VERSION")),
    ] {
        entries.text(name, text);
    }
    entries.number("sun.os.hrt.frequency", Unit::Hertz, 1_000_000_000);
    entries.number(
        "sun.os.hrt.ticks",
        Unit::Ticks,
        vm().now().as_nanos() as usize,
    );
    entries.number(
        "sun.rt.createVmBeginTime",
        Unit::Events,
        jdk::start_time() as usize,
    );
    let (loaded, unloaded) = vm().class_space.class_counts();
    for (name, count) in [
        ("java.cls.loadedClasses", loaded),
        ("java.cls.unloadedClasses", unloaded),
        ("java.cls.sharedLoadedClasses", 0),
        ("java.cls.sharedUnloadedClasses", 0),
    ] {
        entries.number(name, Unit::Events, count);
    }
}

fn add_heap(entries: &mut Entries) {
    let statistics = vm().heap.statistics();
    let [eden, survivor, old] =
        [Space::Eden, Space::Survivor, Space::Old].map(|space| statistics.pool(space).usage);
    let empty_survivor = Usage {
        used: 0,
        ..survivor
    };
    // Each young collection fills the other survivor space.
    let (first, second) = match statistics.young.count % 2 {
        0 => (survivor, empty_survivor),
        _ => (empty_survivor, survivor),
    };
    let used = vm().class_space.gauge(Content::Metadata).used();
    let max = vm().options.max_metaspace.unwrap_or(used);
    for (prefix, usage) in [
        ("generation.0", Usage::sum(&[eden, first, second])),
        ("generation.0.space.0", eden),
        ("generation.0.space.1", first),
        ("generation.0.space.2", second),
        ("generation.1", old),
        ("generation.1.space.0", old),
        (
            "metaspace",
            Usage {
                initial: 0,
                used,
                committed: used,
                max,
            },
        ),
    ] {
        entries.usage(prefix, usage);
    }

    let collectors = [&statistics.young, &statistics.full];
    for (number, collector) in collectors.iter().enumerate() {
        let name = |figure| format!("sun.gc.collector.{number}.{figure}");
        entries.number(&name("invocations"), Unit::Events, collector.count as usize);
        entries.number(
            &name("time"),
            Unit::Ticks,
            collector.time.as_nanos() as usize,
        );
    }
    let pauses = collectors
        .iter()
        .filter_map(|collector| collector.last.as_ref());
    let last = pauses.max_by_key(|pause| pause.start);
    // A sample waits for a collection to end, so none is ever under way.
    entries.text("sun.gc.cause", "No GC");
    let cause = last.map_or("No GC", |pause| pause.cause.name());
    entries.text("sun.gc.lastCause", &format!("{cause:\0<CAUSE_SIZE$}"));
}
