//! Checks of the attributes that the VM reads (JVMS 4.7): their number, length and constants.
//!
//! Annotations are left to the class library, and stack maps to the verifier.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::names::Role;
use super::{Check, Checker, ensure};
use crate::attributes::first_version;
use crate::pool::tag;
use crate::reader::{Reader, rows};
use crate::{Access, Attributes, BasicType, BootstrapMethod, Code, Kind, Member, RecordComponent};

const ANNOTATIONS: [&str; 4] = [
    "RuntimeVisibleAnnotations",
    "RuntimeInvisibleAnnotations",
    "RuntimeVisibleTypeAnnotations",
    "RuntimeInvisibleTypeAnnotations",
];

/// What a check made of an attribute.
enum Seen {
    /// It was read to its end, and must be the only one of its name.
    Single,
    /// It was read to its end, and there may be more.
    Repeatable,
    /// It must be the only one, and may hold anything.
    Opaque,
    Ignored,
}

impl<'a> Checker<'a> {
    /// Passes each attribute that this version defines to `check`.
    fn check_each(
        &mut self,
        attributes: Attributes<'a>,
        mut check: impl FnMut(&mut Self, &str, &mut Reader<'a>) -> Check<Seen>,
    ) -> Check {
        let mut singles = SmallVec::<[&str; 8]>::new();
        for (index, body) in attributes.iter() {
            self.constant(index, tag::UTF8, "an attribute name")?;
            let (name, mut reader) = (self.pool.utf8(index), Reader::new(body));
            if self.major < first_version(name) {
                continue;
            }
            let seen = check(self, name, &mut reader)?;
            if let Seen::Single | Seen::Repeatable = seen {
                ensure!(
                    self,
                    reader.rest.is_empty(),
                    "Wrong {name} attribute length {}",
                    body.len()
                );
            }
            if let Seen::Single | Seen::Opaque = seen {
                ensure!(
                    self,
                    !singles.contains(&name),
                    "Multiple '{name}' attributes"
                );
                singles.push(name);
            }
        }
        Ok(())
    }

    /// The attributes that classes, fields, methods and record components share.
    fn check_common(&self, name: &str, body: &mut Reader) -> Check<Seen> {
        match name {
            "Signature" => self
                .constant(body.u16()?, tag::UTF8, name)
                .map(|()| Seen::Single),
            "Synthetic" | "Deprecated" => Ok(Seen::Repeatable),
            _ if ANNOTATIONS.contains(&name) => Ok(Seen::Opaque),
            _ => Ok(Seen::Ignored),
        }
    }

    fn check_class_list(&self, name: &str, body: &mut Reader) -> Check {
        rows(body.table(2)?).try_for_each(|[class]| self.constant(class, tag::CLASS, name))
    }

    pub(super) fn check_field_attributes(&mut self, field: Member<'a>) -> Check {
        self.check_each(field.attributes, |checker, name, body| {
            if name != "ConstantValue" || !field.access.contains(Access::STATIC) {
                return checker.check_common(name, body);
            }
            let descriptor = checker.pool.utf8(field.descriptor);
            let fits = match (checker.pool.tag(body.u16()?), descriptor) {
                (tag::INTEGER, _) => BasicType::of(descriptor).kind() == Some(Kind::Int),
                (tag::LONG, "J")
                | (tag::FLOAT, "F")
                | (tag::DOUBLE, "D")
                | (tag::STRING, "Ljava/lang/String;") => true,
                _ => false,
            };
            ensure!(checker, fits, "Inconsistent constant value type");
            Ok(Seen::Single)
        })
    }

    pub(super) fn check_method_attributes(
        &mut self,
        method: Member<'a>,
        argument_slots: usize,
    ) -> Check {
        let mut has_code = false;
        self.check_each(method.attributes, |checker, name, body| match name {
            "Code" => {
                has_code = true;
                checker
                    .check_code(Code::read(body)?, argument_slots)
                    .map(|()| Seen::Single)
            }
            "Exceptions" => checker
                .check_class_list(name, body)
                .map(|()| Seen::Repeatable),
            "MethodParameters" => {
                let count = body.u8()?;
                body.take(4 * usize::from(count))?;
                Ok(Seen::Single)
            }
            "AnnotationDefault"
            | "RuntimeVisibleParameterAnnotations"
            | "RuntimeInvisibleParameterAnnotations" => Ok(Seen::Opaque),
            _ => checker.check_common(name, body),
        })?;
        if method.access.intersects(Access::NATIVE | Access::ABSTRACT) {
            ensure!(
                self,
                !has_code,
                "Code attribute in native or abstract methods"
            );
        } else {
            ensure!(
                self,
                has_code,
                "Absent Code attribute in method that is not native or abstract"
            );
        }
        Ok(())
    }

    fn check_code(&mut self, code: Code<'a>, argument_slots: usize) -> Check {
        let length = code.bytecode.len() as u32;
        ensure!(
            self,
            (1..=65535).contains(&length),
            "Invalid method Code length {length}"
        );
        ensure!(
            self,
            argument_slots <= code.max_locals.into(),
            "Arguments can't fit into locals"
        );
        for handler in code.handlers() {
            ensure!(
                self,
                handler.start < handler.end && handler.end <= length,
                "Illegal exception table range"
            );
            ensure!(
                self,
                handler.handler < length,
                "Illegal exception table handler"
            );
            self.optional_constant(handler.catch_type, tag::CLASS, "a catch type")?;
        }
        let (mut variables, mut generic) = (Vec::new(), Vec::new());
        self.check_each(code.attributes, |checker, name, body| {
            match name {
                "LineNumberTable" => {
                    let in_range =
                        rows(body.table(4)?).all(|[start, _line]| u32::from(start) < length);
                    ensure!(checker, in_range, "Invalid pc in LineNumberTable");
                }
                "LocalVariableTable" => {
                    checker.check_variables(&code, body, false, &mut variables)?
                }
                "LocalVariableTypeTable" => {
                    checker.check_variables(&code, body, true, &mut generic)?
                }
                "StackMapTable" => return Ok(Seen::Opaque),
                _ => return Ok(Seen::Ignored),
            }
            Ok(Seen::Repeatable)
        })?;
        if self.major >= 49 && !variables.is_empty() {
            for table in [&mut variables, &mut generic] {
                table.sort_unstable();
                ensure!(
                    self,
                    table.is_sorted_by(|a, b| a < b),
                    "Duplicated local variable table entry"
                );
            }
            let all_match = generic
                .iter()
                .all(|variable| variables.binary_search(variable).is_ok());
            ensure!(
                self,
                all_match,
                "LocalVariableTypeTable entry does not match any LocalVariableTable entry"
            );
        }
        Ok(())
    }

    /// Adds what identifies each variable to `found`.
    fn check_variables(
        &mut self,
        code: &Code,
        body: &mut Reader,
        generic: bool,
        found: &mut Vec<[u16; 4]>,
    ) -> Check {
        let code_length = code.bytecode.len();
        for [start, length, name, descriptor, slot] in rows(body.table(10)?) {
            let in_range = usize::from(start) < code_length
                && usize::from(start) + usize::from(length) <= code_length;
            ensure!(
                self,
                in_range,
                "Invalid pc {start} or length {length} in LocalVariableTable"
            );
            self.text(name, Role::FieldName)?;
            let slots = if generic {
                self.constant(descriptor, tag::UTF8, "a signature")
                    .map(|()| 1)?
            } else {
                BasicType::of(self.text(descriptor, Role::FieldDescriptor)?).slots()
            };
            ensure!(
                self,
                usize::from(slot) + slots <= code.max_locals.into(),
                "Invalid index {slot} in LocalVariableTable"
            );
            found.push([start, length, name, slot]);
        }
        Ok(())
    }

    pub(super) fn check_class_attributes(&mut self) -> Check {
        let class = self.class;
        self.check_each(class.attributes, |checker, name, body| {
            match name {
                "SourceFile" => checker.constant(body.u16()?, tag::UTF8, name)?,
                "SourceDebugExtension" => return Ok(Seen::Opaque),
                "InnerClasses" => {
                    checker.check_inner_classes(body.table(8)?)?;
                    return Ok(if class.major >= 49 {
                        Seen::Single
                    } else {
                        Seen::Opaque
                    });
                }
                "EnclosingMethod" => {
                    checker.constant(body.u16()?, tag::CLASS, name)?;
                    checker.optional_constant(body.u16()?, tag::NAME_AND_TYPE, name)?;
                }
                "BootstrapMethods" => checker.check_bootstrap_methods(body)?,
                "NestHost" => {
                    let has_members = class.attribute(class.attributes, "NestMembers").is_some();
                    ensure!(
                        checker,
                        !has_members,
                        "Conflicting NestMembers and NestHost attributes"
                    );
                    checker.constant(body.u16()?, tag::CLASS, name)?;
                }
                "NestMembers" => checker.check_class_list(name, body)?,
                "PermittedSubclasses" => {
                    ensure!(
                        checker,
                        !class.access.contains(Access::FINAL),
                        "PermittedSubclasses attribute on a final class"
                    );
                    checker.check_class_list(name, body)?;
                }
                "Record" => checker.check_record(body)?,
                _ => return checker.check_common(name, body),
            }
            Ok(Seen::Single)
        })
    }

    fn check_inner_classes(&self, table: &[u8]) -> Check {
        let mut seen = FxHashSet::with_capacity_and_hasher(table.len() / 8, Default::default());
        for row @ [inner, outer, name, access] in rows(table) {
            self.constant(inner, tag::CLASS, "an inner class")?;
            if outer != 0 {
                self.plain_class(outer, "outer class")?;
            }
            self.optional_constant(name, tag::UTF8, "an inner class name")?;
            ensure!(self, inner != outer, "Class is both outer and inner class");
            self.check_class_flags(Access::from_bits_retain(access))?;
            ensure!(
                self,
                seen.insert(row) || self.major < 49,
                "Duplicate entry in InnerClasses attribute"
            );
        }
        Ok(())
    }

    fn check_bootstrap_methods(&self, body: &mut Reader) -> Check {
        for _ in 0..body.u16()? {
            let BootstrapMethod { handle, arguments } = BootstrapMethod::read(body)?;
            self.constant(handle, tag::METHOD_HANDLE, "a bootstrap method")?;
            for argument in arguments {
                let loadable = self.pool.loadable_type(argument).is_some();
                ensure!(
                    self,
                    loadable,
                    "Invalid constant pool index {argument} for a bootstrap argument"
                );
            }
        }
        Ok(())
    }

    fn check_record(&mut self, body: &mut Reader<'a>) -> Check {
        for component in RecordComponent::read_all(body)? {
            self.check_field_signature(component.name, component.descriptor)?;
            self.check_each(component.attributes, |checker, name, body| match name {
                "Synthetic" | "Deprecated" => Ok(Seen::Ignored),
                _ => checker.check_common(name, body),
            })?;
        }
        Ok(())
    }
}
