//! JNI's arrays. Objects move and cannot be pinned, so C code works on copies.
//!
//! The exception is a critical section. There C code gets the array itself, and no object moves until
//! the release.

use std::ops::Range;

use classfile::BasicType;
use runtime::{Class, Handle, Object, Primitive, Thread, Throws, exception, vm};

use super::convert::{Copied, Pointer};

const JNI_COMMIT: i32 = 1;
const JNI_ABORT: i32 = 2;

pub(super) fn new<T: Primitive>(cx: &mut Thread, length: i32) -> Throws<Handle> {
    cx.new_array(vm().primitive(T::TYPE), length)
}

pub(super) fn new_of_references(
    cx: &mut Thread,
    length: i32,
    component: &'static Class,
    filler: Option<Handle>,
) -> Throws<Handle> {
    component.element_class().initialize(cx)?;
    let array = cx.new_array(component, length)?;
    if let Some(filler) = filler {
        (0..length).try_for_each(|index| set_element(cx, array, index, Some(filler)))?;
    }
    Ok(array)
}

fn checked_index(cx: &mut Thread, array: Handle, index: i32) -> Throws<usize> {
    let length = cx.get(array).length();
    usize::try_from(index)
        .ok()
        .filter(|index| *index < length)
        .ok_or_else(|| {
            cx.throw(
                exception::ARRAY_INDEX,
                format_args!("Index {index} out of bounds for length {length}"),
            )
        })
}

pub(super) fn element(cx: &mut Thread, array: Handle, index: i32) -> Throws<Option<Handle>> {
    let index = checked_index(cx, array, index)?;
    Ok(cx
        .get(array)
        .element(index)
        .map(|element| cx.handle(element)))
}

pub(super) fn set_element(
    cx: &mut Thread,
    array: Handle,
    index: i32,
    value: Option<Handle>,
) -> Throws<()> {
    let index = checked_index(cx, array, index)?;
    let component = cx.class_of(array).component().expect("an array");
    if let Some(class) = value
        .map(|value| cx.class_of(value))
        .filter(|class| !class.is_subtype_of(component))
    {
        let dimensions = "[]".repeat(component.name.matches('[').count());
        let target = format!("{}[{index}]{dimensions}", component.element_class());
        return Err(cx.throw(
            exception::ARRAY_STORE,
            format_args!("type mismatch: can not store {class} to {target}"),
        ));
    }
    cx.get(array)
        .set_element(index, value.map(|value| cx.get(value)));
    Ok(())
}

/// The elements of a primitive array as bytes, which leaves no room for an invalid `bool`.
fn raw_bytes(array: Object<'_>) -> *mut [u8] {
    let element_type = array
        .class()
        .element_type()
        .filter(|element| *element != BasicType::Reference);
    let element_type = element_type.expect("JNI was given a primitive array");
    let start = array
        .elements_at(element_type, 0, 0)
        .expect("the array's own type");
    std::ptr::slice_from_raw_parts_mut(start as *mut u8, array.length() * element_type.size())
}

fn bytes(array: Object<'_>) -> &[u8] {
    // SAFETY: the array has these bytes.
    unsafe { &*raw_bytes(array) }
}

fn write_bytes(array: Object<'_>, start: usize, values: &[u8]) {
    let target = raw_bytes(array);
    assert!(start + values.len() <= target.len());
    // SAFETY: the range was checked, and holds no references.
    unsafe {
        target
            .cast::<u8>()
            .add(start)
            .copy_from(values.as_ptr(), values.len())
    }
}

/// The bytes of a range of elements.
fn checked_region(cx: &mut Thread, array: Handle, start: i32, count: i32) -> Throws<Range<usize>> {
    let (length, shift) = (cx.get(array).length(), cx.class_of(array).element_shift());
    let end = i64::from(start) + i64::from(count);
    if count < 0 {
        Err(cx.throw(
            exception::ARRAY_INDEX,
            format_args!("Length {count} is negative"),
        ))
    } else if start < 0 || end > length as i64 {
        let message = format_args!("Array region {start}..{end} out of bounds for length {length}");
        Err(cx.throw(exception::ARRAY_INDEX, message))
    } else {
        Ok((start as usize) << shift..(end as usize) << shift)
    }
}

pub(super) fn region(
    cx: &mut Thread,
    array: Handle,
    start: i32,
    count: i32,
    to: Pointer<u8>,
) -> Throws<()> {
    let range = checked_region(cx, array, start, count)?;
    to.write(&bytes(cx.get(array))[range]);
    Ok(())
}

pub(super) fn set_region(
    cx: &mut Thread,
    array: Handle,
    start: i32,
    count: i32,
    from: Pointer<u8>,
) -> Throws<()> {
    let range = checked_region(cx, array, start, count)?;
    write_bytes(cx.get(array), range.start, from.read(range.len()));
    Ok(())
}

pub(super) fn elements(cx: &mut Thread, array: Handle, is_copy: Pointer<u8>) -> Throws<usize> {
    Copied::of(bytes(cx.get(array)), is_copy).address(cx)
}

pub(super) fn release_elements(cx: &mut Thread, array: Handle, copy: Pointer<u8>, mode: i32) {
    let array = cx.get(array);
    if mode != JNI_ABORT {
        write_bytes(array, 0, copy.read(bytes(array).len()));
    }
    if mode != JNI_COMMIT {
        copy.release();
    }
}

pub(super) fn critical(cx: &mut Thread, array: Handle, is_copy: Pointer<u8>) -> usize {
    cx.enter_critical_section();
    is_copy.set(0);
    raw_bytes(cx.get(array)).cast::<u8>() as usize
}

pub(super) fn release_critical(cx: &mut Thread) {
    cx.leave_critical_section();
}
