//! Instructions that refer to the constant pool.
//!
//! [`Resolved::of`] says what such an instruction needs, if that is ready, without side effects. If
//! it is not, the translator emits [`Unresolved`], which resolves when it runs and then becomes the
//! real instruction. It writes the operands that it never read itself, and publishes the handler last.

use std::sync::atomic::Ordering::{Relaxed, Release};

use classfile::{Access, BasicType, Constant, Instruction as Bytecode, InvokeKind, Kind, decode, descriptor};
use heap::Slot;
use runtime::{
    Class, Field, Frame, Leaf, Linkage, Method, Mismatch, Thread, Throws, Value, class, field, vm,
};

use crate::code::{Start, Tier};
use crate::frame::Activation;
use crate::machine::{Flow, Instruction, Ip, Op, Registers, load, method_at, object, op};
use crate::observer;
use crate::ops::call::*;
use crate::ops::memory::{get_field, put_field};
use crate::ops::object::{CheckCast, InstanceOf, New, NewArray, produce_object};
use crate::ops::pick;
use crate::ops::source::{Acc, B, Move, Operand, Root, Wide};
use crate::tiers::start_of;

#[derive(Clone, Copy)]
pub enum Resolved {
    Field(&'static Field),
    /// A static final field's or dynamic constant's value.
    Number(Kind, u64),
    Root(&'static Slot),
    Class(&'static Class),
    /// A call that needs no selection.
    Direct(&'static Method),
    /// A virtual or interface call: the class that it names, and the resolved method.
    Virtual(&'static Class, &'static Method),
    Linked(Linkage),
    /// `invokeBasic`, `linkToStatic` and their kin.
    Handle(Op),
}

/// An instruction's handler, and the operands that depend on resolution.
pub struct Bound {
    pub op: Op,
    pub c: i32,
    pub wide: u64,
}

/// Whether code of `method` may use `class` without initialising it. Only the initialising thread
/// can be in a static method of a class that is not yet initialised.
fn is_ready(class: &Class, method: &Method) -> bool {
    class.is_initialized() || class == method.class() && method.is_static()
}

pub fn prelude_of(method: &'static Method) -> Option<runtime::Prelude> {
    method.class().loader.is_boot().then(|| vm().library.prelude(method))?
}

/// The plain engine is the reference, so it runs whatever has bytecode. So must watched code.
pub fn intrinsic_of(method: &'static Method) -> Option<Leaf> {
    let is_for_speed = crate::MODE.get() != Some(&crate::Mode::Plain) && !crate::watch::watches_accesses();
    (method.class().loader.is_boot() && !observer::observes(method))
        .then(|| vm().library.intrinsic(method, is_for_speed))?
}

impl Resolved {
    pub fn of(cx: &Thread, site: Frame, bytecode: Bytecode, tier: Tier) -> Option<Resolved> {
        let class = site.method.class();
        match bytecode {
            Bytecode::GetField(index)
            | Bytecode::PutField(index)
            | Bytecode::GetStatic(index)
            | Bytecode::PutStatic(index) => {
                let field = class.resolved_field(index)?;
                check_field_use(field, site, bytecode).ok()?;
                if field.is_static() && !is_ready(field.class(), site.method) {
                    return None;
                }
                let is_constant = tier.is_fused()
                    && field.basic_type != BasicType::Reference
                    && matches!(bytecode, Bytecode::GetStatic(_))
                    && is_constant(field);
                let mirror = cx.object_in(field.class().mirror_root()).filter(|_| is_constant);
                Some(
                    mirror.map_or(Resolved::Field(field), |mirror| {
                        Resolved::number(cx, mirror.field(cx, field))
                    }),
                )
            }
            Bytecode::Ldc(index) => {
                let root = class.resolved_constant(index)?;
                let is_boxed = matches!(class.pool().get(index), Constant::Dynamic { .. })
                    && BasicType::of(class.pool().descriptor(index)) != BasicType::Reference;
                let Some(boxed) = cx.object_in(root).filter(|_| is_boxed) else {
                    return Some(Resolved::Root(root));
                };
                Some(Resolved::number(cx, boxed.field(cx, boxed.class().field_named("value")?)))
            }
            Bytecode::New(index) => {
                let is_plain = |new: &&Class| {
                    !new.access.intersects(Access::ABSTRACT | Access::INTERFACE) && !new.has_finalizer()
                };
                class
                    .resolved_class(index)
                    .filter(|new| is_ready(new, site.method))
                    .filter(is_plain)
                    .map(Resolved::Class)
            }
            Bytecode::NewArray(element) => vm().primitive(element).loaded_array_class().map(Resolved::Class),
            Bytecode::NewReferenceArray(index) => {
                class.resolved_class(index)?.loaded_array_class().map(Resolved::Class)
            }
            Bytecode::CheckCast(index) | Bytecode::InstanceOf(index) => {
                class.resolved_class(index).map(Resolved::Class)
            }
            Bytecode::Invoke(InvokeKind::Dynamic, index) => site.linkage(index).map(Resolved::Linked),
            Bytecode::Invoke(kind, index) => Resolved::call(site, kind, index),
            _ => None,
        }
    }

    /// Whether this is a constant, or a static final field, that holds an object.
    pub fn is_never_null(self, cx: &Thread) -> bool {
        match self {
            Resolved::Root(root) => !root.get().is_null(),
            // `System` sets its three streams behind the language's back.
            Resolved::Field(field)
                if field.basic_type == BasicType::Reference
                    && is_constant(field)
                    && field.class().name != "java/lang/System" =>
            {
                cx.object_in(field.class().mirror_root())
                    .is_some_and(|mirror| load::<i32>(mirror.address() + field.offset as usize, Relaxed) != 0)
            }
            _ => false,
        }
    }

    fn number(cx: &Thread, value: Value) -> Resolved {
        let (kind, bits) = (value.kind().expect("a number"), value.to_slot(cx));
        Resolved::Number(kind, if kind.slots() == 1 { bits as i32 as u64 } else { bits })
    }

    fn call(site: Frame, kind: InvokeKind, index: u16) -> Option<Resolved> {
        let class = site.method.class();
        let method = class.resolved_method(index)?;
        method.check_use(kind).ok()?;
        if method.is_signature_polymorphic() {
            return handle_op(method)
                .map(Resolved::Handle)
                .or_else(|| site.linkage(index).map(Resolved::Linked));
        }
        let referenced = || referenced_class(class, index);
        match kind {
            InvokeKind::Static => is_ready(method.class(), site.method).then_some(Resolved::Direct(method)),
            InvokeKind::Special => class
                .select_special(referenced(), method)
                .ok()
                .filter(|method| !method.is(Access::ABSTRACT))
                .map(Resolved::Direct),
            InvokeKind::Virtual if method.is_statically_bound() => Some(Resolved::Direct(method)),
            InvokeKind::Virtual if referenced().access.contains(Access::FINAL) => Some(
                referenced()
                    .select(method)
                    .ok()
                    .filter(|own| !own.is(Access::ABSTRACT) && own.class().loader == method.class().loader)
                    .map_or(Resolved::Virtual(referenced(), method), Resolved::Direct),
            ),
            _ => Some(Resolved::Virtual(referenced(), method)),
        }
    }

    /// The instruction, if any code that it calls directly has been translated. `first` and `second`
    /// are its operands, as far as it has any; `end` is the slot after a call's arguments.
    pub fn bind(
        self,
        owner: &Method,
        bytecode: Bytecode,
        tier: Tier,
        [first, second]: [Operand; 2],
        end: i32,
    ) -> Option<Bound> {
        let address = |root: &Slot| std::ptr::from_ref(root) as u64;
        let counted = tier == Tier::Baseline;
        let (op, c, wide) = match self {
            Resolved::Field(field) => {
                let op = match bytecode {
                    Bytecode::PutField(_) => put_field(field, first, second),
                    Bytecode::PutStatic(_) => put_field(field, first, first),
                    _ => get_field(
                        field.basic_type,
                        field.access.contains(Access::VOLATILE),
                        Some(first).filter(|_| !field.is_static()),
                    ),
                };
                (op, field.offset as i32, address(field.class().mirror_root()))
            }
            Resolved::Number(kind, bits) => (
                pick!(kind, T: { Kind::Float => f32, Kind::Double => f64, _ => i64 } op::<Move<T, Wide>>()),
                0,
                bits,
            ),
            Resolved::Root(root) => (op::<Move<i64, Root>>(), 0, address(root)),
            Resolved::Class(class) => {
                let op = pick!(first, S: { Operand::Acc(_) => Acc, _ => B } match bytecode {
                    Bytecode::New(_) => op::<New>(),
                    Bytecode::CheckCast(_) => op::<CheckCast<S>>(),
                    Bytecode::InstanceOf(_) => op::<InstanceOf<S>>(),
                    _ => op::<NewArray>(),
                });
                (op, class.word() as i32, 0)
            }
            Resolved::Direct(method) => match (intrinsic_of(method), method.is_static(), counted) {
                (Some(leaf), true, _) => (op::<CallLeaf<false>>(), 0, leaf as usize as u64),
                (Some(leaf), false, _) => (op::<CallLeaf<true>>(), 0, leaf as usize as u64),
                (None, true, true) => (op::<Call<false, true>>(), 0, Start::of(method)?.bits()),
                (None, true, false) => (op::<Call<false, false>>(), 0, Start::of(method)?.bits()),
                (None, false, true) => (op::<Call<true, true>>(), 0, Start::of(method)?.bits()),
                (None, false, false) => (op::<Call<true, false>>(), 0, Start::of(method)?.bits()),
            },
            Resolved::Virtual(referenced, method) => {
                let op = if counted { op::<CallVirtual<true>>() } else { op::<CallVirtual<false>>() };
                (op, method.selector(referenced).0 as i32, 0)
            }
            Resolved::Linked(linkage) => {
                let is_dynamic = matches!(bytecode, Bytecode::Invoke(InvokeKind::Dynamic, _));
                let op = if is_dynamic { op::<CallLinked<false>>() } else { op::<CallLinked<true>>() };
                (op, end, std::ptr::from_ref(owner.class().arena.own(linkage, 0)) as u64)
            }
            Resolved::Handle(op) => (op, end - 1, handle_offsets()?.pack()),
        };
        Some(Bound { op, c, wide })
    }
}

#[inline(always)]
pub fn linkage_at(call: Ip) -> &'static Linkage {
    // SAFETY: `bind` put there the address of a linkage that the code's arena owns.
    unsafe { &*(call.wide() as *const Linkage) }
}

/// Class files before version 53 may set a final field outside the initialiser.
fn is_constant(field: &Field) -> bool {
    field.access.contains(Access::FINAL)
        && field.class().is_initialized()
        && (field.class().file().major >= 53 || field.access.contains(Access::SYNTHETIC))
}

pub fn check_field_use(field: &Field, site: Frame, bytecode: Bytecode) -> Result<(), Mismatch> {
    let is_static = matches!(bytecode, Bytecode::GetStatic(_) | Bytecode::PutStatic(_));
    field.check_use(
        site.method,
        is_static,
        matches!(bytecode, Bytecode::PutField(_) | Bytecode::PutStatic(_)),
    )
}

fn referenced_class(class: &Class, index: u16) -> &'static Class {
    let (Constant::Methodref(referenced, _) | Constant::InterfaceMethodref(referenced, _)) =
        class.pool().get(index)
    else {
        unreachable!("entry {index} of {class} resolved to a method")
    };
    class.resolved_class(referenced).expect("resolved with the method")
}

fn handle_op(method: &Method) -> Option<Op> {
    match method.name {
        "invokeBasic" => Some(op::<InvokeBasic>()),
        "linkToStatic" => Some(op::<LinkTo<false, false>>()),
        "linkToSpecial" => Some(op::<LinkTo<true, false>>()),
        "linkToVirtual" | "linkToInterface" => Some(op::<LinkTo<true, true>>()),
        _ => None,
    }
}

fn handle_offsets() -> Option<HandleOffsets> {
    class!("java/lang/invoke/LambdaForm")
        .loaded()
        .and(class!("java/lang/invoke/ResolvedMethodName").loaded())?;
    Some(HandleOffsets {
        form: field!("java/lang/invoke/MethodHandle", "form").offset(),
        entry: field!("java/lang/invoke/LambdaForm", "vmentry").offset(),
        resolved: field!("java/lang/invoke/MemberName", "method").offset(),
        target: field!("java/lang/invoke/ResolvedMethodName", "vmtarget", i64).offset(),
        selector: field!("java/lang/invoke/MemberName", "vmindex", i64).offset(),
    })
}

/// Stands for an instruction of `WORDS`, with all its operands in slots.
pub struct Unresolved<const WORDS: usize>;

impl<const WORDS: usize> Instruction for Unresolved<WORDS> {
    const WORDS: usize = WORDS;

    #[inline(always)]
    fn run(_: &mut Registers) -> Flow {
        Flow::Slow(resolve, 0)
    }
}

fn current_bytecode(cx: &Thread) -> (Frame, Bytecode<'static>) {
    let top = Activation::top(cx);
    let (site, code) = (top.frame(), top.fp.code());
    let source = if site.method == code.method { code.source } else { site.method.code() };
    (site, decode(source.expect("bytecode").bytecode, site.pc).expect("verified").0)
}

/// Resolves, links and initialises what the instruction needs, in the specified order. Then turns
/// it into the real one, or, while a class is still being initialised, does its work just this once.
fn resolve(cx: &mut Thread, _: u64) -> Throws<u64> {
    let top = Activation::top(cx);
    let (site, bytecode) = current_bytecode(cx);
    let (class, code) = (site.method.class(), top.fp.code());
    let patch = |cx: &Thread, end: i32| {
        let resolved = Resolved::of(cx, site, bytecode, code.tier);
        let bound = resolved
            .and_then(|resolved| resolved.bind(code.method, bytecode, code.tier, [Operand::Slot(0); 2], end));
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
            let field = cx.resolve_field(class, index)?;
            check_field_use(field, site, bytecode).map_err(|(error, message)| cx.throw(error, message))?;
            if field.is_static() {
                cx.initialize(field.class())?;
            }
            if patch(cx, 0).is_none() {
                return Ok(access_static(cx, field, matches!(bytecode, Bytecode::PutStatic(_))));
            }
        }
        Bytecode::New(index) => {
            let new = cx.resolve_class(class, index)?;
            let object = cx.new_instance(new)?;
            patch(cx, 0);
            return Ok(produce_object(cx, object));
        }
        Bytecode::NewMultiArray(index, dimensions) => {
            let lengths: Vec<i32> =
                (0..dimensions).map(|index| top.fp.get(top.ip.b() + isize::from(index)) as i32).collect();
            let array_class = cx.resolve_class(class, index)?;
            let array = cx.new_multi_array(array_class, &lengths)?;
            return Ok(produce_object(cx, array));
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
                return enter_slowly(cx, direct.expect("a static method of a class being initialised"));
            }
        }
        _ => {
            match bytecode {
                Bytecode::Ldc(index) => _ = cx.resolve_constant(class, index)?,
                Bytecode::NewArray(element) => _ = cx.array_class(vm().primitive(element))?,
                Bytecode::NewReferenceArray(index) => {
                    _ = cx.resolve_class(class, index).and_then(|component| cx.array_class(component))?
                }
                Bytecode::CheckCast(index) | Bytecode::InstanceOf(index) => {
                    _ = cx.resolve_class(class, index)?
                }
                _ => unreachable!("{bytecode:?} needs no resolution"),
            }
            patch(cx, 0).expect("resolved");
        }
    }
    Ok(0)
}

