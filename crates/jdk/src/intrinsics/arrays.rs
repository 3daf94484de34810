//! Comparing and hashing primitive arrays.

use std::cell::Cell;

use runtime::{Arguments, Primitive, Thread};

use super::{int, part};
use crate::table::leaves;

leaves! {
    "java/util/Arrays" {
        "equals": "([B[B)Z" => equals::<u8>,
        "equals": "([C[C)Z" => equals::<u16>,
    }
    "java/lang/StringLatin1" | "java/lang/StringUTF16" {
        "equals": "([B[B)Z" => equals::<u8>,
    }
    "jdk/internal/util/ArraysSupport" {
        "vectorizedHashCode": "(Ljava/lang/Object;IIII)I" => hash_code,
    }
}

fn equals<'a, T: Primitive + Eq>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    Some((a.elements::<T>(cx, 0)? == a.elements::<T>(cx, 1)?).into())
}

/// The first index at which both have a byte and the bytes differ.
#[inline]
pub(super) fn mismatch(left: &[u8], right: &[u8]) -> Option<usize> {
    let words = left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0);
    let tail = words.len() * 8;
    for (index, (left, right)) in words.enumerate() {
        let difference = u64::from_le_bytes(*left) ^ u64::from_le_bytes(*right);
        if difference != 0 {
            return Some(index * 8 + difference.trailing_zeros() as usize / 8);
        }
    }
    (tail..left.len().min(right.len())).find(|&index| left[index] != right[index])
}

fn hash_code<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (array, start, count, initial) = (a.object(cx, 0)?, a.size(1)?, a.size(2)?, a.get(3));
    // The type codes are `newarray`'s, with `boolean` standing for unsigned bytes.
    int(match a.get::<i32>(4) {
        4 => hash::<u8>(initial, part(array.cells()?, start, count)?),
        5 => hash::<u16>(
            initial,
            part(array.cells().or_else(|| array.units())?, start, count)?,
        ),
        8 => hash::<i8>(initial, part(array.cells()?, start, count)?),
        9 => hash::<i16>(initial, part(array.cells()?, start, count)?),
        10 => hash::<i32>(initial, part(array.cells()?, start, count)?),
        _ => return None,
    })
}

/// Java's polynomial hash. Blocks are hashed apart, so that the processor can overlap them.
fn hash<T: Copy + Into<i32>>(initial: i32, elements: &[Cell<T>]) -> i32 {
    let step =
        |hash: i32, element: &Cell<T>| hash.wrapping_mul(31).wrapping_add(element.get().into());
    let (blocks, tail) = elements.as_chunks::<4>();
    let join = |hash: i32, block: &[_; 4]| {
        hash.wrapping_mul(31i32.pow(4))
            .wrapping_add(block.iter().fold(0, step))
    };
    tail.iter().fold(blocks.iter().fold(initial, join), step)
}
