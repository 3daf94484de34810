//! Casting, making objects and arrays whose class is known only at run time, and the hint to spin.

use classfile::BasicType;
use runtime::{Arguments, Class, Object, Thread};

use super::{DONE, reference};
use crate::natives::lang::is_cloneable;
use crate::table::leaves;

leaves! {
    "java/lang/Object" {
        "clone": "()Ljava/lang/Object;" => clone,
    }
    "java/lang/Thread" {
        // Its bytecode does nothing, and would let the optimizer move loads out of a loop that spins.
        "onSpinWait": "()V" => |_, _| {
            std::hint::spin_loop();
            DONE
        },
    }
    "java/lang/Class" {
        "cast": "(Ljava/lang/Object;)Ljava/lang/Object;" => |cx, a| {
            let class = Class::of_mirror(a.object(cx, 0)?);
            let Some(object) = a.object(cx, 1) else { return Some(0) };
            if object.class().is_subtype_of(class) { reference(object) } else { None }
        },
    }
    "java/util/Arrays" {
        "copyOf": "([Ljava/lang/Object;ILjava/lang/Class;)[Ljava/lang/Object;" => |cx, a| {
            copy_of(cx, a.object(cx, 0)?, 0, a.size(1)?, a.object(cx, 2)?)
        },
        "copyOfRange": "([Ljava/lang/Object;IILjava/lang/Class;)[Ljava/lang/Object;" => |cx, a| {
            copy_of(cx, a.object(cx, 0)?, a.size(1)?, a.size(2)?, a.object(cx, 3)?)
        },
    }
    "java/lang/reflect/Array" {
        "newArray": "(Ljava/lang/Class;I)Ljava/lang/Object;" => |cx, a| {
            new_array(cx, a.object(cx, 0)?, a.size(1)?)
        },
    }
    "jdk/internal/misc/Unsafe" {
        "allocateUninitializedArray0": "(Ljava/lang/Class;I)Ljava/lang/Object;" => |cx, a| {
            new_array(cx, a.object(cx, 1)?, a.size(2)?)
        },
    }
}

fn clone<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let original = a.object(cx, 0)?;
    let copy = match original.class() {
        class if class.is_array() => cx.array_in_tlab(class, original.length())?,
        class if is_cloneable(class) && !class.has_finalizer() => cx.instance_in_tlab(class)?,
        _ => return None,
    };
    copy.copy_from(original);
    reference(copy)
}

fn new_array(cx: &Thread, component: Object<'_>, length: usize) -> Option<u64> {
    reference(cx.array_in_tlab(Class::of_mirror(component).existing_array()?, length)?)
}

/// Declines when an element fails the store check. `end` may lie beyond the original's.
fn copy_of(
    cx: &Thread,
    original: Object<'_>,
    start: usize,
    end: usize,
    mirror: Object<'_>,
) -> Option<u64> {
    let (class, count) = (
        Class::of_mirror(mirror),
        end.min(original.length()).checked_sub(start)?,
    );
    if class.element_type() != Some(BasicType::Reference) {
        return None;
    }
    let copy = cx.array_in_tlab(class, end - start)?;
    copy.copy_elements(0, original, start, count)?;
    reference(copy)
}
