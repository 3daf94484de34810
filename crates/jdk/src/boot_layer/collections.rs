//! Builds the JDK's collections without running its code, by laying out their fields.
//!
//! Invariant: the keys that are passed in are distinct.

use runtime::{Handle, Thread, Throws, class, field};

/// An instance of a class of the JDK with these reference fields set. No constructor runs.
macro_rules! object {
    ($cx:expr, $class:expr $(, $name:literal => $value:expr)* $(,)?) => {{
        let class = runtime::class!($class).get($cx)?;
        let object = $cx.new_instance(class)?;
        $(
            let value = $value;
            $cx.write(object, runtime::field!($class, $name), value);
        )*
        object
    }};
}
pub(super) use object;

/// An object with the result of its `hashCode`.
#[derive(Clone, Copy)]
pub(super) struct Key {
    pub object: Handle,
    hash: i32,
}

impl Key {
    /// For an object that does not override `hashCode`, or an enum constant.
    pub(super) fn by_identity(cx: &Thread, object: Handle) -> Key {
        let hash = cx.get(object).identity_hash(cx);
        Key { object, hash }
    }

    /// The interned string with this text.
    pub(super) fn string(cx: &mut Thread, text: &str) -> Throws<Key> {
        let mix = |hash: i32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
        let hash = match text.is_ascii() {
            true => text.bytes().map(u16::from).fold(0, mix),
            false => text.encode_utf16().fold(0, mix),
        };
        let object = cx.interned(text)?;
        Ok(Key { object, hash })
    }
}

fn new_objects(cx: &mut Thread, length: usize) -> Throws<Handle> {
    let class = class!("java/lang/Object").get(cx)?;
    cx.new_array(class, length as i32)
}

fn array_of(cx: &mut Thread, elements: &[Handle]) -> Throws<Handle> {
    let array = new_objects(cx, elements.len())?;
    for (index, &element) in elements.iter().enumerate() {
        cx.get(array).set_element(index, Some(cx.get(element)));
    }
    Ok(array)
}

/// Puts a key in the first free slot from its hash on, and returns its index. A slot of the table has
/// `width` elements.
fn probe(cx: &Thread, table: Handle, width: usize, key: Key) -> usize {
    let table = cx.get(table);
    let slots = table.length() / width;
    let mut index = key.hash.rem_euclid(slots as i32) as usize * width;
    while table.element(index).is_some() {
        index = (index + width) % table.length();
    }
    table.set_element(index, Some(cx.get(key.object)));
    index
}

/// As `List.of` gives.
pub(super) fn list(cx: &mut Thread, elements: &[Handle]) -> Throws<Handle> {
    const LIST: &str = "java/util/ImmutableCollections$ListN";
    Ok(object!(cx, LIST, "elements" => array_of(cx, elements)?))
}

/// As `Set.of` gives: a table that is half full.
pub(super) fn set(cx: &mut Thread, keys: &[Key]) -> Throws<Handle> {
    const SET: &str = "java/util/ImmutableCollections$SetN";
    let table = new_objects(cx, 2 * keys.len())?;
    for &key in keys {
        probe(cx, table, 1, key);
    }
    let set = object!(cx, SET, "elements" => table);
    cx.get(set).set(field!(SET, "size", i32), keys.len() as i32);
    Ok(set)
}

/// As `Map.of` gives: the same, with each value after its key.
pub(super) fn map(cx: &mut Thread, entries: &[(Key, Handle)]) -> Throws<Handle> {
    const MAP: &str = "java/util/ImmutableCollections$MapN";
    let table = new_objects(cx, 4 * entries.len())?;
    for &(key, value) in entries {
        let index = probe(cx, table, 2, key);
        cx.get(table).set_element(index + 1, Some(cx.get(value)));
    }
    let map = object!(cx, MAP, "table" => table);
    cx.get(map)
        .set(field!(MAP, "size", i32), entries.len() as i32);
    Ok(map)
}

pub(super) fn copy_on_write_list(cx: &mut Thread, elements: &[Handle]) -> Throws<Handle> {
    Ok(object!(cx, "java/util/concurrent/CopyOnWriteArrayList",
        "lock" => object!(cx, "java/lang/Object"),
        "array" => array_of(cx, elements)?,
    ))
}

/// An unmodifiable set that is searched from end to end, for elements whose hash only Java code knows.
pub(super) fn unhashed_set(cx: &mut Thread, elements: &[Handle]) -> Throws<Handle> {
    let set = object!(cx, "java/util/concurrent/CopyOnWriteArraySet",
        "al" => copy_on_write_list(cx, elements)?,
    );
    let view = object!(cx, "java/util/Collections$UnmodifiableSet");
    cx.write(
        view,
        field!("java/util/Collections$UnmodifiableCollection", "c"),
        set,
    );
    Ok(view)
}

/// Gives an empty `ConcurrentHashMap`, which no other thread uses yet, these entries.
pub(super) fn fill_concurrent_map(
    cx: &mut Thread,
    map: Handle,
    entries: &[(Key, Handle)],
) -> Throws<()> {
    const MAP: &str = "java/util/concurrent/ConcurrentHashMap";
    const NODE: &str = "java/util/concurrent/ConcurrentHashMap$Node";
    let bins = (2 * entries.len()).next_power_of_two().max(16);
    let node_class = class!(NODE).get(cx)?;
    let table = cx.new_array(node_class, bins as i32)?;
    for &(key, value) in entries {
        // The map folds the high bits into the low ones, and keeps negative hashes for its own use.
        let hash = (key.hash ^ (key.hash.cast_unsigned() >> 16) as i32) & i32::MAX;
        let bin = hash as usize % bins;
        let node = object!(cx, NODE, "key" => key.object, "val" => value);
        let (node, table) = (cx.get(node), cx.get(table));
        node.set(field!(NODE, "hash", i32), hash);
        node.set_reference(field!(NODE, "next"), table.element(bin));
        table.set_element(bin, Some(node));
    }
    cx.write(map, field!(MAP, "table"), table);
    let map = cx.get(map);
    map.set(field!(MAP, "baseCount", i64), entries.len() as i64);
    // The size at which the table grows.
    map.set(field!(MAP, "sizeCtl", i32), (bins / 4 * 3) as i32);
    Ok(())
}
