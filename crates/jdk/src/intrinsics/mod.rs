//! Intrinsics: [`Leaf`] functions that stand in for the class library's hottest methods.
//!
//! Apart from the [ciphers], only a method that the running JDK marks `@IntrinsicCandidate` is replaced,
//! since the library promises that a VM may. An intrinsic declines anything unusual, such as a null, a
//! bad index or a full TLAB, before it changes anything; the method then runs, and throws what it would.
//!
//! In a row, `cx` is the thread and `a` the [arguments](runtime::Arguments), which are read by slot.
//!
//! A leaf does not poll for safepoints. One pass over an array is allowed, as in
//! `System.arraycopy`; slower work is declined above [`MOST_STEPS`].

mod arrays;
pub(crate) mod big_integer;
mod builder;
mod ciphers;
mod codecs;
mod elementary;
mod math;
mod memory;
mod objects;
mod strings;

use classfile::Access;
use runtime::{Annotation, Leaf, Method, Object};

/// A few milliseconds' worth of bytes hashed, limbs multiplied or characters compared.
const MOST_STEPS: usize = 1 << 22;

/// The [elementary] functions decide the last digit of a result, so every engine needs them.
pub(crate) fn find(method: &Method, is_for_speed: bool) -> Option<Leaf> {
    if is_for_speed && let Some(leaf) = ciphers::find(method) {
        return Some(leaf);
    }
    let tables = [
        arrays::find,
        big_integer::find,
        builder::find,
        codecs::find,
        math::find,
        memory::find,
        objects::find,
        strings::find,
    ];
    let leaf = match elementary::find(method) {
        None if is_for_speed => tables.iter().find_map(|find| find(method))?,
        found => found?,
    };
    // A leaf would run without the method's lock.
    (method.has(Annotation::IntrinsicCandidate) && !method.is(Access::SYNCHRONIZED)).then_some(leaf)
}

/// The result of a `void` method.
const DONE: Option<u64> = Some(0);

#[inline(always)]
fn int(value: i32) -> Option<u64> {
    Some(u64::from(value as u32))
}

#[inline(always)]
fn reference(object: Object<'_>) -> Option<u64> {
    Some(object.to_ref().bits().into())
}

/// `start` plus the index that a search found, or -1.
#[inline(always)]
fn position(start: usize, found: Option<usize>) -> Option<u64> {
    int(found.map_or(-1, |index| (start + index) as i32))
}

#[inline(always)]
fn part<T>(elements: &[T], start: usize, count: usize) -> Option<&[T]> {
    elements.get(start..start + count)
}
