//! Calls of `MethodHandle` and `VarHandle` methods, which take any descriptor (JVMS 2.9.3).
//!
//! The JDK's linkage for these is general and counts on a compiler to fold it. What the VM spins
//! instead does only what the site's descriptor calls for.

use std::sync::LazyLock;

use classfile::writer::CodeWriter;
use classfile::{BasicType, Bytecode, Condition, InvokeKind, MemberRef, Shuffle, descriptor};
use parking_lot::Mutex;
use runtime::{Class, Method, RuntimeConstantPool, Thread, vm};
use rustc_hash::FxHashMap;

use super::signature::{Signature, type_object};
use super::spin::{self, DUP, MAX_ARGUMENT_SLOTS, OBJECT, Spinner};
use super::{Attempt, Declined, Target, require};

pub(super) const METHOD_HANDLE: &str = "java/lang/invoke/MethodHandle";
const INVOKERS: &str = "java/lang/invoke/Invokers";
const VAR_HANDLE: &str = "java/lang/invoke/VarHandle";

/// With `is_bare`, the caller's handles have no type for `invokeExact` to check.
pub(super) fn link(
    cx: &mut Thread,
    pool: &'static RuntimeConstantPool,
    index: u16,
    is_bare: bool,
) -> Attempt<Target> {
    let (caller, call) = (pool.class(), pool.member(index));
    require(
        descriptor::parameter_slots(call.descriptor) < MAX_ARGUMENT_SLOTS
            || call.name == "linkToNative",
    )?;
    match (pool.class_name(call.class), call.name) {
        (METHOD_HANDLE, "invokeExact") if is_bare => {
            Ok((adapter(cx, "invokeBasic", call.descriptor)?, None))
        }
        (METHOD_HANDLE, "invokeExact" | "invoke") => {
            let method_type = type_object(cx, caller, call.descriptor)?;
            Ok((
                adapter(cx, call.name, call.descriptor)?,
                method_type.reference(),
            ))
        }
        (METHOD_HANDLE, "linkToNative") => Ok(crate::foreign::link_to_native(cx, call.descriptor)?),
        (VAR_HANDLE, _) => Ok((var_handle_access(cx, caller, call)?, None)),
        _ => Err(Declined::Unusual),
    }
}

/// The parameters and the result, with every reference as an `Object`.
fn erase(method_descriptor: &str) -> (String, &'static str) {
    let erase = |field_type| BasicType::of(field_type).descriptor();
    (
        descriptor::parameters(method_descriptor)
            .map(erase)
            .collect(),
        erase(descriptor::return_type(method_descriptor)),
    )
}

/// A static method that does what a call of `MethodHandle`'s method `name` with this descriptor does.
/// For `invoke` and `invokeExact` it also takes the call's `MethodType`.
pub(super) fn adapter(
    cx: &mut Thread,
    name: &str,
    call_descriptor: &str,
) -> Attempt<&'static Method> {
    const CHECK: &str = "(Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;)";
    type Adapters = FxHashMap<(&'static str, String), &'static Method>;
    static ADAPTERS: LazyLock<Mutex<Adapters>> = LazyLock::new(Mutex::default);

    let (parameters, result) = erase(call_descriptor);
    let erased = format!("({parameters}){result}");
    // The name must outlive the class that it came from.
    let host = vm().boot_loader.load_class(cx, METHOD_HANDLE)?;
    let key = (spin::method_named(host, name).name, erased.clone());
    if let Some(adapter) = ADAPTERS.lock().get(&key) {
        return Ok(adapter);
    }
    let mut spinner = Spinner::new(host, "Adapter");
    if name.starts_with("linkTo") {
        spinner.entry(&erased, |code| {
            code.load_parameters(&erased, 0).invoke(
                InvokeKind::Static,
                METHOD_HANDLE,
                name,
                &erased,
            );
        });
    } else {
        let appendix = if name == "invokeBasic" { "" } else { OBJECT };
        spinner.entry(
            &format!("({OBJECT}{parameters}{appendix}){result}"),
            |code| {
                let check = |code: &mut CodeWriter, name, result| {
                    code.load(OBJECT, 1 + descriptor::parameter_slots(&erased) as u16);
                    code.invoke(
                        InvokeKind::Static,
                        INVOKERS,
                        name,
                        &format!("{CHECK}{result}"),
                    );
                };
                code.load(OBJECT, 0);
                match name {
                    "invokeExact" => check(code.load(OBJECT, 0), "checkExactType", "V"),
                    "invoke" => check(code, "checkGenericType", "Ljava/lang/invoke/MethodHandle;"),
                    _ => {}
                }
                code.load_parameters(&erased, 1);
                code.invoke(InvokeKind::Virtual, METHOD_HANDLE, "invokeBasic", &erased);
            },
        );
    }
    let adapter = spinner.finish(cx)?;
    Ok(ADAPTERS.lock().entry(key).or_insert(adapter))
}

