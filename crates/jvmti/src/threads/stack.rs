//! A Java thread's frames, and the functions that list them.
//!
//! A frame's *depth* counts from the innermost, which is 0. Its *height* counts from the outermost,
//! which is 1, and so stays the same for as long as the frame lasts.

use interpreter::{SlotView, frame_views, frozen_views};
use jdk::tool_interface::{Pointer, Reference};
use runtime::{Location, Object, Thread, World, vm};

use super::{Target, platform_threads, virtual_threads};
use crate::boundary::{Block, Call, Out, read_array};
use crate::classes::{MethodId, with_bytecode};
use crate::error::{Error, Result, natural, require};

#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub location: Location,
    /// Its depth among all the frames on the OS thread, as the engine counts them.
    pub engine_depth: usize,
}

pub(crate) struct Stack<'a> {
    /// The OS thread that has the frames. `None` for a virtual thread that is not mounted.
    pub thread: Option<&'a Thread>,
    /// What has them instead.
    continuation: Option<Object<'a>>,
    /// Innermost first.
    pub frames: Vec<Frame>,
}

impl<'a> Stack<'a> {
    /// That of the Java thread which the OS thread is running.
    pub fn current(cx: &'a Thread) -> Stack<'a> {
        Stack::on(cx, cx.is_virtual())
    }

    fn on(thread: &'a Thread, of_virtual_thread: bool) -> Stack<'a> {
        let mut frames = numbered(thread.frames());
        // A mounted virtual thread's frames lie above its carrier's.
        let entry = frames
            .iter()
            .rposition(|it| it.location.starts_continuation());
        let above_carrier = entry.map_or(0, |entry| entry + 1);
        if of_virtual_thread {
            frames.truncate(above_carrier);
        } else if thread.is_virtual() {
            frames.drain(..above_carrier);
        }
        let thread = Some(thread);
        Stack {
            thread,
            continuation: None,
            frames,
        }
    }

    pub fn of(cx: &'a Thread, world: &'a World, target: Target) -> Stack<'a> {
        let mut unmounted = Stack {
            thread: None,
            continuation: None,
            frames: Vec::new(),
        };
        if target.is_virtual
            && let Some(continuation) = virtual_threads::continuation_of(cx.get(target.object))
        {
            unmounted.continuation = Some(continuation);
            unmounted.frames = numbered(vm().engine.frozen_frames(continuation));
        }
        let id = target.peer(cx).map(|peer| peer.id);
        let thread = world.threads().find(|thread| Some(thread.peer().id) == id);
        // A virtual thread has a carrier from a little before its frames are there until a little after.
        match thread.map(|thread| Stack::on(thread, target.is_virtual)) {
            Some(mounted) if !mounted.frames.is_empty() || !target.is_virtual => mounted,
            _ => unmounted,
        }
    }

    /// What the frame's local variables hold.
    pub fn locals(&self, frame: Frame) -> Vec<SlotView<'a>> {
        let view = match (self.thread, self.continuation) {
            (Some(thread), _) => frame_views(thread).nth(frame.engine_depth),
            (None, Some(frozen)) => frozen_views(frozen).into_iter().nth(frame.engine_depth),
            (None, None) => None,
        };
        view.map(|view| view.locals).unwrap_or_default()
    }

    pub fn frame(&self, depth: i32) -> Result<Frame> {
        let frame = self.frames.get(natural(depth)?);
        frame.copied().ok_or(Error::NoMoreFrames)
    }

    pub fn height_of(&self, depth: i32) -> usize {
        self.frames.len() - depth as usize
    }

    fn infos(&self) -> impl Iterator<Item = FrameInfo> {
        self.frames.iter().map(|it| FrameInfo::of(it.location))
    }
}

/// Leaves out the natives that stand in for a method with bytecode, of which agents know nothing.
fn numbered(locations: Vec<Location>) -> Vec<Frame> {
    let frames = locations.into_iter().enumerate();
    frames
        .filter(|(_, location)| with_bytecode(location.method) == location.method)
        .map(|(engine_depth, location)| Frame {
            location,
            engine_depth,
        })
        .collect()
}

