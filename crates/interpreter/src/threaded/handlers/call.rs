//! Calls and returns. A call from Java to Java pushes a frame and jumps; it never recurses in Rust.
//!
//! [`enter`] pushes the frame, and [`leave`] pops it. All calls have the same length and keep their
//! result's slot in `a`, so the address of the call is all the *return address* that a frame needs.
//! The arguments start at slot `b`.
//!
//! A handler gets the machine's registers as `r`: `r.ip` is its instruction, `r.fp` the current frame,
//! and `r.cx` the thread. `a`, `b`, `c` and `wide` are the instruction's fields. `start` is the first
//! instruction of the callee's code, and a *selector* is the number of a resolved method.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Acquire;

use classfile::{Bytecode, decode};
use runtime::{Class, Method, Selector, Thread, Throws, exception};

use super::counting::TypeProfile;
use super::non_null;
use super::source::{B, Source};
use crate::link::invoke;
use crate::lower::MAX_DEPTH;
use crate::threaded::activation::Activation;
use crate::threaded::machine::{
    Control, Handler, Registers, arguments, leaf_at, method_at, object,
};
use crate::threaded::translation::Start;
use crate::tiers;

pub const CALL_WORDS: usize = 4;

/// Defines an instruction that has the shape of a call.
macro_rules! calls {
    ($(
        $(#[$doc:meta])*
        $name:ident $(<$(const $parameter:ident: $type:ty),*>)? |$r:ident| $body:block
    )*) => {$(
        $(#[$doc])*
        pub struct $name $(<$(const $parameter: $type),*>)?;

        impl $(<$(const $parameter: $type),*>)? $crate::threaded::machine::Handler
            for $name $(<$($parameter),*>)?
        {
            const WORDS: usize = $crate::threaded::handlers::call::CALL_WORDS;

            #[inline(always)]
            fn run($r: &mut $crate::threaded::machine::Registers) -> Control $body
        }
    )*};
}

pub(in crate::threaded) use calls;

calls! {
    /// `invokestatic`, `invokespecial` and any call whose target is fixed: calls the code in `wide`.
    Call<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        enter(r, Start::from_bits(r.ip.word(2).load(Acquire)))
    }

    /// `invokevirtual` and `invokeinterface`: calls what the receiver's class has selected for the
    /// selector in `c`. If `PROFILED`, also notes that class for the optimizer.
    CallVirtual<const PROFILED: bool> |r| {
        let class = non_null!(B::get(r)).class();
        if PROFILED {
            TypeProfile::record(r, class);
        }
        // SAFETY: only the engine may use a dispatch cell, and this is the engine.
        match unsafe { class.dispatch(Selector(r.ip.c() as u32)) } {
            Some(cell) => enter(r, Start::from_bits(cell.load(Acquire) as u64)),
            None => Control::Slow(select_for_bytecode, 0),
        }
    }

    /// Tries the intrinsic in `wide`. If that declines, calls the method in the word after it.
    CallLeaf<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => r.produce(result as i64),
            None => Control::Slow(|cx, method| enter_slowly(cx, method_at(method)), r.ip.second_wide()),
        }
    }

    /// The body of a native method.
    CallNative |_r| { Control::Slow(call_native, 0) }

    /// Starts a method that has the intrinsic in `wide`.
    TryLeaf |r| {
        match leaf_at(r.ip.wide())(r.cx, arguments(r.fp, r.ip.b())) {
            Some(result) => leave(r, Some(result)),
            None => Control::Next,
        }
    }

    CannotRun |_r| { Control::Slow(refuse_to_run, 0) }
}

/// Pushes a frame for the code at `start`, and jumps there. The frame's first local variables are
/// the arguments, where the caller has left them.
#[inline(always)]
pub fn enter(r: &mut Registers, start: Start) -> Control {
    let fp = start.frame_at(r.fp, r.ip);
    // One comparison covers both a full stack and a request for a safepoint.
    if r.must_stop_at(fp) {
        return Control::Slow(
            |cx, start| stop_and_enter(cx, Start::from_bits(start)),
            start.bits(),
        );
    }
    fp.link(Activation { fp: r.fp, ip: r.ip }, Some(start));
    r.fp = fp;
    r.jump(start.0)
}

