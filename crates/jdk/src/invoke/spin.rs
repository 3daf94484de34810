//! Spinning: writing a small class at run time and defining it as a hidden one.
//!
//! A spun class is trusted: it is not verified and may access anything, so its author checks what
//! the verifier and the access rules would. Being hidden, its frames are left out of stack traces.

use classfile::writer::{ClassWriter, CodeWriter};
use classfile::{Access, Bytecode, InvokeKind, Shuffle, descriptor};
use runtime::{Class, Definition, Field, Hidden, Method, Thread};

use super::{Attempt, Declined};

/// The static method through which a spun class is entered. Reflection shows no such name.
pub(crate) const ENTRY: &str = "<linked>";

/// Of the 255 that a method may take, a few are kept for handles and an appendix.
pub(super) const MAX_ARGUMENT_SLOTS: usize = 250;

pub(super) const DUP: Bytecode = Bytecode::Shuffle(Shuffle::Dup);
pub(super) const OBJECT: &str = "Ljava/lang/Object;";
pub(super) const STRING: &str = "Ljava/lang/String;";

/// A class that will share the loader and package of its host.
pub(super) struct Spinner {
    pub writer: ClassWriter,
    pub name: String,
    /// Whether the class stays loaded as long as its host.
    pub is_strong: bool,
    /// Whether it joins the nest of its host. Finding that nest may call the loader.
    pub is_nestmate: bool,
    host: &'static Class,
}

impl Spinner {
    pub fn new(host: &'static Class, suffix: &str) -> Spinner {
        let name = format!("{}$${suffix}", host.name);
        // The last version in which any method of a class may set its final fields.
        const VERSION: u16 = 52;
        let access = Access::SUPER | Access::FINAL | Access::SYNTHETIC;
        let writer = ClassWriter::new(VERSION, access, &name, "java/lang/Object");
        Spinner {
            writer,
            name,
            is_strong: true,
            is_nestmate: false,
            host,
        }
    }

    /// Adds the [`ENTRY`] method, whose result `body` leaves on the stack.
    pub fn entry(&mut self, method_descriptor: &str, body: impl FnOnce(&mut CodeWriter)) {
        self.writer
            .method(Access::STATIC, ENTRY, method_descriptor, |code| {
                body(code);
                code.return_value(descriptor::return_type(method_descriptor));
            });
    }

    pub fn define(self, cx: &mut Thread) -> Attempt<&'static Class> {
        let bytes = self.writer.finish().map_err(|_| Declined::Unusual)?;
        let nest_host = if self.is_nestmate {
            Some(self.host.nest_host(cx)?)
        } else {
            None
        };
        let hidden = Hidden {
            nest_host,
            strong: self.is_strong,
            class_data: None,
        };
        let how = Definition {
            name: Some(&self.name),
            source: self.host.name,
            protection_domain: self.host.protection_domain(cx),
            hidden: Some(hidden),
            trusted: true,
            is_transformed: false,
        };
        let class = self.host.loader.define_class(cx, bytes.into(), how)?;
        // The handle lasts until the caller's scope ends.
        let _keep_loaded = class.mirror(cx);
        Ok(class)
    }

    /// Defines and initialises the class, and returns its [`ENTRY`] method.
    pub fn finish(self, cx: &mut Thread) -> Attempt<&'static Method> {
        let class = self.define(cx)?;
        class.initialize(cx)?;
        Ok(method_named(class, ENTRY))
    }
}

pub(super) fn method_named(class: &'static Class, name: &str) -> &'static Method {
    class
        .methods()
        .iter()
        .find(|method| method.name == name)
        .expect("a method of this name")
}

/// Gets or puts `field`.
pub(super) fn access<'c, 'p>(
    code: &'c mut CodeWriter<'p>,
    instruction: fn(u16) -> Bytecode<'static>,
    field: &Field,
) -> &'c mut CodeWriter<'p> {
    code.with_field(
        instruction,
        field.class().name,
        field.name,
        field.descriptor,
    )
}

/// Calls `method`, named through `class`.
pub(super) fn call(code: &mut CodeWriter, kind: InvokeKind, class: &Class, method: &Method) {
    let index = code.pool.method(
        class.name,
        method.name,
        method.descriptor,
        class.is_interface(),
    );
    code.emit(Bytecode::Invoke(kind, index));
}
