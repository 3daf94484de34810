//! What an instruction that refers to the constant pool needs, if that is ready, and the handler
//! that then serves it. Nothing here loads a class, runs Java or throws.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{Access, BasicType, Bytecode, Constant, InvokeKind, Kind};

use runtime::{Class, Field, Leaf, Linkage, Location, Method, Thread, Value, vm};

use crate::code::{Start, Tier};
use crate::machine::{Op, load, op};
use crate::observer;
use crate::ops::call::{Call, CallLeaf, CallVirtual};
use crate::ops::memory::{get_field, put_field};
use crate::ops::method_handle::{self, CallLinked, HandleOffsets};
use crate::ops::object::{CheckCast, InstanceOf, New, NewArray, NewMultiArray};
use crate::ops::pick;
use crate::ops::source::{Acc, B, Move, Operand, Root, Wide};

#[derive(Clone, Copy)]
pub enum Resolved {
    Field(&'static Field),
    /// A static final field's or dynamic constant's value.
    Number(Kind, u64),
    Root(&'static runtime::Root),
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

/// The plain engine is the reference, so it runs whatever has bytecode. So must watched code.
pub fn intrinsic_of(method: &'static Method) -> Option<Leaf> {
    let is_for_speed =
        crate::MODE.get() != Some(&crate::Mode::Plain) && !crate::watch::watches_accesses();
    (method.class().loader.is_boot() && !observer::observes(method))
        .then(|| vm().library.intrinsic(method, is_for_speed))?
}

impl Resolved {
    pub fn of(cx: &Thread, site: Location, bytecode: Bytecode, tier: Tier) -> Option<Resolved> {
        let class = site.method.class();
        match bytecode {
            Bytecode::GetField(index)
            | Bytecode::PutField(index)
            | Bytecode::GetStatic(index)
            | Bytecode::PutStatic(index) => {
                let field = class.pool().resolved_field(index)?;
                field.check_use(site.method, bytecode).ok()?;
                if field.is_static() && !is_ready(field.class(), site.method) {
                    return None;
                }
                let is_constant = field.basic_type != BasicType::Reference
                    && matches!(bytecode, Bytecode::GetStatic(_))
                    && is_constant(field, tier);
                let mirror = cx
                    .object_in(field.class().mirror_root())
                    .filter(|_| is_constant);
                Some(mirror.map_or(Resolved::Field(field), |mirror| {
                    Resolved::number(cx, mirror.field(cx, field))
                }))
            }
            Bytecode::Ldc(index) => {
                let root = class.pool().resolved_constant(index)?;
                let is_boxed = matches!(class.pool().get(index), Constant::Dynamic { .. })
                    && BasicType::of(class.pool().descriptor(index)) != BasicType::Reference;
                let Some(boxed) = cx.object_in(root).filter(|_| is_boxed) else {
                    return Some(Resolved::Root(root));
                };
                Some(Resolved::number(
                    cx,
                    boxed.field(cx, boxed.class().field_named("value")?),
                ))
            }
            Bytecode::New(index) => {
                let new = class.pool().resolved_class(index)?;
                let is_concrete = !new.access.intersects(Access::ABSTRACT | Access::INTERFACE);
                (is_concrete && is_ready(new, site.method)).then_some(Resolved::Class(new))
            }
            Bytecode::NewArray(element) => vm()
                .primitive(element)
                .existing_array()
                .map(Resolved::Class),
            Bytecode::NewReferenceArray(index) => class
                .pool()
                .resolved_class(index)?
                .existing_array()
                .map(Resolved::Class),
            Bytecode::CheckCast(index)
            | Bytecode::InstanceOf(index)
            | Bytecode::NewMultiArray(index, _) => {
                class.pool().resolved_class(index).map(Resolved::Class)
            }
            Bytecode::Invoke(InvokeKind::Dynamic, index) => {
                site.linkage(index).map(Resolved::Linked)
            }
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
                    && is_constant(field, Tier::Optimized)
                    && field.class().name != "java/lang/System" =>
            {
                cx.object_in(field.class().mirror_root())
                    .is_some_and(|mirror| {
                        load::<i32>(mirror.address() + field.offset as usize, Relaxed) != 0
                    })
            }
            _ => false,
        }
    }

    fn number(cx: &Thread, value: Value) -> Resolved {
        let (kind, bits) = (value.kind().expect("a number"), value.to_slot(cx));
        Resolved::Number(
            kind,
            if kind.slots() == 1 {
                bits as i32 as u64
            } else {
                bits
            },
        )
    }

    pub fn call(site: Location, kind: InvokeKind, index: u16) -> Option<Resolved> {
        let class = site.method.class();
        let method = class.pool().resolved_method(index)?;
        method.check_use(kind).ok()?;
        if method.is_signature_polymorphic() {
            return method_handle::op_for(method)
                .map(Resolved::Handle)
                .or_else(|| site.linkage(index).map(Resolved::Linked));
        }
        let referenced = || referenced_class(class, index);
        let is_callable = |selected: &&Method| {
            !selected.is(Access::ABSTRACT)
                && selected
                    .class()
                    .tie_loaders(method.class(), method.descriptor)
                    .is_ok()
        };
        match kind {
            InvokeKind::Static => {
                is_ready(method.class(), site.method).then_some(Resolved::Direct(method))
            }
            InvokeKind::Special => class
                .select_special(referenced(), method)
                .ok()
                .filter(is_callable)
                .map(Resolved::Direct),
            InvokeKind::Virtual if method.is_statically_bound() => Some(Resolved::Direct(method)),
            InvokeKind::Virtual if referenced().access.contains(Access::FINAL) => Some(
                referenced()
                    .select(method)
                    .ok()
                    .filter(is_callable)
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
        let address = |root: &runtime::Root| std::ptr::from_ref(root) as u64;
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
                (
                    op,
                    field.offset as i32,
                    address(field.class().mirror_root()),
                )
            }
            Resolved::Number(kind, bits) => (
                pick!(kind, T: { Kind::Float => f32, Kind::Double => f64, _ => i64 } op::<Move<T, Wide>>()),
                0,
                bits,
            ),
            Resolved::Root(root) => (op::<Move<i64, Root>>(), 0, address(root)),
            Resolved::Class(class) if let Bytecode::NewMultiArray(_, dimensions) = bytecode => (
                op::<NewMultiArray>(),
                class.word() as i32,
                dimensions.into(),
            ),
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
                let op = if counted {
                    op::<CallVirtual<true>>()
                } else {
                    op::<CallVirtual<false>>()
                };
                (op, method.selector(referenced).0 as i32, 0)
            }
            Resolved::Linked(linkage) => {
                let is_dynamic = matches!(bytecode, Bytecode::Invoke(InvokeKind::Dynamic, _));
                let op = if is_dynamic {
                    op::<CallLinked<false>>()
                } else {
                    op::<CallLinked<true>>()
                };
                (
                    op,
                    end,
                    std::ptr::from_ref(owner.class().arena.own(linkage, 0)) as u64,
                )
            }
            Resolved::Handle(op) => (op, end - 1, HandleOffsets::packed()?),
        };
        Some(Bound { op, c, wide })
    }
}

/// Whether the field's value may be folded into code. Telling that of an old class takes a search
/// of its bytecode, which only hot code is worth.
fn is_constant(field: &Field, tier: Tier) -> bool {
    let class = field.class();
    field.access.contains(Access::STATIC | Access::FINAL)
        && tier.is_fused()
        && class.is_initialized()
        && (!class.may_set_finals_late()
            || tier == Tier::Optimized && !class.sets_static_finals_late())
}

/// The class that a resolved method reference names.
pub fn referenced_class(class: &Class, index: u16) -> &'static Class {
    let (Constant::Methodref(referenced, _) | Constant::InterfaceMethodref(referenced, _)) =
        class.pool().get(index)
    else {
        unreachable!("entry {index} of {class} resolved to a method")
    };
    class
        .pool()
        .resolved_class(referenced)
        .expect("resolved with the method")
}
