//! The constant pool (JVMS 4.4), as an index into the class file's own bytes.
//!
//! Invariant: an entry's bytes lie wholly inside the file, and a `Utf8` entry is either valid UTF-8
//! where it lies or marked `DECODED`. The typed accessors panic on an entry of the wrong type, which
//! the format checks and the verifier rule out.

use byteorder::{BigEndian, ByteOrder};

use crate::reader::{Reader, i32_at, u16_at};
use crate::{FormatError, text};

pub(crate) mod tag {
    pub const UTF8: u8 = 1;
    pub const INTEGER: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub const FIELDREF: u8 = 9;
    pub const METHODREF: u8 = 10;
    pub const INTERFACE_METHODREF: u8 = 11;
    pub const NAME_AND_TYPE: u8 = 12;
    pub const METHOD_HANDLE: u8 = 15;
    pub const METHOD_TYPE: u8 = 16;
    pub const DYNAMIC: u8 = 17;
    pub const INVOKE_DYNAMIC: u8 = 18;
    pub const MODULE: u8 = 19;
    pub const PACKAGE: u8 = 20;
}
use tag::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Constant {
    /// Index 0, the slot after a long or double, or an index past the end.
    Unusable,
    Utf8,
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(u16),
    String(u16),
    Fieldref(u16, u16),
    Methodref(u16, u16),
    InterfaceMethodref(u16, u16),
    NameAndType(u16, u16),
    MethodHandle {
        kind: u8,
        reference: u16,
    },
    MethodType(u16),
    Dynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
    Module(u16),
    Package(u16),
}

/// A symbolic reference to a field or method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MemberRef<'a> {
    pub class: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
    pub is_interface: bool,
}

/// How many bytes follow the tag of an entry other than a `Utf8`. `None` for an unknown tag.
#[inline]
pub fn constant_size(tag: u8) -> Option<usize> {
    match tag {
        CLASS | STRING | METHOD_TYPE | MODULE | PACKAGE => Some(2),
        METHOD_HANDLE => Some(3),
        INTEGER | FLOAT | FIELDREF..=NAME_AND_TYPE | DYNAMIC | INVOKE_DYNAMIC => Some(4),
        LONG | DOUBLE => Some(8),
        _ => None,
    }
}

/// Marks the offset of a `Utf8` entry whose name is kept in `decoded`.
const DECODED: u32 = 1 << 31;

pub struct ConstantPool<'a> {
    bytes: &'a [u8],
    /// Where each entry's tag lies. Unusable entries point at the magic number, which is no tag.
    offsets: Box<[u32]>,
    /// Sorted by index.
    decoded: Vec<(u16, String)>,
    /// Where the last entry ends.
    end: usize,
}

impl<'a> ConstantPool<'a> {
    /// Reads the pool at `reader`, a cursor into the class file `bytes`.
    pub(crate) fn parse(bytes: &'a [u8], reader: &mut Reader<'a>) -> Result<Self, FormatError> {
        if bytes.len() >= DECODED as usize {
            return Err(FormatError::Malformed(
                "Class file is larger than 2 GB".into(),
            ));
        }
        let count = usize::from(reader.u16()?);
        if count == 0 {
            return Err(FormatError::Malformed(
                "Illegal constant pool size 0 in class file".into(),
            ));
        }
        let mut offsets = vec![0; count].into_boxed_slice();
        let mut decoded = Vec::new();
        let mut index = 1;
        while index < count {
            offsets[index] = (bytes.len() - reader.rest.len()) as u32;
            let size = match reader.u8()? {
                UTF8 => {
                    let raw = reader.table(1)?;
                    if !raw.is_ascii() && str::from_utf8(raw).is_err() {
                        offsets[index] |= DECODED;
                        decoded.push((
                            index as u16,
                            text::name_of_utf16(&text::utf16_of_modified(raw)),
                        ));
                    }
                    0
                }
                LONG | DOUBLE if index + 1 == count => {
                    let message = format!("Invalid constant pool entry {index} in class file");
                    return Err(FormatError::Malformed(message));
                }
                tag => constant_size(tag).ok_or_else(|| {
                    FormatError::Malformed(format!("Unknown constant tag {tag} in class file"))
                })?,
            };
            reader.take(size)?;
            index += 1 + size / 8;
        }
        Ok(Self {
            bytes,
            offsets,
            decoded,
            end: bytes.len() - reader.rest.len(),
        })
    }

