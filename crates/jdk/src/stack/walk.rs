//! `StackWalker`: the JDK starts a walk, is called back, and then fetches frames in batches.
//!
//! A walk's frames stay on the stack, under the callback, until it ends. Most walks want only the
//! first few, so they are listed in stretches, each three times as long as all before it.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;

use runtime::{Annotation, Arguments, FromSlot, Handle, Location, Thread, Throws, Value};
use runtime::{class, exception, field, method, vm};

use super::trace::fill_element;
use crate::invoke::member_name;
use crate::reflect::fill;
use crate::table::natives;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";
const FRAME_INFO: &str = "java/lang/StackFrameInfo";
/// From JDK 22 on, the superclass of `StackFrameInfo`.
const CLASS_INFO: &str = "java/lang/ClassFrameInfo";

const CLASSES_ONLY: i32 = 0x2;
const FIND_CALLER: i32 = 0x4;
const SHOW_HIDDEN: i32 = 0x20;

natives! {
    "java/lang/StackStreamFactory" {
        "checkStackWalkModes" => |_: &mut Thread| true,
    }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk" => walk,
        "fetchStackFrames" => fetch,
        // A walk lists the frames of all mounted continuations at once.
        "setContinuation" => |_: &mut Thread| (),
    }
    "java/lang/StackFrameInfo" {
        "expandStackFrameInfo" => |cx: &mut Thread, this: Handle| {
            let method = frame_of(cx, this).method;
            fill!(cx, this: FRAME_INFO {
                "name": cx.interned(method.name)?,
                "type": cx.interned(method.descriptor)?,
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

thread_local! {
    /// This thread's walks, outermost first. A walk's anchor is its place, from 1.
    /// The list is freed when the last walk ends, since Java code may run after a thread's destructors.
    static WALKS: RefCell<ManuallyDrop<Vec<Walk>>> = RefCell::default();
}

/// A walk that is under way.
struct Walk {
    /// How many frames to pass over, after those of the walker itself.
    skip: usize,
    shows_hidden: bool,
    /// The frames that have been listed and not yet fetched.
    ready: VecDeque<Location>,
    listed: usize,
    is_complete: bool,
}

impl Walk {
    const FIRST_STRETCH: usize = 16;

    /// Lists the next stretch, if the last is used up. `inner` walks have started since this one.
    fn refill(&mut self, cx: &Thread, mut inner: usize) {
        if self.is_complete || !self.ready.is_empty() {
            return;
        }
        let limit = (4 * self.listed).max(Walk::FIRST_STRETCH);
        let mut is_below_start = false;
        self.list(cx, limit, |visit| {
            cx.walk_frames(|frame| {
                if is_below_start {
                    return visit(frame);
                }
                if frame.method.name == "callStackWalk" && frame.method.class().name == WALKER {
                    is_below_start = inner == 0;
                    inner = inner.saturating_sub(1);
                }
                ControlFlow::Continue(())
            })
        });
    }

    /// Goes through all that `frames` visits, and lists those shown until there are `limit`.
    fn list(
        &mut self,
        cx: &Thread,
        limit: usize,
        frames: impl FnOnce(&mut dyn FnMut(Location) -> ControlFlow<()>),
    ) {
        let (mut is_in_walker, mut skip, mut shown) = (true, self.skip, 0);
        frames(&mut |frame| {
            let class = frame.method.class();
            if shown == limit || cx.is_virtual() && frame.starts_continuation() {
                return ControlFlow::Break(());
            }
            is_in_walker = is_in_walker
                && (class.name == "java/lang/StackWalker" || class!(WALKER).includes(class));
            if is_in_walker {
                return ControlFlow::Continue(());
            }
            if skip > 0 {
                skip -= 1;
            } else if self.shows_hidden || !frame.is_hidden() {
                shown += 1;
                if shown > self.listed {
                    self.ready.push_back(frame);
                }
            }
            ControlFlow::Continue(())
        });
        (self.listed, self.is_complete) = (shown, shown < limit);
    }
}

/// The part of a buffer that the JDK wants filled, and the other arguments of the request.
struct Batch {
    mode: i32,
    start: i32,
    end: i32,
    buffer: Handle,
    /// Those between the mode and the buffer's size. To fetch: the anchor first. To start a walk: the
    /// number of frames to skip, and from JDK 21 on a scope and a continuation.
    others: Vec<Value>,
}

/// Each JDK has its own descriptors for these natives, but all begin and end alike.
impl FromSlot for Batch {
    fn from_slot(cx: &mut Thread, arguments: Arguments<'_>, _: usize) -> Throws<Batch> {
        let native = cx.find_frame(Some).expect("this native's frame").method;
        let [_, mode, ref others @ .., size, start, buffer] = arguments.values(cx, native)[..]
        else {
            unreachable!("{native:?} asks for no batch")
        };
        let (start, buffer) = (start.int(), cx.non_null(buffer.reference())?);
        let (mode, end) = if has_class_info() {
            (mode.int(), size.int())
        } else {
            (mode.long() as i32, start + size.int())
        };
        Ok(Batch {
            mode,
            start,
            end,
            buffer,
            others: others.to_vec(),
        })
    }
}

fn has_class_info() -> bool {
    vm().options.java_version > 21
}

fn fetch(cx: &mut Thread, _: Handle, batch: Batch) -> Throws<i32> {
    let count = batch.fill(cx, batch.others[0].long())?;
    Ok(if has_class_info() {
        count
    } else {
        batch.start + count
    })
}

fn walk(cx: &mut Thread, walker: Handle, batch: Batch) -> Throws<Option<Handle>> {
    let skip = batch.others[0].int();
    let continuation = batch.others.get(2).and_then(|frozen| frozen.reference());
    let mut walk = Walk {
        skip: skip as usize,
        shows_hidden: batch.mode & (SHOW_HIDDEN | FIND_CALLER) == SHOW_HIDDEN,
        ready: VecDeque::new(),
        listed: 0,
        is_complete: false,
    };
    match continuation {
        Some(continuation) => {
            let frames = vm().engine.frozen_frames(cx.get(continuation));
            walk.list(cx, usize::MAX, |visit| {
                _ = frames.into_iter().try_for_each(visit)
            });
        }
        None => walk.refill(cx, 0),
    }
    if let Some(Location { method, .. }) = walk.ready.front()
        && batch.mode & FIND_CALLER != 0
        && method.has(Annotation::CallerSensitive)
    {
        let message = format_args!(
            "StackWalker::getCallerClass called from @CallerSensitive {method} method"
        );
        return Err(cx.throw(exception::UNSUPPORTED_OPERATION, message));
    }
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(walk);
        walks.len() as i64
    });
    let result = batch.fill(cx, anchor).and_then(|count| {
        let size = if has_class_info() {
            count
        } else {
            batch.end - batch.start
        };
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
    WALKS.with_borrow_mut(|walks| {
        walks.pop();
        walks.shrink_to_fit();
    });
    Ok(result?.reference())
}

impl Batch {
    /// Returns the number of frames fetched.
    fn fill(&self, cx: &mut Thread, anchor: i64) -> Throws<i32> {
        for index in self.start..self.end {
            let next = WALKS.with_borrow_mut(|walks| {
                let inner = walks.len().checked_sub(anchor as usize)?;
                let walk = walks.get_mut(anchor as usize - 1)?;
                walk.refill(cx, inner);
                Some(walk.ready.pop_front())
            });
            let Some(next) = next else {
                return Err(cx.throw(exception::INTERNAL, "doStackWalk: corrupted buffers"));
            };
            let Some(frame) = next else {
                return Ok(index - self.start);
            };
            cx.scope(|cx| self.put(cx, index as usize, frame))?;
        }
        Ok(self.end - self.start)
    }

    fn put(
        &self,
        cx: &mut Thread,
        index: usize,
        Location { method, pc, .. }: Location,
    ) -> Throws<()> {
        let (mirror, classes_only) = (method.class().mirror(cx), self.mode & CLASSES_ONLY != 0);
        if classes_only && !has_class_info() {
            cx.get(self.buffer).set_element(index, Some(cx.get(mirror)));
            return Ok(());
        }
        let info = cx.handle(
            cx.get(self.buffer)
                .element(index)
                .expect("a frame to fill in"),
        );
        if has_class_info() {
            let member = if classes_only {
                mirror
            } else {
                member_name::new_resolved_method(cx, method)?
            };
            cx.write(info, field!(CLASS_INFO, "classOrMemberName"), member);
            let (info, flags) = (cx.get(info), field!(CLASS_INFO, "flags", i32));
            info.set(
                flags,
                info.get(flags) & !0xff_ffff | member_name::method_flags(method),
            );
        } else {
            let member = cx
                .read(info, field!(FRAME_INFO, "memberName"))
                .expect("a blank member");
            member_name::init_method(cx, member, method)?;
        }
        if !classes_only {
            cx.get(info).set(field!(FRAME_INFO, "bci", i32), pc as i32);
        }
        Ok(())
    }
}

fn frame_of(cx: &Thread, info: Handle) -> Location {
    let info = cx.get(info);
    let method = match has_class_info() {
        true => info
            .reference(field!(CLASS_INFO, "classOrMemberName"))
            .map(member_name::resolved_target),
        false => info
            .reference(field!(FRAME_INFO, "memberName"))
            .and_then(member_name::target),
    };
    let pc = info.get(field!(FRAME_INFO, "bci", i32)) as u32;
    Location::new(method.expect("a frame that was filled in"), pc)
}
