//! Resolving while running. Where the translator finds nothing [`Resolved`] yet, it emits
//! [`Unresolved`], which resolves when it runs and then becomes the real instruction.
//!
//! Invariant: it writes only operands that it never reads itself, and publishes the handler last.

use std::sync::atomic::Ordering::{Relaxed, Release};

use classfile::{BasicType, Bytecode, InvokeKind, decode, descriptor};
use runtime::{Class, Field, Location, Method, Thread, Throws, vm};

use crate::frame::Activation;
use crate::machine::{Flow, Instruction, Registers, method_at, object, value_in};
use crate::ops::call::enter_slowly;
use crate::ops::method_handle::{self, HandleOffsets};
use crate::ops::object::produce_object;
use crate::ops::source::Operand;
use crate::resolved::{Bound, Resolved, intrinsic_of, referenced_class};
use crate::tiers::start_of;

/// Stands for an instruction of `WORDS`, with all its operands in slots.
pub struct Unresolved<const WORDS: usize>;

impl<const WORDS: usize> Instruction for Unresolved<WORDS> {
    const WORDS: usize = WORDS;

    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(resolve, 0)
    }
}

fn current_bytecode(cx: &Thread) -> (Location, Bytecode<'static>) {
    let top = Activation::top(cx);
    let (site, code) = (top.frame(), top.fp.code());
    let source = if site.method == code.method {
        code.source
    } else {
        site.method.code()
    };
    (
        site,
        decode(source.expect("bytecode").bytecode, site.pc)
            .expect("verified")
            .0,
    )
}

/// Resolves, links and initialises what the instruction needs, in the specified order. Then turns
/// it into the real one, or, while a class is still being initialised, does its work just this once.
fn resolve(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let (site, bytecode) = current_bytecode(cx);
    let (class, code) = (site.method.class(), top.fp.code());
    let patch = |cx: &Thread, end: i32| {
        let resolved = Resolved::of(cx, site, bytecode, code.tier);
        let bound = resolved.and_then(|resolved| {
            resolved.bind(code.method, bytecode, code.tier, [Operand::Slot(0); 2], end)
        });
        bound.map(|Bound { op, c, wide }| {
            top.ip.c_cell().store(c, Relaxed);
            if op.words > 2 {
                top.ip.word(2).store(wide, Release);
            }
            top.ip.publish(op);
        })
    };
    match bytecode {
        Bytecode::GetField(index)
        | Bytecode::PutField(index)
        | Bytecode::GetStatic(index)
        | Bytecode::PutStatic(index) => {
            let field = prepare_field(cx, site, bytecode, index)?;
            if patch(cx, 0).is_none() {
                return Ok(access_static(
                    cx,
                    field,
                    matches!(bytecode, Bytecode::PutStatic(_)),
                ));
            }
        }
        Bytecode::New(index) => {
            let new = class.pool().resolve_class(cx, index)?;
            let object = cx.new_instance(new)?;
            patch(cx, 0);
            return Ok(produce_object(cx, object));
        }
        // Null passes without the class being resolved.
        Bytecode::CheckCast(_) | Bytecode::InstanceOf(_) if top.fp.get(top.ip.b()) as i32 == 0 => {
            return Ok(top.produce(cx, 2, 0));
        }
        Bytecode::Invoke(kind, index) => {
            let direct = resolve_call(cx, site, kind, index)?;
            let slots = descriptor::parameter_slots(class.pool().descriptor(index))
                + usize::from(kind.has_receiver());
            if patch(cx, top.ip.b() as i32 + slots as i32).is_none() {
                return enter_slowly(
                    cx,
                    direct.expect("a static method of a class being initialised"),
                );
            }
        }
        _ => {
            resolve_operand(cx, class, bytecode)?;
            patch(cx, 0).expect("resolved");
        }
    }
    Ok(0)
}

