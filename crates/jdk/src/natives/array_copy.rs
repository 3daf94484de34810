//! `System.arraycopy`.

use classfile::BasicType;
use runtime::{Arguments, Class, Handle, Thread, Thrown, Throws, exception};

/// Declines whatever must throw. After a failed store check, the native copies the same elements again.
pub(super) fn leaf<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (source, target) = (a.object(cx, 0)?, a.object(cx, 2)?);
    target.copy_elements(a.size(3)?, source, a.size(1)?, a.size(4)?)?;
    Some(0)
}

/// The whole method, with HotSpot's messages.
pub(super) fn native(
    cx: &mut Thread,
    source: Handle,
    from: i32,
    target: Handle,
    to: i32,
    count: i32,
) -> Throws<()> {
    let (source_class, target_class) = (cx.class_of(source), cx.class_of(target));
    for (role, class) in [("source", source_class), ("destination", target_class)] {
        if !class.is_array() {
            return Err(fail(
                cx,
                exception::ARRAY_STORE,
                format!("{role} type {class} is not an array"),
            ));
        }
    }
    if source_class.element_type() != target_class.element_type() {
        let (source, target) = (element_name(source_class), element_name(target_class));
        return Err(fail(
            cx,
            exception::ARRAY_STORE,
            format!("type mismatch: can not copy {source}[] into {target}[]"),
        ));
    }
    let ends = [
        ("source", from, cx.get(source).length()),
        ("destination", to, cx.get(target).length()),
    ];
    if let Some(message) = bounds_fault(element_name(source_class), ends, count) {
        return Err(fail(cx, exception::ARRAY_INDEX, message));
    }
    let (from, to, count) = (from as usize, to as usize, count as usize);
    let (source, target) = (cx.get(source), cx.get(target));
    if target.copy_elements(to, source, from, count).is_some() {
        return Ok(());
    }
    let [held, wanted] =
        [source_class, target_class].map(|class| class.component().expect("an array"));
    let message = if wanted.is_subtype_of(held) {
        format!(
            "element type mismatch: can not cast one of the elements of {held}[] to the type of the \
             destination array, {wanted}"
        )
    } else {
        format!("type mismatch: can not copy {held}[] into {wanted}[]")
    };
    Err(fail(cx, exception::ARRAY_STORE, message))
}

/// `ends` holds the role, first index and length of each array.
fn bounds_fault(element: &str, ends: [(&str, i32, usize); 2], count: i32) -> Option<String> {
    if let Some((role, index, length)) = ends.iter().find(|(_, index, _)| *index < 0) {
        return Some(format!(
            "{role} index {index} out of bounds for {element}[{length}]"
        ));
    }
    let Ok(count) = usize::try_from(count) else {
        return Some(format!("length {count} is negative"));
    };
    let (role, index, length) = ends
        .iter()
        .find(|(_, index, length)| *index as usize + count > *length)?;
    Some(format!(
        "last {role} index {} out of bounds for {element}[{length}]",
        *index as usize + count
    ))
}

fn element_name(array: &Class) -> &'static str {
    array
        .element_type()
        .filter(|element| *element != BasicType::Reference)
        .map_or("object array", BasicType::name)
}

fn fail(cx: &mut Thread, class: &str, message: String) -> Thrown {
    cx.throw(class, format_args!("arraycopy: {message}"))
}
