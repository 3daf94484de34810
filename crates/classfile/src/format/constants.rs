//! Checks of the constant pool (JVMS 4.4): first that entries refer to entries of the right type,
//! then, with the pool's accessors now safe, that what they say makes sense.

use super::names::Role;
use super::{Check, Checker, ensure};
use crate::Constant;
use crate::pool::tag;

impl Checker<'_> {
    pub(super) fn check_constants(&mut self) -> Check {
        let mut indices = 1..self.pool.len() as u16;
        indices
            .clone()
            .try_for_each(|index| self.check_references(index))?;
        indices.try_for_each(|index| self.check_meaning(index))
    }

    fn check_references(&self, index: u16) -> Check {
        let own_tag = self.pool.tag(index);
        let first_version = match own_tag {
            tag::METHOD_HANDLE | tag::METHOD_TYPE | tag::INVOKE_DYNAMIC => 51,
            tag::DYNAMIC => 55,
            _ => 0,
        };
        ensure!(
            self,
            self.major >= first_version,
            "Class file version does not support constant tag {own_tag}"
        );
        let refers = |target, tag| self.constant(target, tag, "a constant");
        match self.pool.get(index) {
            Constant::Utf8 => {
                ensure!(
                    self,
                    is_modified_utf8(self.pool.utf8_bytes(index), self.major),
                    "Illegal UTF8 string in constant pool"
                );
                Ok(())
            }
            Constant::Class(text) | Constant::String(text) | Constant::MethodType(text) => {
                refers(text, tag::UTF8)
            }
            Constant::NameAndType(name, descriptor) => {
                refers(name, tag::UTF8).and(refers(descriptor, tag::UTF8))
            }
            Constant::Fieldref(class, member)
            | Constant::Methodref(class, member)
            | Constant::InterfaceMethodref(class, member) => {
                refers(class, tag::CLASS).and(refers(member, tag::NAME_AND_TYPE))
            }
            Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => {
                refers(name_and_type, tag::NAME_AND_TYPE)
            }
            Constant::MethodHandle { kind, reference } => match (kind, self.pool.tag(reference)) {
                (1..=4, _) => refers(reference, tag::FIELDREF),
                (6 | 7, tag::INTERFACE_METHODREF) if self.major >= 52 => Ok(()),
                (5..=8, _) => refers(reference, tag::METHODREF),
                (9, _) => refers(reference, tag::INTERFACE_METHODREF),
                _ => Err(self.malformed(format_args!(
                    "Bad method handle kind at constant pool index {index}"
                ))),
            },
            Constant::Module(_) | Constant::Package(_) => {
                Err(self.malformed(format_args!("Unknown constant tag {own_tag}")))
            }
            _ => Ok(()),
        }
    }

    fn check_meaning(&mut self, index: u16) -> Check {
        let pool = self.pool;
        let constant = pool.get(index);
        match constant {
            Constant::Class(name) => drop(self.text(name, Role::ClassName)?),
            Constant::MethodType(descriptor) => {
                self.text(descriptor, Role::MethodDescriptor)?;
            }
            Constant::NameAndType(name, descriptor) if pool.utf8(descriptor).starts_with('(') => {
                self.check_method_signature(name, descriptor)?;
            }
            Constant::NameAndType(name, descriptor) => {
                self.check_field_signature(name, descriptor)?
            }
            Constant::Fieldref(..) | Constant::Dynamic { .. } => {
                self.text(pool.descriptor_index(index), Role::FieldDescriptor)?;
            }
            Constant::Methodref(..)
            | Constant::InterfaceMethodref(..)
            | Constant::InvokeDynamic { .. } => {
                self.text(pool.descriptor_index(index), Role::MethodDescriptor)?;
                let legal =
                    pool.tag(index) != tag::METHODREF || pool.member_name(index) != "<clinit>";
                ensure!(
                    self,
                    legal,
                    "Bad method name at constant pool index {index}"
                );
            }
            Constant::MethodHandle {
                kind: kind @ 5..=8,
                reference,
            } => {
                let constructs = pool.member_name(reference) == "<init>";
                ensure!(
                    self,
                    constructs == (kind == 8),
                    "Bad method name at constant pool index {reference}"
                );
            }
            _ => {}
        }
        if let Constant::Dynamic { bootstrap, .. } | Constant::InvokeDynamic { bootstrap, .. } =
            constant
        {
            let count = self.class.bootstrap_table().len();
            ensure!(
                self,
                usize::from(bootstrap) < count,
                "Missing bootstrap method {bootstrap}"
            );
        }
        Ok(())
    }
}

/// Up to version 47 a character may take more bytes than it needs.
fn is_modified_utf8(mut bytes: &[u8], major: u16) -> bool {
    if bytes
        .iter()
        .fold(true, |plain, &byte| plain & (byte as i8 > 0))
    {
        return true;
    }
    loop {
        bytes = match bytes {
            [] => return true,
            [1..0x80, rest @ ..]
            | [0xC0, 0x80, rest @ ..]
            | [0xC2..0xE0, 0x80..0xC0, rest @ ..]
            | [0xE0, 0xA0..0xC0, 0x80..0xC0, rest @ ..]
            | [0xE1..0xF0, 0x80..0xC0, 0x80..0xC0, rest @ ..] => rest,
            [0xC0 | 0xC1, 0x80..0xC0, rest @ ..] | [0xE0, 0x80..0xA0, 0x80..0xC0, rest @ ..]
                if major <= 47 =>
            {
                rest
            }
            _ => return false,
        };
    }
}
