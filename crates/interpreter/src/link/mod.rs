//! Dynamic linking (JVMS 2.6.3): from a name in the constant pool to something that can be run.
//!
//! `getfield #7` says only "the field `x` of class `Point`". Where that field lies is not known
//! until `Point` has been loaded, and Java loads a class only when it is needed. So such a bytecode
//! is lowered to an [`Instruction::Unresolved`]. The first time that this runs, it
//!
//! 1. [resolves](resolve) the entry in the frame's *runtime constant pool* (JVMS 5.4.3), which may
//!    load and initialise classes, run Java code and throw;
//! 2. asks for the [instruction] that does the work, and turns itself into that.
//!
//! From then on it costs nothing. Calls have more to them, and are in [`invoke`].

pub mod invoke;

use classfile::{Access, BasicType, Bytecode, Constant};
use runtime::{Class, Field, Location, Method, Thread, Throws, Value, vm};

use crate::frame::Slot;
use crate::ir::{Instruction, Operand};

/// Does all that must come before `bytecode` first runs at `site`, in the specified order.
pub fn resolve(cx: &mut Thread, site: Location, bytecode: Bytecode) -> Throws<()> {
    let pool = site.pool();
    match bytecode {
        Bytecode::GetField(index)
        | Bytecode::PutField(index)
        | Bytecode::GetStatic(index)
        | Bytecode::PutStatic(index) => _ = resolve_field(cx, site, bytecode, index)?,
        Bytecode::Invoke(kind, index) => invoke::resolve(cx, site, kind, index)?,
        Bytecode::Ldc(index) => _ = pool.resolve_constant(cx, index)?,
        Bytecode::NewArray(element) => _ = vm().primitive(element).array_class(cx)?,
        Bytecode::NewReferenceArray(index) => _ = pool.resolve_class(cx, index)?.array_class(cx)?,
        // `new` also initialises the class, as a part of making the instance.
        Bytecode::New(index)
        | Bytecode::CheckCast(index)
        | Bytecode::InstanceOf(index)
        | Bytecode::NewMultiArray(index, _) => _ = pool.resolve_class(cx, index)?,
        _ => unreachable!("{bytecode:?} needs no resolution"),
    }
    Ok(())
}

/// Resolves the field at pool entry `index` (JVMS 5.4.3.2), for the use that `bytecode` makes of it.
pub fn resolve_field(
    cx: &mut Thread,
    site: Location,
    bytecode: Bytecode,
    index: u16,
) -> Throws<&'static Field> {
    let field = site.pool().resolve_field(cx, index)?;
    field
        .check_use(site.method, bytecode)
        .map_err(|(error, message)| cx.throw(error, message))?;
    if field.is_static() {
        field.class().initialize(cx)?;
    }
    Ok(field)
}

/// The slots that an [`Instruction::Unresolved`] was given.
#[derive(Clone, Copy)]
pub struct Slots {
    pub result: Option<Slot>,
    pub first: Option<Slot>,
    pub second: Option<Slot>,
}

/// The instruction that does what `bytecode` does at `site`. It loads nothing and never throws.
///
/// `None` if the entry has not been resolved, or if a class is still being initialised. Other
/// threads must wait for that class, so the bytecode has to stay unresolved until it is ready.
pub fn instruction(
    cx: &Thread,
    site: Location,
    bytecode: Bytecode,
    slots: Slots,
) -> Option<Instruction> {
    let pool = site.pool();
    let Slots {
        result,
        first,
        second,
    } = slots;
    let mirror = |field: &Field| Operand::object(field.class().mirror_root());
    let field = |index| {
        let field = pool.resolved_field(index)?;
        field.check_use(site.method, bytecode).ok()?;
        (!field.is_static() || is_ready(field.class(), site.method)).then_some(field)
    };
    Some(match bytecode {
        Bytecode::GetField(index) => Instruction::GetField {
            result: result?,
            object: first?.into(),
            field: field(index)?,
        },
        Bytecode::PutField(index) => Instruction::PutField {
            object: first?.into(),
            field: field(index)?,
            value: second?.into(),
        },
        Bytecode::GetStatic(index) => {
            let field = field(index)?;
            Instruction::GetField {
                result: result?,
                object: mirror(field),
                field,
            }
        }
        Bytecode::PutStatic(index) => {
            let field = field(index)?;
            Instruction::PutField {
                object: mirror(field),
                field,
                value: first?.into(),
            }
        }
        Bytecode::Ldc(index) => Instruction::Move {
            result: result?,
            from: constant(cx, site, index)?,
        },
        Bytecode::New(index) => {
            let class = pool.resolved_class(index)?;
            let is_abstract = class
                .access
                .intersects(Access::ABSTRACT | Access::INTERFACE);
            if is_abstract || !is_ready(class, site.method) {
                return None;
            }
            Instruction::New {
                result: result?,
                class,
            }
        }
        Bytecode::NewArray(element) => Instruction::NewArray {
            result: result?,
            class: vm().primitive(element).existing_array()?,
            length: first?.into(),
        },
        Bytecode::NewReferenceArray(index) => Instruction::NewArray {
            result: result?,
            class: pool.resolved_class(index)?.existing_array()?,
            length: first?.into(),
        },
        Bytecode::NewMultiArray(index, dimensions) => Instruction::NewMultiArray {
            result: result?,
            class: pool.resolved_class(index)?,
            arguments: first?,
            dimensions,
        },
        Bytecode::CheckCast(index) => Instruction::CheckCast {
            object: first?.into(),
            class: pool.resolved_class(index)?,
        },
        Bytecode::InstanceOf(index) => Instruction::InstanceOf {
            result: result?,
            object: first?.into(),
            class: pool.resolved_class(index)?,
        },
        Bytecode::Invoke(kind, index) => Instruction::Call {
            result,
            callee: invoke::callee(site, kind, index)?,
            arguments: first?,
            slots: invoke::argument_slots(pool, kind, index) as u16,
        },
        _ => unreachable!("{bytecode:?} needs no resolution"),
    })
}

/// What `ldc` pushes.
fn constant(cx: &Thread, site: Location, index: u16) -> Option<Operand> {
    let pool = site.pool();
    let root = pool.resolved_constant(index)?;
    let Some(object) = cx.object_in(root) else {
        return Some(Operand::NULL);
    };
    // The pool keeps a dynamic constant of a primitive type in a box.
    let is_boxed = matches!(pool.get(index), Constant::Dynamic { .. })
        && BasicType::of(pool.descriptor(index)) != BasicType::Reference;
    if is_boxed {
        let value = object.field(cx, object.class().field_named("value")?);
        return Some(number(cx, value));
    }
    Some(Operand::object(root))
}

pub fn number(cx: &Thread, value: Value) -> Operand {
    Operand::number(value.kind().expect("a number"), value.to_slot(cx))
}

/// Whether code of `method` may use `class` without initialising it. Only the initialising thread
/// can be in a static method of a class that is not yet initialised.
fn is_ready(class: &Class, method: &Method) -> bool {
    class.is_initialized() || class == method.class() && method.is_static()
}
