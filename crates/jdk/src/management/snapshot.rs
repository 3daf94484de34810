//! What every platform thread was doing at one moment: its frames, its locks, and whom it waits for.

use std::sync::Arc;

use classfile::{Access, Instruction};
use runtime::{Handle, Location, Object, Peer, Thread, ThreadStatus, class, field};
use rustc_hash::FxHashMap;

pub(super) struct Snapshot {
    pub peer: Arc<Peer>,
    pub object: Handle,
    pub status: ThreadStatus,
    /// Innermost first, without the hidden ones.
    pub frames: Vec<Location>,
    /// The monitors entered, newest first, each with the index of the frame that entered it.
    pub monitors: Vec<(Handle, Option<usize>)>,
    /// The monitor that the thread is entering, or has released to wait.
    blocked_on: Option<Handle>,
    /// The `java.util.concurrent` locks held, if they were asked for.
    pub synchronizers: Vec<Handle>,
    /// The monitor or park blocker that the thread waits for.
    pub awaited: Option<Handle>,
    /// The `java.lang.Thread` that owns `awaited`.
    pub owner: Option<Handle>,
}

/// Stops the world and describes the live threads, oldest first. Finding synchronizers walks the heap.
pub(super) fn take(cx: &mut Thread, with_synchronizers: bool) -> Vec<Snapshot> {
    cx.stop_the_world(|cx, world| {
        let mut threads: Vec<_> = world
            .threads()
            .filter_map(|thread| Snapshot::of(cx, thread))
            .collect();
        let mut owners = FxHashMap::default();
        for thread in &threads {
            owners.extend(
                thread
                    .held(cx)
                    .map(|(monitor, _)| (cx.get(*monitor).address(), thread.object)),
            );
        }
        for thread in &mut threads {
            thread.owner = thread
                .awaited
                .and_then(|awaited| match is_parked(thread.status) {
                    true => exclusive_owner(cx.get(awaited)).map(|owner| cx.handle(owner)),
                    false => owners.get(&cx.get(awaited).address()).copied(),
                });
        }
        if with_synchronizers {
            let indices = indices(cx, &threads);
            world.for_each_object(cx, |object| {
                if let Some(index) =
                    exclusive_owner(object).and_then(|owner| indices.get(&owner.address()))
                {
                    threads[*index].synchronizers.push(cx.handle(object));
                }
            });
        }
        threads
    })
}

/// Describes one thread, if it is a live platform thread, without the owner of what it awaits.
pub(super) fn take_one(cx: &mut Thread, thread: Handle) -> Option<Snapshot> {
    let id = crate::threads::peer_of(cx.get(thread))?.id;
    cx.stop_the_world(|cx, world| {
        Snapshot::of(cx, world.threads().find(|thread| thread.peer().id == id)?)
    })
}

fn indices(cx: &Thread, threads: &[Snapshot]) -> FxHashMap<usize, usize> {
    threads
        .iter()
        .enumerate()
        .map(|(index, thread)| (cx.get(thread.object).address(), index))
        .collect()
}

pub(super) fn is_parked(status: ThreadStatus) -> bool {
    matches!(status, ThreadStatus::Parked | ThreadStatus::TimedParked)
}

fn exclusive_owner(object: Object<'_>) -> Option<Object<'_>> {
    const CLASS: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
    class!(CLASS)
        .includes(object.class())
        .then(|| object.reference(field!(CLASS, "exclusiveOwnerThread")))?
}

impl Snapshot {
    /// The entries of `monitors` that the thread owns now.
    pub fn held(&self, cx: &Thread) -> impl Iterator<Item = &(Handle, Option<usize>)> {
        self.monitors.iter().filter(|(monitor, _)| {
            self.blocked_on
                .is_none_or(|other| cx.get(other) != cx.get(*monitor))
        })
    }

    fn of(cx: &Thread, thread: &Thread) -> Option<Snapshot> {
        let object = cx.object_in(&thread.peer().object)?;
        let status = thread.peer().status();
        let monitor = cx.object_in(&thread.blocked_on);
        let blocker = object
            .reference(field!("java/lang/Thread", "parkBlocker"))
            .filter(|_| is_parked(status));

        let (mut frames, mut entered_by) = (Vec::new(), Vec::new());
        for frame in thread.frames() {
            if !thread.locks().is_empty() {
                entered_by.extend(std::iter::repeat_n(frames.len(), monitors_held(frame)));
            }
            if !frame.is_hidden() {
                // The handle keeps the method loaded.
                frame.method.class().mirror(cx);
                frames.push(frame);
            }
        }
        // Locks are matched with frames from the oldest; any left over were entered through JNI.
        let records = thread
            .locks()
            .iter()
            .map(|record| (cx.object_in(&record.object), entered_by.pop()));
        let mut monitors: Vec<_> = records
            .filter_map(|(locked, depth)| {
                Some((
                    cx.handle(locked?),
                    depth.filter(|depth| *depth < frames.len()),
                ))
            })
            .collect();
        monitors.reverse();
        Some(Snapshot {
            peer: thread.peer().clone(),
            object: cx.handle(object),
            status,
            frames,
            monitors,
            blocked_on: monitor.map(|monitor| cx.handle(monitor)),
            synchronizers: Vec::new(),
            awaited: blocker
                .or(monitor.filter(|_| status != ThreadStatus::Runnable))
                .map(|it| cx.handle(it)),
            owner: None,
        })
    }
}

/// Frames do not record their monitors, but compilers give each `synchronized` block a handler that
/// starts by exiting it.
fn monitors_held(frame: Location) -> usize {
    let blocks = frame.body.map_or(0, |body| {
        let code = body.code;
        let exits = |pc: u32| {
            let decode = |pc| classfile::decode(code.bytecode, pc).ok();
            let instructions = std::iter::successors(decode(pc), |(_, next)| decode(*next));
            instructions
                .take(3)
                .any(|(instruction, _)| matches!(instruction, Instruction::MonitorExit))
        };
        code.handlers()
            .filter(|entry| entry.catch_type == 0 && entry.covers(frame.pc) && exits(entry.handler))
            .count()
    });
    blocks + usize::from(frame.method.is(Access::SYNCHRONIZED))
}

/// Each cycle of threads that wait for one another's locks, as indices into `threads`.
pub(super) fn deadlocks(
    cx: &Thread,
    threads: &[Snapshot],
    with_synchronizers: bool,
) -> Vec<Vec<usize>> {
    let indices = indices(cx, threads);
    let next = |index: &usize| {
        let thread = &threads[*index];
        let counts = thread.status == ThreadStatus::Blocked
            || with_synchronizers && is_parked(thread.status);
        indices
            .get(&cx.get(thread.owner.filter(|_| counts)?).address())
            .copied()
    };
    let mut visited = vec![false; threads.len()];
    let cycle_from = |start| {
        let is_new = |index: &usize| !std::mem::replace(&mut visited[*index], true);
        let mut path: Vec<_> = std::iter::successors(Some(start), next)
            .take_while(is_new)
            .collect();
        let again = next(path.last()?)?;
        Some(path.split_off(path.iter().position(|index| *index == again)?))
    };
    (0..threads.len()).filter_map(cycle_from).collect()
}
