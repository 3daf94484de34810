//! The events of a throw: one where it starts, one for each frame that it ends, and one where it is caught.

use std::cell::RefCell;

use classfile::Bytecode;
use parking_lot::Mutex;
use runtime::{Global, Handle, Location, Thread};

use super::step::place;
use super::{frames, variables};
use crate::capabilities;
use crate::classes::MethodId;
use crate::events::{Event, post};
use crate::threads::stack::Stack;
use crate::threads::{ThreadId, current_id};

thread_local! {
    /// The exception that was last reported and has not been caught. Unwinding starts again after
    /// each native frame, but that is no new throw.
    static IN_FLIGHT: RefCell<Option<Global>> = const { RefCell::new(None) };
}

/// The threads that are in the event for a throw.
static AT_THROW: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

/// If so, the thread's innermost frame is not between two bytecodes.
pub(super) fn is_at_throw(thread: ThreadId) -> bool {
    AT_THROW.lock().contains(&thread)
}

fn while_at_throw(cx: &mut Thread, body: impl FnOnce(&mut Thread)) {
    let Some(id) = current_id(cx) else { return };
    AT_THROW.lock().push(id);
    cx.scope(body);
    let mut threads = AT_THROW.lock();
    if let Some(index) = threads.iter().position(|other| *other == id) {
        threads.swap_remove(index);
    }
}

fn is_athrow(frame: Location) -> bool {
    let decoded = frame
        .body
        .map(|it| classfile::decode(it.code.bytecode, frame.pc));
    matches!(decoded, Some(Ok((Bytecode::Throw, _))))
}

pub(crate) fn thrown(cx: &mut Thread, throwable: Handle) {
    if !Event::Exception.is_wanted() {
        return;
    }
    let frames = Stack::current(cx).frames;
    let Some(origin) = frames.first().map(|frame| frame.location) else {
        return;
    };
    let is_known = IN_FLIGHT
        .take()
        .is_some_and(|last| last.get(cx) == Some(cx.get(throwable)));
    if !is_known || is_athrow(origin) {
        while_at_throw(cx, |cx| {
            let mut locations = frames.iter().map(|frame| frame.location);
            let handler = locations.find_map(|frame| handler_in(cx, frame, throwable));
            let handler = handler.map_or([MethodId::NULL.into(), 0.into()], place);
            let arguments = [&place(origin)[..], &[throwable.into()], &handler].concat();
            post(cx, Event::Exception, &arguments);
        });
    }
    IN_FLIGHT.set(Some(Global::weak(cx.get(throwable))));
    if frames::has_order(cx) {
        variables::make_postponed_writes(cx);
        frames::obey_order(cx, origin, None);
    }
}

/// Where `frame` would catch `throwable`.
fn handler_in(cx: &mut Thread, frame: Location, throwable: Handle) -> Option<Location> {
    let body = frame.body?;
    let mut covering = body.code.handlers().filter(|entry| entry.covers(frame.pc));
    let entry = covering.find(|entry| {
        if entry.catch_type == 0 {
            return true;
        }
        // A class that cannot be resolved catches nothing. The unwinding will meet that error again.
        let class = body.pool.resolve_class(cx, entry.catch_type);
        cx.clear_exception();
        class.is_ok_and(|class| cx.class_of(throwable).is_subtype_of(class))
    })?;
    Some(Location::in_body(body, entry.handler))
}

pub(crate) fn unwound(cx: &mut Thread, frame: Location) {
    if capabilities::is_debugging() {
        cx.scope(|cx| frames::post_end(cx, frame, None));
    }
}

pub(crate) fn caught(cx: &mut Thread, throwable: Handle, handler: Location) {
    if !capabilities::is_debugging() {
        return;
    }
    IN_FLIGHT.set(None);
    if Event::ExceptionCatch.is_wanted() {
        let [method, location] = place(handler);
        post(
            cx,
            Event::ExceptionCatch,
            &[method, location, throwable.into()],
        );
    }
}
