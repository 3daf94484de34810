//! Resolution (JVMS 5.4.3): from a symbolic reference in the constant pool to the thing that it names.
//!
//! `invokevirtual #19` names `PrintStream.println(String)` by text. To resolve it:
//!
//! 1. the class `PrintStream` is resolved, which may load it (5.4.3.1);
//! 2. the method is looked up in that class and its supertypes (5.4.3.3);
//! 3. the referring class must have access to it (5.4.4), and the two classes' loaders must agree on
//!    the types in its descriptor (5.3.4).
//!
//! Fields go the same way. The [run-time constant pool](RuntimeConstantPool) remembers each outcome.
//! An instruction then adds checks of its own, such as that `getstatic` names a static field.

use classfile::{Access, Bytecode, Constant, InvokeKind, MemberRef, descriptor};

use crate::{
    Class, Field, Method, Root, RuntimeConstantPool, Thread, Thrown, Throws, exception, vm,
};

/// Each of these panics if the entry is of another kind, which verified bytecode never asks for.
impl RuntimeConstantPool {
    pub fn resolve_class(&self, cx: &mut Thread, index: u16) -> Throws<&'static Class> {
        self.resolve_entry(cx, index, |cx| {
            let class = self.class();
            if class.is_named_at(self.file(), index) {
                return Ok(class);
            }
            let resolved = class.load_named(cx, self.class_name(index))?;
            class.check_class_access(cx, resolved)?;
            Ok(resolved)
        })
    }

    pub fn resolve_field(&self, cx: &mut Thread, index: u16) -> Throws<&'static Field> {
        self.resolve_entry(cx, index, |cx| {
            let field = self.member(index);
            let referenced = self.resolve_class(cx, field.class)?;
            referenced.resolve_field(cx, Some(self.class()), field.name, field.descriptor)
        })
    }

    pub fn resolve_method(&self, cx: &mut Thread, index: u16) -> Throws<&'static Method> {
        self.resolve_entry(cx, index, |cx| {
            let method = self.member(index);
            let referenced = self.resolve_class(cx, method.class)?;
            if referenced.is_interface() != method.is_interface {
                let message = wrong_kind_of_class(referenced, method);
                return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
            }
            referenced.resolve_method(cx, Some(self.class()), method.name, method.descriptor)
        })
    }

    /// Resolves what `ldc` loads, other than a plain number. A dynamic primitive is held boxed.
    pub fn resolve_constant(&'static self, cx: &mut Thread, index: u16) -> Throws<&'static Root> {
        if let Constant::Class(_) = self.get(index) {
            return Ok(self.resolve_class(cx, index)?.mirror_root());
        }
        self.resolve_entry(cx, index, |cx| {
            let object = if let Constant::String(text) = self.get(index) {
                Some(cx.literal(self.utf8_bytes(text))?)
            } else {
                // Method types, method handles and dynamic constants are made by Java code.
                cx.check_native_stack()?;
                cx.as_internal_call(|cx| vm().library.constant(cx, self, index))?
            };
            Ok(self.class().arena.root(object.map(|object| cx.get(object))))
        })
    }
}

/// The message for a `Methodref` that names an interface, or an `InterfaceMethodref` that names a class.
fn wrong_kind_of_class(referenced: &'static Class, reference: MemberRef) -> String {
    let (found, expected, tag) = if reference.is_interface {
        ("class", "interface", "Methodref")
    } else {
        ("interface", "class", "InterfaceMethodref")
    };
    match referenced.find_method(reference.name, reference.descriptor) {
        Some(method) if method.is_static() => {
            format!("Method '{}' must be {tag} constant", method.external())
        }
        _ => format!("Found {found} {referenced}, but {expected} was expected"),
    }
}

