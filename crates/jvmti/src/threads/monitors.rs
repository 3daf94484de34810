//! Which thread owns which monitor, and who waits for it.

use jdk::tool_interface::{self, Reference};
use runtime::{Handle, Thread, ThreadStatus};

use super::Target;
use super::stack::{Stack, with_stack};
use crate::boundary::{Block, Call, Out, set_array};
use crate::error::Result;

/// The OS thread whose lock records are those of `target`. A carrier's are its virtual thread's.
fn locking_thread<'a>(cx: &Thread, target: Target, stack: &Stack<'a>) -> Option<&'a Thread> {
    let object = cx.get(target.object);
    stack
        .thread
        .filter(|it| cx.object_in(&it.current) == Some(object))
}

/// The monitors that a thread owns, newest first, each with the depth of the frame that entered it.
/// That is -1 if JNI did.
fn owned_by(cx: &mut Thread, target: Target) -> Result<Vec<(Handle, i32)>> {
    with_stack(cx, target, |cx, stack| {
        let Some(thread) = locking_thread(cx, target, &stack) else {
            return Ok(Vec::new());
        };
        let mut depths = Vec::new();
        for (depth, frame) in (0..).zip(&stack.frames) {
            let count = tool_interface::monitors_held(frame.location);
            depths.extend(std::iter::repeat_n(depth, count));
        }
        // A thread that waits on a monitor keeps its record of it.
        let mut seen = vec![cx.object_in(&thread.blocked_on)];
        let mut owned = Vec::new();
        for record in thread.locks() {
            let (monitor, depth) = (cx.object_in(&record.object), depths.pop().unwrap_or(-1));
            if !seen.contains(&monitor) {
                seen.push(monitor);
                owned.extend(monitor.map(|monitor| (cx.handle(monitor), depth)));
            }
        }
        owned.reverse();
        Ok(owned)
    })
}

pub(crate) fn owned(
    cx: &mut Call,
    thread: Target,
    count: Out<i32>,
    list: Out<Block<Reference>>,
) -> Result {
    let monitors = owned_by(cx, thread)?.into_iter().map(|(it, _)| it);
    set_array(count, list, cx.give_all(monitors))
}

/// A `jvmtiMonitorStackDepthInfo`.
#[repr(C)]
pub(crate) struct MonitorAtDepth {
    monitor: Reference,
    depth: i32,
}

pub(crate) fn owned_with_depths(
    cx: &mut Call,
    thread: Target,
    count: Out<i32>,
    list: Out<Block<MonitorAtDepth>>,
) -> Result {
    let owned = owned_by(cx, thread)?.into_iter();
    let infos = owned.map(|(monitor, depth)| MonitorAtDepth {
        monitor: cx.give(monitor),
        depth,
    });
    set_array(count, list, infos.collect())
}

pub(crate) fn contended(cx: &mut Call, target: Target, result: Out<Reference>) -> Result {
    let monitor = with_stack(cx, target, |cx, stack| {
        // From JDK 23 on, a thread contends for a monitor only once it has been notified.
        let counts_waits = runtime::vm().options.java_version < 23;
        let thread = locking_thread(cx, target, &stack)
            .filter(|it| counts_waits || it.peer().status() == ThreadStatus::Blocked);
        Ok(thread.and_then(|thread| cx.handle_of(&thread.blocked_on)))
    })?;
    result.set(cx.give(monitor))
}

/// A `jvmtiMonitorUsage`.
#[repr(C)]
pub(crate) struct Usage {
    owner: Reference,
    entry_count: i32,
    entering_count: i32,
    entering: Block<Reference>,
    waiting_count: i32,
    waiting: Block<Reference>,
}

pub(crate) fn usage(cx: &mut Call, object: Handle, result: Out<Usage>) -> Result {
    let (mut owner, mut entry_count) = (None, 0);
    let (mut entering, mut waiting) = (Vec::new(), Vec::new());
    cx.stop_the_world(|cx, world| {
        let is_it = |root| cx.object_in(root) == Some(cx.get(object));
        for thread in world.threads() {
            let entries = thread.locks().iter().filter(|it| is_it(&it.object)).count();
            if !is_it(&thread.blocked_on) {
                if entries > 0 {
                    (owner, entry_count) = (cx.handle_of(&thread.current), entries as i32);
                }
            } else if thread.peer().status() == ThreadStatus::Blocked {
                entering.extend(cx.handle_of(&thread.current));
            } else {
                waiting.extend(cx.handle_of(&thread.current));
            }
        }
    });
    // Before JDK 23, the first list has the waiting threads too.
    if runtime::vm().options.java_version < 23 {
        entering.extend(&waiting);
    }
    result.set(Usage {
        owner: cx.give(owner),
        entry_count,
        entering_count: entering.len() as i32,
        entering: Block::of(cx.give_all(entering))?,
        waiting_count: waiting.len() as i32,
        waiting: Block::of(cx.give_all(waiting))?,
    })
}
