//! JNI's strings. C code always gets a copy, from `malloc`.

use std::borrow::Cow;
use std::ops::Range;

use classfile::text;
use runtime::{Handle, Object, Thread, Throws, exception};

use super::convert::{Pointer, Text};

pub(super) fn length(string: Object<'_>) -> usize {
    let (bytes, is_utf16) = string.content();
    bytes.len() >> u8::from(is_utf16)
}

fn units(string: Object<'_>, range: Range<usize>) -> Vec<u16> {
    match string.content() {
        (bytes, true) => bytes.as_chunks().0[range].iter().map(|unit| u16::from_ne_bytes(*unit)).collect(),
        (bytes, false) => bytes[range].iter().map(|&byte| byte.into()).collect(),
    }
}

pub(super) fn modified_utf8(string: Object<'_>) -> Cow<'_, [u8]> {
    match string.content() {
        (bytes, false) if bytes.is_ascii() && !bytes.contains(&0) => bytes.into(),
        _ => text::modified_of_utf16(&string.to_utf16()).into(),
    }
}

pub(super) fn new(cx: &mut Thread, units: Pointer<u16>, length: i32) -> Throws<Handle> {
    let length = usize::try_from(length).map_err(|_| cx.throw(exception::NEGATIVE_ARRAY_SIZE, length))?;
    cx.new_string_utf16(units.read(length))
}

pub(super) fn new_utf(cx: &mut Thread, text: Text) -> Throws<Option<Handle>> {
    let new = |bytes: &[u8]| match bytes.is_ascii() {
        true => cx.new_string_of(bytes, false),
        false => cx.new_string_utf16(&text::utf16_of_modified(bytes)),
    };
    text.bytes().map(new).transpose()
}

/// A copy of `elements` with a zero after it, for `free`; 0 if there is no memory.
pub(super) fn copy_out<T: Copy + Default>(elements: &[T]) -> usize {
    // SAFETY: the block has room for the elements and one more.
    unsafe {
        let copy = libc::malloc(size_of_val(elements) + size_of::<T>()).cast::<T>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(elements.as_ptr(), elements.len());
            copy.add(elements.len()).write(T::default());
        }
        copy as usize
    }
}

/// Frees what [`copy_out`] made.
pub(super) extern "C" fn release(_env: usize, _object: usize, copy: usize) {
    // SAFETY: C code releases each copy once.
    unsafe { libc::free(copy as _) }
}

pub(super) fn check_allocated(cx: &mut Thread, copy: usize) -> Throws<usize> {
    if copy == 0 { Err(cx.throw_out_of_memory("no native memory for a JNI copy")) } else { Ok(copy) }
}

pub(super) fn chars(cx: &mut Thread, string: Handle, is_copy: Pointer<u8>) -> Throws<usize> {
    is_copy.set(1);
    let copy = copy_out(&cx.get(string).to_utf16());
    check_allocated(cx, copy)
}

pub(super) fn utf_chars(cx: &mut Thread, string: Handle, is_copy: Pointer<u8>) -> Throws<usize> {
    is_copy.set(1);
    let copy = copy_out(&modified_utf8(cx.get(string)));
    check_allocated(cx, copy)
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
