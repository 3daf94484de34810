//! Stack traces: turning a throwable's backtrace into `StackTraceElement`s.

use classfile::null_pointer_message;
use runtime::{Backtrace, Handle, Location, Thread, Throws, class, exception, field};

use crate::reflect::{class_name, fill};
use crate::table::natives;

const ELEMENT: &str = "java/lang/StackTraceElement";

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |cx: &mut Thread, this: Handle| cx.fill_in_stack_trace(this).map(|()| this),
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => |cx: &mut Thread, this: Handle| {
            if crate::config().plain_null_messages {
                return None;
            }
            let origin = Backtrace::of(cx.get(this))?.origin()?;
            null_pointer_message(origin.pool().file(), &origin.body?.member, origin.pc)
        },
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements": "([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V" =>
            |cx: &mut Thread, elements: Handle, throwable: Handle| {
                backtrace_of(cx, throwable).map(|backtrace| fill_elements(cx, elements, backtrace))
            },
        "initStackTraceElements" => fill_elements,
    }
}

fn backtrace_of(cx: &Thread, throwable: Handle) -> Option<Handle> {
    cx.read(throwable, field!("java/lang/Throwable", "backtrace"))
}

fn fill_elements(cx: &mut Thread, elements: Handle, backtrace: Handle) -> Throws<()> {
    // SAFETY: the natives above are private to `Throwable`, which passes its own backtrace.
    let backtrace = unsafe { Backtrace::from_object(cx.get(backtrace)) };
    let frames: Vec<_> = backtrace.locations().collect();
    if frames.len() != cx.get(elements).length() {
        return Err(cx.throw_plain("java/lang/IndexOutOfBoundsException"));
    }
    frames
        .into_iter()
        .enumerate()
        .try_for_each(|(index, frame)| {
            cx.scope(|cx| {
                let element = cx
                    .get(elements)
                    .element(index)
                    .map(|element| cx.handle(element));
                let element = element.ok_or_else(|| cx.throw_plain(exception::NULL_POINTER))?;
                fill_element(cx, element, frame)
            })
        })
}

pub(super) fn fill_element(cx: &mut Thread, element: Handle, frame: Location) -> Throws<()> {
    let class = frame.method.class();
    let loader = class.loader.handle(cx);
    let interned =
        |cx: &mut Thread, text: Option<&str>| text.map(|text| cx.interned(text)).transpose();
    fill!(cx, element: ELEMENT {
        "declaringClassObject": class.mirror(cx),
        "declaringClass": class_name(cx, class)?,
        "methodName": cx.interned(frame.method.name)?,
        "fileName": interned(cx, frame.pool().file().source_file())?,
        "classLoaderName": loader.and_then(|loader| cx.read(loader, field!("java/lang/ClassLoader", "name"))),
        "moduleName": interned(cx, class.module.name.as_deref())?,
        "moduleVersion": interned(cx, class.module.version.get().map(String::as_str))?,
    });
    let line = if frame.method.is_native() {
        -2
    } else {
        frame.line().map_or(-1, i32::from)
    };
    cx.get(element)
        .set(field!(ELEMENT, "lineNumber", i32), line);
    Ok(())
}

/// Keeps the classes of another thread's frames loaded until the present scope ends.
pub(crate) fn keep_loaded(cx: &Thread, frames: &[Location]) {
    for class in frames.iter().map(|frame| frame.method.class()) {
        if !class.arena.is_permanent() {
            class.mirror(cx);
        }
    }
}

/// A `StackTraceElement[]`. The caller [keeps](keep_loaded) the frames' classes loaded.
pub(crate) fn stack_trace_elements(cx: &mut Thread, frames: &[Location]) -> Throws<Handle> {
    let class = class!(ELEMENT).get(cx)?;
    cx.new_reference_array(class, frames, |cx, frame| {
        let element = cx.new_instance(class)?;
        fill_element(cx, element, *frame).map(|()| element)
    })
}
