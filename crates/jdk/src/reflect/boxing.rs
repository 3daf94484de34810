//! Wrapper objects, and the widening conversions that reflection allows (JLS 5.1.2).

use classfile::BasicType::{self, *};
use runtime::{Class, Handle, KnownClass, Object, Thread, Throws, Value, exception, field};

/// Lists each primitive type's wrapper class and the Rust type of its `value` field.
macro_rules! wrappers {
    ($($basic_type:ident $name:literal $type:ty;)*) => {
        /// The name of a primitive type's wrapper class.
        pub(crate) fn wrapper(basic_type: BasicType) -> &'static str {
            match basic_type {
                $($basic_type => $name,)*
                Reference | Void => unreachable!("{basic_type:?} has no wrapper"),
            }
        }

        /// The primitive type that `class` wraps.
        pub(crate) fn wrapped_type(class: &Class) -> Option<BasicType> {
            match class.name {
                $($name => Some($basic_type),)*
                _ => None,
            }
        }

        /// A new wrapper for a primitive; a reference as it is; null for `void`.
        pub(crate) fn box_value(
            cx: &mut Thread,
            basic_type: BasicType,
            value: Value,
        ) -> Throws<Option<Handle>> {
            let (class, field): (&KnownClass, fn() -> _) = match basic_type {
                $($basic_type => (runtime::class!($name), || field!($name, "value", $type).field()),)*
                Reference => return Ok(value.reference()),
                Void => return Ok(None),
            };
            let class = class.get(cx)?;
            let boxed = cx.new_instance(class)?;
            cx.get(boxed).set_field(cx, field(), value);
            Ok(Some(boxed))
        }

        /// The type and value of a wrapper; `None` for any other object.
        fn content(object: Object<'_>) -> Option<(BasicType, Value)> {
            match wrapped_type(object.class())? {
                $($basic_type => Some(($basic_type, object.get(field!($name, "value", $type)).into())),)*
                Reference | Void => None,
            }
        }
    };
}

wrappers! {
    Boolean "java/lang/Boolean" bool;
    Byte "java/lang/Byte" i8;
    Char "java/lang/Character" u16;
    Short "java/lang/Short" i16;
    Int "java/lang/Integer" i32;
    Long "java/lang/Long" i64;
    Float "java/lang/Float" f32;
    Double "java/lang/Double" f64;
}

/// Whether an identity or widening conversion leads from one primitive type to another.
pub(crate) fn widens(from: BasicType, to: BasicType) -> bool {
    match (from, to) {
        _ if from == to => true,
        (Byte, Short) => true,
        (Byte | Short | Char | Int | Long | Float, Int | Long | Float | Double) => {
            (from as u8) < to as u8
        }
        _ => false,
    }
}

pub(super) fn widen(
    cx: &mut Thread,
    (from, value): (BasicType, Value),
    to: BasicType,
) -> Throws<Value> {
    Ok(match (value, to) {
        _ if !widens(from, to) => return Err(mismatch(cx)),
        (Value::Int(value), Long) => i64::from(value).into(),
        (Value::Int(value), Float) => (value as f32).into(),
        (Value::Int(value), Double) => f64::from(value).into(),
        (Value::Long(value), Float) => (value as f32).into(),
        (Value::Long(value), Double) => (value as f64).into(),
        (Value::Float(value), Double) => f64::from(value).into(),
        _ => value,
    })
}

/// Unboxes and widens an argument for a parameter of primitive type.
pub(super) fn unbox_as(cx: &mut Thread, boxed: Option<Handle>, to: BasicType) -> Throws<Value> {
    let boxed = boxed.ok_or_else(|| cx.throw_plain(exception::ILLEGAL_ARGUMENT))?;
    let content = content(cx.get(boxed)).ok_or_else(|| mismatch(cx))?;
    widen(cx, content, to)
}

pub(super) fn mismatch(cx: &mut Thread) -> runtime::Thrown {
    cx.throw(exception::ILLEGAL_ARGUMENT, "argument type mismatch")
}
