//! Resolving symbolic references (JVMS 5.4.3), and the linking checks that each instruction adds.

use classfile::{Access, Constant, Instruction, InvokeKind, descriptor};
use heap::Slot;

use crate::{Class, Field, Method, Thread, Thrown, Throws, exception, vm};

impl Thread {
    /// Resolves the `CONSTANT_Class` entry `index` of `class`.
    pub fn resolve_class(&mut self, class: &'static Class, index: u16) -> Throws<&'static Class> {
        let Constant::Class(name) = class.pool().get(index) else {
            panic!("entry {index} of {class} is not a class")
        };
        self.resolve_entry(class, index, |cx| {
            let name = class.pool().utf8(name);

            // A hidden class can be named only by itself.
            if name == class.file().name() {
                return Ok(class);
            }
            let resolved = cx.load_class(class.loader, name)?;
            cx.check_class_access(class, resolved)?;
            Ok(resolved)
        })
    }

    pub fn resolve_field(&mut self, class: &'static Class, index: u16) -> Throws<&'static Field> {
        let Constant::Fieldref(..) = class.pool().get(index) else {
            panic!("entry {index} of {class} is not a field")
        };
        self.resolve_entry(class, index, |cx| {
            let reference = class.pool().member(index);
            let referenced = cx.resolve_class(class, reference.class)?;
            cx.link_field(
                Some(class),
                referenced,
                reference.name,
                reference.descriptor,
            )
        })
    }

    /// Field resolution by name, with the access check and loader constraints of `from`, if given.
    pub fn link_field(
        &mut self,
        from: Option<&'static Class>,
        referenced: &'static Class,
        name: &str,
        field_descriptor: &str,
    ) -> Throws<&'static Field> {
        let Some(field) = referenced.find_field(name, field_descriptor) else {
            let message = match vm().options.java_version {
                17 => name.to_owned(),
                _ => format!(
                    "Class {referenced} does not have member field '{} {name}'",
                    descriptor::external(field_descriptor)
                ),
            };
            return Err(self.throw(exception::NO_SUCH_FIELD, message));
        };
        if let Some(from) = from {
            if !self.can_access_member(from, referenced, field.class(), field.access)? {
                return Err(self.throw_inaccessible(
                    from,
                    field.class(),
                    field.access,
                    &format!("field {field}"),
                ));
            }
            self.constrain(from, field.class(), name, field_descriptor)?;
        }
        Ok(field)
    }

    pub fn resolve_method(&mut self, class: &'static Class, index: u16) -> Throws<&'static Method> {
        let (Constant::Methodref(..) | Constant::InterfaceMethodref(..)) = class.pool().get(index)
        else {
            panic!("entry {index} of {class} is not a method")
        };
        self.resolve_entry(class, index, |cx| {
            let reference = class.pool().member(index);
            let referenced = cx.resolve_class(class, reference.class)?;
            if referenced.is_interface() != reference.is_interface {
                let (found, expected) = if reference.is_interface {
                    ("class", "interface")
                } else {
                    ("interface", "class")
                };
                let tag = if reference.is_interface {
                    "Methodref"
                } else {
                    "InterfaceMethodref"
                };
                let message = match referenced.find_method(reference.name, reference.descriptor) {
                    Some(method) if method.is_static() => {
                        format!("Method '{}' must be {tag} constant", method.external())
                    }
                    _ => format!("Found {found} {referenced}, but {expected} was expected"),
                };
                return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
            }
            cx.link_method(
                Some(class),
                referenced,
                reference.name,
                reference.descriptor,
            )
        })
    }

    /// Method resolution by name, with the access check and loader constraints of `from`, if given.
    pub fn link_method(
        &mut self,
        from: Option<&'static Class>,
        referenced: &'static Class,
        name: &str,
        method_descriptor: &str,
    ) -> Throws<&'static Method> {
        let Some(method) = referenced.find_method(name, method_descriptor) else {
            let message = format_args!(
                "'{}'",
                descriptor::external_method(referenced.name, name, method_descriptor)
            );
            return Err(self.throw(exception::NO_SUCH_METHOD, message));
        };
        if let Some(from) = from {
            // Arrays make `Object.clone` public.
            let access = if referenced.is_array() && name == "clone" {
                Access::PUBLIC
            } else {
                method.member.access
            };
            if !self.can_access_member(from, referenced, method.class(), access)? {
                return Err(self.throw_inaccessible(
                    from,
                    method.class(),
                    access,
                    &format!("method '{}'", method.external()),
                ));
            }
            self.constrain(from, method.class(), name, method.descriptor)?;
        }
        Ok(method)
    }

    fn throw_inaccessible(
        &mut self,
        from: &Class,
        owner: &Class,
        access: Access,
        member: &str,
    ) -> Thrown {
        let visibility = [
            (Access::PRIVATE, "private "),
            (Access::PROTECTED, "protected "),
        ];
        let visibility = visibility
            .iter()
            .find(|(flag, _)| access.contains(*flag))
            .map_or("", |(_, word)| word);
        let places = from.location_beside(self, owner);
        self.throw(
            exception::ILLEGAL_ACCESS,
            format_args!("class {from} tried to access {visibility}{member} ({places})"),
        )
    }

    /// Resolves what `ldc` loads, other than a plain number. A dynamic primitive is held boxed.
    pub fn resolve_constant(&mut self, class: &'static Class, index: u16) -> Throws<&'static Slot> {
        let constant = class.pool().get(index);
        if let Constant::Class(_) = constant {
            return Ok(self.resolve_class(class, index)?.mirror_root());
        }
        self.resolve_entry(class, index, |cx| {
            let object = match constant {
                Constant::String(text) => Some(cx.literal(class.pool().utf8_bytes(text))?),
                Constant::MethodType(_)
                | Constant::MethodHandle { .. }
                | Constant::Dynamic { .. } => {
                    cx.check_native_stack()?;
                    cx.as_chore(|cx| vm().library.constant(cx, class, index, constant))?
                }
                _ => panic!("entry {index} of {class} is not a loadable reference"),
            };
            Ok(class.arena.root(object.map(|object| cx.get(object))))
        })
    }

    /// The method that `invokespecial` in `from` calls, given the reference's class and resolved method.
    pub fn select_special(
        &mut self,
        from: &'static Class,
        referenced: &'static Class,
        resolved: &'static Method,
    ) -> Throws<&'static Method> {
        let selected = self.check_selected(
            referenced,
            resolved,
            from.select_special(referenced, resolved),
        )?;
        self.constrain(
            selected.class(),
            resolved.class(),
            resolved.name,
            resolved.descriptor,
        )?;
        Ok(selected)
    }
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
            let Instruction::PutStatic(index) = instruction else {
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

    /// See [`Thread::select_special`] and [`Class::select`].
    pub fn select_special(
        &'static self,
        referenced: &'static Class,
        resolved: &'static Method,
    ) -> Result<&'static Method, Vec<&'static Method>> {
        if resolved.is_constructor() || resolved.is(Access::PRIVATE) {
            return Ok(resolved);
        }
        let is_super_call =
            !referenced.is_interface() && referenced != self && self.is_subtype_of(referenced);
        let start = self
            .superclass
            .filter(|_| is_super_call)
            .unwrap_or(referenced);
        let declared = start
            .ancestry()
            .filter_map(|class| class.declared_method(resolved.name, resolved.descriptor));
        let mut instance_methods = declared.filter(|method| {
            !method.is_static() && (method.is(Access::PUBLIC) || !start.is_interface())
        });
        instance_methods
            .next()
            .map_or_else(|| start.select_default(resolved), Ok)
    }
}

/// A linking error that an instruction owes although its reference resolved: class and message.
pub type Mismatch = (&'static str, String);

impl Field {
    /// The checks of the four field instructions, as executed in `method`.
    pub fn check_use(&self, method: &Method, instruction: Instruction) -> Result<(), Mismatch> {
        let is_static = matches!(
            instruction,
            Instruction::GetStatic(_) | Instruction::PutStatic(_)
        );
        let is_put = matches!(
            instruction,
            Instruction::PutField(_) | Instruction::PutStatic(_)
        );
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
