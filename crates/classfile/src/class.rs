//! The `ClassFile` structure (JVMS 4.1) and its fields and methods.
//!
//! Parsing only finds where each table lies. Nothing is copied, and members are decoded each time
//! they are walked.

use std::sync::OnceLock;

use crate::reader::{Reader, Truncated, rows};
use crate::{Attributes, ConstantPool};

pub(crate) const MAGIC: u32 = 0xCAFE_BABE;

bitflags::bitflags! {
    /// The access flags of a class, field or method, as written. Some bits have a meaning for each.
    #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
    pub struct Access: u16 {
        const PUBLIC = 0x0001;
        const PRIVATE = 0x0002;
        const PROTECTED = 0x0004;
        const STATIC = 0x0008;
        const FINAL = 0x0010;
        const SYNCHRONIZED = 0x0020;
        const SUPER = 0x0020;
        const VOLATILE = 0x0040;
        const BRIDGE = 0x0040;
        const TRANSIENT = 0x0080;
        const VARARGS = 0x0080;
        const NATIVE = 0x0100;
        const INTERFACE = 0x0200;
        const ABSTRACT = 0x0400;
        const STRICT = 0x0800;
        const SYNTHETIC = 0x1000;
        const ANNOTATION = 0x2000;
        const ENUM = 0x4000;
        const MODULE = 0x8000;
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    /// A `ClassFormatError`.
    #[error("{0}")]
    Malformed(String),
    /// An `UnsupportedClassVersionError`.
    #[error("{0}")]
    UnsupportedVersion(String),
}

impl From<Truncated> for FormatError {
    #[cold]
    fn from(_: Truncated) -> Self {
        Self::Malformed("Truncated class file".into())
    }
}

/// Reads the magic number, and returns the minor and major version.
pub(crate) fn read_version(reader: &mut Reader) -> Result<(u16, u16), FormatError> {
    match (reader.u32()?, reader.u16()?, reader.u16()?) {
        (MAGIC, minor, major) => Ok((minor, major)),
        (magic, ..) => Err(FormatError::Malformed(format!(
            "Incompatible magic value {magic} in class file"
        ))),
    }
}

pub struct ClassFile<'a> {
    pub bytes: &'a [u8],
    pub minor: u16,
    pub major: u16,
    pub pool: ConstantPool<'a>,
    pub access: Access,
    pub this_class: u16,
    pub super_class: u16,
    pub attributes: Attributes<'a>,
    interfaces: &'a [u8],
    fields: Members<'a>,
    methods: Members<'a>,
    /// Where in `bytes` each entry of `BootstrapMethods` lies.
    pub(crate) bootstrap_methods: OnceLock<Vec<u32>>,
}

impl<'a> ClassFile<'a> {
    /// Indexes a class file. Only its name can be relied on until [`Self::check_format`] has passed.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let malformed = |message| Err(FormatError::Malformed(message));
        let mut reader = Reader::new(bytes);
        let (minor, major) = read_version(&mut reader)?;
        let class = Self {
            bytes,
            minor,
            major,
            pool: ConstantPool::parse(bytes, &mut reader)?,
            access: Access::from_bits_retain(reader.u16()?),
            this_class: reader.u16()?,
            super_class: reader.u16()?,
            interfaces: reader.table(2)?,
            fields: Members::read(&mut reader)?,
            methods: Members::read(&mut reader)?,
            attributes: Attributes::read(&mut reader)?,
            bootstrap_methods: OnceLock::new(),
        };
        let Some(name) = class.pool.try_class_name(class.this_class) else {
            let index = class.this_class;
            return malformed(format!(
                "Invalid this class index {index} in constant pool in class file"
            ));
        };
        if !reader.rest.is_empty() {
            return malformed(format!("Extra bytes at the end of class file {name}"));
        }
        Ok(class)
    }

    #[inline]
    pub fn name(&self) -> &str {
        self.pool.class_name(self.this_class)
    }

    #[inline]
    pub fn super_name(&self) -> Option<&str> {
        self.pool.try_class_name(self.super_class)
    }

    /// The `Class` constants of the direct superinterfaces.
    #[inline]
    pub fn interfaces(&self) -> impl ExactSizeIterator<Item = u16> + use<'a> {
        rows(self.interfaces).map(|[index]| index)
    }

    #[inline]
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Member<'a>> + use<'a> {
        self.fields.clone()
    }

    /// The flags of `<clinit>` come without those that JVMS 4.6 says to ignore.
    #[inline]
    pub fn methods(&self) -> impl ExactSizeIterator<Item = Member<'a>> + use<'a, '_> {
        self.methods.clone().map(|mut method| {
            if self.pool.utf8_equals(method.name, "<clinit>") {
                method.access &= Access::STATIC | Access::STRICT;
                // Old class files need not say that it is static.
                if self.major < 51 {
                    method.access |= Access::STATIC;
                }
            }
            method
        })
    }

    /// A copy of the file in which `this_class`, and no other entry, has `suffix` added to its name.
    /// `None` if the constant pool has no room for that.
    pub fn with_name_suffix(&self, suffix: &str) -> Option<Vec<u8>> {
        self.pool.with_class_suffix(self.this_class, suffix)
    }
}

/// A `field_info` or a `method_info`.
#[derive(Debug, Clone, Copy)]
pub struct Member<'a> {
    pub access: Access,
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

impl<'a> Member<'a> {
    #[inline]
    fn read(reader: &mut Reader<'a>) -> Result<Self, Truncated> {
        Ok(Self {
            access: Access::from_bits_retain(reader.u16()?),
            name: reader.u16()?,
            descriptor: reader.u16()?,
            attributes: Attributes::read(reader)?,
        })
    }

    #[inline]
    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }
}

#[derive(Clone)]
struct Members<'a> {
    reader: Reader<'a>,
    left: u16,
}

impl<'a> Members<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self, Truncated> {
        let members = Self {
            left: reader.u16()?,
            reader: *reader,
        };
        for _ in 0..members.left {
            Member::read(reader)?;
        }
        Ok(members)
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Member<'a>;

    #[inline]
    fn next(&mut self) -> Option<Member<'a>> {
        self.left = self.left.checked_sub(1)?;
        Member::read(&mut self.reader).ok()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left.into(), Some(self.left.into()))
    }
}

impl ExactSizeIterator for Members<'_> {}
