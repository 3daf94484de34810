//! Stack traces, and the natives that look for a caller.

use classfile::null_pointer_message;
use runtime::{Annotation, Class, Frame, Handle, Thread, Throws, class, exception, field};

use super::members::fill;
use super::mirrors;
use crate::invoke;
use crate::table::natives;

const ELEMENT: &str = "java/lang/StackTraceElement";

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace" => |cx: &mut Thread, this: Handle| cx.fill_in_stack_trace(this).map(|()| this),
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage" => |cx: &mut Thread, this: Handle| {
            let Frame { method, pc } = Frame::origin(cx.get(backtrace_of(cx, this)?))?;
            let message = null_pointer_message(method.class().file(), &method.member, pc);
            message.filter(|_| !crate::config().plain_null_messages)
        },
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements": "([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V" =>
            |cx: &mut Thread, elements: Handle, throwable: Handle| {
                backtrace_of(cx, throwable).map(|backtrace| fill_elements(cx, elements, backtrace))
            },
        "initStackTraceElements" => fill_elements,
    }
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
    }
    "java/lang/SecurityManager" {
        "getClassContext" => |cx: &mut Thread| {
            let frames = cx.frames().into_iter().filter(|frame| !frame.method.is_native());
            let frames = frames.filter(|frame| !is_plumbing(*frame));
            mirrors(cx, &frames.map(|frame| frame.method.class()).collect::<Vec<_>>())
        },
    }
    "jdk/internal/misc/VM" {
        "latestUserDefinedLoader0" => |cx: &mut Thread| cx.find_frame(|frame| {
            let class = frame.method.class();
            let is_accessor = class!("jdk/internal/reflect/ConstructorAccessorImpl").includes(class);
            let is_passed_over = class.loader.is_platform(cx) || is_accessor || is_plumbing(frame);
            class.loader.handle(cx).filter(|_| !is_passed_over)
        }),
    }
}

fn backtrace_of(cx: &Thread, throwable: Handle) -> Option<Handle> {
    cx.read(throwable, field!("java/lang/Throwable", "backtrace"))
}

/// Whether the frame only passes on a reflective or method-handle call, and so is nobody's caller.
pub(crate) fn is_plumbing(Frame { method, .. }: Frame) -> bool {
    let class = method.class();
    method.name == "invoke" && class.name == "java/lang/reflect/Method"
        || class!("jdk/internal/reflect/MethodAccessorImpl").includes(class)
        || method.name == invoke::ENTRY
        || method.has(Annotation::LambdaFormCompiled)
}

fn caller_class(cx: &mut Thread) -> Option<&'static Class> {
    // The first two frames are this native's and that of the method that asks.
    let mut depth = 0;
    cx.find_frame(|frame| {
        depth += 1;
        (depth > 2 && !is_plumbing(frame)).then(|| frame.method.class())
    })
}

fn fill_elements(cx: &mut Thread, elements: Handle, backtrace: Handle) -> Throws<()> {
    let frames = Frame::of_backtrace(cx.get(backtrace));
    if frames.len() != cx.get(elements).length() {
        return Err(cx.throw_plain("java/lang/IndexOutOfBoundsException"));
    }
    frames.into_iter().enumerate().try_for_each(|(index, frame)| {
        cx.scope(|cx| {
            let element = cx.get(elements).element(index).map(|element| cx.handle(element));
            let element = element.ok_or_else(|| cx.throw_plain(exception::NULL_POINTER))?;
            fill_element(cx, element, frame)
        })
    })
}

pub(super) fn fill_element(cx: &mut Thread, element: Handle, frame: Frame) -> Throws<()> {
    let class = frame.method.class();
    let loader = class.loader.handle(cx);
    let interned = |cx: &mut Thread, text: Option<&str>| text.map(|text| cx.interned(text)).transpose();
    fill!(cx, element: ELEMENT {
        "declaringClassObject": cx.mirror(class),
        "declaringClass": super::class::name(cx, class)?,
        "methodName": cx.interned(frame.method.name)?,
        "fileName": interned(cx, class.file().source_file())?,
        "classLoaderName": loader.and_then(|loader| cx.read(loader, field!("java/lang/ClassLoader", "name"))),
        "moduleName": interned(cx, class.module.name.as_deref())?,
        "moduleVersion": interned(cx, class.module.version.get().map(String::as_str))?,
    });
    let line = if frame.method.is_native() { -2 } else { frame.line().map_or(-1, i32::from) };
    cx.get(element).set(field!(ELEMENT, "lineNumber", i32), line);
    Ok(())
}

/// A `StackTraceElement[]`. The caller keeps the frames' classes loaded.
pub(crate) fn stack_trace_elements(cx: &mut Thread, frames: &[Frame]) -> Throws<Handle> {
    let class = class!(ELEMENT).get(cx)?;
    cx.new_reference_array(class, frames, |cx, frame| {
        let element = cx.new_instance(class)?;
        fill_element(cx, element, *frame).map(|()| element)
    })
}
