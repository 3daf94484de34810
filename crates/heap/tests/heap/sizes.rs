//! Flags, growing and shrinking, and the log.

use minijvm_heap::*;

use crate::vm::{Kind, Vm};
use crate::{KB, MB};

#[test]
fn fixed_sizes_are_those_of_the_serial_collector() {
    let sizes = |young, new_ratio, survivor_ratio| {
        let (initial, maximum) = (Some(60 * MB), Some(60 * MB));
        let vm = Vm::new(
            Config {
                initial,
                maximum,
                young,
                new_ratio,
                survivor_ratio,
                ..Config::default()
            },
            0,
        );
        assert_eq!(
            vm.heap.statistics().total().committed,
            vm.heap.statistics().total().max
        );
        [Space::Eden, Space::Survivor, Space::Old].map(|space| vm.usage(space).max / KB)
    };
    assert_eq!(sizes(Some(20 * MB), None, None), [16384, 2048, 40960]);
    assert_eq!(sizes(None, Some(6), Some(5)), [6336, 1216, 52672]);
    // An -Xmn that is too small or too large still leaves every space 64 KB.
    assert_eq!(sizes(Some(KB), None, None), [64, 64, 61248]);
    assert_eq!(sizes(Some(100 * MB), None, None), [49216, 6080, 64]);
}

#[test]
fn impossible_flags_are_refused_by_name() {
    let refused = |words: &str, change: fn(&mut Config)| {
        let mut config = Config::default();
        change(&mut config);
        let message = Heap::new(&config).err().expect(words).to_string();
        assert!(message.contains(words), "{message}");
    };
    refused("Too small maximum heap", |config| config.maximum = Some(MB));
    refused("Too small initial heap", |config| config.initial = Some(KB));
    refused("larger value than the max", |config| {
        (config.initial, config.maximum) = (Some(8 * MB), Some(4 * MB))
    });
    refused("Could not reserve enough space", |config| {
        config.maximum = Some(usize::MAX)
    });
    refused("the largest heap is -Xmx30704m", |config| {
        config.young = Some(usize::MAX)
    });
    refused("young gen ratio", |config| config.new_ratio = Some(0));
    refused("SurvivorRatio", |config| config.survivor_ratio = Some(0));
    refused("MaxTenuringThreshold=17", |config| {
        config.max_tenuring_threshold = Some(17)
    });
    refused("MinTLABSize", |config| config.tlab_size = Some(1));
}

#[test]
fn extreme_flags_still_give_a_working_heap() {
    let huge = Some(usize::MAX);
    let config = Config {
        new_ratio: huge,
        survivor_ratio: huge,
        tlab_size: huge,
        ..Config::default()
    };
    let mut vm = Vm::new(config, 1);
    (0..10_000).for_each(|_| vm.push(0, Kind::Node).unwrap());
    vm.verify();
}

#[test]
fn eden_grows_only_while_much_survives_and_memory_is_given_back() {
    let mut vm = Vm::new(
        Config {
            maximum: Some(600 * MB),
            ..Config::default()
        },
        2,
    );
    (0..10_000).for_each(|_| _ = vm.keep(0, Kind::Bytes(4 * KB)));
    assert_eq!(vm.usage(Space::Eden).committed, 8 * MB);

    (0..25_000).for_each(|_| vm.push(1, Kind::Bytes(4 * KB)).unwrap());
    vm.collect(Cause::Explicit);
    let peak = |space| vm.heap.statistics().pool(space).peak.committed;
    assert_eq!(peak(Space::Eden), 64 * MB);
    assert!(peak(Space::Old) > 190 * MB);

    let old = vm.heap.statistics().pool(Space::Old).start + 40 * MB;
    assert!(is_resident(old));
    vm.drop_root(1);
    (0..2).for_each(|_| _ = vm.collect(Cause::Explicit));
    let total = vm.heap.statistics().total();
    assert_eq!(total.committed, total.initial);
    assert!(!is_resident(old));
}

#[test]
fn the_default_maximum_is_hotspots_share_of_the_memory() {
    let maximum = |memory: usize| {
        let vm = Vm::new(
            Config {
                memory: Some(memory * MB),
                ..Config::default()
            },
            0,
        );
        vm.heap.statistics().total().max / MB
    };
    assert_eq!([128, 256, 400, 1024].map(maximum), [61, 121, 121, 247]);
}

#[test]
fn one_array_can_borrow_the_young_generations_share() {
    for old_generation in [OldGeneration::Compact, OldGeneration::Sweep] {
        let config = Config {
            maximum: Some(30 * MB),
            old_generation,
            ..Config::default()
        };
        let mut vm = Vm::new(config, 2);
        let eden = vm.usage(Space::Eden).max;
        vm.keep(0, Kind::Array(29 * MB / 4));
        assert!(vm.heap.statistics().total().max <= 30 * MB);
        assert!(vm.try_allocate(Kind::Bytes(MB)).is_none());
        for index in 0..100_000 {
            let node = vm.keep(1, Kind::Node);
            crate::vm::store(vm.root(0), ELEMENTS_OFFSET + index % 29 * MB, node);
        }
        vm.verify();
        vm.drop_root(0);
        vm.drop_root(1);
        vm.collect(Cause::LastResort);
        assert_eq!(vm.usage(Space::Eden).max, eden);
        assert!(vm.try_allocate(Kind::Bytes(30 * MB)).is_none());
    }
}

