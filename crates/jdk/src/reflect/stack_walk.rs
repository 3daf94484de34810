//! `StackWalker`: the JDK starts a walk, is called back, and then fetches frames in batches.
//!
//! A walk's frames are listed when it starts. They stay on the stack, under the callback, until it ends.

use std::vec;

use runtime::{Annotation, Frame, Handle, Thread, Throws, class, exception, field, method, vm};

use super::stack_trace::fill_element;
use crate::invoke::member_name;
use crate::table::natives;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME_INFO: &str = "java/lang/StackFrameInfo";
/// From JDK 22 on, the superclass of `StackFrameInfo`.
const CLASS_INFO: &str = "java/lang/ClassFrameInfo";

const CLASSES_ONLY: i32 = 0x2;
const FIND_CALLER: i32 = 0x4;
const SHOW_HIDDEN: i32 = 0x20;

type Ignored = Option<Handle>;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => |_: &mut Thread| true,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk": "(JIII[Ljava/lang/Object;)Ljava/lang/Object;" =>
            |cx: &mut Thread, this: Handle, mode: i64, skip: i32, size: i32, start: i32, buffer: Handle| {
                walk(cx, this, None, skip, Batch { mode: mode as i32, start, end: start + size, buffer })
            },
        "callStackWalk":
            "(JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)Ljava/lang/Object;" =>
            |cx: &mut Thread, this: Handle, mode: i64, skip: i32, _: Ignored, frozen: Option<Handle>, size: i32, start: i32, buffer: Handle| {
                walk(cx, this, frozen, skip, Batch { mode: mode as i32, start, end: start + size, buffer })
            },
        "callStackWalk" =>
            |cx: &mut Thread, this: Handle, mode: i32, skip: i32, _: Ignored, frozen: Option<Handle>, end: i32, start: i32, buffer: Handle| {
                walk(cx, this, frozen, skip, Batch { mode, start, end, buffer })
            },
        "fetchStackFrames": "(JJII[Ljava/lang/Object;)I" =>
            |cx: &mut Thread, _: Handle, mode: i64, anchor: i64, size: i32, start: i32, buffer: Handle| {
                Batch { mode: mode as i32, start, end: start + size, buffer }.fill(cx, anchor).map(|count| start + count)
            },
        "fetchStackFrames" =>
            |cx: &mut Thread, _: Handle, mode: i32, anchor: i64, _: i32, end: i32, start: i32, buffer: Handle| {
                Batch { mode, start, end, buffer }.fill(cx, anchor)
            },
        // A walk lists the frames of all mounted continuations at once.
        "setContinuation" => |_: &mut Thread| (),
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => |cx: &mut Thread, this: Handle| {
            let method = frame_of(cx, this).method;
            super::members::fill!(cx, this: FRAME_INFO {
                "name": cx.interned(method.name)?,
                "type": cx.new_string(method.descriptor)?,
            });
            Throws::Ok(())
        },
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElement" => |cx: &mut Thread, element: Handle, info: Handle| {
            let frame = frame_of(cx, info);
            fill_element(cx, element, frame)
        },
    }
}

/// The frames that each of this thread's walks has yet to fetch. A walk's anchor is its place, from 1.
#[derive(Default)]
struct Walks(Vec<vec::IntoIter<Frame>>);

/// The part of a buffer that the JDK wants filled.
struct Batch {
    mode: i32,
    start: i32,
    end: i32,
    buffer: Handle,
}

fn has_class_info() -> bool {
    vm().options.java_version > 21
}

fn walk(
    cx: &mut Thread,
    walker: Handle,
    continuation: Option<Handle>,
    skip: i32,
    batch: Batch,
) -> Throws<Option<Handle>> {
    let is_own = |frame: &Frame| {
        frame.method.class().name == "java/lang/StackWalker" || class!(WALKER).includes(frame.method.class())
    };
    let is_shown =
        |frame: &Frame| batch.mode & (SHOW_HIDDEN | FIND_CALLER) == SHOW_HIDDEN || !frame.is_hidden();
    let mut frames =
        continuation.map_or_else(|| cx.frames(), |frozen| vm().engine.frozen_frames(cx.get(frozen)));
    if let Some(end) = frames.iter().position(|frame| cx.is_virtual() && frame.starts_continuation()) {
        frames.truncate(end);
    }
    let frames: Vec<_> = frames.into_iter().skip_while(is_own).skip(skip as usize).filter(is_shown).collect();
    if let Some(Frame { method, .. }) = frames.first()
        && batch.mode & FIND_CALLER != 0
        && method.has(Annotation::CallerSensitive)
    {
        let message =
            format_args!("StackWalker::getCallerClass called from @CallerSensitive {method} method");
        return Err(cx.throw(exception::UNSUPPORTED_OPERATION, message));
    }
    let walks = &mut cx.extension::<Walks>().0;
    walks.push(frames.into_iter());
    let anchor = walks.len() as i64;
    let result = batch.fill(cx, anchor).and_then(|count| {
        let size = if has_class_info() { count } else { batch.end - batch.start };
        let arguments = [
            walker.into(),
            anchor.into(),
            skip.into(),
            size.into(),
            batch.start.into(),
            (batch.start + count).into(),
        ];
        method!(WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;").call(cx, &arguments)
    });
    cx.extension::<Walks>().0.pop();
    Ok(result?.reference())
}

impl Batch {
    /// Returns the number of frames fetched.
    fn fill(&self, cx: &mut Thread, anchor: i64) -> Throws<i32> {
        for index in self.start..self.end {
            let Some(frames) = cx.extension::<Walks>().0.get_mut(anchor as usize - 1) else {
                return Err(cx.throw(exception::INTERNAL, "doStackWalk: corrupted buffers"));
            };
            let Some(frame) = frames.next() else { return Ok(index - self.start) };
            cx.scope(|cx| self.put(cx, index as usize, frame))?;
        }
        Ok(self.end - self.start)
    }

    fn put(&self, cx: &mut Thread, index: usize, Frame { method, pc }: Frame) -> Throws<()> {
        let (mirror, classes_only) = (cx.mirror(method.class()), self.mode & CLASSES_ONLY != 0);
        if classes_only && !has_class_info() {
            cx.get(self.buffer).set_element(index, Some(cx.get(mirror)));
            return Ok(());
        }
        let info = cx.handle(cx.get(self.buffer).element(index).expect("a frame to fill in"));
        if has_class_info() {
            let member = if classes_only { mirror } else { member_name::new_resolved_method(cx, method)? };
            cx.write(info, field!(CLASS_INFO, "classOrMemberName"), member);
            let (info, flags) = (cx.get(info), field!(CLASS_INFO, "flags", i32));
            info.set(flags, info.get(flags) & !0xff_ffff | member_name::method_flags(method));
        } else {
            let member = cx.read(info, field!(FRAME_INFO, "memberName")).expect("a blank member");
            member_name::init_method(cx, member, method)?;
        }
        if !classes_only {
            cx.get(info).set(field!(FRAME_INFO, "bci", i32), pc as i32);
        }
        Ok(())
    }
}

fn frame_of(cx: &Thread, info: Handle) -> Frame {
    let info = cx.get(info);
    let method = match has_class_info() {
        true => info.reference(field!(CLASS_INFO, "classOrMemberName")).map(member_name::resolved_target),
        false => info.reference(field!(FRAME_INFO, "memberName")).and_then(member_name::target),
    };
    Frame {
        method: method.expect("a frame that was filled in"),
        pc: info.get(field!(FRAME_INFO, "bci", i32)) as u32,
    }
}
