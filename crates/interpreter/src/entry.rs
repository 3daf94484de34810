//! Calls from Rust into Java. Each pushes an entry frame, whose only instruction leaves the machine.

use std::sync::LazyLock;

use classfile::Access;
use runtime::{Method, Thread, Throws, Value, exception};

use crate::frame::{Activation, Fp, HEADER_SLOTS};
use crate::machine::{self, Flow, Instruction, Ip, Registers, op, value_in};
use crate::tiers::start_of;

struct Exit;

impl Instruction for Exit {
    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Exit
    }
}

/// What an entry frame runs: the operands of a call, to return to, and then the way out.
static ENTRY_CODE: LazyLock<[u64; 5]> = LazyLock::new(|| {
    [
        0,
        HEADER_SLOTS as u64 | (HEADER_SLOTS as u64) << 16,
        0,
        op::<Exit>().handler as usize as u64,
        0,
    ]
});

pub fn invoke(cx: &mut Thread, method: &'static Method, values: &[Value]) -> Throws<Value> {
    if method.is(Access::NATIVE) && method.is_signature_polymorphic() {
        return Err(cx.throw(
            exception::UNSUPPORTED_OPERATION,
            format_args!("{method} cannot be invoked reflectively"),
        ));
    }
    let start = start_of(cx, method)?;
    let outer = Activation::top(cx);
    let fp = if outer.fp.0 == 0 {
        Fp(cx.stack().start)
    } else {
        outer.end()
    };
    let callee = Fp(fp.slot(HEADER_SLOTS as isize).0 + start.locals_bytes());
    if callee.0 > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    let mut slot = HEADER_SLOTS as isize;
    for value in values {
        fp.set(slot, value.to_slot(cx));
        slot += value.kind().map_or(0, |kind| kind.slots()) as isize;
    }
    debug_assert_eq!(
        slot as usize - HEADER_SLOTS,
        method.argument_slots(),
        "arguments of {method:?}"
    );
    fp.link(outer, None);
    callee.link(
        Activation {
            fp,
            ip: Ip(ENTRY_CODE.as_ptr() as usize),
        },
        Some(start),
    );
    machine::run(
        cx,
        Activation {
            fp: callee,
            ip: start.0,
        },
    );
    outer.resume(cx);
    cx.check_exception()?;
    Ok(value_in(
        cx,
        fp.slot(HEADER_SLOTS as isize),
        method.return_type(),
    ))
}
