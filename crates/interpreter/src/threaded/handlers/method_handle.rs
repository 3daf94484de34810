//! Calls through `invokedynamic` and method handles. Like other calls, they never recurse in Rust.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::{Object, Primitive, Root, Selector, Thread, Throws, exception, field};

use super::call::{calls, enter, enter_slowly, select_and_enter};
use super::non_null;
use super::source::{B, Source};
use crate::ir::MemberCall;
use crate::threaded::activation::{Activation, Fp};
use crate::threaded::machine::{Control, Ip, Op, Registers, load, method_at, object, op};
use crate::threaded::translation::Start;

calls! {
    /// Calls the method in `wide`. If the word after that has the root of an appendix, first puts
    /// the appendix into slot `c`, as one more argument.
    CallLinked<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        match Start::of(method_at(r.ip.wide())) {
            Some(start) if !r.must_stop_at(start.frame_at(r.fp, r.ip)) => {
                push_appendix(r.fp, r.ip);
                enter(r, start)
            }
            _ => Control::Slow(call_linked_slowly, 0),
        }
    }

    /// `MethodHandle.invokeBasic`: calls the handle's lambda form. `wide` holds [`HandleOffsets`].
    InvokeBasic |r| {
        let offsets = HandleOffsets::of(r.ip);
        let form = reference_in(non_null!(B::get(r)), offsets.form);
        let entry = reference_in(non_null!(form), offsets.entry);
        call_member(r, non_null!(entry))
    }

    /// `MethodHandle.linkToStatic` and its kin: calls the `MemberName` in slot `c`.
    LinkTo<const RECEIVER: bool, const VIRTUAL: bool> |r| {
        let member = non_null!(r.fp.get(r.ip.c() as isize) as i32);
        if RECEIVER {
            let class = non_null!(B::get(r)).class();
            if VIRTUAL {
                let selector = load::<i64>(member.address() + HandleOffsets::of(r.ip).selector, Relaxed);
                // SAFETY: only the engine may use a dispatch cell, and this is the engine.
                let cell = unsafe { class.dispatch(Selector(selector as u32)) };
                // The cell may lead to replaced code, and only the calls of bytecode correct it.
                let known = cell.map(|cell| Start::from_bits(cell.load(Acquire) as u64));
                return match known.and_then(|start| Start::of(start.translation().method)) {
                    Some(start) => enter(r, start),
                    None => Control::Slow(select_member, target_of(r.ip, member)),
                };
            }
        }
        call_member(r, member)
    }
}

/// The collector does not know of the appendix until the callee's frame is there.
#[inline(always)]
fn push_appendix(fp: Fp, call: Ip) {
    // SAFETY: the word is null, or the address of a root in the caller's arena.
    if let Some(appendix) = unsafe { (call.second_wide() as *const Root).as_ref() } {
        fp.set(call.c() as isize, appendix.get().bits().into());
    }
}

fn call_linked_slowly(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    enter_slowly(cx, method_at(top.ip.wide()))?;
    push_appendix(top.fp, top.ip);
    Ok(0)
}

fn select_member(cx: &mut Thread, member: u64) -> Throws<u64> {
    let resolved = method_at(member);
    select_and_enter(cx, resolved.class(), resolved)
}

/// The code that such a call would enter, if finding that takes no selection and nothing is amiss.
#[inline]
pub fn direct_target(fp: Fp, call: Ip) -> Option<Start> {
    let first = || object(fp.get(call.b()) as i32);
    let member = if call.is(op::<InvokeBasic>()) {
        let offsets = HandleOffsets::of(call);
        let form = object(reference_in(first()?, offsets.form))?;
        reference_in(form, offsets.entry)
    } else if call.is(op::<LinkTo<false, false>>())
        || call.is(op::<LinkTo<true, false>>()) && first().is_some()
    {
        fp.get(call.c() as isize) as i32
    } else {
        return None;
    };
    match target_of(call, object(member)?) {
        0 => None,
        method => Start::of(method_at(method)),
    }
}

pub fn member_call(call: MemberCall) -> Op {
    match call {
        MemberCall::InvokeBasic => op::<InvokeBasic>(),
        MemberCall::LinkToStatic => op::<LinkTo<false, false>>(),
        MemberCall::LinkToSpecial => op::<LinkTo<true, false>>(),
        MemberCall::LinkToVirtual => op::<LinkTo<true, true>>(),
    }
}

/// The offsets of the fields that lead from a method handle to its method, a byte each.
pub struct HandleOffsets {
    form: usize,
    entry: usize,
    resolved: usize,
    target: usize,
    selector: usize,
}

impl HandleOffsets {
    /// What `wide` holds. Linking has loaded the classes.
    pub fn packed() -> u64 {
        let offsets = [
            field!("java/lang/invoke/MethodHandle", "form").offset(),
            field!("java/lang/invoke/LambdaForm", "vmentry").offset(),
            field!("java/lang/invoke/MemberName", "method").offset(),
            field!("java/lang/invoke/ResolvedMethodName", "vmtarget", i64).offset(),
            field!("java/lang/invoke/MemberName", "vmindex", i64).offset(),
        ];
        let byte = |offset: usize| u64::from(u8::try_from(offset).expect("a small object"));
        let offsets = offsets.into_iter();
        offsets.rfold(0, |bits, offset| bits << 8 | byte(offset))
    }

    #[inline(always)]
    fn of(call: Ip) -> HandleOffsets {
        let byte = |index: usize| usize::from((call.wide() >> (8 * index)) as u8);
        HandleOffsets {
            form: byte(0),
            entry: byte(1),
            resolved: byte(2),
            target: byte(3),
            selector: byte(4),
        }
    }
}

#[inline(always)]
fn reference_in(object: Object, offset: usize) -> i32 {
    load(object.address() + offset, Acquire)
}

/// The address of a resolved `MemberName`'s method.
#[inline(always)]
fn target_of(call: Ip, member: Object) -> u64 {
    let offsets = HandleOffsets::of(call);
    let resolved = object(reference_in(member, offsets.resolved));
    resolved.map_or(0, |resolved| {
        load::<i64>(resolved.address() + offsets.target, Relaxed).to_slot()
    })
}

#[inline(always)]
fn call_member(r: &mut Registers, member: Object) -> Control {
    let method = target_of(r.ip, member);
    if method == 0 {
        return Control::Slow(translate_target, 0);
    }
    match Start::of(method_at(method)) {
        Some(start) => enter(r, start),
        None => Control::Slow(translate_target, method),
    }
}

fn translate_target(cx: &mut Thread, method: u64) -> Throws<u64> {
    if method == 0 {
        return Err(cx.throw(
            exception::INTERNAL,
            "a method handle's member is not resolved",
        ));
    }
    enter_slowly(cx, method_at(method))
}
