//! One Java value in a few characters, read straight from memory.

use std::fmt::Write;

use classfile::dump::escaped;
use classfile::{BasicType, descriptor, text};
use interpreter::SlotView;
use runtime::{Class, Field, Object, Thread, Value};

use crate::tables;

/// How much of a string is shown among other values.
pub const BRIEF_TEXT: usize = 32;

/// A value, with the declared type that tells a `boolean` or a `char` from an `int`.
#[derive(Clone, Copy)]
pub struct Datum<'a>(pub SlotView<'a>, pub BasicType);

impl<'a> Datum<'a> {
    pub fn of(cx: &'a Thread, value: Value, declared: BasicType) -> Datum<'a> {
        let view = match value {
            Value::Void => SlotView::Unusable,
            Value::Int(value) => SlotView::Int(value),
            Value::Long(value) => SlotView::Long(value),
            Value::Float(value) => SlotView::Float(value),
            Value::Double(value) => SlotView::Double(value),
            Value::Reference(handle) => SlotView::Reference(handle.map(|handle| cx.get(handle))),
        };
        Datum(view, declared)
    }

    /// `holder` is an instance, or for a static field the class's mirror.
    pub fn field(cx: &'a Thread, holder: Object<'_>, field: &Field) -> Datum<'a> {
        Datum::of(cx, holder.field(cx, field), field.basic_type)
    }

    pub fn static_field(cx: &'a Thread, field: &Field) -> Datum<'a> {
        Datum::field(cx, cx.get(field.class().mirror(cx)), field)
    }

    /// The object's nearest instance field of this name.
    pub fn named(cx: &'a Thread, object: Object<'_>, name: &str) -> Option<Datum<'a>> {
        let field = object
            .class()
            .ancestry()
            .find_map(|class| class.field_named(name));
        field
            .filter(|field| !field.is_static())
            .map(|field| Datum::field(cx, object, field))
    }

    pub fn element(cx: &'a Thread, array: Object<'_>, index: usize) -> Datum<'a> {
        Datum::of(
            cx,
            array.element_value(cx, index),
            array.class().element_type().expect("an array"),
        )
    }

    pub fn object(self) -> Option<Object<'a>> {
        if let SlotView::Reference(object) = self.0 {
            object
        } else {
            None
        }
    }

    pub fn int(self) -> Option<i32> {
        if let SlotView::Int(value) = self.0 {
            Some(value)
        } else {
            None
        }
    }

    /// False for an unset local, and for the second slot of a `long` or `double`.
    pub fn is_value(self) -> bool {
        self.0 != SlotView::Unusable
    }

    pub fn is_wide(self) -> bool {
        matches!(self.0, SlotView::Long(_) | SlotView::Double(_))
    }

    pub fn brief(self, cx: &Thread) -> String {
        let mut out = String::new();
        self.write(cx, &mut out);
        out
    }

    /// Appends the value as a Java literal where there is one, and else as its class. An object gets its number.
    pub fn write(self, cx: &Thread, out: &mut String) {
        match self {
            Datum(SlotView::Int(value @ (0 | 1)), BasicType::Boolean) => {
                out.push_str(if value == 1 { "true" } else { "false" })
            }
            Datum(SlotView::Int(value @ 0..0x10000), BasicType::Char) => {
                quote(out, '\'', &[value as u16])
            }
            Datum(SlotView::Int(value), _) => out.push_str(itoa::Buffer::new().format(value)),
            Datum(SlotView::Long(value), _) => out.extend([itoa::Buffer::new().format(value), "L"]),
            Datum(SlotView::Float(value), _) if !value.is_finite() => {
                out.push_str(non_finite(value.into()))
            }
            Datum(SlotView::Double(value), _) if !value.is_finite() => {
                out.push_str(non_finite(value))
            }
            Datum(SlotView::Float(value), _) => _ = write!(out, "{value:?}f"),
            Datum(SlotView::Double(value), _) => _ = write!(out, "{value:?}"),
            Datum(SlotView::ReturnAddress(pc), _) => _ = write!(out, "@{pc}"),
            Datum(SlotView::Unusable, _) => out.push('-'),
            Datum(SlotView::Unknown, _) => out.push('?'),
            Datum(SlotView::Reference(None), _) => out.push_str("null"),
            Datum(SlotView::Reference(Some(object)), _) => write_object(cx, out, object),
        }
    }
}

impl<'a> From<Object<'a>> for Datum<'a> {
    fn from(object: Object<'a>) -> Datum<'a> {
        Datum(SlotView::Reference(Some(object)), BasicType::Reference)
    }
}

pub fn non_finite(value: f64) -> &'static str {
    match value {
        f64::INFINITY => "Infinity",
        f64::NEG_INFINITY => "-Infinity",
        _ => "NaN",
    }
}

/// Strings and boxes of one value can be different objects, so they get numbers too.
fn write_object(cx: &Thread, out: &mut String, object: Object<'_>) {
    if let Some(name) = unique_name(object) {
        return out.push_str(&name);
    }
    if is_string(object) {
        write_string(out, object, BRIEF_TEXT);
    } else {
        write_type(out, object);
    }
    if let Some(value) = unboxed(cx, object) {
        out.extend(["(", &value.brief(cx), ")"]);
    }
    out.extend(["#", itoa::Buffer::new().format(tables::number_of(object))]);
}

