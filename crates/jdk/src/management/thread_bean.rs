//! `ThreadMXBean`: thread infos, deadlocks, CPU time and allocated bytes.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{Handle, Object, TIMES_CONTENTION, Thread, ThreadStatus, Throws, Value, class, field, method};
use rustc_hash::FxHashMap;

use super::snapshot::{self, Snapshot, is_parked};
use crate::table::natives;
use crate::{os, stack, threads};

pub(super) static CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);
pub(super) static ALLOCATED_MEMORY_ENABLED: AtomicBool = AtomicBool::new(true);

natives! {
    "sun/management/ThreadImpl" {
        "getThreads" => |cx: &mut Thread| {
            thread_array(cx, threads::all().iter().filter_map(|peer| cx.handle_of(&peer.object)).collect())
        },
        "getThreadInfo1" => get_thread_info,
        "dumpThreads0" => dump_threads,
        "findMonitorDeadlockedThreads0" => |cx: &mut Thread| deadlocked(cx, false),
        "findDeadlockedThreads0" => |cx: &mut Thread| deadlocked(cx, true),
        "getThreadTotalCpuTime0" => |cx: &mut Thread, id: i64| measure(cx, &[id], cpu_time::<false>)[0],
        "getThreadUserCpuTime0" => |cx: &mut Thread, id: i64| measure(cx, &[id], cpu_time::<true>)[0],
        "getThreadAllocatedMemory0" => |cx: &mut Thread, id: i64| measure(cx, &[id], allocated)[0],
        "getThreadTotalCpuTime1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, cpu_time::<false>),
        "getThreadUserCpuTime1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, cpu_time::<true>),
        "getThreadAllocatedMemory1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, allocated),
        "getTotalThreadAllocatedMemory" => total_allocated,
        "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| CPU_TIME_ENABLED.store(on, Relaxed),
        "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| ALLOCATED_MEMORY_ENABLED.store(on, Relaxed),
        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on: bool| TIMES_CONTENTION.store(on, Relaxed),
        "resetContentionTimes0" => |_: &mut Thread| threads::all().iter().for_each(|peer| peer.contention.reset_times()),
        "resetPeakThreadCount0" => |_: &mut Thread| threads::reset_peak(),
    }
    "jdk/internal/vm/ThreadSnapshot" {
        "create" => new_thread_snapshot,
    }
}

/// `Thread.threadId`.
pub(super) fn id_of(thread: Object<'_>) -> i64 {
    thread.get(field!("java/lang/Thread", "tid", i64))
}

fn thread_array(cx: &mut Thread, threads: Vec<Handle>) -> Throws<Handle> {
    let class = class!("java/lang/Thread").get(cx)?;
    cx.new_reference_array(class, threads, |_, thread| Ok(thread))
}

fn deadlocked(cx: &mut Thread, with_synchronizers: bool) -> Throws<Option<Handle>> {
    let threads = snapshot::take(cx, false);
    let cycles = snapshot::deadlocks(cx, &threads, with_synchronizers);
    let members: Vec<_> = cycles.concat().into_iter().map(|index| threads[index].object).collect();
    (!members.is_empty()).then(|| thread_array(cx, members)).transpose()
}

fn cpu_time<const USER_ONLY: bool>(thread: &Thread) -> i64 {
    os::thread_cpu_time(thread.peer.os_id.load(Relaxed), USER_ONLY).map_or(0, |time| time.as_nanos() as i64)
}

fn allocated(thread: &Thread) -> i64 {
    thread.tlab.allocated() as i64
}

fn total_allocated(cx: &mut Thread) -> i64 {
    cx.stop_the_world(|_, world| {
        let live = world.threads().filter(|thread| !thread.peer.object.get().is_null());
        live.map(allocated).sum::<i64>() + threads::totals().allocated_by_ended as i64
    })
}

/// A figure for each thread id, where 0 is the current thread; -1 for a thread that is not alive.
fn measure(cx: &mut Thread, ids: &[i64], figure: fn(&Thread) -> i64) -> Vec<i64> {
    if ids == [0] {
        return vec![figure(cx)];
    }
    let figures: FxHashMap<_, _> = cx.stop_the_world(|cx, world| {
        world
            .threads()
            .filter_map(|thread| Some((id_of(cx.object_in(&thread.peer.object)?), figure(thread))))
            .collect()
    });
    ids.iter().map(|id| figures.get(id).copied().unwrap_or(-1)).collect()
}

fn measure_all(cx: &mut Thread, ids: Handle, results: Handle, figure: fn(&Thread) -> i64) {
    let ids = cx.get(ids).elements().to_vec();
    let figures = measure(cx, &ids, figure);
    cx.get(results).write_elements(0, &figures);
}

fn get_thread_info(cx: &mut Thread, ids: Handle, depth: i32, results: Handle) -> Throws<()> {
    let infos = dump_threads(cx, Some(ids), false, false, depth)?;
    cx.get(results).copy_from(cx.get(infos));
    Ok(())
}

