//! `Thread`, `VirtualThread` and `Continuation`, apart from the switch of stacks, which is an instruction.

use std::sync::LazyLock;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use runtime::{Handle, Location, Thread, Throws, class, vm};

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
            let frames = stacks_of(cx, &[Some(this)]).remove(0);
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
    threads::peer_of(cx.get(this)).inspect(|peer| cx.order_stop(peer, throwable));
    cx.obey_orders()
}

fn suspend<const IS_SUSPENDED: bool>(cx: &mut Thread, this: Handle) -> Throws<()> {
    threads::peer_of(cx.get(this)).inspect(|peer| cx.order_suspension(peer, IS_SUSPENDED));
    cx.obey_orders()
}

fn dump_threads(cx: &mut Thread, array: Handle) -> Throws<Handle> {
    let element = class!("java/lang/StackTraceElement").get(cx)?;
    let trace = element.array_class(cx)?;
    let array = cx.get(array);
    let threads: Vec<_> = (0..array.length())
        .map(|index| Some(cx.handle(array.element(index)?)))
        .collect();
    let stacks = stacks_of(cx, &threads);
    cx.new_reference_array(trace, stacks, |cx, frames| {
        frames
            .map(|frames| stack::stack_trace_elements(cx, &frames))
            .transpose()
    })
}

/// The frames of each thread that is on an OS thread now. Their classes stay loaded in this scope.
fn stacks_of(cx: &mut Thread, wanted: &[Option<Handle>]) -> Vec<Option<Vec<Location>>> {
    cx.stop_the_world(|cx, world| {
        let roots = world.threads().flat_map(|thread| {
            [&thread.current, &thread.peer().object].map(|root| (root.get(), thread))
        });
        let running: rustc_hash::FxHashMap<_, _> = roots.collect();
        let stack_of = |wanted: &Option<Handle>| {
            let wanted = cx.get((*wanted)?).to_ref();
            let thread = running.get(&wanted)?;
            let mut frames = thread.frames();
            // A mounted virtual thread's frames lie above its carrier's.
            let entry = frames.iter().rposition(|frame| frame.starts_continuation());
            match entry.filter(|_| thread.is_virtual()) {
                Some(entry) if thread.current.get() == wanted => frames.truncate(entry),
                Some(entry) => drop(frames.drain(..=entry)),
                None => {}
            }
            frames.retain(|frame| !frame.is_hidden());
            for frame in frames
                .iter()
                .filter(|frame| !frame.method.class().arena.is_permanent())
            {
                frame.method.class().mirror(cx);
            }
            Some(frames)
        };
        wanted.iter().map(stack_of).collect()
    })
}
