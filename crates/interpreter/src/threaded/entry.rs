//! Calls from Rust into Java. Each pushes an entry frame, whose only instruction leaves the machine.

use std::sync::LazyLock;

use classfile::Access;
use runtime::{Method, Thread, Throws, Value, exception};

use super::activation::{Activation, Fp};
use super::handlers::call::CALL_WORDS;
use super::machine::{self, Control, Handler, Ip, Registers, op, value_in};
use super::native;
use crate::frame::HEADER_SLOTS;
use crate::tiers;

struct Exit;

impl Handler for Exit {
    #[inline(always)]
    fn run(_: &mut Registers) -> Control {
        Control::Exit
    }
}

/// What an entry frame runs: the operands of a call, to return to, and then the way out.
static ENTRY_CODE: LazyLock<[u64; CALL_WORDS + 2]> = LazyLock::new(|| {
    let mut words = [0; CALL_WORDS + 2];
    words[1] = HEADER_SLOTS as u64 | (HEADER_SLOTS as u64) << 16;
    words[CALL_WORDS] = op::<Exit>().handler as usize as u64;
    words
});

pub fn invoke(cx: &mut Thread, method: &'static Method, values: &[Value]) -> Throws<Value> {
    if method.is(Access::NATIVE) && method.is_signature_polymorphic() {
        let message = format_args!("{method} cannot be invoked reflectively");
        return Err(cx.throw(exception::UNSUPPORTED_OPERATION, message));
    }
    let start = tiers::prepare(cx, method)?.start();
    let outer = Activation::top(cx);
    let entry = Activation {
        fp: match outer.fp {
            Fp(0) => Fp(cx.stack().start),
            _ => outer.end(),
        },
        ip: Ip(ENTRY_CODE.as_ptr() as usize),
    };
    let fp = start.frame_at(entry.fp, entry.ip);
    if fp.0 > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }

    let mut slot = HEADER_SLOTS as isize;
    for value in values {
        entry.fp.set(slot, value.to_slot(cx));
        slot += value.kind().map_or(0, |kind| kind.slots()) as isize;
    }
    entry.fp.link(outer, None);
    fp.link(entry, Some(start));
    native::apart(cx, |cx| machine::run(cx, Activation { fp, ip: start.0 }));

    outer.resume(cx);
    cx.check_exception()?;
    let result = entry.fp.slot(HEADER_SLOTS as isize);
    Ok(value_in(cx, result, method.return_type()))
}
