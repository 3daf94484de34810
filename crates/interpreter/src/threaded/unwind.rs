//! Throwing an exception (JVMS 2.10).
//!
//! `athrow` ends up here, and so does any instruction that fails. Starting with the current frame:
//!
//! 1. Search the method's exception table, in order, for an entry that covers the frame's bytecode
//!    offset and whose class the exception is an instance of.
//! 2. If there is one, empty the operand stack, push the exception, and go on at the handler.
//! 3. If not, the method *completes abruptly* (JVMS 2.6.5): exit its monitors, pop its frame, and
//!    try again in the caller, which stands at the call.
//!
//! Here a *handler* is a catch block. An instruction that fails returns `Control::Slow` with a function
//! that makes the exception, and the machine passes that to [`unwind`].
//!
//! So `try` costs nothing until something is thrown. `finally` is an entry that catches everything.

use classfile::{Access, ExceptionHandler};
use runtime::{Handle, Location, Thread, Thrown};

use super::activation::Activation;
use super::handlers::call::CALL_WORDS;
use super::machine::object;
use super::{Tier, continuation, debugging, deoptimize, native};
use crate::hooks;

/// Leaves the thread at the handler of the pending exception. If there is none above the nearest
/// entry frame, leaves it about to return to Rust there, with the exception still pending.
pub fn unwind(cx: &mut Thread, thrown: Thrown) {
    let mut throwable = cx.catch(thrown);
    runtime::notify(|listener| listener.thrown(cx, throwable));
    if hooks::may_observe_more()
        && let Some(exit) = debugging::take_early_exit()
    {
        match exit.perform(cx) {
            Ok(_) => return,
            Err(thrown) => throwable = cx.catch(thrown),
        }
    }
    // A loop may consist of nothing but throwing and catching.
    if cx.stack().is_poll_due()
        && let Err(stopped) = cx.poll()
    {
        throwable = cx.catch(stopped);
    }

    let mut activation = Activation::top(cx);
    while !activation.is_entry() {
        if activation.translation().tier < Tier::Optimized {
            let location = activation.location();
            if let Some(handler) = find_handler(cx, location, &mut throwable) {
                runtime::notify(|listener| listener.caught(cx, throwable, location, handler));
                return catch(cx, activation, handler, throwable);
            }
            runtime::notify(|listener| listener.unwound(cx, throwable, location));
        } else if must_rebuild(cx, activation, throwable) {
            // Optimized code has no handlers, so the frames of the baseline code take over.
            if let Err(thrown) = deoptimize::rebuild(cx, activation, None) {
                throwable = cx.catch(thrown);
            }
            activation = Activation::top(cx);
            continue;
        } else {
            for location in activation.frames() {
                runtime::notify(|listener| listener.unwound(cx, throwable, location));
            }
        }
        if let Err(thrown) = exit_monitors(cx, activation) {
            throwable = cx.catch(thrown);
        }
        activation = pop(cx, activation);
    }
    cx.throw_object(throwable);
    activation.finish(cx, CALL_WORDS);
}

/// Whether any of an optimized frame's methods might catch the exception, or must exit a monitor.
fn must_rebuild(cx: &Thread, activation: Activation, throwable: Handle) -> bool {
    let class = cx.class_of(throwable);
    activation.frames().any(|location| {
        let mut handlers = location.body.iter().flat_map(|body| body.code.handlers());
        let may_catch = |entry: ExceptionHandler| {
            let caught = || location.pool().resolved_class(entry.catch_type);
            entry.covers(location.pc)
                && (entry.catch_type == 0
                    || caught().is_none_or(|caught| class.is_subtype_of(caught)))
        };
        location.method.is(Access::SYNCHRONIZED) || handlers.any(may_catch)
    })
}

/// Step 1. If an entry's class cannot be resolved, that error takes the place of `throwable`.
fn find_handler(cx: &mut Thread, location: Location, throwable: &mut Handle) -> Option<u32> {
    let body = location.body?;
    for entry in body.code.handlers() {
        if !entry.covers(location.pc) {
            continue;
        }
        if entry.catch_type == 0 {
            return Some(entry.handler);
        }
        match body.pool.resolve_class(cx, entry.catch_type) {
            Ok(class) if cx.class_of(*throwable).is_subtype_of(class) => {
                return Some(entry.handler);
            }
            Ok(_) => {}
            Err(thrown) => *throwable = cx.catch(thrown),
        }
    }
    None
}

/// Step 2.
fn catch(cx: &mut Thread, activation: Activation, handler: u32, throwable: Handle) {
    let translation = activation.translation();
    let bits = cx.get(throwable).to_ref().bits();
    activation
        .fp
        .store(translation.layout.stack(0), bits.into());
    let first_instruction = translation.entry_at(handler).expect("a handler");
    activation.at(first_instruction).resume(cx);
}

/// Exits the monitor of a synchronized method that is ending. Any that the frame entered with
/// `monitorenter` and still holds are exited too, but that throws (JVMS 2.11.10).
fn exit_monitors(cx: &mut Thread, activation: Activation) -> runtime::Throws<()> {
    let exited = exit_own_monitor(cx, activation);
    cx.check_unlocked(activation.fp.0).and(exited)
}

/// Exits the monitor of a synchronized method.
pub fn exit_own_monitor(cx: &mut Thread, activation: Activation) -> runtime::Throws<()> {
    let monitor = activation.monitor();
    match monitor.and_then(|slot| object(slot.get(0) as i32)) {
        Some(monitor) => {
            let monitor = cx.handle(monitor);
            cx.exit_monitor(monitor)
        }
        None => Ok(()),
    }
}

/// Step 3. Returns the caller.
fn pop(cx: &mut Thread, activation: Activation) -> Activation {
    // These two matter only to machine code and to virtual threads.
    native::take_over(cx, activation.fp);
    let caller = continuation::thawed(activation.fp.caller());
    hide_arguments(cx, activation, caller);
    caller
}

/// Searching the caller's table may load a class, and so collect. The caller's frame map still covers
/// the arguments, but the callee may have overwritten them with anything. An empty frame on top of
/// them keeps the collector from looking there.
fn hide_arguments(cx: &mut Thread, popped: Activation, caller: Activation) {
    let fp = popped.bottom();
    fp.link(caller, None);
    Activation { fp, ..popped }.resume(cx);
}
