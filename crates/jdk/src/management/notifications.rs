//! The notifications of collectors and of pools' thresholds. A thread of their own sends them after
//! each collection; it starts when a program first asks for some.

use std::sync::{OnceLock, mpsc};

use heap::{CollectorStatistics, Usage};
use runtime::{HOOKS, Handle, Listener, Thread, Throws, Value, World, class, field, method};

use super::gc_info::new_gc_info;
use super::memory::{Manager, POOLS, new_usage};
use crate::table::natives;
use crate::threads;

const POOL: &str = "sun/management/MemoryPoolImpl";
const SENSOR: &str = "sun/management/Sensor";
const COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

// Sensors, thresholds and listeners are read from the beans when they are needed.
natives! {
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" | "setPoolCollectionSensor" | "setUsageThreshold0" | "setCollectionThreshold0" => start,
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled" => start,
    }
}

/// Each collector's record as it stood after a collection.
type Event = [CollectorStatistics; 2];
const COLLECTORS: [(Manager, &str); 2] = [
    (Manager::Young, "end of minor GC"),
    (Manager::Full, "end of major GC"),
];

/// Events that a slow listener has not yet taken; later ones are dropped.
const BACKLOG: usize = 1024;

fn event() -> Event {
    COLLECTORS.map(|(manager, _)| manager.record())
}

struct Poster(mpsc::SyncSender<Event>);

impl Poster {
    fn post(&self) {
        _ = self.0.try_send(event());
    }
}

impl Listener for Poster {
    fn collected(&self, _: &Thread, _: &World) {
        self.post();
    }
}

fn start(cx: &mut Thread) -> Throws<()> {
    static POSTER: OnceLock<Poster> = OnceLock::new();
    let (sender, events) = mpsc::sync_channel(BACKLOG);
    if POSTER.set(Poster(sender)).is_ok() {
        let mut seen = event();
        let run = move || {
            let Some(mut cx) = threads::attach_to_system_group("Notification Thread") else {
                return;
            };
            while let Ok(event) = cx.in_safe_region(|| events.recv()) {
                // As on HotSpot, what a listener throws is dropped.
                _ = cx.scope(|cx| notify(cx, &std::mem::replace(&mut seen, event), &seen));
                cx.clear_exception();
            }
        };
        std::thread::Builder::new()
            .spawn(run)
            .map_err(|_| cx.throw_out_of_memory("unable to create native thread"))?;
        HOOKS.listeners.add(POSTER.get().expect("set above"));
    }
    POSTER.get().expect("set above").post();
    Ok(())
}

fn notify(cx: &mut Thread, before: &Event, now: &Event) -> Throws<()> {
    for (pool, _) in POOLS {
        let bean = pool.bean(cx)?;
        // The lock is held while a threshold is being set.
        let threshold = cx.synchronized(bean, |cx| {
            Ok(cx.get(bean).get(field!(POOL, "usageThreshold", i64)))
        })?;
        sense(
            cx,
            cx.read(bean, field!(POOL, "usageSensor")),
            threshold,
            pool.usage(),
            false,
        )?;
    }
    for (((manager, action), before), now) in COLLECTORS.into_iter().zip(before).zip(now) {
        let pause = match &now.last {
            Some(pause) if now.count > before.count => pause,
            _ => continue,
        };
        for ((pool, _), usage) in POOLS
            .into_iter()
            .zip(pause.after)
            .filter(|((pool, _), _)| manager.manages(*pool))
        {
            let bean = pool.bean(cx)?;
            let threshold = cx.get(bean).get(field!(POOL, "collectionThreshold", i64));
            sense(
                cx,
                cx.read(bean, field!(POOL, "gcSensor")),
                threshold,
                usage,
                true,
            )?;
        }
        let bean = manager.bean(cx)?;
        if class!(COLLECTOR).includes(cx.class_of(bean)) {
            let builder = method!(
                COLLECTOR,
                "getGcInfoBuilder",
                "()Lcom/sun/management/internal/GcInfoBuilder;"
            );
            let builder = builder
                .call(cx, &[bean.into()])?
                .reference()
                .expect("a builder");
            let time = super::runtime_bean::start_time()
                + (pause.start + pause.duration).as_millis() as i64;
            let mut arguments = vec![bean.into(), time.into()];
            for text in [manager.name(), action, pause.cause.name()] {
                arguments.push(cx.new_string(text)?.into());
            }
            arguments.push(new_gc_info(cx, builder, now.count, pause)?.into());
            const DESCRIPTOR: &str = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
            method!(COLLECTOR, "createGCNotification", DESCRIPTOR).call(cx, &arguments)?;
        }
    }
    Ok(())
}

/// Triggers a sensor when `usage` crosses its threshold or, if it `repeats`, whenever it is above.
fn sense(
    cx: &mut Thread,
    sensor: Option<Handle>,
    threshold: i64,
    usage: Usage,
    repeats: bool,
) -> Throws<()> {
    let is_on = method!(SENSOR, "isOn", "()Z")
        .call(cx, &[sensor.into()])?
        .int()
        != 0;
    let is_above = threshold > 0 && usage.used as i64 >= threshold;
    if is_above && (repeats || !is_on) {
        let arguments = [sensor.into(), Value::Int(1), new_usage(cx, usage)?.into()];
        method!(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V")
            .call(cx, &arguments)?;
    } else if is_on && !is_above {
        method!(SENSOR, "clear", "()V").call(cx, &[sensor.into()])?;
    }
    Ok(())
}
