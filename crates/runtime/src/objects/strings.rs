//! `java.lang.String` objects, and the table of interned ones.
//!
//! Equal string literals are the same object, in whichever classes they stand (JVMS 5.1). So resolving
//! a literal looks its text up in one table, which `String.intern` shares. The table is weak: a string
//! that nothing else holds is dropped from it.
//!
//! Invariant, shared with the class library: a string is stored as Latin-1 whenever it can be.

use std::borrow::Cow;
use std::hash::BuildHasher;

use classfile::{BasicType, text};
use hashbrown::HashTable;
use heap::{Collection, Ref};
use rustc_hash::FxBuildHasher;

use super::global::RootTable;
use crate::{Handle, KnownField, Object, Thread, Throws, class, vm};

static VALUE: KnownField<Ref> = KnownField::new("java/lang/String", "value");
static IS_UTF16: KnownField<bool> = KnownField::new("java/lang/String", "coder");

#[derive(Default)]
pub(crate) struct StringTable {
    pub(crate) roots: RootTable,
    /// Each root's hash, by index.
    hashes: Vec<u64>,
    index: HashTable<u32>,
}

impl StringTable {
    pub(crate) fn retain(&mut self, collection: Collection, forward: &dyn Fn(Ref) -> Option<Ref>) {
        let mut dead = Vec::new();
        self.roots
            .forward(collection, forward, |root| dead.push(root));
        for root in dead {
            self.index
                .find_entry(self.hashes[root as usize], |other| *other == root)
                .expect("indexed")
                .remove();
            self.roots.remove(root);
        }
    }

    fn find<'a>(&self, _cx: &'a Thread, content: (&[u8], bool)) -> Option<Object<'a>> {
        let string = |root: &u32| {
            // SAFETY: the collector keeps the table current, and cannot run while the thread is borrowed.
            unsafe { Object::from_ref(self.roots.slot(*root).get()) }.expect("a live string")
        };
        self.index
            .find(FxBuildHasher.hash_one(content), |root| {
                string(root).content() == content
            })
            .map(string)
    }

    fn insert(&mut self, string: Object<'_>) {
        let root = self.roots.insert(string.to_ref());
        self.hashes
            .resize(self.hashes.len().max(root as usize + 1), 0);
        self.hashes[root as usize] = FxBuildHasher.hash_one(string.content());
        self.index
            .insert_unique(self.hashes[root as usize], root, |root| {
                self.hashes[*root as usize]
            });
    }
}

impl<'a> Object<'a> {
    /// A string's bytes, and whether they are UTF-16 rather than Latin-1.
    #[inline]
    pub fn content(self) -> (&'a [u8], bool) {
        (
            self.reference(&VALUE).map_or(&[], Object::elements),
            self.get(&IS_UTF16),
        )
    }

    /// A string's UTF-16 code units.
    pub fn to_utf16(self) -> Vec<u16> {
        match self.content() {
            (bytes, true) => bytes
                .as_chunks()
                .0
                .iter()
                .map(|unit| u16::from_ne_bytes(*unit))
                .collect(),
            (bytes, false) => bytes.iter().map(|&byte| byte.into()).collect(),
        }
    }

    /// A string's text, in the form that names from class files have.
    pub fn to_name(self) -> String {
        match self.content() {
            (bytes, false) => bytes.iter().map(|&byte| char::from(byte)).collect(),
            _ => text::name_of_utf16(&self.to_utf16()),
        }
    }
}

fn compact(units: &[u16]) -> (Cow<'static, [u8]>, bool) {
    match units.iter().map(|&unit| u8::try_from(unit)).collect() {
        Ok(latin1) => (Cow::Owned(latin1), false),
        Err(_) => (
            units.iter().flat_map(|unit| unit.to_ne_bytes()).collect(),
            true,
        ),
    }
}

/// What [`Object::content`] gives for a string with this text.
pub fn string_content(text: &str) -> (Cow<'_, [u8]>, bool) {
    if text.is_ascii() {
        (text.as_bytes().into(), false)
    } else {
        compact(&text::utf16_of_name(text))
    }
}

impl Thread {
    pub fn new_string(&mut self, text: &str) -> Throws<Handle> {
        let (bytes, is_utf16) = string_content(text);
        self.new_string_of(&bytes, is_utf16)
    }

    pub fn new_string_utf16(&mut self, units: &[u16]) -> Throws<Handle> {
        let (bytes, is_utf16) = compact(units);
        self.new_string_of(&bytes, is_utf16)
    }

    /// A string with the given [`Object::content`].
    pub fn new_string_of(&mut self, bytes: &[u8], is_utf16: bool) -> Throws<Handle> {
        self.scope_returning(|cx| {
            let value = cx.new_array_of(bytes)?;
            cx.new_string_around(value, is_utf16)
        })
    }

    /// A string whose content is the `byte[]` `value`, which it takes over.
    pub fn new_string_around(&mut self, value: Handle, is_utf16: bool) -> Throws<Handle> {
        let class = class!("java/lang/String").get(self)?;
        let string = self.allocate_instance(class)?;
        self.write(string, &VALUE, value);
        self.get(string).set(&IS_UTF16, is_utf16);
        Ok(string)
    }

    /// A string with the given [`Object::content`], if the TLAB has room.
    #[inline]
    pub fn string_in_tlab(&self, bytes: &[u8], is_utf16: bool) -> Option<Object<'_>> {
        let value = self.bytes_in_tlab(bytes.len())?;
        let string = self.instance_in_tlab(class!("java/lang/String").loaded()?)?;
        value.write_elements(0, bytes);
        string.set(&IS_UTF16, is_utf16);
        string.set_reference(&VALUE, Some(value));
        Some(string)
    }

    /// A zeroed `byte[]`, if the TLAB has room.
    #[inline]
    pub fn bytes_in_tlab(&self, length: usize) -> Option<Object<'_>> {
        self.array_in_tlab(vm().primitive(BasicType::Byte).existing_array()?, length)
    }

    /// `String.intern`.
    pub fn intern<'a>(&'a self, string: Object<'a>) -> Object<'a> {
        let mut table = vm().strings.lock();
        table.find(self, string.content()).unwrap_or_else(|| {
            table.insert(string);
            string
        })
    }

    /// The interned string with this text.
    pub fn interned(&mut self, text: &str) -> Throws<Handle> {
        self.interned_of(string_content(text))
    }

    /// The interned string for a `CONSTANT_Utf8` entry's bytes.
    pub(crate) fn literal(&mut self, modified_utf8: &[u8]) -> Throws<Handle> {
        if modified_utf8.is_ascii() {
            return self.interned_of((modified_utf8.into(), false));
        }
        self.interned_of(compact(&text::utf16_of_modified(modified_utf8)))
    }

    fn interned_of(&mut self, (bytes, is_utf16): (Cow<'_, [u8]>, bool)) -> Throws<Handle> {
        if let Some(string) = vm().strings.lock().find(self, (&bytes, is_utf16)) {
            return Ok(self.handle(string));
        }
        let string = self.new_string_of(&bytes, is_utf16)?;
        Ok(self.handle(self.intern(self.get(string))))
    }
}

#[cfg(test)]
mod tests {
    use super::string_content;

    #[test]
    fn text_is_latin_1_unless_one_character_is_beyond_it() {
        assert_eq!(string_content("caf\u{e9}"), (b"caf\xe9".into(), false));
        let units = [0x61u16, 0x100].map(u16::to_ne_bytes);
        assert_eq!(
            string_content("a\u{100}"),
            (units.as_flattened().into(), true)
        );
    }
}