    /// `constant_pool_count`: one more than the last index.
    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "entry 0 always exists")]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    #[inline]
    fn offset(&self, index: u16) -> usize {
        self.offsets
            .get(usize::from(index))
            .map_or(0, |offset| offset & !DECODED) as usize
    }

    /// The byte that starts the entry, if it is usable.
    #[inline]
    pub fn tag(&self, index: u16) -> u8 {
        self.bytes[self.offset(index)]
    }

    /// The first or second 16-bit field of an entry.
    #[inline]
    fn field(&self, index: u16, position: usize) -> u16 {
        u16_at(self.bytes, self.offset(index) + 1 + 2 * position)
    }

    // Most callers want one kind of entry, and then little of this is left.
    #[inline(always)]
    pub fn get(&self, index: u16) -> Constant {
        let offset = self.offset(index);
        let body = &self.bytes[offset + 1..];
        let (first, second) = (|| u16_at(body, 0), || u16_at(body, 2));
        match self.bytes[offset] {
            UTF8 => Constant::Utf8,
            INTEGER => Constant::Integer(i32_at(body, 0)),
            FLOAT => Constant::Float(BigEndian::read_f32(body)),
            LONG => Constant::Long(BigEndian::read_i64(body)),
            DOUBLE => Constant::Double(BigEndian::read_f64(body)),
            CLASS => Constant::Class(first()),
            STRING => Constant::String(first()),
            FIELDREF => Constant::Fieldref(first(), second()),
            METHODREF => Constant::Methodref(first(), second()),
            INTERFACE_METHODREF => Constant::InterfaceMethodref(first(), second()),
            NAME_AND_TYPE => Constant::NameAndType(first(), second()),
            METHOD_HANDLE => Constant::MethodHandle {
                kind: body[0],
                reference: u16_at(body, 1),
            },
            METHOD_TYPE => Constant::MethodType(first()),
            DYNAMIC => Constant::Dynamic {
                bootstrap: first(),
                name_and_type: second(),
            },
            INVOKE_DYNAMIC => Constant::InvokeDynamic {
                bootstrap: first(),
                name_and_type: second(),
            },
            MODULE => Constant::Module(first()),
            PACKAGE => Constant::Package(first()),
            _ => Constant::Unusable,
        }
    }

    /// The class file, with the `Class` entry at `index` pointing at a new, longer name.
    pub(crate) fn with_class_suffix(&self, index: u16, suffix: &str) -> Option<Vec<u8>> {
        /// After the magic number and the version.
        const COUNT_OFFSET: usize = 8;
        let name = [self.raw_utf8(self.field(index, 0))?, suffix.as_bytes()].concat();
        let length = u16::try_from(name.len()).ok()?.to_be_bytes();
        let count = u16::try_from(self.len() + 1).ok()?;
        let (front, back) = self.bytes.split_at(self.end);
        let mut bytes = [front, &[UTF8], &length, &name, back].concat();
        BigEndian::write_u16(&mut bytes[COUNT_OFFSET..], count);
        BigEndian::write_u16(&mut bytes[self.offset(index) + 1..], count - 1);
        Some(bytes)
    }

    /// Whether the entry is a `Utf8` with this ASCII text.
    #[inline]
    pub(crate) fn utf8_equals(&self, index: u16, text: &str) -> bool {
        self.raw_utf8(index) == Some(text.as_bytes())
    }

    #[inline]
    fn raw_utf8(&self, index: u16) -> Option<&'a [u8]> {
        match self.bytes[self.offset(index)..] {
            [UTF8, high, low, ref rest @ ..] => {
                rest.get(..usize::from(u16::from_be_bytes([high, low])))
            }
            _ => None,
        }
    }

    /// The entry's raw modified UTF-8.
    #[inline]
    pub fn utf8_bytes(&self, index: u16) -> &'a [u8] {
        self.raw_utf8(index).expect("the constant is a Utf8")
    }

    /// Like [`Self::utf8`], for an index that nothing has checked.
    #[inline]
    pub fn try_utf8(&self, index: u16) -> Option<&str> {
        let raw = self.raw_utf8(index)?;
        if self.offsets[usize::from(index)] & DECODED != 0 {
            return self.decoded_utf8(index);
        }
        // SAFETY: `parse` marked every Utf8 entry that is not valid UTF-8 as `DECODED`.
        Some(unsafe { str::from_utf8_unchecked(raw) })
    }

    #[cold]
    fn decoded_utf8(&self, index: u16) -> Option<&str> {
        let position = self
            .decoded
            .binary_search_by_key(&index, |entry| entry.0)
            .ok()?;
        Some(&self.decoded[position].1)
    }

    /// The entry as a [name](crate::text). Its address does not change when the pool moves.
    #[inline]
    pub fn utf8(&self, index: u16) -> &str {
        self.try_utf8(index).expect("the constant is a Utf8")
    }

    #[inline]
    pub fn class_name(&self, index: u16) -> &str {
        self.utf8(self.field(index, 0))
    }

    /// Like [`Self::class_name`], for an index that nothing has checked.
    #[inline]
    pub fn try_class_name(&self, index: u16) -> Option<&str> {
        if self.tag(index) == CLASS {
            self.try_utf8(self.field(index, 0))
        } else {
            None
        }
    }

    #[inline]
    pub fn name_and_type(&self, index: u16) -> (&str, &str) {
        (
            self.utf8(self.field(index, 0)),
            self.utf8(self.field(index, 1)),
        )
    }

    /// A `Fieldref`, `Methodref` or `InterfaceMethodref`.
    #[inline]
    pub fn member(&self, index: u16) -> MemberRef<'_> {
        let (name, descriptor) = self.name_and_type(self.field(index, 1));
        let is_interface = self.tag(index) == INTERFACE_METHODREF;
        MemberRef {
            class: self.field(index, 0),
            name,
            descriptor,
            is_interface,
        }
    }

    /// The descriptor of a member reference, a `Dynamic` or an `InvokeDynamic`.
    #[inline]
    pub fn descriptor(&self, index: u16) -> &str {
        self.utf8(self.descriptor_index(index))
    }

    /// The `Class` constant of a member reference.
    #[inline]
    pub(crate) fn class_index(&self, index: u16) -> u16 {
        self.field(index, 0)
    }

    #[inline]
    pub(crate) fn member_name(&self, index: u16) -> &str {
        self.utf8(self.field(self.field(index, 1), 0))
    }

    #[inline]
    pub(crate) fn descriptor_index(&self, index: u16) -> u16 {
        self.field(self.field(index, 1), 1)
    }

    /// The descriptor of a member reference, a call site or a loadable constant.
    #[inline]
    pub(crate) fn type_of(&self, index: u16) -> &str {
        self.loadable_type(index)
            .unwrap_or_else(|| self.descriptor(index))
    }

    /// The field descriptor of what `ldc` pushes for this entry, if it is loadable.
    #[inline]
    pub(crate) fn loadable_type(&self, index: u16) -> Option<&str> {
        Some(match self.tag(index) {
            INTEGER => "I",
            FLOAT => "F",
            LONG => "J",
            DOUBLE => "D",
            STRING => "Ljava/lang/String;",
            CLASS => "Ljava/lang/Class;",
            METHOD_HANDLE => "Ljava/lang/invoke/MethodHandle;",
            METHOD_TYPE => "Ljava/lang/invoke/MethodType;",
            DYNAMIC => self.descriptor(index),
            _ => return None,
        })
    }
}