fn access_static(cx: &mut Thread, field: &Field, is_put: bool) -> u64 {
    let top = Activation::top(cx);
    let mirror = cx.object_in(field.class().mirror_root()).expect("a mirror");
    if is_put {
        let kind = if field.basic_type == BasicType::Boolean { BasicType::Int } else { field.basic_type };
        // SAFETY: the verifier has checked the operand against the field's type.
        mirror.set_field(cx, field, unsafe { Value::from_slot(cx, kind, top.fp.get(top.ip.b())) });
        top.finish(cx, 3)
    } else {
        let value = mirror.field(cx, field).to_slot(cx);
        top.produce(cx, 3, value)
    }
}

/// Returns the method, translated, if the call needs no selection.
fn resolve_call(
    cx: &mut Thread,
    site: Frame,
    kind: InvokeKind,
    index: u16,
) -> Throws<Option<&'static Method>> {
    let class = site.method.class();
    if kind == InvokeKind::Dynamic {
        return cx.link_site(site, index).map(|_| None);
    }
    let method = cx.resolve_method(class, index)?;
    method.check_use(kind).map_err(|(error, message)| cx.throw(error, message))?;
    if method.is_signature_polymorphic() {
        match handle_op(method) {
            Some(_) => {
                _ = class!("java/lang/invoke/LambdaForm")
                    .get(cx)
                    .and_then(|_| class!("java/lang/invoke/ResolvedMethodName").get(cx))?
            }
            None => _ = cx.link_site(site, index)?,
        }
        return Ok(None);
    }
    let direct = match kind {
        InvokeKind::Static => cx.initialize(method.class()).map(|()| method)?,
        InvokeKind::Special => cx.select_special(class, referenced_class(class, index), method)?,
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
    let (site, Bytecode::Invoke(kind, index)) = current_bytecode(cx) else { unreachable!("a call") };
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
            (referenced_class(class, index), class.resolved_method(index).expect("resolved"))
        }
        _ => (method_at(member).class(), method_at(member)),
    };
    let receiver = object(top.fp.get(top.ip.b()) as i32).expect("checked by the handler").class();
    let selected = cx.select(receiver, referenced, resolved)?;
    let start = start_of(cx, selected)?;
    receiver.remember_dispatch(resolved.selector(referenced), start.bits() as usize);
    Ok(0)
}
