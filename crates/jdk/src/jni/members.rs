//! JNI's access to fields and methods. An ID is the address of the [`Field`] or [`Method`].

use std::mem::MaybeUninit;

use classfile::{Access, BasicType};
use runtime::{Class, Field, Handle, Method, Object, Primitive, Thread, Throws, Value, exception};
use smallvec::SmallVec;

use super::call::value_of;
use super::classes;
use super::convert::{self, FromC, Pointer, Text};
use super::env::Env;
use super::references::Reference;

/// JVMS 4.3.3.
const MAX_PARAMETERS: usize = 255;

pub(super) fn method_id<const STATIC: bool>(
    cx: &mut Thread,
    class: &'static Class,
    name: Text,
    descriptor: String,
) -> Throws<&'static Method> {
    let name = name.name().unwrap_or_else(|| "<init>".into());
    class.initialize(cx)?;
    let found = match name.starts_with('<') {
        true => class.declared_method(&name, &descriptor),
        false => class.find_method(&name, &descriptor),
    };
    found
        .filter(|method| method.is_static() == STATIC && method.descriptor == descriptor)
        .ok_or_else(|| {
            let prefix = if STATIC { "static " } else { "" };
            cx.throw(
                exception::NO_SUCH_METHOD,
                format_args!("{prefix}{}.{name}{descriptor}", class.descriptor()),
            )
        })
}

pub(super) fn field_id<const STATIC: bool>(
    cx: &mut Thread,
    class: &'static Class,
    name: String,
    descriptor: String,
) -> Throws<&'static Field> {
    class.initialize(cx)?;
    // A field of the other kind does not hide an inherited one.
    let lookup = |class: &'static Class| {
        class
            .find_field(&name, &descriptor)
            .filter(|it| it.is_static() == STATIC)
    };
    class
        .ancestry()
        .find_map(lookup)
        .ok_or_else(|| match STATIC {
            true => cx.throw(exception::NO_SUCH_FIELD, name),
            false => cx.throw(
                exception::NO_SUCH_FIELD,
                format_args!("{class}.{name} {descriptor}"),
            ),
        })
}

/// The object that holds `field`: for a static one the mirror of its own class, whichever was named.
#[inline]
fn with_holder<R>(
    cx: &mut Thread,
    object: Reference,
    field: &Field,
    body: impl FnOnce(&Thread, Object<'_>) -> R,
) -> Throws<R> {
    match if field.is_static() {
        cx.object_in(field.class().mirror_root())
    } else {
        object.object(cx)
    } {
        Some(holder) => Ok(body(cx, holder)),
        None => Err(cx.throw_plain(exception::NULL_POINTER)),
    }
}

pub(super) fn get_reference(
    cx: &mut Thread,
    object: Reference,
    field: &'static Field,
) -> Throws<Value> {
    with_holder(cx, object, field, |cx, holder| holder.field(cx, field))
}

pub(super) fn get<T: Primitive>(
    cx: &mut Thread,
    object: Reference,
    field: &'static Field,
) -> Throws<T> {
    Ok(T::from_slot(get_reference(cx, object, field)?.to_slot(cx)))
}

pub(super) fn set<T: Into<Value>>(
    cx: &mut Thread,
    object: Reference,
    field: &'static Field,
    value: T,
) -> Throws<()> {
    with_holder(cx, object, field, |cx, holder| {
        holder.set_field(cx, field, value.into())
    })
}

/// The families of calls; `variadic.c` has the same list.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[expect(dead_code, reason = "only C code makes the values")]
enum Family {
    Virtual,
    Nonvirtual,
    Static,
    Constructor,
}

/// How C passes a value through `...`; `variadic.c` has the same list.
#[repr(u8)]
enum Passing {
    Int,
    /// A `long` or a reference.
    Word,
    Float,
    Double,
}

/// Tells `variadic.c` how to unpack each of a method's arguments, and returns how many there are.
#[unsafe(no_mangle)]
extern "C" fn minijvm_parameters(
    method: Option<&'static Method>,
    passings: &mut [MaybeUninit<Passing>; MAX_PARAMETERS],
) -> usize {
    let Some(method) = method else { return 0 };
    let mut count = 0;
    for parameter in method.parameter_types() {
        passings[count].write(match parameter {
            BasicType::Long | BasicType::Reference => Passing::Word,
            BasicType::Float => Passing::Float,
            BasicType::Double => Passing::Double,
            _ => Passing::Int,
        });
        count += 1;
    }
    count
}

/// Every `Call…Method…` and `NewObject…`. `target` is the receiver or the class.
#[unsafe(no_mangle)]
extern "C" fn minijvm_call(
    env: Env,
    family: Family,
    target: Reference,
    method: Option<&'static Method>,
    arguments: Pointer<u64>,
    wants_result: bool,
) -> u64 {
    convert::enter(env, |cx| -> Throws<Value> {
        let method = <&Method>::from_c(cx, method)?;
        let mut values = SmallVec::<[Value; 8]>::new();
        if family == Family::Constructor {
            let class = <&Class>::from_c(cx, target)?;
            values.push(classes::allocate(cx, class)?.into());
        } else if !method.is_static() {
            values.push(Handle::from_c(cx, target)?.into());
        }
        for (index, parameter) in method.parameter_types().enumerate() {
            // SAFETY: the caller passed a `jvalue` for each parameter.
            values.push(unsafe { value_of(cx, parameter, arguments.read(index + 1)[index]) });
        }
        // SAFETY: the values were read by the descriptor, and JNI leaves their classes to the caller.
        let result = unsafe {
            match family {
                Family::Constructor => cx.invoke_unchecked(method, &values).map(|_| values[0]),
                Family::Nonvirtual if method.is(Access::ABSTRACT) => {
                    Err(cx.throw(exception::ABSTRACT_METHOD, method))
                }
                Family::Nonvirtual => cx.invoke_unchecked(method, &values),
                Family::Virtual | Family::Static => cx.call_unchecked(method, &values),
            }
        }?;
        Ok(if wants_result { result } else { Value::Void })
    })
}