/// The JDK's method for this access, in the class of handle that the descriptor suggests.
fn likely_implementation(
    cx: &mut Thread,
    call: MemberRef,
    signature: &Signature,
) -> Attempt<&'static Method> {
    let values = match call.name {
        "get" | "getVolatile" | "getAcquire" | "getOpaque" => 0,
        name if name.contains("ompareAnd") => 2,
        _ => 1,
    };
    let count = signature
        .parameters
        .len()
        .checked_sub(values)
        .ok_or(Declined::Unusual)?;
    let (coordinates, values) = signature.parameters.split_at(count);
    let variable = values.first().unwrap_or(&signature.result).basic_type;
    let plural = match variable {
        BasicType::Void => return Err(Declined::Unusual),
        BasicType::Reference => "References".to_owned(),
        primitive => format!(
            "{}{}s",
            primitive.name()[..1].to_uppercase(),
            &primitive.name()[1..]
        ),
    };
    let class = match coordinates {
        [] => format!("{VAR_HANDLE}{plural}$FieldStaticReadWrite"),
        [_] => format!("{VAR_HANDLE}{plural}$FieldInstanceReadWrite"),
        [array, _] if array.name == "[B" && variable != BasicType::Byte => {
            format!("{VAR_HANDLE}ByteArrayAs{plural}$ArrayHandle")
        }
        [array, _] if array.is_array() => format!("{VAR_HANDLE}{plural}$Array"),
        _ => return Err(Declined::Unusual),
    };
    let class = vm()
        .boot_loader
        .try_load_class(cx, &class)?
        .ok_or(Declined::Unusual)?;
    let (parameters, result) = erase(call.descriptor);
    // A call may ignore the variable's old value.
    let result = if result == "V" && call.name.starts_with("getAnd") {
        variable.descriptor()
    } else {
        result
    };
    let method = class.find_method(call.name, &format!("(L{VAR_HANDLE};{parameters}){result}"));
    method
        .filter(|method| method.is_static())
        .ok_or(Declined::Unusual)
}

/// Calls the likely implementation if the handle is of its class. Otherwise it makes the same call
/// again, which is then the JDK's to link, because a spun class is hidden.
fn var_handle_access(
    cx: &mut Thread,
    caller: &'static Class,
    call: MemberRef<'static>,
) -> Attempt<&'static Method> {
    use Bytecode::*;
    require(!caller.is_hidden())?;
    let signature = Signature::resolve(cx, caller, call.descriptor)?;
    let method = likely_implementation(cx, call, &signature)?;
    let own_descriptor = format!("({OBJECT}{}", &call.descriptor[1..]);
    let mut spinner = Spinner::new(caller, "VarHandle");
    spinner.entry(&own_descriptor, |code| {
        let (general, result) = (code.label(), signature.result);
        code.load(OBJECT, 0)
            .with_class(InstanceOf, method.class().name)
            .emit(If(Condition::Eq, general));
        code.load(OBJECT, 0)
            .with_field(GetField, VAR_HANDLE, "exact", "Z")
            .emit(If(Condition::Ne, general));
        spin::call(
            code.load_parameters(&own_descriptor, 0),
            InvokeKind::Static,
            method.class(),
            method,
        );
        if !result.is_primitive() && result.name != "java/lang/Object" {
            // `Class.cast` words the error as the JDK does.
            let (done, class) = (code.label(), code.pool.class(result.name));
            code.emit(DUP)
                .emit(InstanceOf(class))
                .emit(If(Condition::Ne, done));
            code.emit(Ldc(class)).emit(Shuffle(self::Shuffle::Swap));
            code.invoke(
                InvokeKind::Virtual,
                "java/lang/Class",
                "cast",
                &format!("({OBJECT}){OBJECT}"),
            )
            .bind(done);
        }
        // `bind` restores the depth of the stack, on which an ignored value may be left.
        code.emit(Return(result.basic_type.kind())).bind(general);
        code.load_parameters(&own_descriptor, 0);
        code.invoke(InvokeKind::Virtual, VAR_HANDLE, call.name, call.descriptor);
    });
    spinner.finish(cx)
}
