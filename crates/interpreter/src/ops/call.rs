//! Calls and returns. A call from Java to Java pushes a frame and jumps; it never recurses in Rust.
//!
//! All calls have the same length and keep their result's slot in `a`, so that a return needs only
//! the address of the call. The arguments start at slot `b`.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::{Method, Selector, Thread, Throws, exception};

use super::guard::ReceiverProfile;
use super::non_null;
use super::source::{B, Source};
use crate::code::Start;
use crate::frame::{Activation, Fp};
use crate::linkage;
use crate::machine::{Flow, Instruction, Registers, arguments, leaf_at};
use crate::tiers::start_of;

pub const CALL_WORDS: usize = 3;

/// Defines an instruction that has the shape of a call.
macro_rules! calls {
    ($($(#[$doc:meta])* $name:ident $(<$(const $parameter:ident: $type:ty),*>)? |$r:ident| $body:block)*) => {$(
        $(#[$doc])*
        pub struct $name $(<$(const $parameter: $type),*>)?;

        impl $(<$(const $parameter: $type),*>)? $crate::machine::Instruction for $name $(<$($parameter),*>)? {
            const WORDS: usize = $crate::ops::call::CALL_WORDS;

            #[inline(always)]
            fn run($r: &mut $crate::machine::Registers) -> Flow $body
        }
    )*};
}

pub(crate) use calls;

/// Pushes a frame for the code at `start`. One comparison covers stack overflow and safepoints.
#[inline(always)]
pub fn enter(r: &mut Registers, start: Start) -> Flow {
    let fp = Fp(r.fp.slot(r.ip.b()).0 + start.locals_bytes());
    if r.must_stop_at(fp) {
        return Flow::Slow(stop, fp.0 as u64);
    }
    fp.link(Activation { fp: r.fp, ip: r.ip }, Some(start));
    r.fp = fp;
    r.jump(start.0)
}

fn stop(cx: &mut Thread, fp: u64) -> Throws<u64> {
    if fp as usize > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    cx.poll()?;
    Ok(0)
}

/// [`enter`] for slow paths: calls `method` from the call at which the thread stands.
pub fn enter_slowly(cx: &mut Thread, method: &'static Method) -> Throws<u64> {
    let start = start_of(cx, method)?;
    let caller = Activation::top(cx);
    let fp = Fp(caller.fp.slot(caller.ip.b()).0 + start.locals_bytes());
    if fp.0 > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    fp.link(caller, Some(start));
    Activation { fp, ip: start.0 }.resume(cx);
    Ok(0)
}

calls! {
    /// Calls the code in `wide`, checking the receiver if there is one. If `COUNTED`, counts in `c`.
    Call<const RECEIVER: bool, const COUNTED: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        if COUNTED {
            r.ip.c_cell().store(r.ip.c_cell().load(Relaxed).saturating_add(1), Relaxed);
        }
        enter(r, Start::from_bits(r.ip.word(2).load(Acquire)))
    }

    /// Calls what the selector `c` selects. If `COUNTED`, keeps a [`ReceiverProfile`] in `wide`.
    CallVirtual<const COUNTED: bool> |r| {
        let class = non_null!(B::get(r)).class();
        // SAFETY: this is the engine.
        let Some(cell) = (unsafe { class.dispatch(Selector(r.ip.c() as u32)) }) else { return Flow::Slow(linkage::select, 0) };
        let start = Start::from_bits(cell.load(Acquire) as u64);
        if COUNTED {
            ReceiverProfile::record(r.ip, r.fp, class);
        }
        enter(r, start)
    }

    /// Tries the intrinsic in `wide`, and calls the method if that declines.
    CallLeaf<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => r.produce(result as i64),
            None => Flow::Slow(linkage::call_resolved, 0),
        }
    }

    /// The body of a native method.
    CallNative |_r| { Flow::Slow(call_native, 0) }

    /// The first instruction of a method that has the intrinsic in `wide`.
    TryLeaf |r| {
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => leave(r, Some(result)),
            None => Flow::Next,
        }
    }

    /// The body of an abstract method.
    ThrowAbstract |_r| {
        Flow::Slow(|cx, _| Err(cx.throw(exception::ABSTRACT_METHOD, Activation::top(cx).frame().method.external())), 0)
    }

}

fn call_native(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let result = top.fp.code().method.native(cx)?(cx, arguments(top.fp, top.ip.b()))?;
    Ok(top.produce(cx, CALL_WORDS, result))
}

#[inline(always)]
fn leave(r: &mut Registers, result: Option<u64>) -> Flow {
    Activation { fp: r.fp, ip: r.ip } = r.fp.caller();
    if let Some(result) = result {
        r.produce(result as i64);
    }
    r.jump(r.ip.after(CALL_WORDS))
}

/// Returns `S`, which is of any type.
pub struct Return<S>(PhantomData<S>);

impl<S: Source> Instruction for Return<S> {
    const WORDS: usize = S::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        leave(r, Some(S::get::<i64>(r) as u64))
    }
}

pub struct ReturnVoid;

impl Instruction for ReturnVoid {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        leave(r, None)
    }
}

/// Starts a method whose operand stack needs `c` slots, more than [`runtime::VmStack::SLACK`] allows for.
pub struct CheckStack;

impl Instruction for CheckStack {
    #[inline(always)]
    fn run(r: &mut Registers) -> Flow {
        let end = r.fp.slot(r.ip.c() as isize);
        if end.0 <= r.cx.stack().end {
            return Flow::Next;
        }
        // It is the call that fails.
        Activation { fp: r.fp, ip: r.ip } = r.fp.caller();
        Flow::Slow(stop, end.0 as u64)
    }
}
