//! The small, hot natives of `java.lang.Class`.

use runtime::{Arguments, Class, Thread};

use super::class::access_flags;
use crate::table::leaves;

leaves! {
    "java/lang/Class" {
        "isInstance" => |cx, a| {
            let class = class(cx, a, 0)?;
            Some(a.object(cx, 1).is_some_and(|object| object.class().is_subtype_of(class)).into())
        },
        "isAssignableFrom" => |cx, a| Some(class(cx, a, 1)?.is_subtype_of(class(cx, a, 0)?).into()),
        "isInterface" => |cx, a| Some(class(cx, a, 0)?.is_interface().into()),
        "isArray" => |cx, a| Some(class(cx, a, 0)?.is_array().into()),
        "isPrimitive" => |cx, a| Some(class(cx, a, 0)?.is_primitive().into()),
        "isHidden" => |cx, a| Some(class(cx, a, 0)?.is_hidden().into()),
        "getModifiers" => |cx, a| Some(class(cx, a, 0)?.modifiers().bits().into()),
        "getSuperclass" => |cx, a| {
            let class = class(cx, a, 0)?;
            let superclass = if class.is_interface() { None } else { class.superclass };
            Some(superclass.map_or(0, |superclass| superclass.mirror_root().get().bits().into()))
        },
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => |cx, a| Some(access_flags(class(cx, a, 0)?).into()),
    }
}

#[inline(always)]
fn class(cx: &Thread, arguments: Arguments<'_>, index: usize) -> Option<&'static Class> {
    arguments.object(cx, index).map(Class::of_mirror)
}
