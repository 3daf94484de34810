//! The annotations of a redefined class, for reflection.
//!
//! The class library gets an annotation as the bytes of its attribute, and looks its constants up by
//! index, perhaps much later. A `Method` object from before a redefinition must still find its own.
//! So the indices of the class's first file keep their meaning, and the annotations of later files
//! are renumbered: their constants are listed after the first file's.

use classfile::{Attributes, ClassFile, Member};
use runtime::{Class, RuntimeConstantPool};
use rustc_hash::FxHashMap;

use super::equivalence::is_same_constant;
use super::versions::read_history;

const ON_DECLARATION: &str = "RuntimeVisibleAnnotations";
const ON_PARAMETERS: &str = "RuntimeVisibleParameterAnnotations";
const ON_TYPES: &str = "RuntimeVisibleTypeAnnotations";
const DEFAULT: &str = "AnnotationDefault";
const ATTRIBUTES: [&str; 4] = [ON_DECLARATION, ON_PARAMETERS, ON_TYPES, DEFAULT];

type Constant = (&'static RuntimeConstantPool, u16);

#[derive(Default)]
pub(super) struct Annotations {
    /// By the address of a table of attributes in the first file, and the name of one. `None` if the
    /// latest file has removed it.
    latest: FxHashMap<(usize, &'static str), Option<Vec<u8>>>,
    later_constants: Vec<Constant>,
}

/// The tables of the class, its fields, its record components and its `methods`.
fn tables<'a>(
    file: &ClassFile<'a>,
    methods: impl Iterator<Item = Member<'a>>,
) -> impl Iterator<Item = Attributes<'a>> {
    let components = file.record_components().into_iter().flatten();
    let members = file.fields().chain(methods);
    std::iter::once(file.attributes)
        .chain(components.map(|component| component.attributes))
        .chain(members.map(|member| member.attributes))
}

impl Annotations {
    /// Takes those of `pool`'s file, whose `methods` are in the order of the class's own.
    pub fn update(&mut self, pool: &'static RuntimeConstantPool, methods: &[Member<'static>]) {
        let (first, latest) = (pool.class().file(), pool.file());
        let pairs = tables(first, first.methods()).zip(tables(latest, methods.iter().copied()));
        self.latest.clear();
        for (old, new) in pairs {
            for name in ATTRIBUTES {
                let body = latest.attribute(new, name);
                // Annotations are not checked when a class is loaded. A malformed one counts as absent.
                let body = body.and_then(|body| self.renumber(pool, name, body));
                if body.as_deref() != first.attribute(old, name) {
                    self.latest.insert((old.address(), name), body);
                }
            }
        }
    }

    fn renumber(
        &mut self,
        pool: &'static RuntimeConstantPool,
        name: &str,
        body: &[u8],
    ) -> Option<Vec<u8>> {
        let mut renumbered = body.to_vec();
        for offset in constants_in(name, body)? {
            let index = u16::from_be_bytes([body[offset], body[offset + 1]]);
            let index = self.lasting_index(pool, index)?;
            renumbered[offset..offset + 2].copy_from_slice(&index.to_be_bytes());
        }
        Some(renumbered)
    }

    fn lasting_index(&mut self, pool: &'static RuntimeConstantPool, index: u16) -> Option<u16> {
        let is_it = |(other, other_index): &Constant| {
            is_same_constant((pool.file(), index), (other.file(), *other_index))
        };
        let first = pool.class().pool();
        if usize::from(index) < first.len() && is_it(&(first, index)) {
            return Some(index);
        }
        let position = self
            .later_constants
            .iter()
            .position(is_it)
            .unwrap_or_else(|| {
                self.later_constants.push((pool, index));
                self.later_constants.len() - 1
            });
        u16::try_from(first.len() + position).ok()
    }
}

/// See [`jdk::Extension::annotations`].
pub(crate) fn latest(class: &Class, attributes: Attributes, name: &str) -> Option<Option<Vec<u8>>> {
    read_history(class, |history| {
        let name = ATTRIBUTES.into_iter().find(|known| *known == name)?;
        let key = (attributes.address(), name);
        history.annotations.latest.get(&key).cloned()
    })
}

/// See [`jdk::Extension::later_constant`].
pub(crate) fn later_constant(class: &Class, index: u16) -> Option<Constant> {
    let position = usize::from(index).checked_sub(class.pool().len())?;
    read_history(class, |history| {
        history.annotations.later_constants.get(position).copied()
    })
}

/// The offsets of the constants' indices in an attribute (JVMS 4.7.16 to 4.7.22), unless it is malformed.
fn constants_in(name: &str, body: &[u8]) -> Option<Vec<usize>> {
    let mut reader = Reader {
        body,
        offset: 0,
        constants: Vec::new(),
    };
    match name {
        DEFAULT => reader.value(0)?,
        ON_PARAMETERS => (0..reader.byte()?).try_for_each(|_| reader.annotations(false))?,
        _ => reader.annotations(name == ON_TYPES)?,
    }
    Some(reader.constants)
}

/// Far beyond what a compiler writes, and well within the native stack.
const DEEPEST_VALUE: usize = 200;

struct Reader<'a> {
    body: &'a [u8],
    offset: usize,
    constants: Vec<usize>,
}

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.offset += 1;
        self.body.get(self.offset - 1).copied()
    }

    fn count(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes([self.byte()?, self.byte()?]))
    }

    fn constant(&mut self) -> Option<()> {
        self.constants.push(self.offset);
        self.count().map(drop)
    }

    fn annotations(&mut self, are_on_types: bool) -> Option<()> {
        for _ in 0..self.count()? {
            if are_on_types {
                self.skip_target()?;
            }
            self.annotation(0)?;
        }
        Some(())
    }

    /// Which type in a declaration is meant, and which part of that type.
    fn skip_target(&mut self) -> Option<()> {
        self.offset += match self.byte()? {
            0x13..=0x15 => 0,
            0x00 | 0x01 | 0x16 => 1,
            0x10..=0x12 | 0x17 => 2,
            _ => return None,
        };
        self.offset += 2 * usize::from(self.byte()?);
        Some(())
    }

    fn annotation(&mut self, depth: usize) -> Option<()> {
        self.constant()?;
        for _ in 0..self.count()? {
            self.constant()?;
            self.value(depth)?;
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        match self.byte()? {
            _ if depth > DEEPEST_VALUE => None,
            b'@' => self.annotation(depth + 1),
            b'[' => (0..self.count()?).try_for_each(|_| self.value(depth + 1)),
            b'e' => self.constant().and(self.constant()),
            _ => self.constant(),
        }
    }
}