fn resolve_operand(cx: &mut Thread, class: &'static Class, bytecode: Bytecode) -> Throws<()> {
    match bytecode {
        Bytecode::Ldc(index) => class.pool().resolve_constant(cx, index).map(drop),
        Bytecode::NewArray(element) => vm().primitive(element).array_class(cx).map(drop),
        Bytecode::NewReferenceArray(index) => {
            let component = class.pool().resolve_class(cx, index)?;
            component.array_class(cx).map(drop)
        }
        Bytecode::CheckCast(index)
        | Bytecode::InstanceOf(index)
        | Bytecode::NewMultiArray(index, _) => class.pool().resolve_class(cx, index).map(drop),
        _ => unreachable!("{bytecode:?} needs no resolution"),
    }
}

/// Does all that must come before `bytecode` uses the field at pool entry `index`.
pub fn prepare_field(
    cx: &mut Thread,
    site: Location,
    bytecode: Bytecode,
    index: u16,
) -> Throws<&'static Field> {
    let field = site.method.class().pool().resolve_field(cx, index)?;
    field
        .check_use(site.method, bytecode)
        .map_err(|(error, message)| cx.throw(error, message))?;
    if field.is_static() {
        field.class().initialize(cx)?;
    }
    Ok(field)
}

fn access_static(cx: &mut Thread, field: &Field, is_put: bool) -> u64 {
    let top = Activation::top(cx);
    let mirror = cx.object_in(field.class().mirror_root()).expect("a mirror");
    if is_put {
        let kind = if field.basic_type == BasicType::Boolean {
            BasicType::Int
        } else {
            field.basic_type
        };
        mirror.set_field(cx, field, value_in(cx, top.fp.slot(top.ip.b()), kind));
        top.finish(cx, 3)
    } else {
        let value = mirror.field(cx, field).to_slot(cx);
        top.produce(cx, 3, value)
    }
}

/// Returns the method, translated, if the call needs no selection.
fn resolve_call(
    cx: &mut Thread,
    site: Location,
    kind: InvokeKind,
    index: u16,
) -> Throws<Option<&'static Method>> {
    let class = site.method.class();
    if kind == InvokeKind::Dynamic {
        return site.link(cx, index).map(|_| None);
    }
    let method = class.pool().resolve_method(cx, index)?;
    method
        .check_use(kind)
        .map_err(|(error, message)| cx.throw(error, message))?;
    if method.is_signature_polymorphic() {
        match method_handle::op_for(method) {
            Some(_) => HandleOffsets::prepare(cx)?,
            None => _ = site.link(cx, index)?,
        }
        return Ok(None);
    }
    let direct = match kind {
        InvokeKind::Static => method.class().initialize(cx).map(|()| method)?,
        InvokeKind::Special => {
            class.select_special_method(cx, referenced_class(class, index), method)?
        }
        _ => match Resolved::call(site, kind, index) {
            Some(Resolved::Direct(method)) => method,
            _ => return Ok(None),
        },
    };
    if intrinsic_of(direct).is_none() {
        start_of(cx, direct)?;
    }
    Ok(Some(direct))
}

/// Calls the method whose intrinsic has declined.
pub fn call_resolved(cx: &mut Thread, _: u64) -> Throws<u64> {
    let (site, Bytecode::Invoke(kind, index)) = current_bytecode(cx) else {
        unreachable!("a call")
    };
    let Some(Resolved::Direct(method)) = Resolved::call(site, kind, index) else {
        unreachable!("a direct call")
    };
    enter_slowly(cx, method)
}

/// Fills in the receiver's dispatch entry, for the current call's method or else for `member`.
pub fn select(cx: &mut Thread, member: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let (referenced, resolved) = match (member, current_bytecode(cx)) {
        (0, (site, Bytecode::Invoke(_, index))) => {
            let class = site.method.class();
            (
                referenced_class(class, index),
                class.pool().resolved_method(index).expect("resolved"),
            )
        }
        _ => (method_at(member).class(), method_at(member)),
    };
    let receiver = object(top.fp.get(top.ip.b()) as i32)
        .expect("checked by the handler")
        .class();
    let selected = receiver.select_method(cx, referenced, resolved)?;
    let start = start_of(cx, selected)?;
    // SAFETY: this is the selected method's code.
    unsafe { receiver.remember_dispatch(resolved.selector(referenced), start.bits() as usize) };
    Ok(0)
}