/// Shows `body` the stack of a live thread, which stands still meanwhile.
pub(crate) fn with_stack<R>(
    cx: &mut Thread,
    target: Target,
    body: impl FnOnce(&Thread, Stack) -> Result<R>,
) -> Result<R> {
    if target.is_current(cx) {
        return body(cx, Stack::current(cx));
    }
    cx.stop_the_world(|cx, world| {
        target.check_alive(cx)?;
        body(cx, Stack::of(cx, world, target))
    })
}

/// A `jvmtiFrameInfo`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct FrameInfo {
    pub method: MethodId,
    /// -1 in a native method.
    pub location: i64,
}

impl FrameInfo {
    pub fn of(frame: Location) -> FrameInfo {
        FrameInfo {
            method: MethodId::running_in(frame),
            location: frame.body.map_or(-1, |_| frame.pc.into()),
        }
    }
}

pub(crate) fn frame_count(cx: &mut Call, thread: Target, result: Out<i32>) -> Result {
    with_stack(cx, thread, |_, stack| result.set(stack.frames.len() as i32))
}

pub(crate) fn frame_location(
    cx: &mut Call,
    thread: Target,
    depth: i32,
    method: Out<MethodId>,
    location: Out<i64>,
) -> Result {
    with_stack(cx, thread, |_, stack| {
        let info = FrameInfo::of(stack.frame(depth)?.location);
        method.set(info.method)?;
        location.set(info.location)
    })
}

/// A negative `start` counts from the outermost frame.
pub(crate) fn trace(
    cx: &mut Call,
    thread: Target,
    start: i32,
    most: i32,
    buffer: Pointer<FrameInfo>,
    count: Out<i32>,
) -> Result {
    let most = natural(most)?;
    require(buffer.address() != 0, Error::NullPointer)?;
    with_stack(cx, thread, |_, stack| {
        let length = stack.frames.len() as i32;
        let first = natural(if start < 0 { length + start } else { start })?;
        require(start <= 0 || start < length, Error::IllegalArgument)?;
        let infos: Vec<_> = stack.infos().skip(first).take(most).collect();
        buffer.write(&infos);
        count.set(infos.len() as i32)
    })
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub(crate) struct StackInfo {
    thread: Reference,
    state: i32,
    frames: *const FrameInfo,
    frame_count: i32,
}

/// The stacks of `threads` at one moment, in one block with their frames.
fn traces(cx: &mut Call, threads: &[Target], most: i32) -> Result<Block<StackInfo>> {
    let most = natural(most)?;
    let mut frames = Vec::new();
    let stacks: Vec<_> = cx.stop_the_world(|cx, world| {
        let describe = |thread: &Target| {
            let first = frames.len();
            frames.extend(Stack::of(cx, world, *thread).infos().take(most));
            (thread.object, thread.state(cx), first..frames.len())
        };
        threads.iter().map(describe).collect()
    });
    Block::with_tail(stacks.len(), &frames, |copy| {
        let info = |(thread, state, range): (_, _, std::ops::Range<usize>)| StackInfo {
            thread: cx.give(thread),
            state,
            frames: copy.wrapping_add(range.start),
            frame_count: range.len() as i32,
        };
        stacks.into_iter().map(info).collect()
    })
}

pub(crate) fn all_traces(
    cx: &mut Call,
    most: i32,
    result: Out<Block<StackInfo>>,
    count: Out<i32>,
) -> Result {
    let threads = platform_threads(cx).into_iter();
    let threads: Vec<_> = threads.map(|thread| Target::new(cx, thread)).collect();
    result.set(traces(cx, &threads, most)?)?;
    count.set(threads.len() as i32)
}

pub(crate) fn listed_traces(
    cx: &mut Call,
    count: i32,
    list: Pointer<Reference>,
    most: i32,
    result: Out<Block<StackInfo>>,
) -> Result {
    let list = read_array(count, list)?.into_iter();
    let threads = list.map(|thread| Target::of(cx, thread));
    let threads = threads.collect::<Result<Vec<_>>>()?;
    result.set(traces(cx, &threads, most)?)
}
