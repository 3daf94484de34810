//! JNI's operations on classes, and its registration of native methods.

use classfile::{Access, descriptor};
use runtime::{
    Class, Definition, Handle, Loader, Method, Thread, Throws, class, exception, method,
};

use super::call;
use super::convert::{Pointer, Success, Text};
use crate::extension::{unprefixed, wrap_native};

pub(super) fn define(
    cx: &mut Thread,
    name: Text,
    loader: Option<Handle>,
    bytes: Pointer<u8>,
    length: i32,
) -> Throws<&'static Class> {
    let loader = Loader::of(loader.map(|loader| cx.get(loader)));
    let name = name.name();
    let how = Definition {
        name: name.as_deref(),
        source: "__JVM_DefineClass__",
        ..Definition::default()
    };
    loader.define_class(cx, bytes.read(length.max(0) as usize).to_vec().into(), how)
}

pub(super) fn find(cx: &mut Thread, name: Text) -> Throws<&'static Class> {
    let name = name
        .name()
        .ok_or_else(|| cx.throw(exception::NO_CLASS_DEF, "No class name given"))?;
    // Native libraries rely on HotSpot accepting a descriptor too.
    let name = descriptor::class_name(&name);
    if name.contains('.') {
        return Err(cx.throw(exception::NO_CLASS_DEF, name));
    }
    let loader = callers_loader(cx)?;
    let class = loader.load_class(cx, name)?;
    class.initialize(cx)?;
    Ok(class)
}

/// The loader of the running native method, or of the library in whose `JNI_OnLoad` the thread is.
fn callers_loader(cx: &mut Thread) -> Throws<&'static Loader> {
    const LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
    match cx.find_frame(|frame| Some(frame.method.class())) {
        Some(class) if !class.loader.is_boot() || class.name != LIBRARIES => {
            return Ok(class.loader);
        }
        Some(_) => {
            let class = method!(LIBRARIES, "getFromClass", "()Ljava/lang/Class;").call(cx, &[])?;
            if let Some(mirror) = class.reference() {
                return Ok(Class::of_mirror(cx.get(mirror)).loader);
            }
        }
        None => {}
    }
    let system = method!(
        "java/lang/ClassLoader",
        "getSystemClassLoader",
        "()Ljava/lang/ClassLoader;"
    );
    let loader = system.call(cx, &[])?.reference();
    Ok(Loader::of(loader.map(|loader| cx.get(loader))))
}

pub(super) fn superclass(cx: &mut Thread, class: &'static Class) -> Option<Handle> {
    if class.is_interface() {
        return None;
    }
    Some(class.superclass?.mirror(cx))
}

/// `AllocObject` and `Unsafe.allocateInstance`: an instance on which no constructor has run.
pub(crate) fn allocate(cx: &mut Thread, class: &'static Class) -> Throws<Handle> {
    if class.try_file().is_none()
        || class
            .access
            .intersects(Access::ABSTRACT | Access::INTERFACE)
    {
        return Err(cx.throw("java/lang/InstantiationException", class));
    }
    if class!("java/lang/Class").includes(class) {
        return Err(cx.throw("java/lang/IllegalAccessException", class));
    }
    cx.new_instance(class)
}

/// A `JNINativeMethod`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Registration {
    name: Text,
    descriptor: Text,
    function: usize,
}

pub(super) fn register_natives(
    cx: &mut Thread,
    class: &'static Class,
    entries: Pointer<Registration>,
    count: i32,
) -> Throws<Success> {
    for entry in entries.read(count.max(0) as usize) {
        let [name, descriptor] =
            [entry.name, entry.descriptor].map(|text| text.name().unwrap_or_default());
        let mut ancestry = class.ancestry();
        let found = ancestry.find_map(|class| class.declared_method(&name, &descriptor));
        let why = match found.map(|method| renamed_native(method).unwrap_or(method)) {
            Some(method) if method.is_native() => {
                if entry.function == 0 {
                    method.unbind();
                } else {
                    // SAFETY: the native is made from the method's descriptor.
                    unsafe {
                        method.bind(wrap_native(method, call::native(method, entry.function)))
                    };
                }
                continue;
            }
            Some(method) => format!("'{}' is not declared as native", method.external()),
            None => format!("{class}.{name}{descriptor} name or signature does not match"),
        };
        return Err(cx.throw(exception::NO_SUCH_METHOD, format_args!("Method {why}")));
    }
    Ok(Success)
}

/// The native method that had the name of `wrapper`, if a tool has renamed it.
fn renamed_native(wrapper: &'static Method) -> Option<&'static Method> {
    if wrapper.is_native() {
        return None;
    }
    let mut methods = wrapper.class().methods().iter();
    methods.find(|method| method.is_native() && unprefixed(method) == Some(wrapper))
}

pub(super) fn unregister_natives(_: &mut Thread, class: &'static Class) -> Success {
    class.methods().iter().for_each(Method::unbind);
    Success
}
