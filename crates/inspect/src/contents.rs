//! An object in full: its fields, or what a string, an array or a common collection holds.
//!
//! Collections are read through the JDK's private fields. One that is not known shows those fields.
//! One that another thread was changing may be inconsistent, so every walk is bounded.

use std::iter::successors;

use classfile::dump::escaped;
use runtime::{Field, Object, Thread};

use crate::datum::{self, Datum};
use crate::tables;

const MOST_ITEMS: usize = 100;
const MOST_TEXT: usize = 4000;
/// How many collections around another are looked through.
const MOST_WRAPPERS: usize = 4;
const LONGEST_CHAIN: usize = 1 << 20;

/// An element, or a map's key with its value.
type Item<'a> = (Datum<'a>, Option<Datum<'a>>);
type Items<'a> = Box<dyn Iterator<Item = Item<'a>> + 'a>;

/// The value with what it holds, to `depth` levels. If that would be wider than `width`, each of its
/// fields or items gets a line.
pub fn describe(cx: &Thread, value: Datum<'_>, depth: usize, width: usize) -> String {
    let brief = value.brief(cx);
    let (Some(object), 1..) = (value.object(), depth) else {
        return brief;
    };
    let inner = |value: Datum| match value.object() == Some(object) {
        true => value.brief(cx),
        false => describe(cx, value, depth - 1, usize::MAX),
    };
    let mut text = String::new();
    if datum::is_string(object) {
        datum::write_string(&mut text, object, MOST_TEXT);
        return format!("{text}#{}", tables::number_of(object));
    }
    if datum::is_box(object.class()) || datum::unique_name(object).is_some() {
        return brief;
    }
    if let Some(units) = builder_text(cx, object) {
        datum::quote(&mut text, '"', &units);
        return format!("{brief} {text}");
    }

    let mut is_list = false;
    let mut entries: Vec<_> = match items(cx, object) {
        Some(items) => {
            is_list = !runtime::class!("java/util/Map").includes(object.class());
            let show = |(key, value): Item<'_>| match value {
                Some(value) => format!("{}={}", inner(key), inner(value)),
                None => inner(key),
            };
            items.take(MOST_ITEMS + 1).map(show).collect()
        }
        None => {
            let show = |field: &Field| {
                let value = inner(Datum::field(cx, object, field));
                format!("{}={value}", escaped(field.name))
            };
            datum::telling_fields(object.class()).map(show).collect()
        }
    };
    let is_cut = entries.len() > MOST_ITEMS;
    entries.truncate(MOST_ITEMS);
    let (open, close) = if is_list { ('[', ']') } else { ('{', '}') };
    let ending = if is_cut { ", …" } else { "" };
    let line = format!("{brief} {open}{}{ending}{close}", entries.join(", "));
    if line.chars().count() <= width {
        return line;
    }
    text = format!("{brief} {open}\n");
    for (index, entry) in entries.iter().enumerate() {
        text += &match is_list {
            true => format!("{index:>4}: {entry}\n"),
            false => format!("  {entry}\n"),
        };
    }
    if is_cut {
        text += &format!("  … and more after the first {MOST_ITEMS}\n");
    }
    format!("{text}{close}")
}

fn builder_text(cx: &Thread, object: Object<'_>) -> Option<Vec<u16>> {
    if object.class().superclass?.name != "java/lang/AbstractStringBuilder" {
        return None;
    }
    let get = |name| Datum::named(cx, object, name);
    let content = (
        get("value")?.object()?.elements(),
        get("coder")?.int()? != 0,
    );
    Some(datum::units_of(
        content,
        MOST_TEXT.min(get("count")?.int()? as usize),
    ))
}

/// The elements of an array or a collection.
pub fn items<'a>(cx: &'a Thread, object: Object<'a>) -> Option<Items<'a>> {
    unwrapped_items(cx, object, MOST_WRAPPERS)
}

