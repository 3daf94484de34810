//! A constant pool under construction. Each method returns an index, the same for equal constants.

use rustc_hash::FxHashMap;

use super::put;
use crate::pool::tag;
use crate::text;

#[derive(Default)]
pub struct PoolWriter {
    bytes: Vec<u8>,
    /// The last index in use.
    last: usize,
    indices: FxHashMap<Vec<u8>, u16>,
    /// The descriptors of member references and loadable constants, for their stack effects.
    types: FxHashMap<u16, String>,
    /// Something in the class did not fit its field.
    pub(super) overflowed: bool,
}

impl PoolWriter {
    pub(super) fn narrow(&mut self, value: usize) -> u16 {
        self.overflowed |= value > u16::MAX.into();
        value as u16
    }

    pub(super) fn type_of(&self, index: u16) -> &str {
        self.types
            .get(&index)
            .map_or("Ljava/lang/Object;", String::as_str)
    }

    pub(super) fn write(&mut self, out: &mut Vec<u8>) {
        put(out, &[self.narrow(self.last + 1)]);
        out.extend(&self.bytes);
    }

    fn add(&mut self, tag: u8, body: &[u8]) -> u16 {
        *self
            .indices
            .entry([&[tag], body].concat())
            .or_insert_with_key(|entry| {
                let index = self.last + 1;
                self.bytes.extend(entry);
                self.last += if matches!(tag, tag::LONG | tag::DOUBLE) {
                    2
                } else {
                    1
                };
                index as u16
            })
    }

    fn add_typed(&mut self, tag: u8, body: &[u8], descriptor: &str) -> u16 {
        let index = self.add(tag, body);
        self.types
            .entry(index)
            .or_insert_with(|| descriptor.to_owned());
        index
    }

    fn add_text(&mut self, tag: u8, text: &str) -> u16 {
        let text = self.utf8(text);
        self.add(tag, &text.to_be_bytes())
    }

    fn add_member(&mut self, tag: u8, class: &str, name: &str, descriptor: &str) -> u16 {
        let name_and_type = [self.utf8(name), self.utf8(descriptor)].map(u16::to_be_bytes);
        let body = [
            self.class(class),
            self.add(tag::NAME_AND_TYPE, name_and_type.as_flattened()),
        ];
        self.add_typed(tag, body.map(u16::to_be_bytes).as_flattened(), descriptor)
    }

    /// `text` is a [name](crate::text), here and in the other methods.
    pub fn utf8(&mut self, text: &str) -> u16 {
        let encoded;
        let bytes = if text.is_ascii() && !text.contains('\0') {
            text.as_bytes()
        } else {
            encoded = text::modified_of_utf16(&text::utf16_of_name(text));
            &encoded
        };
        let length = self.narrow(bytes.len());
        self.add(tag::UTF8, &[&length.to_be_bytes(), bytes].concat())
    }

    pub fn integer(&mut self, value: i32) -> u16 {
        self.add(tag::INTEGER, &value.to_be_bytes())
    }

    pub fn float(&mut self, value: f32) -> u16 {
        self.add(tag::FLOAT, &value.to_be_bytes())
    }

    pub fn long(&mut self, value: i64) -> u16 {
        self.add_typed(tag::LONG, &value.to_be_bytes(), "J")
    }

    pub fn double(&mut self, value: f64) -> u16 {
        self.add_typed(tag::DOUBLE, &value.to_be_bytes(), "D")
    }

    pub fn class(&mut self, name: &str) -> u16 {
        self.add_text(tag::CLASS, name)
    }

    pub fn string(&mut self, text: &str) -> u16 {
        self.add_text(tag::STRING, text)
    }

    pub fn method_type(&mut self, descriptor: &str) -> u16 {
        self.add_text(tag::METHOD_TYPE, descriptor)
    }

    pub fn field(&mut self, class: &str, name: &str, descriptor: &str) -> u16 {
        self.add_member(tag::FIELDREF, class, name, descriptor)
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str, is_interface: bool) -> u16 {
        let tag = if is_interface {
            tag::INTERFACE_METHODREF
        } else {
            tag::METHODREF
        };
        self.add_member(tag, class, name, descriptor)
    }
}
