//! What platform threads were doing at one moment: their frames, their locks, and whom they wait for.

use std::ops::ControlFlow;
use std::sync::Arc;

use classfile::{Access, Bytecode};
use runtime::{Handle, Location, Object, Peer, Thread, ThreadStatus, class, field};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::stack;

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
    /// The virtual thread that this one carries, and how many of the frames are that one's.
    pub mounted: Option<(Handle, usize)>,
}

/// How much to find out about each thread.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// At least this many frames, if there are so many.
    pub depth: usize,
    pub monitors: bool,
    /// Finding these walks the heap.
    pub synchronizers: bool,
}

impl Detail {
    /// Only what each thread waits for.
    pub const WAITS: Detail = Detail {
        depth: 0,
        monitors: false,
        synchronizers: false,
    };
    pub const STACKS: Detail = Detail {
        depth: usize::MAX,
        monitors: true,
        synchronizers: false,
    };
}

/// Stops the world and describes the live threads, oldest first.
pub(super) fn take(cx: &mut Thread, detail: Detail) -> Vec<Snapshot> {
    take_where(cx, detail, |_| true)
}

/// Describes those of `peers` that are still alive. Mostly, one thread needs no other to be stopped.
pub(super) fn take_of(cx: &mut Thread, peers: &[Arc<Peer>], detail: Detail) -> Vec<Snapshot> {
    if let [peer] = peers
        && !detail.synchronizers
    {
        let alone = cx
            .stop_thread(peer, |cx, thread| Snapshot::of(cx, thread, detail))
            .flatten();
        let is_owned = |monitor| cx.get(monitor).mark_word() & heap::mark::LOCKED != 0;
        if !alone
            .as_ref()
            .and_then(Snapshot::awaited_monitor)
            .is_some_and(is_owned)
        {
            return alone.into_iter().collect();
        }
    }
    let ids: FxHashSet<_> = peers.iter().map(|peer| peer.id).collect();
    take_where(cx, detail, |peer| ids.contains(&peer.id))
}

fn take_where(cx: &mut Thread, detail: Detail, is_wanted: impl Fn(&Peer) -> bool) -> Vec<Snapshot> {
    cx.stop_the_world(|cx, world| {
        let wanted = world.threads().filter(|thread| is_wanted(thread.peer()));
        let mut threads: Vec<_> = wanted
            .filter_map(|thread| Snapshot::of(cx, thread, detail))
            .collect();
        // A monitor does not name its owner, so that takes a look at every thread's locks.
        let mut owners = FxHashMap::default();
        for thread in world.threads() {
            let locked = thread.locks().iter().map(|record| record.object.get());
            let held = locked.filter(|monitor| *monitor != thread.blocked_on.get());
            owners.extend(held.map(|monitor| (monitor, &thread.peer().object)));
        }
        for thread in &mut threads {
            if let Some(monitor) = thread.awaited_monitor() {
                let owner = owners.get(&cx.get(monitor).to_ref());
                thread.owner = owner.and_then(|owner| cx.handle_of(owner));
            }
        }
        if detail.synchronizers {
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
    if !class!(CLASS).includes(object.class()) {
        return None;
    }
    object.reference(field!(CLASS, "exclusiveOwnerThread"))
}

impl Snapshot {
    /// The entries of `monitors` that the thread owns now.
    pub fn held(&self, cx: &Thread) -> impl Iterator<Item = &(Handle, Option<usize>)> {
        self.monitors.iter().filter(|(monitor, _)| {
            self.blocked_on
                .is_none_or(|other| cx.get(other) != cx.get(*monitor))
        })
    }

    fn awaited_monitor(&self) -> Option<Handle> {
        if is_parked(self.status) {
            None
        } else {
            self.awaited
        }
    }

    /// Finds no synchronizers, nor the owner of a monitor.
    fn of(cx: &Thread, thread: &Thread, detail: Detail) -> Option<Snapshot> {
        let object = cx.object_in(&thread.peer().object)?;
        let status = thread.peer().status();
        let blocked_on = cx.handle_of(&thread.blocked_on);
        let (awaited, owner) = match status {
            ThreadStatus::Runnable => (None, None),
            _ if is_parked(status) => {
                let blocker = object.reference(field!("java/lang/Thread", "parkBlocker"));
                let handle = |object| cx.handle(object);
                (
                    blocker.map(handle),
                    blocker.and_then(exclusive_owner).map(handle),
                )
            }
            _ => (blocked_on, None),
        };
        let mut snapshot = Snapshot {
            peer: thread.peer().clone(),
            object: cx.handle(object),
            status,
            frames: Vec::new(),
            monitors: Vec::new(),
            blocked_on,
            synchronizers: Vec::new(),
            awaited,
            owner,
            mounted: None,
        };
        if thread.is_virtual() {
            snapshot.mounted = cx.handle_of(&thread.current).map(|mounted| (mounted, 0));
        }
        snapshot.add_stack(cx, thread, detail);
        Some(snapshot)
    }

    fn add_stack(&mut self, cx: &Thread, thread: &Thread, detail: Detail) {
        let locks = if detail.monitors { thread.locks() } else { &[] };
        // Locks are matched with frames from the oldest, and a carrier's own frames come last.
        let needs_all = !locks.is_empty() || self.mounted.is_some() && detail.depth > 0;
        let mut entered_by = Vec::new();
        thread.walk_frames(|frame| {
            if !locks.is_empty() {
                entered_by.extend(std::iter::repeat_n(self.frames.len(), monitors_held(frame)));
            }
            if !frame.is_hidden() {
                self.frames.push(frame);
            }
            if let Some((_, count)) = &mut self.mounted
                && (frame.starts_continuation() || frame.calls_continuation())
            {
                *count = self.frames.len();
            }
            if needs_all || self.frames.len() < detail.depth {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        stack::keep_loaded(cx, &self.frames);
        for record in locks {
            let monitor = cx.handle_of(&record.object).expect("a locked object");
            // Any that are left over were entered through JNI.
            let index = entered_by.pop().filter(|index| *index < self.frames.len());
            self.monitors.push((monitor, index));
        }
        self.monitors.reverse();
    }

    /// As the management API shows a carrier: waiting for its virtual thread, and without that one's
    /// frames and monitors.
    pub fn leave_out_mounted(&mut self) {
        let Some((mounted, count)) = self.mounted.take() else {
            return;
        };
        self.frames.drain(..count);
        self.monitors
            .retain(|(_, entered)| entered.is_some_and(|index| index >= count));
        for (_, entered) in &mut self.monitors {
            *entered = entered.map(|index| index - count);
        }
        self.status = ThreadStatus::Waiting;
        (self.awaited, self.owner) = (Some(mounted), Some(mounted));
    }
}

/// Frames do not record their monitors, but compilers give each `synchronized` block a handler that
/// starts by exiting it.
pub fn monitors_held(frame: Location) -> usize {
    let blocks = frame.body.map_or(0, |body| {
        let code = body.code;
        let exits = |pc: u32| {
            let decode = |pc| classfile::decode(code.bytecode, pc).ok();
            let instructions = std::iter::successors(decode(pc), |(_, next)| decode(*next));
            instructions
                .take(3)
                .any(|(instruction, _)| matches!(instruction, Bytecode::MonitorExit))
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
        if !counts {
            return None;
        }
        indices.get(&cx.get(thread.owner?).address()).copied()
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