/// `Point.class` or `Color.RED`.
pub fn unique_name(object: Object<'_>) -> Option<String> {
    if !is_instance(object) {
        return Some(simple_name(Class::of_mirror(object).name) + ".class");
    }
    let class = enum_of(object.class())?;
    let name = object.reference(runtime::field!("java/lang/Enum", "name"))?;
    Some(format!(
        "{}.{}",
        simple_name(class.name),
        escaped(&name.to_name())
    ))
}

/// `Point`, or `int[3][]`.
pub fn type_of(object: Object<'_>) -> String {
    let mut out = String::new();
    write_type(&mut out, object);
    out
}

fn write_type(out: &mut String, object: Object<'_>) {
    let class = object.class();
    write_simple_name(out, class.element_class().name);
    if class.is_array() {
        out.extend(["[", itoa::Buffer::new().format(object.length()), "]"]);
        out.extend(
            class
                .name
                .bytes()
                .skip(1)
                .take_while(|byte| *byte == b'[')
                .map(|_| "[]"),
        );
    }
}

/// False for a string whose constructor has yet to give it its text.
pub fn is_string(object: Object<'_>) -> bool {
    object.class().name == "java/lang/String"
        && object
            .reference(runtime::field!("java/lang/String", "value"))
            .is_some()
}

/// The value in an `Integer` or one of its kin.
pub fn unboxed<'a>(cx: &'a Thread, object: Object<'_>) -> Option<Datum<'a>> {
    if !is_box(object.class()) {
        return None;
    }
    Datum::named(cx, object, "value")
}

pub fn is_box(class: &Class) -> bool {
    matches!(
        class.name.strip_prefix("java/lang/"),
        Some("Boolean" | "Byte" | "Character" | "Short" | "Integer" | "Long" | "Float" | "Double")
    )
}

/// False for a class's mirror.
pub fn is_instance(object: Object<'_>) -> bool {
    object.class().name != "java/lang/Class"
}

/// The enum whose constants have this class. A constant with a body is of a subclass.
pub fn enum_of(class: &'static Class) -> Option<&'static Class> {
    let is_enum = |class: &&Class| {
        class
            .superclass
            .is_some_and(|it| it.name == "java/lang/Enum")
    };
    class.ancestry().take(2).find(is_enum)
}

/// `Tree.apples`.
pub fn field_title(field: &Field) -> String {
    format!(
        "{}.{}",
        simple_name(field.class().name),
        escaped(field.name)
    )
}

/// The first `limit` code units of a string's or a string builder's bytes.
pub fn units_of((bytes, is_utf16): (&[u8], bool), limit: usize) -> Vec<u16> {
    match is_utf16 {
        true => bytes
            .as_chunks()
            .0
            .iter()
            .take(limit)
            .map(|unit| u16::from_ne_bytes(*unit))
            .collect(),
        false => bytes.iter().take(limit).map(|&byte| byte.into()).collect(),
    }
}

pub fn write_string(out: &mut String, string: Object<'_>, limit: usize) {
    let (bytes, is_utf16) = string.content();
    quote(out, '"', &units_of((bytes, is_utf16), limit));
    if bytes.len() >> u8::from(is_utf16) > limit {
        out.push('…');
    }
}

pub fn quote(out: &mut String, mark: char, units: &[u16]) {
    out.push(mark);
    let is_plain =
        |&unit: &u16| matches!(unit, 0x20..0x7f) && unit != mark as u16 && unit != u16::from(b'\\');
    if units.iter().all(is_plain) {
        out.extend(units.iter().map(|&unit| char::from(unit as u8)));
    } else {
        out.push_str(&escaped(&text::name_of_utf16(units)).replace(mark, &format!("\\{mark}")));
    }
    out.push(mark);
}

/// The text, cut after `limit` characters.
pub fn abridged(mut text: String, limit: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(limit) {
        text.replace_range(end.., "…");
    }
    text
}

/// A class's internal name without its package, and without the address of a hidden class.
pub fn simple_name(name: &str) -> String {
    let mut out = String::new();
    write_simple_name(&mut out, name);
    out
}

fn write_simple_name(out: &mut String, name: &str) {
    if name.starts_with('[') {
        return out.push_str(&simple_type(name));
    }
    let simple = &name[name
        .bytes()
        .rposition(|byte| byte == b'/')
        .map_or(0, |slash| slash + 1)..];
    match simple
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'$')
    {
        true => out.push_str(simple),
        false => out.push_str(&escaped(simple.split("+0x").next().unwrap_or(simple))),
    }
}

/// `String[]` for `[Ljava/lang/String;`.
pub fn simple_type(field_descriptor: &str) -> String {
    escaped(
        descriptor::external(field_descriptor)
            .rsplit('.')
            .next()
            .unwrap_or_default(),
    )
}

/// A class's instance fields, its superclasses' first.
pub fn instance_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    let classes: Vec<_> = class.ancestry().collect();
    classes
        .into_iter()
        .rev()
        .flat_map(Class::fields)
        .filter(|field| !field.is_static())
}

/// Those, less the inner workings of strings, threads, exceptions and the like.
pub fn telling_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    const OPAQUE: [&str; 6] = [
        "String",
        "Thread",
        "VirtualThread",
        "ClassLoader",
        "Throwable",
        "invoke/MethodHandle",
    ];
    instance_fields(class).filter(|field| {
        !field
            .class()
            .name
            .strip_prefix("java/lang/")
            .is_some_and(|name| OPAQUE.contains(&name))
            || matches!(field.name, "name" | "detailMessage" | "cause")
    })
}
