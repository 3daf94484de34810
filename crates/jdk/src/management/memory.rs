//! The memory, pool and collector beans, under the names that HotSpot's Serial collector has.

use std::sync::OnceLock;

use heap::{CollectorStatistics, Pause, Space, Usage};
use runtime::{Global, Handle, Thread, Throws, Value, class, field, method, vm};

use crate::table::natives;

natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |cx: &mut Thread| pools(cx, |_| true),
        "getMemoryManagers0" => |cx: &mut Thread| managers(cx, |_| true),
        "getMemoryUsage0" => |cx: &mut Thread, _: Handle, of_heap: bool| {
            new_usage(cx, if of_heap { vm().heap.statistics().total() } else { Pool::Metaspace.usage() })
        },
        "setVerboseGC" => |_: &mut Thread, _: Handle, verbose: bool| vm().heap.set_verbose(verbose),
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |cx: &mut Thread, this: Handle| new_usage(cx, Pool::of(cx, this).usage()),
        "getPeakUsage0" => |cx: &mut Thread, this: Handle| new_usage(cx, Pool::of(cx, this).peak()),
        "getCollectionUsage0" => |cx: &mut Thread, this: Handle| {
            Pool::of(cx, this).after_collection().map(|usage| new_usage(cx, usage))
        },
        "resetPeakUsage0" => |cx: &mut Thread, this: Handle| match Pool::of(cx, this) {
            Pool::Heap(space) => vm().heap.reset_peak(space),
            Pool::Metaspace => vm().class_space.reset_peak(),
        },
        "getMemoryManagers0" => |cx: &mut Thread, this: Handle| {
            let pool = Pool::of(cx, this);
            managers(cx, |manager| manager.manages(pool))
        },
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |cx: &mut Thread, this: Handle| {
            let manager = Manager::of(cx, this);
            pools(cx, |pool| manager.manages(pool))
        },
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |cx: &mut Thread, this: Handle| Manager::of(cx, this).record().count as i64,
        "getCollectionTime" => |cx: &mut Thread, this: Handle| Manager::of(cx, this).record().time.as_millis() as i64,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &mut Thread| 1,
        "fillGcAttributeInfo" => describe_thread_count,
        "getLastGcInfo0" => |cx: &mut Thread, builder: Handle, collector: Handle| {
            let record = Manager::of(cx, collector).record();
            record.last.map(|pause| new_gc_info(cx, builder, record.count, &pause))
        },
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    Heap(Space),
    Metaspace,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Young,
    Full,
    Metaspace,
}

pub(super) const POOLS: [(Pool, &str); 4] = [
    (Pool::Heap(Space::Eden), "Eden Space"),
    (Pool::Heap(Space::Survivor), "Survivor Space"),
    (Pool::Heap(Space::Old), "Tenured Gen"),
    (Pool::Metaspace, "Metaspace"),
];

const MANAGERS: [(Manager, &str); 3] = [
    (Manager::Young, "Copy"),
    (Manager::Full, "MarkSweepCompact"),
    (Manager::Metaspace, "Metaspace Manager"),
];

/// `MemoryUsage` shows it as -1.
const UNDEFINED: usize = usize::MAX;

/// The entry of `table` that has a bean's name.
fn named<T: Copy>(table: &[(T, &str)], name: Option<runtime::Object<'_>>) -> T {
    let name = name.expect("a name").to_name();
    table.iter().find(|entry| entry.1 == name).expect("a bean that the VM made").0
}

/// The one bean that `cell` holds, made on first use.
fn bean(
    cx: &mut Thread,
    cell: &OnceLock<Global>,
    make: impl FnOnce(&mut Thread) -> Throws<Handle>,
) -> Throws<Handle> {
    if cell.get().is_none() {
        let bean = make(cx)?;
        cell.get_or_init(|| Global::new(cx.get(bean)));
    }
    Ok(cx.handle(cell.get().and_then(|bean| bean.get(cx)).expect("just made")))
}

impl Pool {
    pub fn of(cx: &Thread, bean: Handle) -> Pool {
        named(&POOLS, cx.get(bean).reference(field!("sun/management/MemoryPoolImpl", "name")))
    }

    pub fn bean(self, cx: &mut Thread) -> Throws<Handle> {
        static BEANS: [OnceLock<Global>; 4] = [const { OnceLock::new() }; 4];
        let index = POOLS.iter().position(|(pool, _)| *pool == self).expect("listed");
        bean(cx, &BEANS[index], |cx| {
            let is_heap = self != Pool::Metaspace;
            let threshold = |is_supported: bool| Value::Long(i64::from(is_supported) - 1);
            let has_threshold = matches!(self, Pool::Metaspace | Pool::Heap(Space::Old));
            let name = cx.new_string(POOLS[index].1)?;
            method!("sun/management/MemoryPoolImpl", "<init>", "(Ljava/lang/String;ZJJ)V")
                .construct(cx, &[name.into(), is_heap.into(), threshold(has_threshold), threshold(is_heap)])
        })
    }

    pub fn usage(self) -> Usage {
        match self {
            Pool::Heap(space) => vm().heap.statistics().pool(space).usage,
            Pool::Metaspace => metaspace(vm().class_space.used()),
        }
    }

