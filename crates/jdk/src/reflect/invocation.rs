//! `Method.invoke` and `Constructor.newInstance` as natives, which the JDK uses until a faster
//! accessor is worth making.

use classfile::Access;
use runtime::{Class, Handle, Method, Thread, Throws, Value, exception, field, method, vm};
use smallvec::SmallVec;

use super::boxing::{box_value, mismatch, unbox_as};
use super::method_of;
use crate::table::natives;

natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl"
    | "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" {
        "invoke0" => invoke,
    }
    "jdk/internal/reflect/NativeConstructorAccessorImpl"
    | "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" {
        "newInstance0" => new_instance,
    }
}

fn invoke(
    cx: &mut Thread,
    reflected: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Throws<Option<Handle>> {
    let method = method_of(cx, reflected);
    method.class().initialize(cx)?;
    let receiver = if method.is_static() {
        None
    } else {
        Some(cx.non_null(receiver)?)
    };
    if receiver.is_some_and(|receiver| !cx.class_of(receiver).is_subtype_of(method.class())) {
        return Err(cx.throw(
            exception::ILLEGAL_ARGUMENT,
            "object is not an instance of declaring class",
        ));
    }
    let types = cx.read(
        reflected,
        field!("java/lang/reflect/Method", "parameterTypes"),
    );
    let result = call(cx, method, receiver, types, arguments)?;
    box_value(cx, method.return_type(), result)
}

fn new_instance(cx: &mut Thread, reflected: Handle, arguments: Option<Handle>) -> Throws<Handle> {
    let constructor = method_of(cx, reflected);
    if constructor.class().access.contains(Access::ABSTRACT) {
        return Err(cx.throw("java/lang/InstantiationException", constructor.class()));
    }
    let object = cx.new_instance(constructor.class())?;
    let types = cx.read(
        reflected,
        field!("java/lang/reflect/Constructor", "parameterTypes"),
    );
    call(cx, constructor, Some(object), types, arguments).map(|_| object)
}

/// Checks and unboxes `arguments` against the `Class[]` `types`, and wraps what the method throws.
fn call(
    cx: &mut Thread,
    method: &'static Method,
    receiver: Option<Handle>,
    types: Option<Handle>,
    arguments: Option<Handle>,
) -> Throws<Value> {
    let [expected, count] =
        [types, arguments].map(|array| array.map_or(0, |array| cx.get(array).length()));
    if count != expected {
        let counts = format!(": {count} expected: {expected}");
        let counts = if vm().options.java_version > 17 {
            &counts
        } else {
            ""
        };
        return Err(cx.throw(
            exception::ILLEGAL_ARGUMENT,
            format_args!("wrong number of arguments{counts}"),
        ));
    }
    let mut values: SmallVec<[Value; 8]> = receiver.into_iter().map(Value::from).collect();
    for index in 0..count {
        let element = |array: Option<Handle>| cx.get(array?).element(index);
        let class = Class::of_mirror(element(types).expect("a parameter type"));
        let argument = element(arguments).map(|argument| cx.handle(argument));
        values.push(match argument {
            _ if class.is_primitive() => unbox_as(cx, argument, class.basic_type)?,
            Some(argument) if !cx.class_of(argument).is_subtype_of(class) => {
                return Err(mismatch(cx));
            }
            _ => argument.into(),
        });
    }
    let result = if method.is_statically_bound() {
        cx.invoke(method, &values)
    } else {
        cx.call(method, &values)
    };
    result.map_err(|thrown| {
        let cause = cx.catch(thrown);
        let wrapper = method!(
            "java/lang/reflect/InvocationTargetException",
            "<init>",
            "(Ljava/lang/Throwable;)V"
        );
        cx.throw_made(|cx| wrapper.construct(cx, &[cause.into()]))
    })
}
