//! Building strings: `StringBuilder` and `Integer.toString`.
//!
//! Threads may race on a builder, so each field is read once and every index is checked.
//! `StringBuffer`'s other methods take its lock, and stay bytecode.

use heap::Ref;
use runtime::{Arguments, KnownField, Object, Thread};

use super::strings::{first, widen};
use super::{DONE, part, reference};
use crate::table::leaves;

static VALUE: KnownField<Ref> = KnownField::new("java/lang/AbstractStringBuilder", "value");
static IS_UTF16: KnownField<bool> = KnownField::new("java/lang/AbstractStringBuilder", "coder");
static COUNT: KnownField<u32> = KnownField::new("java/lang/AbstractStringBuilder", "count");

/// The room that a new builder has, unless it is given a capacity.
const SPARE: usize = 16;

leaves! {
    "java/lang/StringBuilder" | "java/lang/StringBuffer" {
        "<init>": "()V" => |cx, a| construct(cx, a, (&[], false), SPARE),
        "<init>": "(I)V" => |cx, a| construct(cx, a, (&[], false), a.size(1)?),
        "<init>": "(Ljava/lang/String;)V" => |cx, a| construct(cx, a, a.object(cx, 1)?.content(), SPARE),
        "append": "(C)Ljava/lang/StringBuilder;" => append_char,
        "append": "(I)Ljava/lang/StringBuilder;" => |cx, a| {
            append(cx, a, (itoa::Buffer::new().format(a.get::<i32>(1)).as_bytes(), false))
        },
        "append": "(Ljava/lang/String;)Ljava/lang/StringBuilder;" => |cx, a| {
            append(cx, a, a.object(cx, 1)?.content())
        },
        "toString": "()Ljava/lang/String;" => to_string,
    }
    "java/lang/Integer" {
        "toString": "(I)Ljava/lang/String;" => |cx, a| {
            reference(cx.string_in_tlab(itoa::Buffer::new().format(a.get::<i32>(0)).as_bytes(), false)?)
        },
    }
}

/// The receiver, and its fields as they were read.
struct Builder<'a> {
    this: Object<'a>,
    value: Object<'a>,
    is_utf16: bool,
    count: usize,
}

impl<'a> Builder<'a> {
    #[inline(always)]
    fn of(cx: &'a Thread, a: Arguments<'_>) -> Option<Self> {
        let this = a.object(cx, 0)?;
        let (value, is_utf16, count) = (
            this.reference(&VALUE)?,
            this.get(&IS_UTF16),
            this.get(&COUNT) as usize,
        );
        Some(Builder {
            this,
            value,
            is_utf16,
            count,
        })
    }

    #[inline(always)]
    fn size_of(&self, characters: usize) -> usize {
        characters << u8::from(self.is_utf16)
    }

    /// The array, with room for `more` characters.
    #[inline(always)]
    fn reserve(&self, cx: &'a Thread, more: usize) -> Option<Object<'a>> {
        let (old, needed) = (
            self.value.try_elements::<u8>()?,
            self.size_of(self.count + more),
        );
        if needed <= old.len() {
            return Some(self.value);
        }
        std::hint::cold_path();
        // As `ensureCapacity` specifies: twice the capacity, plus 2.
        let grown = cx.bytes_in_tlab(needed.max(old.len() * 2 + self.size_of(2)))?;
        grown.write_elements(0, old);
        self.this.set_reference(&VALUE, Some(grown));
        Some(grown)
    }

    #[inline(always)]
    fn advance(&self, more: usize) -> Option<u64> {
        self.this.set(&COUNT, (self.count + more) as u32);
        reference(self.this)
    }
}

#[inline(always)]
fn construct(
    cx: &Thread,
    a: Arguments<'_>,
    (bytes, is_utf16): (&[u8], bool),
    spare: usize,
) -> Option<u64> {
    let (this, shift) = (a.object(cx, 0)?, u8::from(is_utf16));
    let value = cx.bytes_in_tlab(bytes.len() + (spare << shift))?;
    value.write_elements(0, bytes);
    this.set_reference(&VALUE, Some(value));
    this.set(&IS_UTF16, is_utf16);
    this.set(&COUNT, (bytes.len() >> shift) as u32);
    DONE
}

/// Leaves growing and changing the coder to the bytecode, which keeps this path free of calls.
fn append_char<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (builder, unit) = (Builder::of(cx, a)?, a.get::<u16>(1));
    if builder.is_utf16 {
        builder.value.units()?.get(builder.count)?.set(unit);
    } else {
        let bytes = builder.value.cells::<u8>()?;
        bytes.get(builder.count)?.set(unit.try_into().ok()?);
    }
    builder.advance(1)
}

#[inline(always)]
fn append(cx: &Thread, a: Arguments<'_>, (bytes, is_utf16): (&[u8], bool)) -> Option<u64> {
    let builder = Builder::of(cx, a).filter(|builder| builder.is_utf16 || !is_utf16)?;
    let more = bytes.len() >> u8::from(is_utf16);
    let value = builder.reserve(cx, more)?;
    if builder.is_utf16 == is_utf16 {
        value.write_elements(builder.size_of(builder.count), bytes);
    } else {
        widen(
            bytes.iter().copied(),
            part(value.units()?, builder.count, more)?,
        );
    }
    builder.advance(more)
}

/// Declines an empty builder, for which JDKs differ, and UTF-16 that would fit Latin-1.
fn to_string<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let builder = Builder::of(cx, a).filter(|builder| builder.count > 0)?;
    let bytes = builder
        .value
        .try_elements()?
        .get(..builder.size_of(builder.count))?;
    if builder.is_utf16 {
        first(builder.value.units()?.get(..builder.count)?, |unit| {
            unit > 0xff
        })?;
    }
    reference(cx.string_in_tlab(bytes, builder.is_utf16)?)
}
