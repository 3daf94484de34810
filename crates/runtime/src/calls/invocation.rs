//! Calling Java methods from Rust.
//!
//! A frame's slots carry no types: the verifier has proved that bytecode passes what a descriptor
//! asks for. Nothing has proved that of Rust code, so its arguments are checked here.

use classfile::{BasicType, descriptor};

use crate::{Class, Handle, Loader, Method, Thread, Throws, Value, exception, vm};

impl Thread {
    /// Runs exactly `method`. The caller has initialised its class, if it is static.
    ///
    /// Throws `IllegalArgumentException` unless `arguments` are the receiver, if the method has one,
    /// and then a value of each parameter's type.
    pub fn invoke(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        check_arguments(self, method, arguments)?;
        // SAFETY: just checked.
        unsafe { self.invoke_unchecked(method, arguments) }
    }

    /// Calls `method` as bytecode would: a static one after initialising its class, an overridable
    /// one by selecting on the class of the first argument.
    pub fn call(&mut self, method: &'static Method, arguments: &[Value]) -> Throws<Value> {
        check_arguments(self, method, arguments)?;
        // SAFETY: just checked.
        unsafe { self.call_unchecked(method, arguments) }
    }

    /// Allocates an instance and runs `constructor` on it.
    pub fn construct(
        &mut self,
        constructor: &'static Method,
        arguments: &[Value],
    ) -> Throws<Handle> {
        let object = self.new_instance(constructor.class())?;
        self.invoke(constructor, &[&[object.into()], arguments].concat())?;
        Ok(object)
    }

    /// # Safety
    /// [`Thread::invoke`] would accept the arguments.
    pub unsafe fn invoke_unchecked(
        &mut self,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value> {
        self.check_native_stack()?;
        // SAFETY: the caller's promise.
        unsafe { vm().engine.invoke(self, method, arguments) }
    }

    /// # Safety
    /// [`Thread::call`] would accept the arguments, except that the receiver may be null.
    pub unsafe fn call_unchecked(
        &mut self,
        method: &'static Method,
        arguments: &[Value],
    ) -> Throws<Value> {
        let selected = if method.is_static() {
            method.class().initialize(self)?;
            method
        } else {
            let receiver = self.non_null(arguments[0].reference())?;
            let class = self.class_of(receiver);
            class.select_method(self, method.class(), method)?
        };
        // SAFETY: the caller's promise; the selected method has the same descriptor.
        unsafe { self.invoke_unchecked(selected, arguments) }
    }
}

fn check_arguments(cx: &mut Thread, method: &Method, arguments: &[Value]) -> Throws<()> {
    let mut values = arguments.iter().copied();
    let has_receiver = method.is_static()
        || match values.next() {
            Some(Value::Reference(receiver)) => {
                let receiver = cx.non_null(receiver)?;
                cx.class_of(receiver).is_subtype_of(method.class())
            }
            _ => false,
        };
    let loader = method.class().loader;
    let has_parameters = descriptor::parameters(method.descriptor).all(|parameter| {
        values
            .next()
            .is_some_and(|value| value.has_type(cx, parameter, loader))
    });
    if has_receiver && has_parameters && values.next().is_none() {
        return Ok(());
    }
    let message = format_args!("argument type mismatch for '{}'", method.external());
    Err(cx.throw(exception::ILLEGAL_ARGUMENT, message))
}

impl Value {
    /// Whether it has the type that `loader` means by a field descriptor or `V`.
    pub fn has_type(self, cx: &Thread, descriptor: &str, loader: &Loader) -> bool {
        match self {
            Value::Reference(Some(object)) => has_type(cx.class_of(object), descriptor, loader),
            _ => self.kind() == BasicType::of(descriptor).kind(),
        }
    }
}

/// Whether a value of `class` has the type that `loader` means by a field descriptor. A program could
/// see a class being loaded, so a name that the loader has not met is compared as text.
fn has_type(class: &'static Class, field_descriptor: &str, loader: &Loader) -> bool {
    if class.is_primitive() || BasicType::of(field_descriptor) != BasicType::Reference {
        return class.is_primitive() && class.basic_type.descriptor() == field_descriptor;
    }
    if let Some(wanted) = field_descriptor.strip_prefix('[') {
        let component = class.component();
        return component.is_some_and(|component| has_type(component, wanted, loader));
    }
    let name = descriptor::class_name(field_descriptor);
    if name == "java/lang/Object" || name == class.name && class.loader == loader {
        return true;
    }
    match loader.find(name) {
        Some(wanted) => class.is_subtype_of(wanted),
        None => {
            let interfaces = class.all_interfaces().iter().copied();
            let mut supertypes = class.ancestry().chain(interfaces);
            supertypes.any(|supertype| supertype.name == name)
        }
    }
}
