//! Throwing: finds the handler (JVMS 2.10), and pops the frames above it.

use runtime::{Frame, Handle, Thread, Thrown};

use crate::frame::Activation;
use crate::machine::object;

/// Leaves the thread at the handler of the pending exception. If there is none above the nearest
/// entry frame, leaves it about to exit there, with the exception still pending.
pub fn unwind(cx: &mut Thread, thrown: Thrown) {
    let mut throwable = cx.catch(thrown);
    runtime::notify(|listener| listener.thrown(cx, throwable));
    // A loop may consist of nothing but throwing and catching.
    cx.poll();
    let mut activation = Activation::top(cx);
    while !activation.is_entry() {
        let code = activation.fp.code();
        for (frame, scope) in code.scopes_at(activation.site()) {
            if let Some(pc) =
                (!code.entries.is_empty()).then(|| find_handler(cx, frame, &mut throwable)).flatten()
            {
                runtime::notify(|listener| listener.caught(cx, throwable, frame, pc));
                activation.fp.set(code.slots_of(scope).1, cx.get(throwable).to_ref().bits().into());
                return Activation {
                    ip: code.entry_in(scope, pc).expect("a translated handler"),
                    ..activation
                }
                .resume(cx);
            }
            runtime::notify(|listener| listener.unwound(cx, throwable, frame));
        }
        let monitor = activation
            .monitor()
            .and_then(|slot| object(slot.get(0) as i32))
            .map(|monitor| cx.handle(monitor));
        // An entry frame takes the frame's place. It hides from the collector the arguments, which
        // the caller's frame map still covers although the callee may have overwritten them.
        let (caller, placeholder) = (activation.fp.caller(), activation.bottom());
        placeholder.link(caller, None);
        Activation { fp: placeholder, ..activation }.resume(cx);
        if let Some(Err(thrown)) = monitor.map(|monitor| cx.exit_monitor(monitor)) {
            throwable = cx.catch(thrown);
        }
        activation = caller;
    }
    cx.throw_object(throwable);
    activation.finish(cx, crate::ops::call::CALL_WORDS);
}

/// If a catch type cannot be resolved, that error takes the place of `throwable`.
fn find_handler(cx: &mut Thread, frame: Frame, throwable: &mut Handle) -> Option<u32> {
    let covering =
        frame.method.code()?.handlers().filter(|entry| (entry.start..entry.end).contains(&frame.pc));
    for entry in covering {
        if entry.catch_type == 0 {
            return Some(entry.handler);
        }
        match cx.resolve_class(frame.method.class(), entry.catch_type) {
            Ok(class) if cx.class_of(*throwable).is_subtype_of(class) => return Some(entry.handler),
            Ok(_) => {}
            Err(thrown) => *throwable = cx.catch(thrown),
        }
    }
    None
}
