//! Linking by the JDK's own code, through `MethodHandleNatives` (JVMS 5.4.3.5 and 5.4.3.6).

use classfile::{BasicType, Constant, descriptor};
use runtime::{Handle, RuntimeConstantPool, Thread, Throws, Value, class, exception, vm};

use super::signature::type_object;
use super::{Dynamic, Target, as_error, kind, member_name};
use crate::reflect::box_value;

const NATIVES: &str = "java/lang/invoke/MethodHandleNatives";

/// Calls the method of `MethodHandleNatives` that has this name, whatever its descriptor in this JDK.
fn upcall(cx: &mut Thread, name: &str, arguments: &[Value]) -> Throws<Option<Handle>> {
    let method = class!(NATIVES)
        .get(cx)?
        .methods()
        .iter()
        .find(|method| method.name == name);
    Ok(cx
        .call(method.expect("an upcall of every JDK"), arguments)?
        .reference())
}

/// An upcall whose last parameter is an array for the appendix.
fn link_by(cx: &mut Thread, name: &str, mut arguments: Vec<Value>) -> Throws<Target> {
    let object = class!("java/lang/Object").get(cx)?;
    let appendix = cx.new_array(object, 1)?;
    arguments.push(appendix.into());
    let member = upcall(cx, name, &arguments)?;
    let Some(method) = member.and_then(|member| member_name::target(cx.get(member))) else {
        return Err(cx.throw(exception::LINKAGE, "bad value from MethodHandleNatives"));
    };
    Ok((
        method,
        cx.get(appendix)
            .element(0)
            .map(|appendix| cx.handle(appendix)),
    ))
}

/// What the upcalls about a member take: the caller, the kind of use, and the class, name and type.
fn member_arguments(
    cx: &mut Thread,
    pool: &'static RuntimeConstantPool,
    kind: u8,
    index: u16,
) -> Throws<Vec<Value>> {
    let (caller, member) = (pool.class(), pool.member(index));
    let class = pool.resolve_class(cx, member.class)?;
    if kind >= kind::VIRTUAL && class.is_interface() != member.is_interface {
        let tags = ["CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"];
        let (found, wanted) = (
            tags[usize::from(member.is_interface)],
            tags[usize::from(class.is_interface())],
        );
        let message = format_args!(
            "Inconsistent constant pool data in classfile for class {}. Method '{}' at index {index} is \
             {found} and should be {wanted}",
            class.name,
            descriptor::external_method(class.name, member.name, member.descriptor),
        );
        return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    // Resolving first gives the errors that an instruction would get, rather than a lookup's.
    if kind < kind::VIRTUAL {
        class.resolve_field(cx, None, member.name, member.descriptor)?;
    } else {
        member_name::link_method(
            cx,
            Some(caller),
            kind,
            class,
            (member.name, member.descriptor),
        )?;
    }
    let (name, member_type) = (
        cx.interned(member.name)?,
        type_object(cx, caller, member.descriptor)?,
    );
    let [caller, class] = [caller, class].map(|class| class.mirror(cx).into());
    Ok(vec![
        caller,
        i32::from(kind).into(),
        class,
        name.into(),
        member_type,
    ])
}

pub(super) fn link_polymorphic(
    cx: &mut Thread,
    pool: &'static RuntimeConstantPool,
    index: u16,
) -> Throws<Target> {
    let arguments = member_arguments(cx, pool, kind::VIRTUAL, index)?;
    link_by(cx, "linkMethod", arguments)
}

pub(super) fn link_call_site(cx: &mut Thread, site: &Dynamic, index: u16) -> Throws<Target> {
    log::debug!(
        "the JDK links {}{} in {}",
        site.name,
        site.descriptor,
        site.caller
    );
    let arguments = bootstrap_arguments(cx, site, index)?;
    link_by(cx, "linkCallSite", arguments)
}

/// What the upcalls that run a bootstrap method take, resolved in the order that JVMS 5.4.3.6 gives.
fn bootstrap_arguments(cx: &mut Thread, site: &Dynamic, index: u16) -> Throws<Vec<Value>> {
    let mut arguments = vec![site.caller.mirror(cx).into()];
    if vm().options.java_version == 17 {
        arguments.push(index.into());
    }
    arguments.push(boxed_constant(cx, site.pool, site.handle)?.into());
    arguments.push(cx.interned(site.name)?.into());
    arguments.push(type_object(cx, site.caller, site.descriptor)?);
    let object = class!("java/lang/Object").get(cx)?;
    let constants = cx.new_reference_array(object, &site.arguments, |cx, index| {
        boxed_constant(cx, site.pool, *index)
    })?;
    if site.arguments.is_empty() {
        arguments.push(Value::NULL);
    } else {
        arguments.push(constants.into());
    }
    Ok(arguments)
}

fn boxed_constant(
    cx: &mut Thread,
    pool: &'static RuntimeConstantPool,
    index: u16,
) -> Throws<Option<Handle>> {
    match pool.get(index) {
        Constant::Integer(value) => box_value(cx, BasicType::Int, value.into()),
        Constant::Long(value) => box_value(cx, BasicType::Long, value.into()),
        Constant::Float(value) => box_value(cx, BasicType::Float, value.into()),
        Constant::Double(value) => box_value(cx, BasicType::Double, value.into()),
        _ => pool
            .resolve_constant(cx, index)
            .map(|root| cx.handle_of(root)),
    }
}

/// See [`runtime::Library::constant`].
pub(crate) fn constant(
    cx: &mut Thread,
    pool: &'static RuntimeConstantPool,
    index: u16,
) -> Throws<Option<Handle>> {
    match pool.get(index) {
        Constant::MethodType(descriptor) => {
            Ok(type_object(cx, pool.class(), pool.utf8(descriptor))?.reference())
        }
        Constant::MethodHandle { kind, reference } => {
            let arguments = member_arguments(cx, pool, kind, reference)?;
            upcall(cx, "linkMethodHandleConstant", &arguments)
        }
        _ => {
            let dynamic = Dynamic::at(pool, index).expect("a dynamic constant");
            let arguments =
                bootstrap_arguments(cx, &dynamic, index).map_err(|thrown| as_error(cx, thrown))?;
            upcall(cx, "linkDynamicConstant", &arguments)
        }
    }
}
