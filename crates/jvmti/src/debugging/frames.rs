//! The end of a frame: reporting it, and bringing it about.
//!
//! A frame can be dropped, or made to return, only between two of its bytecodes. So a function that
//! asks for that leaves an *order*, which the thread obeys at its next step, once it is resumed. A
//! frame can also be dropped at a throw, which then never happens.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use classfile::{BasicType, descriptor};
use interpreter::Step;
use parking_lot::Mutex;
use runtime::{Location, Thread, Value};

use super::points::FramePop;
use super::values::{KeptValue, slot_for};
use super::{exceptions, observe_less_soon, update_observed, variables};
use crate::boundary::{Argument, Call};
use crate::classes::MethodId;
use crate::environment::{self, Environment};
use crate::error::{Error, Result, require};
use crate::events::{Event, post, post_to};
use crate::threads::stack::{Frame, Stack, with_stack};
use crate::threads::{Target, ThreadId, current_id};

pub(crate) fn notify_pop(cx: &mut Call, thread: Target, depth: i32) -> Result {
    thread.check_stopped(cx)?;
    let request = with_stack(cx, thread, |_, stack| {
        let method = stack.frame(depth)?.location.method;
        require(!method.is_native(), Error::OpaqueFrame)?;
        let height = stack.height_of(depth);
        Ok(FramePop { method, height })
    })?;
    let mut points = cx.environment.points.write();
    let requests = points.frame_pops.entry(thread.id).or_default();
    require(!requests.contains(&request), Error::Duplicate)?;
    requests.push(request);
    drop(points);
    update_observed(cx);
    Ok(())
}

pub(crate) fn clear_pops(cx: &mut Call, thread: Target) -> Result {
    thread.check_stopped(cx)?;
    cx.environment.points.write().frame_pops.remove(&thread.id);
    observe_less_soon();
    Ok(())
}

/// Withdraws the environment's request to hear of the end of `frame`, which is the innermost.
/// Returns whether there was one.
fn take_request(cx: &Thread, environment: &Environment, frame: Location) -> bool {
    let mut points = environment.points.write();
    let Some(requests) = current_id(cx).and_then(|id| points.frame_pops.get_mut(&id)) else {
        return false;
    };
    // Counting the frames takes long, so the method is compared first.
    if requests
        .iter()
        .all(|request| request.method != frame.method)
    {
        return false;
    }
    let height = Stack::current(cx).frames.len();
    let was_requested = requests.iter().any(|request| request.height == height);
    if was_requested {
        requests.retain(|request| request.height < height);
        observe_less_soon();
    }
    was_requested
}

/// The innermost frame is about to end: with its result, or without one by an exception.
pub(super) fn post_end(cx: &mut Thread, frame: Location, result: Option<Value>) {
    let method = || MethodId::running_in(frame).into();
    let is_by_exception = result.is_none().into();
    if Event::MethodExit.is_wanted() {
        let result = Argument::value(cx, result.unwrap_or(Value::Void));
        post(cx, Event::MethodExit, &[method(), is_by_exception, result]);
    }
    for environment in environment::all() {
        if !has_order(cx) && take_request(cx, environment, frame) {
            let arguments = [method(), is_by_exception];
            post_to(cx, environment, Event::FramePop, &arguments);
        }
    }
}

pub(crate) struct Order {
    thread: ThreadId,
    /// That of the frame which is to end.
    height: usize,
    ending: Ending,
}

enum Ending {
    /// Go back to the call that made the frame.
    Drop,
    Return(KeptValue),
}

static ORDERS: Mutex<Vec<Order>> = Mutex::new(Vec::new());
/// Spares each step the lock.
static HAS_ORDERS: AtomicBool = AtomicBool::new(false);

pub(super) fn has_orders() -> bool {
    HAS_ORDERS.load(SeqCst)
}

pub(super) fn has_order(cx: &Thread) -> bool {
    has_orders() && (ORDERS.lock().iter()).any(|order| Some(order.thread) == current_id(cx))
}

