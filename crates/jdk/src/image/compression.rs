//! Undoes what `jlink --compress` does to the entries of an image.
//!
//! A compressed entry starts with a header that names the method. `zip` is a zlib stream.
//! `compact-cp` moves a class file's `Utf8` constants to the image's strings, where classes share them.

use libdeflater::Decompressor;

use super::{Image, big_endian, number_at};
use crate::files::MAX_CLASS_SIZE;

const HEADER_SIZE: usize = 29;
const SIZE_OFFSET: usize = 12;
const METHOD_OFFSET: usize = 20;

const UTF8: u8 = 1;
/// In place of a `Utf8` constant: the offset of a string.
const SHARED_TEXT: u8 = 23;
/// In place of a descriptor: the offsets of its outline, and of each class's package and simple name.
const SHARED_DESCRIPTOR: u8 = 25;

/// The content of a compressed entry; `None` if it is damaged.
pub(super) fn expand(image: &Image, stored: &[u8]) -> Option<Vec<u8>> {
    let (header, body) = stored.split_at_checked(HEADER_SIZE)?;
    match image.string_at(number_at(header, METHOD_OFFSET)?)? {
        b"zip" => {
            let size = usize::from_ne_bytes(*header[SIZE_OFFSET..].first_chunk()?);
            let mut content = vec![0; size.min(MAX_CLASS_SIZE as usize)];
            let length = Decompressor::new().zlib_decompress(body, &mut content);
            (length.ok()? == size).then_some(content)
        }
        b"compact-cp" => restore_constants(image, body),
        _ => None,
    }
}

fn restore_constants(image: &Image, mut rest: &[u8]) -> Option<Vec<u8>> {
    // The magic number, the version and `constant_pool_count`.
    let mut class = rest.split_off(..10)?.to_vec();
    let count = big_endian(&class[8..]);
    let mut index = 1;
    while index < count {
        let tag = *rest.split_off_first()?;
        match tag {
            UTF8 => {
                let length = big_endian(rest.split_off(..2)?);
                push_utf8(&mut class, rest.split_off(..length)?)?;
            }
            SHARED_TEXT => push_utf8(&mut class, take_string(image, &mut rest)?)?,
            SHARED_DESCRIPTOR => push_utf8(&mut class, &take_descriptor(image, &mut rest)?)?,
            _ => {
                let size = classfile::constant_size(tag)?;
                class.push(tag);
                class.extend(rest.split_off(..size)?);
                // A `long` or a `double` takes two indices.
                index += size / 8;
            }
        }
        index += 1;
    }
    class.extend(rest);
    Some(class)
}

fn push_utf8(class: &mut Vec<u8>, text: &[u8]) -> Option<()> {
    class.push(UTF8);
    class.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
    class.extend(text);
    Some(())
}

/// The outline of `(Ljava/lang/String;I)V` is `(L;I)V`.
fn take_descriptor(image: &Image, rest: &mut &[u8]) -> Option<Vec<u8>> {
    let outline = take_string(image, rest)?;
    let length = take_number(rest)?;
    let mut names = rest.split_off(..length)?;
    let mut descriptor = Vec::new();
    for &byte in outline {
        descriptor.push(byte);
        if byte == b'L' {
            let package = take_string(image, &mut names)?;
            if !package.is_empty() {
                descriptor.extend(package);
                descriptor.push(b'/');
            }
            descriptor.extend(take_string(image, &mut names)?);
        }
    }
    Some(descriptor)
}

fn take_string<'a>(image: &'a Image, rest: &mut &[u8]) -> Option<&'a [u8]> {
    image.string_at(take_number(rest)?)
}

/// A number has four bytes, unless its top bit is set. Then the next two bits say how many it has.
fn take_number(rest: &mut &[u8]) -> Option<usize> {
    let first = *rest.first()?;
    if first & 0x80 == 0 {
        return rest.split_off(..4).map(big_endian);
    }
    let length = usize::from(first >> 5 & 3).max(1);
    let value_bits = 8 * length - 3;
    Some(big_endian(rest.split_off(..length)?) & ((1 << value_bits) - 1))
}
