//! The classes that a descriptor names, resolved as for a `MethodType` (JVMS 5.4.3.5).

use classfile::descriptor;
use runtime::{Class, Thread, Throws, Value, method};

use crate::reflect::mirrors;

/// Loads a type that `caller` names in a descriptor.
pub(super) fn resolve_type(
    cx: &mut Thread,
    caller: &Class,
    field_descriptor: &str,
) -> Throws<&'static Class> {
    let class = caller.load_type(cx, field_descriptor)?;
    caller.check_class_access(cx, class).map(|()| class)
}

/// The classes in a method descriptor.
pub(super) struct Signature {
    pub descriptor: &'static str,
    pub parameters: Vec<&'static Class>,
    pub result: &'static Class,
}

impl Signature {
    pub fn resolve(
        cx: &mut Thread,
        caller: &Class,
        method_descriptor: &'static str,
    ) -> Throws<Signature> {
        let parameters =
            descriptor::parameters(method_descriptor).map(|name| resolve_type(cx, caller, name));
        let parameters = parameters.collect::<Throws<_>>()?;
        let result = resolve_type(cx, caller, descriptor::return_type(method_descriptor))?;
        Ok(Signature {
            descriptor: method_descriptor,
            parameters,
            result,
        })
    }
}

/// A `MethodType` for a method descriptor, or a `Class` for a field descriptor.
pub(super) fn type_object(
    cx: &mut Thread,
    caller: &Class,
    descriptor: &'static str,
) -> Throws<Value> {
    if !descriptor.starts_with('(') {
        return resolve_type(cx, caller, descriptor).map(|class| class.mirror(cx).into());
    }
    let Signature {
        parameters, result, ..
    } = Signature::resolve(cx, caller, descriptor)?;
    let arguments = [result.mirror(cx).into(), mirrors(cx, &parameters)?.into()];
    const FIND: &str = "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;";
    method!(
        "java/lang/invoke/MethodHandleNatives",
        "findMethodHandleType",
        FIND
    )
    .call(cx, &arguments)
}
