//! Frames of local references. A local reference is a handle, so a frame is a stretch of the handle
//! stack. Deleting one leaves a hole, which a later one fills: a loop that deletes what it makes,
//! in whatever order, runs in constant space.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;

use runtime::{Handle, Thread};

use super::env::Env;
use super::references::Reference;
use crate::platform::floating_point;

#[derive(Clone, Copy)]
struct LocalFrame {
    /// The handle mark at which it starts.
    base: usize,
    /// Its part of [`Lists::holes`].
    first_hole: usize,
    end_of_holes: usize,
    /// How many of [`Lists::outer_frames`] lie beneath it.
    depth: usize,
    /// Whether `PushLocalFrame` made it, rather than a call of C code.
    is_pushed: bool,
}

/// Two stacks whose heights are kept in the [`LocalFrame`], so that a call of C code need not touch them.
#[derive(Default)]
struct Lists {
    /// Indices of handles.
    holes: Vec<u32>,
    outer_frames: Vec<LocalFrame>,
}

/// That of a thread which has just attached.
const FIRST: LocalFrame = LocalFrame {
    base: 0,
    first_hole: 0,
    end_of_holes: 0,
    depth: 0,
    is_pushed: false,
};

/// A frame's first handles are not used again. That spares most natives the list of holes, and
/// forgives them for deleting a reference twice, as HotSpot does.
const NOT_REUSED: usize = 32;

thread_local! {
    static FRAME: Cell<LocalFrame> = const { Cell::new(FIRST) };
    /// Emptied by [`free`] and not by a destructor, since C code may call in from a later one.
    static LISTS: RefCell<ManuallyDrop<Lists>> = RefCell::default();
}

/// Starts a frame, and returns the one that was innermost.
#[inline]
fn open(cx: &Thread, change: impl FnOnce(LocalFrame) -> LocalFrame) -> LocalFrame {
    let outer = FRAME.get();
    FRAME.replace(change(LocalFrame {
        base: cx.handle_mark(),
        first_hole: outer.end_of_holes,
        ..outer
    }))
}

/// Calls C code in a safe region, with a frame of its own. The caller releases the frame's handles.
#[inline(always)]
pub(crate) fn in_native_code<R>(cx: &mut Thread, call: impl FnOnce() -> R) -> R {
    let outer = open(cx, |frame| LocalFrame {
        is_pushed: false,
        ..frame
    });
    let result = cx.in_c(|| floating_point::in_c_mode(call));
    FRAME.set(outer);
    result
}

/// For a thread that detaches.
pub(crate) fn free() {
    drop(ManuallyDrop::into_inner(LISTS.take()));
    FRAME.set(FIRST);
}

/// Releases the handles above `mark`, and gives C code `result`, which may be among them.
#[inline]
pub(super) fn new(cx: &mut Thread, result: Option<Handle>, mark: usize) -> Reference {
    let mut frame = FRAME.get();
    let hole = (result.is_some() && frame.end_of_holes > frame.first_hole).then(|| {
        frame.end_of_holes -= 1;
        FRAME.set(frame);
        LISTS.with_borrow(|lists| lists.holes[frame.end_of_holes])
    });
    Reference::local(cx.release_handles_but(mark, result, hole))
}

pub(super) extern "C" fn delete(env: Env, reference: Reference) {
    let Some(index) = reference.local_index() else {
        return;
    };
    env.enter(|cx| {
        let frame = FRAME.get();
        if cx.clear_handle(index) && index as usize > frame.base + NOT_REUSED {
            LISTS.with_borrow_mut(|lists| {
                lists.holes.truncate(frame.end_of_holes);
                lists.holes.push(index);
            });
            FRAME.set(LocalFrame {
                end_of_holes: frame.end_of_holes + 1,
                ..frame
            });
        }
    });
}

/// Frames grow as needed, so only a request that HotSpot would refuse fails.
pub(super) extern "C" fn ensure_capacity(_: Env, capacity: i32) -> i32 {
    if (0..=1 << 16).contains(&capacity) {
        0
    } else {
        -1
    }
}

pub(super) extern "C" fn push_frame(env: Env, capacity: i32) -> i32 {
    let status = ensure_capacity(env, capacity);
    if status == 0 {
        env.enter(|cx| {
            let outer = open(cx, |frame| LocalFrame {
                depth: frame.depth + 1,
                is_pushed: true,
                ..frame
            });
            LISTS.with_borrow_mut(|lists| {
                lists.outer_frames.truncate(outer.depth);
                lists.outer_frames.push(outer);
            });
        });
    }
    status
}

pub(super) extern "C" fn pop_frame(env: Env, result: Reference) -> Reference {
    let frame = FRAME.get();
    if !frame.is_pushed {
        return result;
    }
    env.enter(|cx| {
        FRAME.set(LISTS.with_borrow(|lists| lists.outer_frames[frame.depth - 1]));
        new(cx, result.handle(cx), frame.base)
    })
}