pub(crate) fn take_order(thread: ThreadId) -> Option<Order> {
    let mut orders = ORDERS.lock();
    let index = orders.iter().position(|order| order.thread == thread)?;
    HAS_ORDERS.store(orders.len() > 1, SeqCst);
    observe_less_soon();
    Some(orders.swap_remove(index))
}

fn put_order(order: Order) {
    let mut orders = ORDERS.lock();
    orders.retain(|other| other.thread != order.thread);
    orders.push(order);
    HAS_ORDERS.store(true, SeqCst);
}

/// Leaves the order that `decide` makes for the innermost frame of a stopped thread.
fn give_order(
    cx: &mut Thread,
    thread: Target,
    decide: impl FnOnce(&Thread, &Stack, Frame) -> Result<Ending>,
) -> Result {
    thread.check_stopped(cx)?;
    with_stack(cx, thread, |cx, stack| {
        let top = stack.frame(0)?;
        let runs_bytecode = stack.thread.is_some() && top.location.body.is_some();
        require(runs_bytecode, Error::OpaqueFrame)?;
        put_order(Order {
            thread: thread.id,
            height: stack.frames.len(),
            ending: decide(cx, &stack, top)?,
        });
        Ok(())
    })?;
    update_observed(cx);
    Ok(())
}

pub(crate) fn pop(cx: &mut Call, thread: Target) -> Result {
    give_order(cx, thread, |cx, stack, top| {
        stack.frame(1)?;
        let can_repeat = stack.thread.is_some_and(interpreter::can_pop_frame)
            && variables::holds_arguments(cx, stack, top);
        require(can_repeat, Error::OpaqueFrame)?;
        Ok(Ending::Drop)
    })
}

pub(crate) fn force_return<T: Into<Value>>(cx: &mut Call, thread: Target, result: T) -> Result {
    let result = result.into();
    require(!exceptions::is_at_throw(thread.id), Error::OpaqueFrame)?;
    give_order(cx, thread, |cx, _, top| {
        let method = top.location.method;
        let result_type = descriptor::return_type(method.descriptor);
        let fits = result.has_type(cx, result_type, method.class().loader);
        require(fits, Error::TypeMismatch)?;
        // As `ireturn` does.
        let narrowed = match (result, method.return_type()) {
            (Value::Int(value), BasicType::Boolean) => (value & 1).into(),
            (Value::Int(value), BasicType::Byte) => (value as i8).into(),
            (Value::Int(value), BasicType::Char) => (value as u16).into(),
            (Value::Int(value), BasicType::Short) => (value as i16).into(),
            _ => result,
        };
        Ok(Ending::Return(KeptValue::new(cx, narrowed)))
    })
}

/// Obeys the current thread's order, if it is about `frame`, the innermost. That stands at a `step`,
/// or else at a throw.
#[expect(unsafe_code)]
pub(super) fn obey_order(cx: &mut Thread, frame: Location, step: Option<Step>) {
    let Some(order) = current_id(cx).and_then(take_order) else {
        return;
    };
    // The thread may have been stopped in the middle of a bytecode. That may go on to call a method,
    // which has to finish first, or may end the frame by itself.
    let height = Stack::current(cx).frames.len();
    match (&order.ending, step) {
        _ if height < order.height => {}
        (Ending::Drop, _) if height == order.height => {
            environment::all().for_each(|it| _ = take_request(cx, it, frame));
            // SAFETY: `pop` has checked the frame, and the caller does no more.
            unsafe { interpreter::pop_frame(cx) };
        }
        (Ending::Return(result), Some(step)) if height == order.height => {
            let result = result.get(cx);
            post_end(cx, frame, Some(result));
            if has_order(cx) {
                return obey_order(cx, frame, Some(step));
            }
            // SAFETY: `force_return` has checked the type.
            unsafe { step.force_return(cx, slot_for(cx, result)) };
        }
        _ => put_order(order),
    }
}
