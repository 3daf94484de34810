//! The `JNIEnv` function table, in the order of the JNI specification.

use std::ffi::c_void;
use std::sync::OnceLock;

use runtime::{Class, Field, Handle, Method, Thread, Throws, class, field};

use super::convert::{Function, Pointer, Success};
use super::references::{GLOBAL, Reference, WEAK};
use super::{
    arrays, buffers, classes, exceptions, invocation, locals, members, references, strings,
};
use crate::reflect;

unsafe extern "C" {
    /// From `variadic.c`: each family's `...`, `va_list` and `jvalue *` forms, for each result type.
    safe static minijvm_constructors: [usize; 3];
    safe static minijvm_virtual_calls: [usize; 30];
    safe static minijvm_nonvirtual_calls: [usize; 30];
    safe static minijvm_static_calls: [usize; 30];
}

/// A function that [`Function`] translates.
fn f<P>(function: impl Function<P>) -> usize {
    function.address() as usize
}

/// A function that is already C's.
macro_rules! c {
    ($function:path) => {
        $function as *const () as usize
    };
}

macro_rules! each_primitive {
    ($module:ident::$function:ident) => {
        each_primitive!($module::$function, bool, i8, u16, i16, i32, i64, f32, f64)
    };
    ($module:ident::$function:ident, $($type:ty),*) => {
        [$(f($module::$function::<$type>)),*]
    };
}

#[inline]
pub(super) fn table() -> *const c_void {
    static TABLE: OnceLock<Vec<usize>> = OnceLock::new();
    TABLE.get_or_init(build).as_ptr().cast()
}

fn build() -> Vec<usize> {
    let fields: &[usize] = &[
        &[f(members::get_reference)][..],
        &each_primitive!(members::get),
        &[f(members::set::<Option<Handle>>)],
        &each_primitive!(members::set),
    ]
    .concat();
    let table =
        [
            &[0; 4][..],
            &[
                f(|_: &mut Thread| invocation::newest_version()),
                f(classes::define),
                f(classes::find),
                f(from_reflected_method),
                f(from_reflected_field),
                f(|cx: &mut Thread, _: Reference, method: &'static Method| {
                    reflect::new_method(cx, method)
                }),
                f(classes::superclass),
                // IsAssignableFrom
                f(
                    |_: &mut Thread, class: &'static Class, target: &'static Class| {
                        class.is_subtype_of(target)
                    },
                ),
                f(|cx: &mut Thread, _: Reference, field: &'static Field| {
                    reflect::new_field(cx, field)
                }),
                f(exceptions::throw),
                f(exceptions::throw_new),
                c!(exceptions::occurred),
                c!(exceptions::describe),
                c!(exceptions::clear),
                f(exceptions::fatal_error),
                c!(locals::push_frame),
                c!(locals::pop_frame),
                f(references::new_global::<GLOBAL>),
                f(references::delete_global),
                c!(locals::delete),
                // IsSameObject
                f(|cx: &mut Thread, a: Reference, b: Reference| a.object(cx) == b.object(cx)),
                // NewLocalRef
                f(|_: &mut Thread, object: Option<Handle>| object),
                c!(locals::ensure_capacity),
                f(classes::allocate),
            ],
            &minijvm_constructors,
            &[
                // GetObjectClass
                f(|cx: &mut Thread, object: Handle| cx.class_of(object)),
                // IsInstanceOf
                f(
                    |cx: &mut Thread, object: Reference, class: &'static Class| {
                        object
                            .object(cx)
                            .is_none_or(|object| object.class().is_subtype_of(class))
                    },
                ),
                f(members::method_id::<false>),
            ],
            &minijvm_virtual_calls,
            &minijvm_nonvirtual_calls,
            &[f(members::field_id::<false>)],
            fields,
            &[f(members::method_id::<true>)],
            &minijvm_static_calls,
            &[f(members::field_id::<true>)],
            fields,
            &[
                f(strings::new),
                f(|cx: &mut Thread, string: Handle| strings::length(cx.get(string))),
                f(strings::chars),
                c!(strings::release),
                f(strings::new_utf),
                f(|cx: &mut Thread, string: Handle| {
                    strings::utf_length(cx, string).min(i32::MAX as usize - 1)
                }),
                f(strings::utf_chars),
                c!(strings::release),
                f(|cx: &mut Thread, array: Handle| cx.get(array).length()),
                f(arrays::new_of_references),
                f(arrays::element),
                f(arrays::set_element),
            ],
            &each_primitive!(arrays::new),
            &[f(arrays::elements); 8],
            &[f(arrays::release_elements); 8],
            &[f(arrays::region); 8],
            &[f(arrays::set_region); 8],
            &[
                f(classes::register_natives),
                f(classes::unregister_natives),
                f(monitor_enter),
                f(|cx: &mut Thread, object: Handle| cx.exit_monitor(object).map(|()| Success)),
                f(get_java_vm),
                f(strings::region),
                f(strings::utf_region),
                f(arrays::critical),
                f(arrays::release_critical),
                // GetStringCritical, ReleaseStringCritical
                f(strings::chars),
                c!(strings::release),
                f(references::new_global::<WEAK>),
                f(references::delete_global),
                c!(exceptions::check),
                f(buffers::new),
                f(buffers::address),
                f(buffers::capacity),
                f(references::reference_type),
                f(get_module),
                f(is_virtual_thread),
                // GetStringUTFLengthAsLong
                f(strings::utf_length),
            ],
        ]
        .concat();
    assert_eq!(table.len(), 236);
    table
}

fn from_reflected_method(cx: &mut Thread, executable: Handle) -> Throws<&'static Method> {
    let method = reflect::method_of(cx, executable);
    method.class().initialize(cx).map(|()| method)
}

fn from_reflected_field(cx: &mut Thread, reflected: Handle) -> Throws<&'static Field> {
    let field = reflect::field_of(cx, reflected);
    field.class().initialize(cx).map(|()| field)
}

fn monitor_enter(cx: &mut Thread, object: Handle) -> Success {
    cx.enter_monitor(object);
    Success
}

fn get_java_vm(_: &mut Thread, result: Pointer<usize>) -> Success {
    result.set(invocation::java_vm());
    Success
}

fn get_module(cx: &mut Thread, mirror: Handle) -> Throws<Option<Handle>> {
    if !class!("java/lang/Class").includes(cx.class_of(mirror)) {
        return Err(cx.throw(runtime::exception::ILLEGAL_ARGUMENT, "Invalid class"));
    }
    Ok(cx.read(mirror, field!("java/lang/Class", "module")))
}

fn is_virtual_thread(cx: &mut Thread, object: Reference) -> bool {
    object
        .object(cx)
        .is_some_and(|object| class!("java/lang/BaseVirtualThread").includes(object.class()))
}