    fn peak(self) -> Usage {
        match self {
            Pool::Heap(space) => vm().heap.statistics().pool(space).peak,
            Pool::Metaspace => metaspace(vm().class_space.peak()),
        }
    }

    fn after_collection(self) -> Option<Usage> {
        let Pool::Heap(space) = self else { return None };
        Some(vm().heap.statistics().pool(space).after_collection)
    }
}

fn metaspace(used: usize) -> Usage {
    // Translated code is counted without being refused, and a `MemoryUsage` must be within its limit.
    let max = vm().options.max_metaspace.unwrap_or(UNDEFINED);
    Usage { initial: 0, used: used.min(max), committed: used.min(max), max }
}

impl Manager {
    pub fn of(cx: &Thread, bean: Handle) -> Manager {
        named(&MANAGERS, cx.get(bean).reference(field!("sun/management/MemoryManagerImpl", "name")))
    }

    pub fn name(self) -> &'static str {
        MANAGERS[self as usize].1
    }

    pub fn bean(self, cx: &mut Thread) -> Throws<Handle> {
        const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
        const CONSTRUCTOR: &str = "(Ljava/lang/String;)V";
        static BEANS: [OnceLock<Global>; 3] = [const { OnceLock::new() }; 3];
        bean(cx, &BEANS[self as usize], |cx| {
            let constructor = if self == Manager::Metaspace {
                method!("sun/management/MemoryManagerImpl", "<init>", CONSTRUCTOR)
            } else if cx.try_load_class(vm().boot_loader, EXTENDED)?.is_some() {
                method!(EXTENDED, "<init>", CONSTRUCTOR)
            } else {
                method!("sun/management/GarbageCollectorImpl", "<init>", CONSTRUCTOR)
            };
            let name = cx.new_string(self.name())?;
            constructor.construct(cx, &[name.into()])
        })
    }

    pub fn manages(self, pool: Pool) -> bool {
        match pool {
            Pool::Heap(space) => self == Manager::Full || self == Manager::Young && space != Space::Old,
            Pool::Metaspace => self == Manager::Metaspace,
        }
    }

    pub fn record(self) -> CollectorStatistics {
        let statistics = vm().heap.statistics();
        if self == Manager::Young { statistics.young } else { statistics.full }
    }
}

fn pools(cx: &mut Thread, chosen: impl Fn(Pool) -> bool) -> Throws<Handle> {
    let class = class!("java/lang/management/MemoryPoolMXBean").get(cx)?;
    let pools: Vec<_> = POOLS.into_iter().filter(|(pool, _)| chosen(*pool)).collect();
    cx.new_reference_array(class, pools, |cx, (pool, _)| pool.bean(cx))
}

fn managers(cx: &mut Thread, chosen: impl Fn(Manager) -> bool) -> Throws<Handle> {
    let class = class!("java/lang/management/MemoryManagerMXBean").get(cx)?;
    let managers: Vec<_> = MANAGERS.into_iter().filter(|(manager, _)| chosen(*manager)).collect();
    cx.new_reference_array(class, managers, |cx, (manager, _)| manager.bean(cx))
}

pub(super) fn new_usage(cx: &mut Thread, usage: Usage) -> Throws<Handle> {
    let figures =
        [usage.initial, usage.used, usage.committed, usage.max].map(|bytes| Value::Long(bytes as i64));
    method!("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V").construct(cx, &figures)
}

/// The one attribute that a `GcInfo` has beyond the standard ones.
fn describe_thread_count(
    cx: &mut Thread,
    _builder: Handle,
    _collector: Handle,
    _count: i32,
    names: Handle,
    types: Handle,
    descriptions: Handle,
) -> Throws<()> {
    cx.get(types).set_element_value(cx, 0, Value::Int(b'I'.into()));
    for (array, text) in [(names, "GcThreadCount"), (descriptions, "Number of GC threads")] {
        let text = cx.new_string(text)?;
        cx.get(array).set_element(0, Some(cx.get(text)));
    }
    Ok(())
}

/// The `GcInfo` of a collector's `number`th collection.
pub(super) fn new_gc_info(cx: &mut Thread, builder: Handle, number: u64, pause: &Pause) -> Throws<Handle> {
    let (usage, object) =
        (class!("java/lang/management/MemoryUsage").get(cx)?, class!("java/lang/Object").get(cx)?);
    let mut arguments = vec![builder.into(), Value::Long(number as i64)];
    arguments
        .extend([pause.start, pause.start + pause.duration].map(|time| Value::Long(time.as_millis() as i64)));
    for [eden, survivor, old] in [pause.before, pause.after] {
        arguments.push(
            cx.new_reference_array(usage, [eden, survivor, old, Pool::Metaspace.usage()], new_usage)?.into(),
        );
    }
    let thread_count =
        method!("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;").call(cx, &[Value::Int(1)])?;
    arguments.push(cx.new_reference_array_of(object, &[thread_count.reference()])?.into());
    method!(
        "com/sun/management/GcInfo",
        "<init>",
        "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V"
    )
    .construct(cx, &arguments)
}