impl Class {
    /// Resolves a field that is named through this class (JVMS 5.4.3.2), with the access check and
    /// loader constraints of `from`, if given.
    pub fn resolve_field(
        &'static self,
        cx: &mut Thread,
        from: Option<&'static Class>,
        name: &str,
        field_descriptor: &str,
    ) -> Throws<&'static Field> {
        let Some(field) = self.find_field(name, field_descriptor) else {
            let field_type = descriptor::external(field_descriptor);
            let message = match vm().options.java_version {
                17 => name.to_owned(),
                _ => format!("Class {self} does not have member field '{field_type} {name}'"),
            };
            return Err(cx.throw(exception::NO_SUCH_FIELD, message));
        };
        if let Some(from) = from {
            if !from.can_access_member(cx, self, field.class(), field.access)? {
                let member = format!("field {field}");
                return Err(throw_inaccessible(
                    cx,
                    from,
                    field.class(),
                    field.access,
                    &member,
                ));
            }
            from.constrain(cx, field.class(), name, field_descriptor)?;
        }
        Ok(field)
    }

    /// The same for a method (JVMS 5.4.3.3 and 5.4.3.4).
    pub fn resolve_method(
        &'static self,
        cx: &mut Thread,
        from: Option<&'static Class>,
        name: &str,
        method_descriptor: &str,
    ) -> Throws<&'static Method> {
        let Some(method) = self.find_method(name, method_descriptor) else {
            let method = descriptor::external_method(self.name, name, method_descriptor);
            return Err(cx.throw(exception::NO_SUCH_METHOD, format_args!("'{method}'")));
        };
        if let Some(from) = from {
            // Arrays make `Object.clone` public.
            let access = if self.is_array() && name == "clone" {
                Access::PUBLIC
            } else {
                method.member.access
            };
            if !from.can_access_member(cx, self, method.class(), access)? {
                let member = format!("method '{}'", method.external());
                return Err(throw_inaccessible(
                    cx,
                    from,
                    method.class(),
                    access,
                    &member,
                ));
            }
            from.constrain(cx, method.class(), name, method.descriptor)?;
        }
        Ok(method)
    }
}

fn throw_inaccessible(
    cx: &mut Thread,
    from: &Class,
    owner: &Class,
    access: Access,
    member: &str,
) -> Thrown {
    let visibility = if access.contains(Access::PRIVATE) {
        "private "
    } else if access.contains(Access::PROTECTED) {
        "protected "
    } else {
        ""
    };
    let places = from.location_beside(cx, owner);
    let mut message = format!("class {from} tried to access {visibility}{member} ({places})");
    let nest_errors: Vec<_> = [from, owner]
        .into_iter()
        .filter_map(Class::nest_error)
        .collect();
    if access.contains(Access::PRIVATE) && !nest_errors.is_empty() {
        message += &format!(", ({})", nest_errors.join(", "));
    }
    cx.throw(exception::ILLEGAL_ACCESS, message)
}

impl Class {
    /// Whether the class file is old enough to set its final fields outside its initialisers.
    #[inline]
    pub fn may_set_finals_late(&self) -> bool {
        self.file().major < 53
    }

    /// Whether it has bytecode that does so to a static one.
    pub fn sets_static_finals_late(&'static self) -> bool {
        let sets_final = |(_, instruction)| {
            let Bytecode::PutStatic(index) = instruction else {
                return false;
            };
            let member = self.pool().member(index);
            self.declared_field(member.name, member.descriptor)
                .is_some_and(|field| field.access.contains(Access::FINAL))
        };
        *self.sets_finals_late.get_or_init(|| {
            let methods = self
                .methods()
                .iter()
                .filter(|method| method.name != "<clinit>");
            methods
                .filter_map(Method::code)
                .any(|code| code.instructions().any(sets_final))
        })
    }
}

/// A linking error that an instruction owes although its reference resolved: class and message.
pub type Mismatch = (&'static str, String);

impl Field {
    /// The checks of the four field instructions, as executed in `method`.
    pub fn check_use(&self, method: &Method, instruction: Bytecode) -> Result<(), Mismatch> {
        let is_static = matches!(instruction, Bytecode::GetStatic(_) | Bytecode::PutStatic(_));
        let is_put = matches!(instruction, Bytecode::PutField(_) | Bytecode::PutStatic(_));
        let kind = if is_static { "static" } else { "non-static" };
        if self.is_static() != is_static {
            return Err((
                exception::INCOMPATIBLE_CLASS_CHANGE,
                format!("Expected {kind} field {self}"),
            ));
        }
        if is_put && self.access.contains(Access::FINAL) && !method.class().is_unchecked() {
            let (class, initializer) = (
                method.class(),
                if is_static { "<clinit>" } else { "<init>" },
            );
            let source = if class != self.class() {
                format!("class ({class}) than the field's declaring class")
            } else if !class.may_set_finals_late() && method.name != initializer {
                format!(
                    "method ({}) than the initializer method {initializer} ",
                    method.name
                )
            } else {
                return Ok(());
            };
            return Err((
                exception::ILLEGAL_ACCESS,
                format!("Update to {kind} final field {self} attempted from a different {source}"),
            ));
        }
        Ok(())
    }
}

impl Method {
    /// The check of the four resolving invoke instructions.
    pub fn check_use(&self, kind: InvokeKind) -> Result<(), Mismatch> {
        let expected = match (kind == InvokeKind::Static, self.is_static()) {
            (true, false) => "Expected static",
            (false, true) => "Expecting non-static",
            _ => return Ok(()),
        };
        Err((
            exception::INCOMPATIBLE_CLASS_CHANGE,
            format!("{expected} method '{}'", self.external()),
        ))
    }
}
