//! Attributes (JVMS 4.7): finding them by name, and typed readers for those that the VM needs.
//!
//! An attribute newer than its class file's version means nothing and is not checked, so the readers
//! on [`ClassFile`] skip it.

use classfile_parser::attribute_info as parser;

use crate::reader::{Reader, Truncated, counted_rows, rows};
use crate::{Access, ClassFile, Code, ConstantPool, Member};

/// A table of attributes, each known to lie inside it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attributes<'a>(&'a [u8]);

#[inline]
fn read_attribute<'a>(reader: &mut Reader<'a>) -> Result<(u16, &'a [u8]), Truncated> {
    let (name, length) = (reader.u16()?, reader.u32()?);
    Ok((name, reader.take(length as usize)?))
}

impl<'a> Attributes<'a> {
    #[inline]
    pub(crate) fn read(reader: &mut Reader<'a>) -> Result<Self, Truncated> {
        let count = reader.u16()?;
        let start = *reader;
        for _ in 0..count {
            read_attribute(reader)?;
        }
        Ok(Self(reader.since(start)))
    }

    /// Where the table lies, which tells it from every other, even if it is empty.
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    /// Each attribute's name index and body.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (u16, &'a [u8])> + use<'a> {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || read_attribute(&mut reader).ok())
    }

    /// The bodies of all the attributes called `name`.
    #[inline]
    pub(crate) fn find_all(
        &self,
        pool: &ConstantPool,
        name: &str,
    ) -> impl Iterator<Item = &'a [u8]> {
        self.iter()
            .filter(move |&(index, _)| pool.try_utf8(index) == Some(name))
            .map(|(_, body)| body)
    }

    #[inline]
    pub fn find(&self, pool: &ConstantPool, name: &str) -> Option<&'a [u8]> {
        self.find_all(pool, name).next()
    }

    /// The descriptors of the `RuntimeVisibleAnnotations`, up to the first malformed one.
    pub fn annotation_types<'p>(
        &self,
        pool: &'p ConstantPool,
    ) -> impl Iterator<Item = &'p str> + use<'a, 'p> {
        let mut reader = Reader::new(
            self.find(pool, "RuntimeVisibleAnnotations")
                .unwrap_or_default(),
        );
        (0..reader.u16().unwrap_or(0)).map_while(move |_| {
            let descriptor = pool.try_utf8(reader.u16().ok()?)?;
            skip_element_pairs(&mut reader).ok().map(|()| descriptor)
        })
    }
}

/// Skips an annotation's elements without recursion, since they may nest to any depth.
fn skip_element_pairs(reader: &mut Reader) -> Result<(), Truncated> {
    let mut open: smallvec::SmallVec<[(u16, bool); 4]> = smallvec::smallvec![(reader.u16()?, true)];
    while let Some((left, named)) = open.pop() {
        if left == 0 {
            continue;
        }
        open.push((left - 1, named));
        reader.take(if named { 2 } else { 0 })?;
        match (reader.u8()?, reader.u16()?) {
            (b'[', length) => open.push((length, false)),
            (b'@', _) => open.push((reader.u16()?, true)),
            (b'e', _) => drop(reader.u16()?),
            _ => {}
        }
    }
    Ok(())
}

/// The first class-file version in which an attribute has a meaning.
pub(crate) fn first_version(attribute: &str) -> u16 {
    match attribute {
        "Signature" | "EnclosingMethod" | "LocalVariableTypeTable" | "AnnotationDefault" => 49,
        _ if attribute.starts_with("Runtime") => 49,
        "StackMapTable" => 50,
        "BootstrapMethods" => 51,
        "NestHost" | "NestMembers" => 55,
        "Record" => 60,
        "PermittedSubclasses" => 61,
        _ => 0,
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: Vec<u16>,
}

/// A row of `InnerClasses`. `outer` and `name` are 0 when absent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access: Access,
}

/// `method` is a `NameAndType`, or 0 for a class declared in an initialiser.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EnclosingMethod {
    pub class: u16,
    pub method: u16,
}

#[derive(Debug, Clone, Copy)]
pub struct RecordComponent<'a> {
    pub name: u16,
    pub descriptor: u16,
    pub attributes: Attributes<'a>,
}

impl<'a> RecordComponent<'a> {
    pub(crate) fn read_all(reader: &mut Reader<'a>) -> Result<Vec<Self>, Truncated> {
        let count = reader.u16()?;
        let mut read = || {
            Ok(Self {
                name: reader.u16()?,
                descriptor: reader.u16()?,
                attributes: Attributes::read(reader)?,
            })
        };
        (0..count).map(|_| read()).collect()
    }
}

/// A row of `MethodParameters`. `name` is 0 when absent, and is left for reflection to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct MethodParameter {
    pub name: u16,
    pub access: Access,
}

impl BootstrapMethod {
    pub(crate) fn read(reader: &mut Reader) -> Result<Self, Truncated> {
        Ok(Self {
            handle: reader.u16()?,
            arguments: rows(reader.table(2)?).map(|[index]| index).collect(),
        })
    }
}