/// Pops the current frame, puts any result where the call wants it, and goes on after the call.
#[inline(always)]
pub fn leave(r: &mut Registers, result: Option<u64>) -> Control {
    Activation { fp: r.fp, ip: r.ip } = r.fp.caller();
    if let Some(result) = result {
        r.produce(result as i64);
    }
    r.jump(r.ip.after(CALL_WORDS))
}

/// `ireturn`, `areturn` and their kin: returns `S`, which is of any type.
pub struct Return<S>(PhantomData<S>);

impl<S: Source> Handler for Return<S> {
    const WORDS: usize = S::WORDS;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        leave(r, Some(S::get::<i64>(r) as u64))
    }
}

/// `return`.
pub struct ReturnVoid;

impl Handler for ReturnVoid {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        leave(r, None)
    }
}

/// [`enter`] for slow paths: calls `method` from the call at which the thread stands.
pub fn enter_slowly(cx: &mut Thread, method: &'static Method) -> Throws<u64> {
    let start = tiers::prepare(cx, method)?.start();
    stop_and_enter(cx, start)
}

fn stop_and_enter(cx: &mut Thread, start: Start) -> Throws<u64> {
    if cx.stack().is_poll_due() {
        cx.poll()?;
    }
    let caller = Activation::top(cx);
    let fp = start.frame_at(caller.fp, caller.ip);
    if fp.0 > cx.stack().end {
        return Err(cx.throw_stack_overflow());
    }
    fp.link(caller, Some(start));
    Activation { fp, ip: start.0 }.resume(cx);
    Ok(0)
}

/// The first time that a call meets a class.
fn select_for_bytecode(cx: &mut Thread, _: u64) -> Throws<u64> {
    let site = Activation::top(cx).location();
    let (pool, code) = (site.pool(), site.body.expect("bytecode").code);
    let Ok((Bytecode::Invoke(_, index), _)) = decode(code.bytecode, site.pc) else {
        unreachable!("{site} is a call")
    };
    let resolved = pool.resolved_method(index).expect("linked");
    select_and_enter(cx, invoke::referenced_class(pool, index), resolved)
}

/// Selects the method for the current call's receiver, has its class remember that, and calls it.
pub fn select_and_enter(
    cx: &mut Thread,
    referenced: &'static Class,
    resolved: &'static Method,
) -> Throws<u64> {
    let top = Activation::top(cx);
    let receiver = object(top.fp.get(top.ip.b()) as i32).expect("checked by the handler");
    let class = receiver.class();
    let (selected, selector) = invoke::select(cx, class, referenced, resolved)?;
    let start = tiers::prepare(cx, selected)?.start();
    // SAFETY: this is the selected method's code.
    unsafe { class.remember_dispatch(selector, start.bits() as usize) };
    stop_and_enter(cx, start)
}

fn call_native(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let native = top.translation().method.native(cx)?;
    let result = native(cx, arguments(top.fp, top.ip.b()))?;
    Ok(top.produce(cx, CALL_WORDS, result))
}

fn refuse_to_run(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let method = top.translation().method;
    if top.translation().body.is_none() {
        return Err(cx.throw(exception::ABSTRACT_METHOD, method.external()));
    }
    // The method has not started, so its own handlers must not catch this.
    top.fp.caller().resume(cx);
    let message = format_args!(
        "the operand stack of {method} is deeper than minijvm's limit of {MAX_DEPTH} slots"
    );
    Err(cx.throw(exception::STACK_OVERFLOW, message))
}

/// Makes the checks of a call at the start of its callee, for a frame of `c` slots. That is for a
/// frame larger than [`runtime::VmStack::SLACK`] allows for, and for calls from machine code.
pub struct CheckStack;

impl Handler for CheckStack {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        if r.must_stop_at(r.fp.slot(r.ip.c() as isize)) {
            return Control::Slow(check_stack, 0);
        }
        Control::Next
    }
}

fn check_stack(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    if top.fp.slot(top.ip.c() as isize).0 > cx.stack().end {
        // The method has not started, so the caller throws, as if its call had found this out.
        top.fp.caller().resume(cx);
        return Err(cx.throw_stack_overflow());
    }
    cx.poll()?;
    Ok(top.finish(cx, CheckStack::WORDS))
}
