//! `Thread`, `VirtualThread` and `Continuation`, apart from the switch of stacks, which is an instruction.

use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use runtime::{Handle, Location, Object, Thread, Throws, class, field, vm};
use rustc_hash::FxHashMap;

use super::lang::timeout;
use super::nothing;
use crate::platform::process;
use crate::table::natives;
use crate::{stack, threads};

natives! {
    "java/lang/Thread" {
        "registerNatives" | "clearInterruptEvent" | "setPriority0" => nothing,
        "start0" => threads::start,
        "isAlive" => |cx: &mut Thread, this: Handle| threads::peer_of(cx.get(this)).is_some(),
        "yield" | "yield0" => Thread::yield_now,
        "sleep" | "sleep0" | "sleepNanos0" => sleep,
        "interrupt0" => |cx: &mut Thread, this: Handle| unpark(cx, Some(this)),
        "setNativeName" => |cx: &mut Thread, this: Handle, name: String| {
            // The first thread's name is that of the process.
            if cx.object_in(&cx.peer().object) == Some(cx.get(this)) && cx.peer().id > 1 {
                process::name_thread(&name);
            }
        },
        "getThreads" | "getAllThreads" => threads::objects,
        "dumpThreads" => dump_threads,
        "getStackTrace0" => |cx: &mut Thread, this: Handle| {
            let frames = stack_of(cx, this);
            frames.map(|frames| stack::stack_trace_elements(cx, &frames)).transpose()
        },
        "getNextThreadIdOffset" => |_: &mut Thread| NEXT_THREAD_ID.as_ptr() as i64,
        // Asked only after HotSpot has erased a thread's bindings, which this VM never does.
        "findScopedValueBindings" => |_: &mut Thread| None::<Handle>,
        "stop0" => stop,
        "suspend0" => suspend::<true>,
        "resume0" => suspend::<false>,
    }
    "java/lang/VirtualThread" {
        "registerNatives" => nothing,
        "takeVirtualThreadListToUnblock" => Thread::take_unblocked_thread,
    }
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0" => |_: &mut Thread| true,
    }
    "jdk/internal/vm/Continuation" {
        "registerNatives" => nothing,
    }
}

/// The library counts thread ids here. They start after the one that it gives the main thread.
static NEXT_THREAD_ID: LazyLock<AtomicI64> =
    LazyLock::new(|| AtomicI64::new(if vm().options.java_version < 25 { 2 } else { 4 }));

fn sleep(cx: &mut Thread, time: i64) -> Throws<()> {
    let unit = if vm().options.java_version == 17 {
        Duration::from_millis
    } else {
        Duration::from_nanos
    };
    let time = unit(timeout(cx, time)?);
    if time.is_zero() {
        cx.yield_now();
    }
    cx.sleep(time)
}

pub(super) fn unpark(cx: &Thread, thread: Option<Handle>) {
    if let Some(peer) = thread.and_then(|thread| threads::peer_of(cx.get(thread))) {
        peer.unpark();
    }
}

fn stop(cx: &mut Thread, this: Handle, throwable: Handle) -> Throws<()> {
    if let Some(peer) = threads::peer_of(cx.get(this)) {
        cx.order_stop(&peer, throwable);
    }
    cx.obey_orders()
}

fn suspend<const IS_SUSPENDED: bool>(cx: &mut Thread, this: Handle) -> Throws<()> {
    if let Some(peer) = threads::peer_of(cx.get(this)) {
        cx.order_suspension(&peer, IS_SUSPENDED);
    }
    cx.obey_orders()
}

fn dump_threads(cx: &mut Thread, array: Handle) -> Throws<Handle> {
    let element = class!("java/lang/StackTraceElement").get(cx)?;
    let trace = element.array_class(cx)?;
    let array = cx.get(array);
    let threads: Vec<_> = (0..array.length())
        .map(|index| Some(cx.handle(array.element(index)?)))
        .collect();
    let stacks = match threads[..] {
        [Some(thread)] => vec![stack_of(cx, thread)],
        _ => stacks_of(cx, &threads),
    };
    cx.new_reference_array(trace, stacks, |cx, frames| {
        frames
            .map(|frames| stack::stack_trace_elements(cx, &frames))
            .transpose()
    })
}

/// The frames of a platform thread or a mounted virtual one, for which only that thread is stopped.
fn stack_of(cx: &mut Thread, wanted: Handle) -> Option<Vec<Location>> {
    const VIRTUAL: &str = "java/lang/VirtualThread";
    let mut platform = cx.get(wanted);
    if class!(VIRTUAL).includes(platform.class()) {
        platform = platform.reference(field!(VIRTUAL, "carrierThread"))?;
    }
    let peer = threads::peer_of(platform)?;
    cx.stop_thread(&peer, |cx, thread| frames_on(cx, thread, cx.get(wanted)))?
}

/// The same for several platform threads, at one moment.
fn stacks_of(cx: &mut Thread, wanted: &[Option<Handle>]) -> Vec<Option<Vec<Location>>> {
    cx.stop_the_world(|cx, world| {
        let by_object: FxHashMap<_, _> = world
            .threads()
            .map(|thread| (thread.peer().object.get(), thread))
            .collect();
        let stack_of = |wanted: &Option<Handle>| {
            let wanted = cx.get((*wanted)?);
            frames_on(cx, by_object.get(&wanted.to_ref())?, wanted)
        };
        wanted.iter().map(stack_of).collect()
    })
}

/// The frames that `wanted` has on a stopped thread, if it is that thread or is mounted on it. Their
/// classes stay loaded in this scope.
fn frames_on(cx: &Thread, thread: &Thread, wanted: Object<'_>) -> Option<Vec<Location>> {
    let is_platform = cx.object_in(&thread.peer().object) == Some(wanted);
    if !is_platform && cx.object_in(&thread.current) != Some(wanted) {
        return None;
    }
    let mut frames = thread.frames();
    // A mounted virtual thread's frames lie above its carrier's.
    let entry = frames.iter().rposition(|frame| frame.starts_continuation());
    if thread.is_virtual()
        && let Some(entry) = entry
    {
        if is_platform {
            frames.drain(..=entry);
            frames.retain(|frame| !frame.calls_continuation());
        } else {
            frames.truncate(entry);
        }
    }
    frames.retain(|frame| !frame.is_hidden());
    stack::keep_loaded(cx, &frames);
    Some(frames)
}
