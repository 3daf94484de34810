//! Throwing: finds the handler (JVMS 2.10), and pops the frames above it.

use runtime::{Handle, Location, Thread, Thrown};

use crate::code::{Catch, Code};
use crate::frame::{Activation, Fp};
use crate::machine::object;

/// Leaves the thread at the handler of the pending exception. If there is none above the nearest
/// entry frame, leaves it about to exit there, with the exception still pending.
pub fn unwind(cx: &mut Thread, thrown: Thrown) {
    let mut throwable = cx.catch(thrown);
    runtime::notify(|listener| listener.thrown(cx, throwable));
    // A loop may consist of nothing but throwing and catching.
    if cx.stack().is_poll_due()
        && let Err(stopped) = cx.poll()
    {
        throwable = cx.catch(stopped);
    }
    let mut activation = Activation::top(cx);
    while !activation.is_entry() {
        let code = activation.fp.code();
        for (frame, scope) in code.scopes_at(activation.site()) {
            if let Some(catch) = find_handler(cx, code, scope, frame, &mut throwable) {
                runtime::notify(|listener| {
                    listener.caught(cx, throwable, frame, catch.entry.handler)
                });
                activation.fp.set(
                    code.slots_of(scope).1,
                    cx.get(throwable).to_ref().bits().into(),
                );
                return Activation {
                    ip: code.at(catch.offset),
                    ..activation
                }
                .resume(cx);
            }
            runtime::notify(|listener| listener.unwound(cx, throwable, frame));
            if scope > 0 {
                unlock(
                    cx,
                    None,
                    activation.fp.slot(code.slots_of(scope).0),
                    &mut throwable,
                );
            }
        }
        let monitor = activation
            .monitor()
            .and_then(|slot| object(slot.get(0) as i32));
        let monitor = monitor.map(|monitor| cx.handle(monitor));
        unlock(cx, monitor, activation.fp, &mut throwable);
        // An entry frame takes the frame's place. It hides from the collector the arguments, which
        // the caller's frame map still covers although the callee may have overwritten them.
        let (caller, placeholder) = (activation.fp.caller(), activation.bottom());
        placeholder.link(caller, None);
        Activation {
            fp: placeholder,
            ..activation
        }
        .resume(cx);
        activation = caller;
    }
    cx.throw_object(throwable);
    activation.finish(cx, crate::ops::call::CALL_WORDS);
}

/// Exits an ending frame's monitors. If they were unbalanced, that error takes the place of `throwable`.
#[inline]
fn unlock(cx: &mut Thread, of_method: Option<Handle>, taker: Fp, throwable: &mut Handle) {
    let exited = of_method.map_or(Ok(()), |monitor| cx.exit_monitor(monitor));
    if let Err(thrown) = cx.check_unlocked(taker.0).and(exited) {
        *throwable = cx.catch(thrown);
    }
}

/// If a catch type cannot be resolved, that error takes the place of `throwable`.
#[inline]
fn find_handler<'a>(
    cx: &mut Thread,
    code: &'a Code,
    scope: u16,
    frame: Location,
    throwable: &mut Handle,
) -> Option<&'a Catch> {
    let mut covering = code
        .catches
        .iter()
        .filter(|catch| catch.scope == scope && catch.entry.covers(frame.pc));
    covering.find(|catch| match catch.entry.catch_type {
        0 => true,
        index => match frame.method.class().pool().resolve_class(cx, index) {
            Ok(class) => cx.class_of(*throwable).is_subtype_of(class),
            Err(thrown) => {
                *throwable = cx.catch(thrown);
                false
            }
        },
    })
}
