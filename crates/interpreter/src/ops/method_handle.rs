//! Calls through `invokedynamic` and method handles. Like other calls, they never recurse in Rust.

use std::sync::atomic::Ordering::{Acquire, Relaxed};

use runtime::{Method, Object, Primitive, Selector, Thread, Throws, class, exception, field};

use super::call::{calls, enter};
use super::non_null;
use super::source::{B, Source};
use crate::code::Start;
use crate::linkage;
use crate::machine::{Flow, Ip, Op, Registers, load, method_at, object, op};
use crate::tiers::start_of;

calls! {
    /// Puts the appendix of the [`Linkage`](runtime::Linkage) in `wide` into slot `c`, and calls its method.
    CallLinked<const RECEIVER: bool> |r| {
        if RECEIVER {
            non_null!(B::get(r));
        }
        let linkage = r.ip.record::<runtime::Linkage>();
        if let Some(appendix) = linkage.appendix {
            r.fp.set(r.ip.c() as isize, appendix.get().bits().into());
        }
        match Start::of(linkage.method) {
            Some(start) => enter(r, start),
            None => Flow::Slow(translate_target, std::ptr::from_ref(linkage.method) as u64),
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
                // SAFETY: this is the engine.
return match unsafe { class.dispatch(Selector(selector as u32)) } {
                    Some(cell) => enter(r, Start::from_bits(cell.load(Acquire) as u64)),
                    None => Flow::Slow(linkage::select, target_of(r.ip, member)),
                };
            }
        }
        call_member(r, member)
    }
}

/// The instruction for one of the signature-polymorphic methods that only the JDK can call.
pub fn op_for(method: &Method) -> Option<Op> {
    match method.name {
        "invokeBasic" => Some(op::<InvokeBasic>()),
        "linkToStatic" => Some(op::<LinkTo<false, false>>()),
        "linkToSpecial" => Some(op::<LinkTo<true, false>>()),
        "linkToVirtual" | "linkToInterface" => Some(op::<LinkTo<true, true>>()),
        _ => None,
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
    /// Loads the classes that have the fields.
    pub fn prepare(cx: &mut Thread) -> Throws<()> {
        class!("java/lang/invoke/LambdaForm").get(cx)?;
        class!("java/lang/invoke/ResolvedMethodName")
            .get(cx)
            .map(drop)
    }

    /// What `wide` holds, if those classes are loaded.
    pub fn packed() -> Option<u64> {
        class!("java/lang/invoke/LambdaForm").loaded()?;
        class!("java/lang/invoke/ResolvedMethodName").loaded()?;
        let offsets = [
            field!("java/lang/invoke/MethodHandle", "form").offset(),
            field!("java/lang/invoke/LambdaForm", "vmentry").offset(),
            field!("java/lang/invoke/MemberName", "method").offset(),
            field!("java/lang/invoke/ResolvedMethodName", "vmtarget", i64).offset(),
            field!("java/lang/invoke/MemberName", "vmindex", i64).offset(),
        ];
        let byte = |offset: usize| u64::from(u8::try_from(offset).expect("a small object"));
        Some(
            offsets
                .into_iter()
                .rfold(0, |bits, offset| bits << 8 | byte(offset)),
        )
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
fn call_member(r: &mut Registers, member: Object) -> Flow {
    let method = target_of(r.ip, member);
    match Some(method)
        .filter(|method| *method != 0)
        .and_then(|method| Start::of(method_at(method)))
    {
        Some(start) => enter(r, start),
        None => Flow::Slow(translate_target, method),
    }
}

fn translate_target(cx: &mut Thread, method: u64) -> Throws<u64> {
    if method == 0 {
        return Err(cx.throw(
            exception::INTERNAL,
            "a method handle's member is not resolved",
        ));
    }
    start_of(cx, method_at(method)).map(|_| 0)
}
