//! The rest of `Unsafe`: layout, classes and parking.

use std::time::Duration;

use runtime::{Class, Handle, Thread, Throws, exception, vm};

use super::{class_loader, nothing, thread};
use crate::platform::process;
use crate::table::natives;
use crate::{jni, reflect};

natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives" => nothing,
        "objectFieldOffset0" => |cx: &mut Thread, _: Handle, field: Handle| offset_of(cx, field, false),
        "staticFieldOffset0" => |cx: &mut Thread, _: Handle, field: Handle| offset_of(cx, field, true),
        "staticFieldBase0" => |cx: &mut Thread, _: Handle, field: Handle| {
            offset_of(cx, field, true).map(|_| reflect::field_of(cx, field).class())
        },
        "objectFieldOffset1" => |cx: &mut Thread, _: Handle, class: &'static Class, name: String| {
            let field = class.field_named(&name);
            field.map(|field| i64::from(field.offset)).ok_or_else(|| cx.throw(exception::INTERNAL, name))
        },
        "arrayBaseOffset0" => |cx: &mut Thread, _: Handle, class: &'static Class| {
            element_size(cx, class).map(|_| heap::ELEMENTS_OFFSET as i32)
        },
        "arrayIndexScale0" => |cx: &mut Thread, _: Handle, class: &'static Class| element_size(cx, class),
        "shouldBeInitialized0" => |_: &mut Thread, _: Handle, class: &'static Class| !class.is_initialized(),
        "ensureClassInitialized0" => |cx: &mut Thread, _: Handle, class: &'static Class| class.initialize(cx),
        "allocateInstance" => |cx: &mut Thread, _: Handle, class| jni::allocate(cx, class),
        "defineClass0" => |cx: &mut Thread, _: Handle, name, array, offset, length, loader, domain| {
            class_loader::define_from_array(cx, loader, name, array, offset, length, domain, None)
        },
        "throwException" => |cx: &mut Thread, _: Handle, throwable: Handle| -> Throws<()> {
            Err(cx.throw_object(throwable))
        },
        "park" => park,
        "unpark" => |cx: &mut Thread, _: Handle, thread: Option<Handle>| thread::unpark(cx, thread),
        "getLoadAverage0" => |cx: &mut Thread, _: Handle, array: Handle, count: i32| {
            process::load_averages().map_or(-1, |loads| {
                cx.get(array).write_elements(0, &loads[..count as usize]);
                count
            })
        },
    }
}

fn offset_of(cx: &mut Thread, field: Handle, is_static: bool) -> Throws<i64> {
    let field = reflect::field_of(cx, field);
    if field.is_static() == is_static {
        Ok(field.offset.into())
    } else {
        Err(cx.throw_plain(exception::ILLEGAL_ARGUMENT))
    }
}

fn element_size(cx: &mut Thread, class: &Class) -> Throws<i32> {
    let size = class.element_type().map(|element| element.size() as i32);
    size.ok_or_else(|| {
        cx.throw(
            exception::ILLEGAL_ARGUMENT,
            format_args!("{class} is not an array class"),
        )
    })
}

/// `time` is a deadline in milliseconds since 1970, or else nanoseconds, of which 0 means for ever.
fn park(cx: &mut Thread, _: Handle, is_deadline: bool, time: i64) {
    let positive = time.max(0) as u64;
    let timeout = if is_deadline {
        Some(Duration::from_millis(positive).saturating_sub(vm().wall_clock()))
    } else if time != 0 {
        Some(Duration::from_nanos(positive))
    } else {
        None
    };
    cx.park(timeout);
}