/// A `ThreadInfo` or null for each id, or one for every thread. A `depth` of -1 is no limit.
fn dump_threads(
    cx: &mut Thread,
    ids: Option<Handle>,
    monitors: bool,
    synchronizers: bool,
    depth: i32,
) -> Throws<Handle> {
    let class = class!("java/lang/management/ThreadInfo").get(cx)?;
    let threads = snapshot::take(cx, synchronizers);
    let by_id: FxHashMap<_, _> =
        threads.iter().map(|thread| (id_of(cx.get(thread.object)), thread)).collect();
    let chosen: Vec<_> = match ids {
        Some(ids) => cx.get(ids).elements::<i64>().iter().map(|id| by_id.get(id).copied()).collect(),
        None => threads.iter().map(Some).collect(),
    };
    cx.new_reference_array(class, chosen, |cx, thread| {
        thread.map(|thread| new_info(cx, thread, monitors, depth as usize)).transpose()
    })
}

fn new_info(cx: &mut Thread, thread: &Snapshot, with_monitors: bool, depth: usize) -> Throws<Handle> {
    const IN_NATIVE: i32 = 0x40_0000;
    let [blocked, waited] = thread.peer.contention.totals(thread.status).map(|(count, time)| {
        [count as i64, if TIMES_CONTENTION.load(Relaxed) { time.as_millis() as i64 } else { -1 }]
            .map(Value::Long)
    });
    let in_native = thread.status == ThreadStatus::Runnable
        && thread.peer.id != cx.peer.id
        && thread.frames.first().is_some_and(|frame| frame.method.is_native());
    let frames = &thread.frames[..depth.min(thread.frames.len())];
    let is_shown = |entered: Option<usize>| with_monitors && entered.is_none_or(|index| index < frames.len());
    let (monitors, depths): (Vec<_>, Vec<_>) = (thread.held(cx).filter(|(_, entered)| is_shown(*entered)))
        .map(|(monitor, entered)| (*monitor, entered.map_or(-1, |index| index as i32)))
        .unzip();
    let object = class!("java/lang/Object").get(cx)?;
    let arguments = [
        thread.object.into(),
        (thread.status.bits() | if in_native { IN_NATIVE } else { 0 }).into(),
        thread.awaited.into(),
        thread.owner.into(),
        blocked[0],
        blocked[1],
        waited[0],
        waited[1],
        stack::stack_trace_elements(cx, frames)?.into(),
        cx.new_reference_array(object, monitors, |_, monitor| Ok(monitor))?.into(),
        cx.new_array_of(&depths)?.into(),
        cx.new_reference_array(object, &thread.synchronizers, |_, lock| Ok(*lock))?.into(),
    ];
    method!(
        "java/lang/management/ThreadInfo",
        "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
         [Ljava/lang/Object;[I[Ljava/lang/Object;)V"
    )
    .construct(cx, &arguments)
}

/// For JDK 25's `HotSpotDiagnosticMXBean.dumpThreads`. Only platform threads show their monitors.
fn new_thread_snapshot(cx: &mut Thread, thread: Handle) -> Throws<Option<Handle>> {
    const CLASS: &str = "jdk/internal/vm/ThreadSnapshot";
    const LOCK: &str = "jdk/internal/vm/ThreadSnapshot$ThreadLock";
    const THREAD: &str = "java/lang/Thread";
    let (status, trace, awaited, monitors) = match snapshot::take_one(cx, thread) {
        Some(it) => (it.status, stack::stack_trace_elements(cx, &it.frames)?.into(), it.awaited, it.monitors),
        None => {
            let state =
                method!(THREAD, "getState", "()Ljava/lang/Thread$State;").call(cx, &[thread.into()])?;
            let state = cx.non_null(state.reference())?;
            let status = match cx.get(state).get(field!("java/lang/Enum", "ordinal", i32)) {
                1 => ThreadStatus::Runnable,
                2 => ThreadStatus::Blocked,
                3 => ThreadStatus::Parked,
                4 => ThreadStatus::TimedParked,
                _ => return Ok(None),
            };
            let trace = method!(THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;")
                .call(cx, &[thread.into()])?;
            (
                status,
                trace.reference(),
                cx.read(thread, field!(THREAD, "parkBlocker")).filter(|_| is_parked(status)),
                Vec::new(),
            )
        }
    };
    let lock_class = class!(LOCK).get(cx)?;
    let locks = cx.new_reference_array(lock_class, monitors, |cx, (monitor, entered)| {
        let lock = cx.new_instance(lock_class)?;
        cx.write(lock, field!(LOCK, "obj"), monitor);
        cx.get(lock).set(field!(LOCK, "depth", i32), entered.map_or(-1, |index| index as i32));
        Ok(lock)
    })?;
    let result = method!(CLASS, "<init>", "()V").construct(cx, &[])?;
    cx.write(result, field!(CLASS, "name"), cx.read(thread, field!(THREAD, "name")));
    cx.write(result, field!(CLASS, "stackTrace"), trace);
    cx.write(result, field!(CLASS, "locks"), locks);
    cx.write(result, field!(CLASS, "blockerObject"), awaited);
    let blocker_type = if is_parked(status) { 0 } else { 1 + i32::from(status != ThreadStatus::Blocked) };
    cx.get(result).set(field!(CLASS, "blockerTypeOrdinal", i32), blocker_type);
    cx.get(result).set(field!(CLASS, "threadStatus", i32), status.bits());
    Ok(Some(result))
}
