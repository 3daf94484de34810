//! Comparing, searching and converting the arrays behind strings.
//!
//! A string's `byte[]` holds either Latin-1 bytes or UTF-16 code units; indices count characters.

use std::cell::Cell;

use runtime::{Arguments, Thread};

use super::arrays::mismatch;
use super::{DONE, MOST_STEPS, int, part, position, reference};
use crate::table::leaves;

type Bytes = [Cell<u8>];
type Units = [Cell<u16>];

leaves! {
    "java/lang/StringLatin1" {
        "compareTo": "([B[B)I" => |cx, a| {
            let (left, right) = (a.elements::<u8>(cx, 0)?, a.elements::<u8>(cx, 1)?);
            order(a.cells::<u8>(cx, 0)?, a.cells::<u8>(cx, 1)?, mismatch(left, right))
        },
        "compareToUTF16": "([B[B)I" => |cx, a| compare(a.cells::<u8>(cx, 0)?, a.units(cx, 1)?),
        "indexOfChar": "([BIII)I" => |cx, a| {
            let (byte, start) = (u8::try_from(a.get::<i32>(1)).ok()?, a.size(2)?);
            position(start, memchr::memchr(byte, a.elements(cx, 0)?.get(start..a.size(3)?)?))
        },
        "indexOf": "([B[B)I" => |cx, a| {
            position(0, memchr::memmem::find(a.elements(cx, 0)?, a.elements(cx, 1)?))
        },
        "indexOf": "([BI[BII)I" => |cx, a| {
            let (text, pattern, start) = search_range(a, a.elements(cx, 0)?, a.elements(cx, 2)?)?;
            position(start, memchr::memmem::find(text, pattern))
        },
        "inflate": "([BI[CII)V" => |cx, a| inflate_range(a, a.cells(cx, 0)?, a.cells(cx, 2)?),
        "inflate": "([BI[BII)V" => |cx, a| inflate_range(a, a.cells(cx, 0)?, a.units(cx, 2)?),
    }
    "java/lang/StringUTF16" {
        "compareTo": "([B[B)I" => |cx, a| {
            let byte = mismatch(a.elements(cx, 0)?, a.elements(cx, 1)?);
            order(a.units(cx, 0)?, a.units(cx, 1)?, byte.map(|byte| byte / 2))
        },
        "compareToLatin1": "([B[B)I" => |cx, a| compare(a.units(cx, 0)?, a.cells::<u8>(cx, 1)?),
        "indexOfChar": "([BIII)I" => |cx, a| {
            let (wanted, start) = (u16::try_from(a.get::<i32>(1)).ok()?, a.size(2)?);
            position(start, first(a.units(cx, 0)?.get(start..a.size(3)?)?, |unit| unit == wanted))
        },
        "indexOf": "([B[B)I" => |cx, a| search((a.units(cx, 0)?, a.units(cx, 1)?, 0)),
        "indexOf": "([BI[BII)I" => |cx, a| search(search_range(a, a.units(cx, 0)?, a.units(cx, 2)?)?),
        "indexOfLatin1": "([B[B)I" => |cx, a| search((a.units(cx, 0)?, a.cells::<u8>(cx, 1)?, 0)),
        "indexOfLatin1": "([BI[BII)I" => |cx, a| {
            search(search_range(a, a.units(cx, 0)?, a.cells::<u8>(cx, 2)?)?)
        },
        // JDK 17's bytecode returns 0 when it stops early, but callers only compare with the length.
        "compress": "([CI[BII)I" => |cx, a| narrow::<0xff>(cx, a, a.cells(cx, 0)?),
        "compress": "([BI[BII)I" => |cx, a| narrow::<0xff>(cx, a, a.units(cx, 0)?),
        "getChars": "([BII[CI)V" => |cx, a| {
            let source = a.units(cx, 0)?.get(a.size(1)?..a.size(2)?)?;
            widen(source.iter().map(Cell::get), part(a.cells(cx, 3)?, a.size(4)?, source.len())?);
            DONE
        },
        "toBytes": "([CII)[B" => |cx, a| {
            let source = part(a.cells::<u16>(cx, 0)?, a.size(1)?, a.size(2)?)?;
            let bytes = cx.bytes_in_tlab(source.len() * 2)?;
            widen(source.iter().map(Cell::get), bytes.units()?);
            reference(bytes)
        },
    }
    "java/lang/StringCoding" {
        "hasNegatives": "([BII)Z" => |cx, a| {
            Some((!part(a.elements::<u8>(cx, 0)?, a.size(1)?, a.size(2)?)?.is_ascii()).into())
        },
        "countPositives": "([BII)I" => |cx, a| {
            let bytes = part(a.cells::<i8>(cx, 0)?, a.size(1)?, a.size(2)?)?;
            int(first(bytes, i8::is_negative).unwrap_or(bytes.len()) as i32)
        },
        "implEncodeISOArray": "([BI[BII)I" => |cx, a| narrow::<0xff>(cx, a, a.units(cx, 0)?),
        "implEncodeAsciiArray": "([CI[BII)I" => |cx, a| narrow::<0x7f>(cx, a, a.cells(cx, 0)?),
    }
    "sun/nio/cs/ISO_8859_1$Encoder" {
        "implEncodeISOArray": "([CI[BII)I" => |cx, a| narrow::<0xff>(cx, a, a.cells(cx, 0)?),
    }
}

