//! `ThreadMXBean`: thread infos, deadlocks, CPU time and allocated bytes.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use runtime::{HOOKS, Handle, Peer, Thread, ThreadStatus, Throws, Value, class, exception, method};
use rustc_hash::FxHashMap;

use super::snapshot::{self, Detail, Snapshot};
use crate::platform::process::thread_cpu_time;
use crate::stack;
use crate::table::natives;
use crate::threads::{self, id_of};

pub(super) static CPU_TIME_ENABLED: AtomicBool = AtomicBool::new(true);
pub(super) static ALLOCATED_MEMORY_ENABLED: AtomicBool = AtomicBool::new(true);

natives! {
    "sun/management/ThreadImpl" {
        "getThreads" => threads::objects,
        "getThreadInfo1" => get_thread_info,
        "dumpThreads0" => dump_threads,
        "findMonitorDeadlockedThreads0" => |cx: &mut Thread| deadlocked(cx, false),
        "findDeadlockedThreads0" => |cx: &mut Thread| deadlocked(cx, true),
        "getThreadTotalCpuTime0" => cpu_time::<false>,
        "getThreadUserCpuTime0" => cpu_time::<true>,
        "getThreadAllocatedMemory0" => allocated,
        "getThreadTotalCpuTime1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, cpu_time::<false>),
        "getThreadUserCpuTime1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, cpu_time::<true>),
        "getThreadAllocatedMemory1" => |cx: &mut Thread, ids, to| measure_all(cx, ids, to, allocated),
        "getTotalThreadAllocatedMemory" => total_allocated,
        "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| CPU_TIME_ENABLED.store(on, Relaxed),
        "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| ALLOCATED_MEMORY_ENABLED.store(on, Relaxed),
        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on: bool| HOOKS.times_contention.store(on, Relaxed),
        "resetContentionTimes0" => |_: &mut Thread| threads::peers().iter().for_each(|peer| peer.contention.reset_times()),
        "resetPeakThreadCount0" => |_: &mut Thread| threads::reset_peak(),
    }
}

fn deadlocked(cx: &mut Thread, with_synchronizers: bool) -> Throws<Option<Handle>> {
    let threads = snapshot::take(cx, Detail::WAITS);
    let cycles = snapshot::deadlocks(cx, &threads, with_synchronizers);
    let members: Vec<_> = cycles
        .concat()
        .into_iter()
        .map(|index| Some(threads[index].object))
        .collect();
    let class = class!("java/lang/Thread").get(cx)?;
    if members.is_empty() {
        return Ok(None);
    }
    cx.new_reference_array_of(class, &members).map(Some)
}

/// The live thread with this id, where 0 is the current one.
fn peer(cx: &Thread, id: i64) -> Option<Arc<Peer>> {
    match id {
        0 => Some(cx.peer().clone()),
        _ => threads::peer_with_id(id),
    }
}

/// Like [`allocated`], -1 for a thread that is not alive.
fn cpu_time<const USER_ONLY: bool>(cx: &mut Thread, id: i64) -> i64 {
    let Some(peer) = peer(cx, id) else { return -1 };
    thread_cpu_time(peer.os_id.load(Relaxed), USER_ONLY).map_or(0, |time| time.as_nanos() as i64)
}

fn allocated(cx: &mut Thread, id: i64) -> i64 {
    let usage =
        peer(cx, id).and_then(|peer| cx.stop_thread(&peer, |_, thread| thread.tlab_usage()));
    usage.map_or(-1, |usage| usage.allocated as i64)
}

fn total_allocated(cx: &mut Thread) -> i64 {
    cx.stop_the_world(|_, world| {
        let live = world
            .threads()
            .filter(|thread| !thread.peer().object.get().is_null());
        let by_live: u64 = live.map(|thread| thread.tlab_usage().allocated).sum();
        (by_live + threads::census().allocated_by_ended) as i64
    })
}

fn measure_all(cx: &mut Thread, ids: Handle, results: Handle, figure: fn(&mut Thread, i64) -> i64) {
    let ids = cx.get(ids).elements().to_vec();
    let figures: Vec<_> = ids.into_iter().map(|id| figure(cx, id)).collect();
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
    if ids.is_some_and(|ids| cx.get(ids).elements::<i64>().iter().any(|id| *id <= 0)) {
        return Err(cx.throw(exception::ILLEGAL_ARGUMENT, "Invalid thread ID entry"));
    }
    let class = class!("java/lang/management/ThreadInfo").get(cx)?;
    let detail = Detail {
        depth: usize::try_from(depth).unwrap_or(usize::MAX),
        monitors,
        synchronizers,
    };
    let mut threads = match ids {
        Some(ids) => {
            let ids = cx.get(ids).elements().iter();
            let peers: Vec<_> = ids.filter_map(|id| threads::peer_with_id(*id)).collect();
            snapshot::take_of(cx, &peers, detail)
        }
        None => snapshot::take(cx, detail),
    };
    threads.iter_mut().for_each(Snapshot::leave_out_mounted);
    let by_id: FxHashMap<_, _> = threads
        .iter()
        .map(|thread| (id_of(cx.get(thread.object)), thread))
        .collect();
    let chosen: Vec<_> = match ids {
        Some(ids) => cx
            .get(ids)
            .elements::<i64>()
            .iter()
            .map(|id| by_id.get(id).copied())
            .collect(),
        None => threads.iter().map(Some).collect(),
    };
    cx.new_reference_array(class, chosen, |cx, thread| {
        thread
            .map(|thread| new_info(cx, thread, detail.depth))
            .transpose()
    })
}

fn new_info(cx: &mut Thread, thread: &Snapshot, depth: usize) -> Throws<Handle> {
    const IN_NATIVE: i32 = 0x40_0000;
    let [blocked, waited] = thread
        .peer
        .contention
        .totals(thread.status)
        .map(|(count, time)| {
            [
                count as i64,
                if HOOKS.times_contention.load(Relaxed) {
                    time.as_millis() as i64
                } else {
                    -1
                },
            ]
            .map(Value::Long)
        });
    let in_native = thread.status == ThreadStatus::Runnable
        && thread.peer.id != cx.peer().id
        && thread
            .frames
            .first()
            .is_some_and(|frame| frame.method.is_native());
    let frames = &thread.frames[..depth.min(thread.frames.len())];
    let is_shown = |entered: Option<usize>| entered.is_none_or(|index| index < frames.len());
    let (monitors, depths): (Vec<_>, Vec<_>) =
        (thread.held(cx).filter(|(_, entered)| is_shown(*entered)))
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
        cx.new_reference_array(object, monitors, |_, monitor| Ok(monitor))?
            .into(),
        cx.new_array_of(&depths)?.into(),
        cx.new_reference_array(object, &thread.synchronizers, |_, lock| Ok(*lock))?
            .into(),
    ];
    method!(
        "java/lang/management/ThreadInfo",
        "<init>",
        "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
         [Ljava/lang/Object;[I[Ljava/lang/Object;)V"
    )
    .construct(cx, &arguments)
}
