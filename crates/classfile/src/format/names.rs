//! The syntax of names (JVMS 4.2) and descriptors (JVMS 4.3).

use super::{Check, Checker, ensure};
use crate::descriptor;
use crate::pool::tag;

/// What a `Utf8` constant is used as. Each constant is checked once in each role.
#[derive(Clone, Copy)]
pub(super) enum Role {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl<'a> Checker<'a> {
    #[inline]
    pub(super) fn text(&mut self, index: u16, role: Role) -> Check<&'a str> {
        let what = [
            "class name",
            "field name",
            "method name",
            "field signature",
            "method signature",
        ][role as usize];
        self.constant(index, tag::UTF8, what)?;
        let (text, bit) = (self.pool.utf8(index), 1 << role as u8);
        if self.legal[usize::from(index)] & bit == 0 {
            ensure!(
                self,
                Syntax {
                    old: self.major < 49
                }
                .allows(text, role),
                "Illegal {what} \"{text}\""
            );
            self.legal[usize::from(index)] |= bit;
        }
        Ok(text)
    }

    pub(super) fn check_field_signature(&mut self, name: u16, descriptor: u16) -> Check {
        self.text(name, Role::FieldName)?;
        self.text(descriptor, Role::FieldDescriptor).map(drop)
    }

    pub(super) fn check_method_signature(
        &mut self,
        name: u16,
        descriptor: u16,
    ) -> Check<(&'a str, &'a str)> {
        let (name, descriptor) = (
            self.text(name, Role::MethodName)?,
            self.text(descriptor, Role::MethodDescriptor)?,
        );
        let legal = match name {
            "<clinit>" if self.major >= 51 => descriptor == "()V",
            "<clinit>" | "<init>" => descriptor::return_type(descriptor) == "V",
            _ => true,
        };
        ensure!(
            self,
            legal,
            "Method \"{name}\" has illegal signature \"{descriptor}\""
        );
        Ok((name, descriptor))
    }
}

#[derive(Clone, Copy)]
struct Syntax {
    /// Before version 49, names are Java identifiers. Any character of several bytes passes for a letter.
    old: bool,
}

impl Syntax {
    fn allows(self, text: &str, role: Role) -> bool {
        let text = text.as_bytes();
        match role {
            Role::ClassName if !text.starts_with(b"[") => self.is_class_name(text),
            Role::ClassName | Role::FieldDescriptor => {
                self.skip_type(text).is_some_and(<[u8]>::is_empty)
            }
            Role::FieldName => self.is_simple_name(text),
            Role::MethodName => {
                matches!(text, b"<init>" | b"<clinit>")
                    || self.is_simple_name(text)
                        && !text.iter().any(|byte| matches!(byte, b'<' | b'>'))
            }
            Role::MethodDescriptor => self.skip_parameters(text).is_some_and(|result| {
                result == b"V" || self.skip_type(result).is_some_and(<[u8]>::is_empty)
            }),
        }
    }

    /// Whether the text is not empty and could be a name, but for any slashes.
    fn has_legal_characters(self, text: &[u8]) -> bool {
        if self.old {
            let legal = |byte: &u8| {
                byte.is_ascii_alphanumeric() || matches!(byte, 0 | b'_' | b'$' | b'/' | 0x80..)
            };
            text.first().is_some_and(|first| !first.is_ascii_digit()) && text.iter().all(legal)
        } else {
            // Without an early exit the loop is vectorised.
            !text.is_empty()
                && !text.iter().fold(false, |found, byte| {
                    found | matches!(byte, b'.' | b';' | b'[')
                })
        }
    }

    fn is_simple_name(self, text: &[u8]) -> bool {
        self.has_legal_characters(text) && !text.contains(&b'/')
    }

    fn is_class_name(self, text: &[u8]) -> bool {
        self.has_legal_characters(text)
            && !text.starts_with(b"/")
            && !text.ends_with(b"/")
            && !text
                .iter()
                .zip(&text[1..])
                .fold(false, |found, (&a, &b)| found | (a == b'/') & (b == b'/'))
    }

    /// What follows the field descriptor that `text` starts with.
    fn skip_type(self, text: &[u8]) -> Option<&[u8]> {
        let dimensions = text
            .iter()
            .position(|&byte| byte != b'[')
            .filter(|&count| count <= 255)?;
        match &text[dimensions..] {
            [
                b'Z' | b'B' | b'C' | b'S' | b'I' | b'J' | b'F' | b'D',
                rest @ ..,
            ] => Some(rest),
            [b'L', rest @ ..] => {
                let end = rest.iter().position(|&byte| byte == b';')?;
                self.is_class_name(&rest[..end]).then(|| &rest[end + 1..])
            }
            _ => None,
        }
    }

    fn skip_parameters(self, text: &[u8]) -> Option<&[u8]> {
        let mut rest = text.strip_prefix(b"(")?;
        while !rest.starts_with(b")") {
            rest = self.skip_type(rest)?;
        }
        Some(&rest[1..])
    }
}
