//! Calling a native method's C function. Where each argument goes is worked out once, at binding.

use classfile::{BasicType, descriptor};
use runtime::{Method, Native, Value};

use super::env::Env;
use super::locals;
use super::references::Reference;
use crate::platform::abi::{Placement, Words};

/// One argument's way from its frame slot to its word.
struct Move {
    slot: u16,
    word: u16,
    is_reference: bool,
}

fn is_float(basic_type: BasicType) -> bool {
    matches!(basic_type, BasicType::Float | BasicType::Double)
}

/// The body of `method` that calls the C function at `function`.
pub(super) fn native(method: &'static Method, function: usize) -> Native {
    let mut placement = Placement::default();
    let env_word = placement.next(false);
    let class_word = method.is_static().then(|| placement.next(false));
    let receiver = (!method.is_static()).then_some(BasicType::Reference);
    let mut slots = 0;
    let moves: Box<[Move]> = (receiver.into_iter())
        .chain(descriptor::parameters(method.descriptor).map(BasicType::of))
        .map(|basic_type| {
            let (slot, word) = (slots, placement.next(is_float(basic_type)) as u16);
            slots += basic_type.slots() as u16;
            Move {
                slot,
                word,
                is_reference: basic_type == BasicType::Reference,
            }
        })
        .collect();
    let (class, returns) = (method.class(), method.return_type());

    Box::new(move |cx, arguments| {
        Words::with(placement.stacked, |words| {
            let word = &mut *words.0;
            word[env_word] = Env::of(cx).bits();
            if let Some(index) = class_word {
                word[index] = Reference::local(Some(class.mirror(cx))).bits();
            }
            for step in &moves {
                word[step.word as usize] = match step.is_reference {
                    true => Reference::local(
                        arguments.object(cx, step.slot.into()).map(|o| cx.handle(o)),
                    )
                    .bits(),
                    false => arguments.get::<i64>(step.slot.into()) as u64,
                };
            }
            // SAFETY: JNI makes the function's parameters those of the method.
            let bits = locals::in_native_code(cx, || match unsafe { words.call(function) } {
                results if is_float(returns) => results.floats[0],
                results => results.integers[0],
            });
            cx.check_exception()?;
            // SAFETY: the function's result is of the method's type.
            Ok(unsafe { value_of(cx, returns, bits) }.to_slot(cx))
        })
    })
}

/// # Safety
/// C code gave `bits` as a `jvalue` of `basic_type`.
#[inline(always)]
pub(super) unsafe fn value_of(cx: &runtime::Thread, basic_type: BasicType, bits: u64) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Reference => Reference::from_bits(bits).handle(cx).into(),
            primitive => Value::from_slot(cx, primitive, bits),
        }
    }
}
