//! JNI's direct buffers.

use runtime::{Handle, Thread, Throws, class, field, method, vm};

pub(super) fn new(cx: &mut Thread, address: i64, capacity: i64) -> Throws<Handle> {
    const CLASS: &str = "java/nio/DirectByteBuffer";
    match vm().options.java_version {
        17 => method!(CLASS, "<init>", "(JI)V")
            .construct(cx, &[address.into(), (capacity as i32).into()]),
        _ => method!(CLASS, "<init>", "(JJ)V").construct(cx, &[address.into(), capacity.into()]),
    }
}

pub(crate) fn direct_buffer_over<T>(cx: &mut Thread, memory: &'static [T]) -> Throws<Handle> {
    new(cx, memory.as_ptr() as i64, size_of_val(memory) as i64)
}

fn direct(cx: &Thread, buffer: Option<Handle>) -> Option<runtime::Object<'_>> {
    Some(cx.get(buffer?))
        .filter(|buffer| class!("sun/nio/ch/DirectBuffer").includes(buffer.class()))
}

pub(super) fn address(cx: &mut Thread, buffer: Option<Handle>) -> i64 {
    direct(cx, buffer).map_or(0, |buffer| {
        buffer.get(field!("java/nio/Buffer", "address", i64))
    })
}

pub(super) fn capacity(cx: &mut Thread, buffer: Option<Handle>) -> i64 {
    direct(cx, buffer).map_or(-1, |buffer| {
        buffer
            .get(field!("java/nio/Buffer", "capacity", i32))
            .into()
    })
}
