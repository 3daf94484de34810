//! The memory, pool and collector beans, under the names that HotSpot's Serial collector has.

use std::collections::BTreeMap;

use heap::{CollectorStatistics, Space, Usage};
use parking_lot::Mutex;
use runtime::{Content, Global, Handle, Thread, Throws, Value, class, field, method, vm};

use super::runtime_bean::set_verbose;
use crate::table::natives;

natives! {
    "sun/management/MemoryImpl" {
        "getMemoryPools0" => |cx: &mut Thread| pools(cx, |_| true),
        "getMemoryManagers0" => |cx: &mut Thread| managers(cx, |_| true),
        "getMemoryUsage0" => |cx: &mut Thread, _: Handle, of_heap: bool| {
            let used = CONTENTS.map(|content| Pool::MethodArea(content).usage().used).iter().sum();
            new_usage(cx, if of_heap { vm().heap.statistics().total() } else { outside_heap(used, None) })
        },
        "setVerboseGC" => |_: &mut Thread, _: Handle, verbose: bool| set_verbose("gc", verbose),
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |cx: &mut Thread, this: Handle| new_usage(cx, Pool::of(cx, this).usage()),
        "getPeakUsage0" => |cx: &mut Thread, this: Handle| new_usage(cx, Pool::of(cx, this).peak()),
        "getCollectionUsage0" => |cx: &mut Thread, this: Handle| {
            Pool::of(cx, this).after_collection().map(|usage| new_usage(cx, usage))
        },
        "resetPeakUsage0" => |cx: &mut Thread, this: Handle| match Pool::of(cx, this) {
            Pool::Heap(space) => vm().heap.reset_peak(space),
            Pool::MethodArea(content) => vm().class_space.gauge(content).reset_peak(),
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
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pool {
    Heap(Space),
    MethodArea(Content),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Young,
    Full,
    MethodArea(Content),
}

pub(super) const POOLS: [(Pool, &str); 5] = [
    (Pool::Heap(Space::Eden), "Eden Space"),
    (Pool::Heap(Space::Survivor), "Survivor Space"),
    (Pool::Heap(Space::Old), "Tenured Gen"),
    (Pool::MethodArea(Content::Metadata), "Metaspace"),
    (Pool::MethodArea(Content::Code), "CodeCache"),
];

const MANAGERS: [(Manager, &str); 4] = [
    (Manager::Young, "Copy"),
    (Manager::Full, "MarkSweepCompact"),
    (Manager::MethodArea(Content::Metadata), "Metaspace Manager"),
    (Manager::MethodArea(Content::Code), "CodeCacheManager"),
];

pub(super) const CONTENTS: [Content; 2] = [Content::Metadata, Content::Code];

/// The entry of `table` that has a bean's name.
fn named<T: Copy>(table: &[(T, &str)], name: Option<runtime::Object<'_>>) -> T {
    let name = name.expect("a name").to_name();
    table
        .iter()
        .find(|entry| entry.1 == name)
        .expect("a bean that the VM made")
        .0
}

fn name_in<T: PartialEq>(table: &[(T, &'static str)], wanted: T) -> &'static str {
    table
        .iter()
        .find(|entry| entry.0 == wanted)
        .expect("listed")
        .1
}

/// The one bean of this name, which `make` is given on first use.
fn bean(
    cx: &mut Thread,
    name: &'static str,
    make: impl FnOnce(&mut Thread, Value) -> Throws<Handle>,
) -> Throws<Handle> {
    static BEANS: Mutex<BTreeMap<&str, Global>> = Mutex::new(BTreeMap::new());
    if !BEANS.lock().contains_key(name) {
        let bean = cx.new_string(name).and_then(|name| make(cx, name.into()))?;
        BEANS
            .lock()
            .entry(name)
            .or_insert_with(|| Global::new(cx.get(bean)));
    }
    Ok(cx.handle(BEANS.lock()[name].get(cx).expect("a strong root")))
}

impl Pool {
    pub fn of(cx: &Thread, bean: Handle) -> Pool {
        named(
            &POOLS,
            cx.get(bean)
                .reference(field!("sun/management/MemoryPoolImpl", "name")),
        )
    }

    pub fn bean(self, cx: &mut Thread) -> Throws<Handle> {
        bean(cx, name_in(&POOLS, self), |cx, name| {
            let is_heap = matches!(self, Pool::Heap(_));
            let threshold = |is_supported: bool| Value::Long(i64::from(is_supported) - 1);
            let has_threshold = matches!(self, Pool::MethodArea(_) | Pool::Heap(Space::Old));
            method!(
                "sun/management/MemoryPoolImpl",
                "<init>",
                "(Ljava/lang/String;ZJJ)V"
            )
            .construct(
                cx,
                &[
                    name,
                    is_heap.into(),
                    threshold(has_threshold),
                    threshold(is_heap),
                ],
            )
        })
    }

    pub fn usage(self) -> Usage {
        match self {
            Pool::Heap(space) => vm().heap.statistics().pool(space).usage,
            Pool::MethodArea(content) => {
                method_area(content, vm().class_space.gauge(content).used())
            }
        }
    }

    fn peak(self) -> Usage {
        match self {
            Pool::Heap(space) => vm().heap.statistics().pool(space).peak,
            Pool::MethodArea(content) => {
                method_area(content, vm().class_space.gauge(content).peak())
            }
        }
    }

    fn after_collection(self) -> Option<Usage> {
        let Pool::Heap(space) = self else { return None };
        Some(vm().heap.statistics().pool(space).after_collection)
    }
}

fn method_area(content: Content, used: usize) -> Usage {
    let compilation = &crate::config().compilation;
    let limit = match content {
        Content::Metadata => vm().options.max_metaspace,
        Content::Code if compilation.mode.has_compiler() => Some(compilation.capacity),
        Content::Code => None,
    };
    outside_heap(used, limit)
}

fn outside_heap(used: usize, limit: Option<usize>) -> Usage {
    // `MemoryUsage` shows this as -1, and refuses more than the limit. The JDK's classes and the
    // interpreter's translations may pass theirs.
    let max = limit.unwrap_or(usize::MAX);
    Usage {
        initial: 0,
        used: used.min(max),
        committed: used.min(max),
        max,
    }
}

impl Manager {
    pub fn of(cx: &Thread, bean: Handle) -> Manager {
        named(
            &MANAGERS,
            cx.get(bean)
                .reference(field!("sun/management/MemoryManagerImpl", "name")),
        )
    }

    pub fn name(self) -> &'static str {
        name_in(&MANAGERS, self)
    }

    pub fn bean(self, cx: &mut Thread) -> Throws<Handle> {
        const EXTENDED: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
        const CONSTRUCTOR: &str = "(Ljava/lang/String;)V";
        bean(cx, self.name(), |cx, name| {
            let constructor = if let Manager::MethodArea(_) = self {
                method!("sun/management/MemoryManagerImpl", "<init>", CONSTRUCTOR)
            } else if vm().boot_loader.try_load_class(cx, EXTENDED)?.is_some() {
                method!(EXTENDED, "<init>", CONSTRUCTOR)
            } else {
                method!("sun/management/GarbageCollectorImpl", "<init>", CONSTRUCTOR)
            };
            constructor.construct(cx, &[name])
        })
    }

    pub fn manages(self, pool: Pool) -> bool {
        match pool {
            Pool::Heap(space) => {
                self == Manager::Full || self == Manager::Young && space != Space::Old
            }
            Pool::MethodArea(content) => self == Manager::MethodArea(content),
        }
    }

    pub fn record(self) -> CollectorStatistics {
        let statistics = vm().heap.statistics();
        if self == Manager::Young {
            statistics.young
        } else {
            statistics.full
        }
    }
}

fn pools(cx: &mut Thread, chosen: impl Fn(Pool) -> bool) -> Throws<Handle> {
    let class = class!("java/lang/management/MemoryPoolMXBean").get(cx)?;
    let pools: Vec<_> = POOLS
        .into_iter()
        .filter(|(pool, _)| chosen(*pool))
        .collect();
    cx.new_reference_array(class, pools, |cx, (pool, _)| pool.bean(cx))
}

fn managers(cx: &mut Thread, chosen: impl Fn(Manager) -> bool) -> Throws<Handle> {
    let class = class!("java/lang/management/MemoryManagerMXBean").get(cx)?;
    let managers: Vec<_> = MANAGERS
        .into_iter()
        .filter(|(manager, _)| chosen(*manager))
        .collect();
    cx.new_reference_array(class, managers, |cx, (manager, _)| manager.bean(cx))
}

pub(super) fn new_usage(cx: &mut Thread, usage: Usage) -> Throws<Handle> {
    let figures = [usage.initial, usage.used, usage.committed, usage.max]
        .map(|bytes| Value::Long(bytes as i64));
    method!("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V").construct(cx, &figures)
}
