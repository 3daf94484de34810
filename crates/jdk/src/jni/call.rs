//! Calling a native method's C function. Where each argument goes is worked out once, at binding.

use classfile::BasicType;
use runtime::{Arguments, Class, Method, Native, Thread, Throws, Value};

use super::env::Env;
use super::locals;
use super::references::Reference;
use crate::platform::abi::{Integers, Placement, Words, call_with_integers};

const ENV_WORD: usize = 0;
const CLASS_WORD: usize = 1;

/// One argument's way from its frame slot to its word.
struct Move {
    slot: u16,
    word: u16,
    is_reference: bool,
}

fn is_float(basic_type: BasicType) -> bool {
    matches!(basic_type, BasicType::Float | BasicType::Double)
}

/// All that a call needs to know of the method.
struct Plan {
    /// For a static method. It goes where another has its receiver.
    class: Option<&'static Class>,
    moves: Box<[Move]>,
    returns: BasicType,
}

/// The body of `method` that calls the C function at `function`.
pub(super) fn native(method: &'static Method, function: usize) -> Native {
    let mut placement = Placement::default();
    let plan = Plan::new(method, &mut placement);
    if placement.is_all_integers() && !is_float(plan.returns) {
        return Box::new(move |cx, arguments| {
            let mut words = Integers::default();
            plan.fill(cx, arguments, &mut words);
            // SAFETY: JNI makes the function's parameters and result those of the method.
            unsafe { plan.run(cx, || call_with_integers(function, &words)) }
        });
    }
    Box::new(move |cx, arguments| {
        Words::with(placement.stacked, |words| {
            plan.fill(cx, arguments, words.0);
            // SAFETY: as above.
            unsafe {
                plan.run(cx, || match words.call(function) {
                    results if is_float(plan.returns) => results.floats[0],
                    results => results.integers[0],
                })
            }
        })
    })
}

impl Plan {
    fn new(method: &'static Method, placement: &mut Placement) -> Plan {
        assert_eq!(placement.next(false), ENV_WORD);
        let (class, receiver) = if method.is_static() {
            assert_eq!(placement.next(false), CLASS_WORD);
            (Some(method.class()), None)
        } else {
            (None, Some(BasicType::Reference))
        };
        let mut moves = Vec::new();
        let mut slot = 0;
        for basic_type in receiver.into_iter().chain(method.parameter_types()) {
            moves.push(Move {
                slot,
                word: placement.next(is_float(basic_type)) as u16,
                is_reference: basic_type == BasicType::Reference,
            });
            slot += basic_type.slots() as u16;
        }
        Plan {
            class,
            moves: moves.into(),
            returns: method.return_type(),
        }
    }

    #[inline(always)]
    fn fill(&self, cx: &mut Thread, arguments: Arguments<'_>, words: &mut [u64]) {
        words[ENV_WORD] = Env::of(cx).bits();
        if let Some(class) = self.class {
            words[CLASS_WORD] = Reference::local(Some(class.mirror(cx))).bits();
        }
        for step in &self.moves {
            words[step.word as usize] = if step.is_reference {
                let object = arguments.object(cx, step.slot.into());
                Reference::local(object.map(|object| cx.handle(object))).bits()
            } else {
                arguments.get::<i64>(step.slot.into()) as u64
            };
        }
    }

    /// Makes the call, and returns its result as a frame slot.
    ///
    /// # Safety
    /// `call` returns a `jvalue` of the method's result type.
    #[inline(always)]
    unsafe fn run(&self, cx: &mut Thread, call: impl FnOnce() -> u64) -> Throws<u64> {
        let bits = locals::in_native_code(cx, call);
        cx.check_exception()?;
        // SAFETY: the caller's promise.
        Ok(unsafe { value_of(cx, self.returns, bits) }.to_slot(cx))
    }
}

/// # Safety
/// C code gave `bits` as a `jvalue` of `basic_type`.
#[inline(always)]
pub(super) unsafe fn value_of(cx: &Thread, basic_type: BasicType, bits: u64) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        match basic_type {
            BasicType::Reference => Reference::from_bits(bits).handle(cx).into(),
            primitive => Value::from_slot(cx, primitive, bits),
        }
    }
}