fn is_resident(address: usize) -> bool {
    let mut state = 0;
    // SAFETY: this only asks about one page, and writes one byte.
    let status = unsafe { libc::mincore((address / MB * MB) as _, 1, &mut state) };
    assert_eq!(status, 0);
    state & 1 != 0
}

#[test]
fn large_objects_are_pretenured() {
    let mut vm = Vm::sized(
        8 * MB,
        2 * MB,
        Config {
            pretenure_threshold: Some(100 * KB),
            ..Config::default()
        },
    );
    let (small, large) = (
        vm.keep(0, Kind::Bytes(99 * KB)),
        vm.keep(1, Kind::Bytes(100 * KB)),
    );
    assert_eq!(
        (vm.heap.space_of(small), vm.heap.space_of(large)),
        (Space::Eden, Space::Old)
    );
}

/// The log of a young and a full collection, with its times left out.
fn log_lines(selector: &str) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gc.log");
    let config = Config::default();
    config
        .log
        .select(xlog::Destination::File(path.clone()), selector);
    config.log.open().unwrap();
    let mut vm = Vm::sized(60 * MB, 20 * MB, config);
    vm.heap.log_start();
    vm.keep(0, Kind::Bytes(MB - ELEMENTS_OFFSET));
    (0..2).for_each(|_| _ = vm.try_allocate(Kind::Bytes(8 * MB - ELEMENTS_OFFSET)));
    vm.collect(Cause::Explicit);
    vm.heap.log_exit();
    let untimed = |line: &str| {
        let line = line.split_once("s]").unwrap().1;
        line.strip_suffix("ms")
            .map_or(line, |line| line.rsplit_once(' ').unwrap().0)
            .to_owned()
    };
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(untimed)
        .collect()
}

#[test]
fn the_brief_log_has_one_line_per_collection() {
    let expected = [
        "[info][gc] Using Serial",
        "[info][gc] GC(0) Pause Young (Allocation Failure) 9M->1M(58M)",
        "[info][gc] GC(1) Pause Full (System.gc()) 9M->1M(58M)",
    ];
    assert_eq!(log_lines("gc"), expected);
}

#[test]
fn the_detailed_log_has_spaces_ages_and_tlabs() {
    let lines = log_lines("gc*");
    for expected in [
        "[debug][gc,tlab ] GC(0) TLAB totals: thrds: 1  refills: 0 slow allocs: 2 waste:  0.0%",
        "[trace][gc,age  ] GC(0) - age   1:    1048576 bytes,    1048576 total",
        "[info ][gc,heap ] GC(0) DefNew: 9216K(18432K)->1024K(18432K) Eden: 9216K(16384K)->0K(16384K) \
         From: 0K(2048K)->1024K(2048K)",
        "[info ][gc,heap        ] GC(1) Tenured: 0K(40960K)->1024K(40960K)",
        "[info ][gc,metaspace   ] GC(1) Metaspace: 96K(96K)->96K(96K) NonClass: 64K(64K)->64K(64K) \
         Class: 32K(32K)->32K(32K)",
        "[info ][gc,exit        ]  Tenured    total 40960K, used 1024K",
    ] {
        assert!(
            lines.iter().any(|line| line == expected),
            "no {expected:?} in {lines:#?}"
        );
    }
}

#[test]
fn promoting_too_soon_raises_the_young_generations_ceiling() {
    let largest_eden = |lifetime: usize| {
        let config = Config {
            maximum: Some(900 * MB),
            ..Config::default()
        };
        let mut vm = Vm::new(config, lifetime);
        for index in 0..330 * MB / (64 * KB) {
            vm.keep(index % lifetime, Kind::Bytes(64 * KB));
        }
        assert!(vm.roots.history.contains(&Collection::Full));
        vm.usage(Space::Eden).committed / MB
    };
    // Objects that outlive a young collection, and then die.
    assert_eq!(largest_eden(48 * MB / (64 * KB)), 128);
    // Objects that never die would gain nothing.
    assert_eq!(largest_eden(330 * MB / (64 * KB)), 64);
}

#[test]
fn pages_are_touched_a_little_ahead_and_given_back() {
    let mut vm = Vm::sized(
        128 * MB,
        2 * MB,
        Config {
            pretenure_threshold: Some(MB),
            ..Config::default()
        },
    );
    let old = vm.heap.statistics().pool(Space::Old).start;
    vm.keep(0, Kind::Bytes(40 * MB));
    // With one processor there is no thread to touch them.
    while machine_processors() > 1 && !is_resident(old + 46 * MB) {
        std::thread::yield_now();
    }
    assert!(!is_resident(old + 50 * MB));
    vm.drop_root(0);
    vm.collect(Cause::Explicit);
    assert!(!is_resident(old + 46 * MB));
}