fn indices(body: &[u8]) -> Vec<u16> {
    counted_rows(body).map(|[index]| index).collect()
}

impl<'a> ClassFile<'a> {
    /// An attribute of this class or of one of its parts, if this version defines it.
    pub fn attribute(&self, attributes: Attributes<'a>, name: &str) -> Option<&'a [u8]> {
        let body = attributes.find(&self.pool, name)?;
        if self.major < first_version(name) {
            return None;
        }
        Some(body)
    }

    pub(crate) fn bootstrap_table(&self) -> &[u32] {
        self.bootstrap_methods.get_or_init(|| {
            let mut reader = Reader::new(
                self.attribute(self.attributes, "BootstrapMethods")
                    .unwrap_or_default(),
            );
            let count = reader.u16().unwrap_or(0);
            let mut skip_entry = || {
                let offset = reader.rest.as_ptr().addr() - self.bytes.as_ptr().addr();
                reader
                    .u16()
                    .and_then(|_handle| reader.table(2))
                    .map(|_| offset as u32)
            };
            (0..count).map_while(|_| skip_entry().ok()).collect()
        })
    }

    pub fn bootstrap_method(&self, index: u16) -> BootstrapMethod {
        let entry = &self.bytes[self.bootstrap_table()[usize::from(index)] as usize..];
        BootstrapMethod::read(&mut Reader::new(entry))
            .expect("the entry was read when the table was made")
    }

    pub fn source_file(&self) -> Option<&str> {
        self.pool.try_utf8(
            Reader::new(self.attribute(self.attributes, "SourceFile")?)
                .u16()
                .ok()?,
        )
    }

    /// The class's generic signature.
    pub fn signature(&self) -> Option<&str> {
        self.signature_in(self.attributes)
    }

    /// The generic signature of the field, method or record component that has these attributes.
    pub fn signature_in(&self, attributes: Attributes<'a>) -> Option<&str> {
        self.pool.try_utf8(
            Reader::new(self.attribute(attributes, "Signature")?)
                .u16()
                .ok()?,
        )
    }

    pub fn nest_host(&self) -> Option<u16> {
        Reader::new(self.attribute(self.attributes, "NestHost")?)
            .u16()
            .ok()
    }

    pub fn nest_members(&self) -> Vec<u16> {
        self.attribute(self.attributes, "NestMembers")
            .map(indices)
            .unwrap_or_default()
    }

    /// `None` unless the class is sealed.
    pub fn permitted_subclasses(&self) -> Option<Vec<u16>> {
        self.attribute(self.attributes, "PermittedSubclasses")
            .map(indices)
    }

    pub fn inner_classes(&self) -> Vec<InnerClass> {
        counted_rows(
            self.attribute(self.attributes, "InnerClasses")
                .unwrap_or_default(),
        )
        .map(|[inner, outer, name, access]| InnerClass {
            inner,
            outer,
            name,
            access: Access::from_bits_retain(access),
        })
        .collect()
    }

    pub fn enclosing_method(&self) -> Option<EnclosingMethod> {
        let [class, method] = rows(self.attribute(self.attributes, "EnclosingMethod")?).next()?;
        Some(EnclosingMethod { class, method })
    }

    /// `None` unless the class has a `Record` attribute.
    pub fn record_components(&self) -> Option<Vec<RecordComponent<'a>>> {
        RecordComponent::read_all(&mut Reader::new(self.attribute(self.attributes, "Record")?)).ok()
    }
}

impl<'a> Member<'a> {
    #[inline]
    pub fn code(&self, pool: &ConstantPool) -> Option<Code<'a>> {
        Code::read(&mut Reader::new(self.attributes.find(pool, "Code")?)).ok()
    }

    /// A static field's initial value. On other fields the attribute means nothing.
    #[inline]
    pub fn constant_value(&self, pool: &ConstantPool) -> Option<u16> {
        if !self.is_static() {
            return None;
        }
        let body = self.attributes.find(pool, "ConstantValue")?;
        Reader::new(body).u16().ok()
    }

    /// The `Class` constants of a method's `throws` clause.
    pub fn exceptions(&self, pool: &ConstantPool) -> Vec<u16> {
        let body = self.attributes.find(pool, "Exceptions").unwrap_or_default();
        parser::exceptions_attribute_parser(body)
            .map(|(_, found)| found.exception_table)
            .unwrap_or_default()
    }

    /// `None` unless the method has a `MethodParameters` attribute.
    pub fn parameters(&self, pool: &ConstantPool) -> Option<Vec<MethodParameter>> {
        let body = self.attributes.find(pool, "MethodParameters")?;
        let (_, found) = parser::method_parameters_attribute_parser(body).ok()?;
        let convert = |row: parser::ParameterAttribute| MethodParameter {
            name: row.name_index,
            access: Access::from_bits_retain(row.access_flags),
        };
        Some(found.parameters.into_iter().map(convert).collect())
    }
}