fn unwrapped_items<'a>(cx: &'a Thread, object: Object<'a>, wrappers: usize) -> Option<Items<'a>> {
    let single = |value| (value, None);
    let elements = move |array: Object<'a>| {
        (0..array.length()).map(move |index| Datum::element(cx, array, index))
    };
    if object.class().is_array() {
        return Some(Box::new(elements(object).map(single)));
    }
    let class = object
        .class()
        .ancestry()
        .find(|class| class.name.starts_with("java/util/"))?;
    let field = |name| class.ancestry().find_map(|class| class.field_named(name));
    let get = |name| field(name).map(|field| Datum::field(cx, object, field));
    let array = |name| {
        get(name)
            .and_then(Datum::object)
            .into_iter()
            .flat_map(elements)
    };
    let count = |name| get(name)?.int().map(|count| count as usize);
    let inner = |name| unwrapped_items(cx, get(name)?.object()?, wrappers.checked_sub(1)?);
    let link = move |node: Object<'a>, name| Datum::named(cx, node, name)?.object();
    let chain =
        move |first, next| successors(first, move |node| link(*node, next)).take(LONGEST_CHAIN);
    let entry = move |node| {
        let value = Datum::named(cx, node, "value").or_else(|| Datum::named(cx, node, "val"));
        Some((Datum::named(cx, node, "key")?, value))
    };
    // The immutable collections mark a missing element with null, or with a plain object.
    let is_present = |value: &Datum| {
        value
            .object()
            .is_some_and(|object| object.class().superclass.is_some())
    };
    Some(
        match class.name["java/util/".len()..].trim_start_matches("concurrent/") {
            "ArrayList" => Box::new(array("elementData").take(count("size")?).map(single)),
            "Vector" | "Stack" => Box::new(
                array("elementData")
                    .take(count("elementCount")?)
                    .map(single),
            ),
            "PriorityQueue" => Box::new(array("queue").take(count("size")?).map(single)),
            "Arrays$ArrayList" => inner("a")?,
            "CopyOnWriteArrayList" => inner("array")?,
            "ImmutableCollections$ListN" => inner("elements")?,
            "ImmutableCollections$SetN" => {
                Box::new(array("elements").filter(is_present).map(single))
            }
            "ImmutableCollections$List12" | "ImmutableCollections$Set12" => Box::new(
                [Some(get("e0")?), get("e1").filter(is_present)]
                    .into_iter()
                    .flatten()
                    .map(single),
            ),
            "ImmutableCollections$Map1" => Box::new(std::iter::once((get("k0")?, get("v0")))),
            "ImmutableCollections$MapN" => {
                let pairs = array("table")
                    .zip(array("table").skip(1).map(Some))
                    .step_by(2);
                Box::new(pairs.filter(|(key, _)| key.object().is_some()))
            }
            "ArrayDeque" => {
                let ring = array("elements")
                    .skip(count("head")?)
                    .chain(array("elements").take(count("head")?));
                Box::new(
                    ring.take_while(|value| value.object().is_some())
                        .map(single),
                )
            }
            "LinkedList" => {
                let nodes = chain(get("first")?.object(), "next");
                Box::new(
                    nodes
                        .filter_map(move |node| Datum::named(cx, node, "item"))
                        .map(single),
                )
            }
            "LinkedHashMap" => Box::new(chain(get("head")?.object(), "after").filter_map(entry)),
            "HashMap" | "Hashtable" | "ConcurrentHashMap" => {
                // A bin of a concurrent map that has become a tree lists its nodes from `first`.
                let bins = array("table")
                    .filter_map(Datum::object)
                    .map(move |bin| link(bin, "first").or(Some(bin)));
                Box::new(
                    bins.flat_map(move |first| chain(first, "next"))
                        .filter_map(entry),
                )
            }
            "TreeMap" => {
                let mut path: Vec<_> = chain(get("root")?.object(), "left").collect();
                Box::new(std::iter::from_fn(move || {
                    let node = path.pop()?;
                    path.extend(chain(link(node, "right"), "left"));
                    entry(node)
                }))
            }
            "HashSet" | "LinkedHashSet" | "TreeSet" => Box::new(
                inner("map")
                    .or_else(|| inner("m"))?
                    .map(|(key, _)| (key, None)),
            ),
            name if name.starts_with("Collections$Unmodifiable")
                || name.starts_with("Collections$Synchronized") =>
            {
                inner("c").or_else(|| inner("m"))?
            }
            _ => return None,
        },
    )
}
