//! The natives that look on the stack for who is calling.

use runtime::{Annotation, Class, Location, Thread, class};

use crate::invoke;
use crate::reflect::mirrors;
use crate::table::natives;

natives! {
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
            if is_passed_over { None } else { class.loader.handle(cx) }
        }),
    }
}

/// Whether the frame only passes on a reflective or method-handle call, and so is nobody's caller.
pub(crate) fn is_plumbing(Location { method, .. }: Location) -> bool {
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
        if depth <= 2 || is_plumbing(frame) {
            return None;
        }
        Some(frame.method.class())
    })
}