/// Loops take this many characters at a time with no exit between them, which lets the compiler
/// use vector instructions.
const BLOCK: usize = 16;

/// The index of the first element that passes `test`.
#[inline]
pub(super) fn first<T: Copy>(elements: &[Cell<T>], test: impl Fn(T) -> bool) -> Option<usize> {
    let none_passes =
        |block: &&[Cell<T>; BLOCK]| !block.iter().fold(false, |any, cell| any | test(cell.get()));
    let skipped = elements
        .as_chunks()
        .0
        .iter()
        .take_while(none_passes)
        .count()
        * BLOCK;
    (skipped..elements.len()).find(|&index| test(elements[index].get()))
}

#[inline(always)]
fn unit<T: Copy + Into<u16>>(character: &Cell<T>) -> u16 {
    character.get().into()
}

fn compare<L: Copy + Into<u16>, R: Copy + Into<u16>>(
    left: &[Cell<L>],
    right: &[Cell<R>],
) -> Option<u64> {
    order(
        left,
        right,
        left.iter()
            .zip(right)
            .position(|(left, right)| unit(left) != unit(right)),
    )
}

/// `String.compareTo`, given where the strings first differ.
#[inline(always)]
fn order<L: Copy + Into<u16>, R: Copy + Into<u16>>(
    left: &[Cell<L>],
    right: &[Cell<R>],
    difference: Option<usize>,
) -> Option<u64> {
    int(match difference {
        Some(index) => i32::from(unit(left.get(index)?)) - i32::from(unit(right.get(index)?)),
        None => left.len() as i32 - right.len() as i32,
    })
}

/// Applies the arguments `(text, end, pattern, length, start)`, and also returns `start`.
#[inline(always)]
fn search_range<'a, T, P>(
    a: Arguments<'_>,
    text: &'a [T],
    pattern: &'a [P],
) -> Option<(&'a [T], &'a [P], usize)> {
    let start = a.size(4)?;
    Some((
        text.get(start..a.size(1)?)?,
        pattern.get(..a.size(3)?)?,
        start,
    ))
}

fn search<P: Copy + Into<u16>>((text, pattern, start): (&Units, &[Cell<P>], usize)) -> Option<u64> {
    let head = unit(pattern.first()?);
    let candidates = &text[..(text.len() + 1).saturating_sub(pattern.len())];
    let (mut index, mut steps) = (0, 0);
    while let Some(skipped) = first(&candidates[index..], |unit| unit == head) {
        index += skipped;
        let equal = text[index..]
            .iter()
            .zip(pattern)
            .take_while(|(left, right)| left.get() == unit(right))
            .count();
        if equal == pattern.len() {
            return position(start, Some(index));
        }
        (index, steps) = (index + 1, steps + equal);
        if steps > MOST_STEPS {
            return None;
        }
    }
    position(start, None)
}

/// Copies as many characters as both have.
#[inline]
pub(super) fn widen(source: impl Iterator<Item: Into<u16>>, target: &Units) {
    source
        .zip(target)
        .for_each(|(source, target)| target.set(source.into()));
}

/// Applies the arguments `(source, start, target, start, count)`.
#[inline(always)]
fn copy_range<'a, S, T>(
    a: Arguments<'_>,
    source: &'a [S],
    target: &'a [T],
) -> Option<(&'a [S], &'a [T])> {
    Some((
        part(source, a.size(1)?, a.size(4)?)?,
        part(target, a.size(3)?, a.size(4)?)?,
    ))
}

fn inflate_range(a: Arguments<'_>, source: &Bytes, target: &Units) -> Option<u64> {
    let (source, target) = copy_range(a, source, target)?;
    widen(source.iter().map(Cell::get), target);
    DONE
}

/// Copies characters into bytes until one is above `LIMIT`, and returns how many it copied.
fn narrow<const LIMIT: u16>(cx: &Thread, a: Arguments<'_>, source: &Units) -> Option<u64> {
    let (source, target) = copy_range(a, source, a.cells::<u8>(cx, 2)?)?;
    let count = first(source, |unit| unit > LIMIT).unwrap_or(source.len());
    source[..count]
        .iter()
        .zip(target)
        .for_each(|(source, target)| target.set(source.get() as u8));
    int(count as i32)
}
