//! JNI's strings. C code always gets a copy.

use std::borrow::Cow;
use std::ops::Range;

use classfile::text;
use runtime::{Handle, Object, Thread, Throws, exception};

use super::convert::{Copied, Pointer, Text};
use super::env::Env;
use super::references::Reference;

pub(super) fn length(string: Object<'_>) -> usize {
    let (bytes, is_utf16) = string.content();
    bytes.len() >> u8::from(is_utf16)
}

fn units(string: Object<'_>, range: Range<usize>) -> Vec<u16> {
    match string.content() {
        (bytes, true) => bytes.as_chunks().0[range]
            .iter()
            .map(|unit| u16::from_ne_bytes(*unit))
            .collect(),
        (bytes, false) => bytes[range].iter().map(|&byte| byte.into()).collect(),
    }
}

fn modified_utf8(string: Object<'_>) -> Cow<'_, [u8]> {
    match string.content() {
        (bytes, false) if bytes.is_ascii() && !bytes.contains(&0) => bytes.into(),
        _ => text::modified_of_utf16(&string.to_utf16()).into(),
    }
}

pub(super) fn utf_length(cx: &mut Thread, string: Handle) -> usize {
    modified_utf8(cx.get(string)).len()
}

pub(super) fn new(cx: &mut Thread, units: Pointer<u16>, length: i32) -> Throws<Handle> {
    let length =
        usize::try_from(length).map_err(|_| cx.throw(exception::NEGATIVE_ARRAY_SIZE, length))?;
    cx.new_string_utf16(units.read(length))
}

pub(super) fn new_utf(cx: &mut Thread, text: Text) -> Throws<Option<Handle>> {
    let new = |bytes: &[u8]| match bytes.is_ascii() {
        true => cx.new_string_of(bytes, false),
        false => cx.new_string_utf16(&text::utf16_of_modified(bytes)),
    };
    text.bytes().map(new).transpose()
}

pub(super) fn chars(cx: &mut Thread, string: Handle, is_copy: Pointer<u8>) -> Throws<usize> {
    Copied::of(&cx.get(string).to_utf16(), is_copy).address(cx)
}

pub(super) fn utf_chars(cx: &mut Thread, string: Handle, is_copy: Pointer<u8>) -> Throws<usize> {
    Copied::of(&modified_utf8(cx.get(string)), is_copy).address(cx)
}

pub(super) extern "C" fn release(_: Env, _string: Reference, copy: Pointer<u8>) {
    copy.release();
}

fn checked_units(cx: &mut Thread, string: Handle, start: i32, count: i32) -> Throws<Vec<u16>> {
    let range = start as usize..(start as usize).wrapping_add(count as usize);
    if start < 0 || count < 0 || range.end > length(cx.get(string)) {
        return Err(cx.throw_plain("java/lang/StringIndexOutOfBoundsException"));
    }
    Ok(units(cx.get(string), range))
}

pub(super) fn region(
    cx: &mut Thread,
    string: Handle,
    start: i32,
    count: i32,
    to: Pointer<u16>,
) -> Throws<()> {
    to.write(&checked_units(cx, string, start, count)?);
    Ok(())
}

/// Terminates the text as HotSpot does, which libraries rely on.
pub(super) fn utf_region(
    cx: &mut Thread,
    string: Handle,
    start: i32,
    count: i32,
    to: Pointer<u8>,
) -> Throws<()> {
    let mut bytes = text::modified_of_utf16(&checked_units(cx, string, start, count)?);
    if to.address() != 0 {
        bytes.push(0);
        to.write(&bytes);
    }
    Ok(())
}
