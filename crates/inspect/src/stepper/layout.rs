//! An object byte by byte. A class's statics lie in its `Class` object, after that object's own fields.

use classfile::dump::escaped;
use heap::{CLASS_OFFSET, ELEMENTS_OFFSET, HEADER_SIZE, LENGTH_OFFSET, MARK_OFFSET, mark};
use runtime::{Class, Field, Object, Thread, vm};

use super::terminal::style;
use crate::contents;
use crate::datum::{self, Datum};
use crate::style::Ink;

/// What stands under a row's first line.
const INDENT: &str = "\n                ";

struct Part {
    offset: usize,
    size: usize,
    text: String,
}

/// The word, and then its bits field by field.
fn mark_word(cx: &Thread, object: Object<'_>) -> String {
    let word = object.mark_word();
    let (hash, age) = (word >> mark::HASH_SHIFT, mark::age(word));
    let hash_meaning = match hash {
        0 => "none yet".into(),
        _ => format!(
            "{hash:#x}, scrambled to identityHashCode {:#x}",
            object.identity_hash(cx)
        ),
    };
    let lock = match (word & mark::LOCKED != 0, word & mark::CONTENDED != 0) {
        (false, _) => "unlocked",
        (true, false) => "locked",
        (true, true) => "locked, and other threads wait",
    };
    let lock_bits = word & (mark::LOCKED | mark::CONTENDED);
    let rows = [
        format!("mark word {word:#010x}"),
        format!("  {hash:026b} .... ..  hash {hash_meaning}"),
        format!("  {:.<26} {age:04b} ..  age {age}", ""),
        format!("  {:.<26} .... {lock_bits:02b}  {lock}", ""),
    ];
    rows.join(INDENT)
}

fn field_part(cx: &Thread, holder: Object<'_>, field: &Field) -> Part {
    let modifier = if field.is_static() { "static " } else { "" };
    let (declared, name) = (datum::simple_type(field.descriptor), escaped(field.name));
    let value = Datum::field(cx, holder, field).brief(cx);
    Part {
        offset: field.offset as usize,
        size: field.basic_type.size(),
        text: format!("{modifier}{declared} {name} = {value}"),
    }
}

fn parts(cx: &Thread, object: Object<'_>) -> Vec<Part> {
    let (class, part) = (object.class(), |offset, size, text| Part {
        offset,
        size,
        text,
    });
    let class_word = format!(
        "class word {:#010x}: {}",
        class.word(),
        escaped(&class.to_string())
    );
    let mut parts = vec![
        part(
            MARK_OFFSET,
            CLASS_OFFSET - MARK_OFFSET,
            mark_word(cx, object),
        ),
        part(CLASS_OFFSET, HEADER_SIZE - CLASS_OFFSET, class_word),
    ];
    if let Some(element) = class.element_type() {
        let length = object.length();
        let elements = datum::abridged(contents::describe(cx, object.into(), 1, usize::MAX), 70);
        parts.push(part(
            LENGTH_OFFSET,
            size_of::<u32>(),
            format!("length = {length}"),
        ));
        parts.push(part(
            ELEMENTS_OFFSET,
            length * element.size(),
            format!("elements: {elements}"),
        ));
    }
    if datum::is_instance(object) {
        parts.extend(datum::instance_fields(class).map(|field| field_part(cx, object, field)));
    } else {
        let fields = Class::of_mirror(object).fields().iter();
        let statics = fields.filter(|field| field.is_static());
        let statics: Vec<_> = statics.map(|field| field_part(cx, object, field)).collect();
        let end = statics.iter().map(|it| it.offset).min();
        let size = end.unwrap_or(object.size()) - HEADER_SIZE;
        parts.push(part(
            HEADER_SIZE,
            size,
            "the fields of java.lang.Class, and the VM's".into(),
        ));
        parts.extend(statics);
    }
    parts.sort_by_key(|part| part.offset);
    parts
}

pub fn layout(cx: &Thread, object: Object<'_>) -> String {
    let (brief, size, address) = (
        Datum::from(object).brief(cx),
        object.size(),
        object.address(),
    );
    let (space, age) = (
        vm().heap.space_of(object.to_ref()),
        mark::age(object.mark_word()),
    );
    let mut out = format!("{brief}: {size} bytes at {address:#x}, in {space:?}, age {age}\n");
    if !datum::is_instance(object) {
        out += "The class's statics live in this object, on the heap. Its code and constant pool are in the method area.\n";
    }
    out += &style().paint(Ink::Faint, "  offset  size");
    let mut row = |offset: usize, size: usize, text: &str| {
        if size > 0 {
            out += &format!("\n{offset:>8} {size:>5}  {text}");
        }
    };
    let (padding, mut end) = (style().paint(Ink::Faint, "padding"), 0);
    for part in parts(cx, object) {
        row(end, part.offset.saturating_sub(end), &padding);
        row(part.offset, part.size, &part.text);
        end = part.offset + part.size;
    }
    row(end, size.saturating_sub(end), &padding);
    out
}
