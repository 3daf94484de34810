//! `Unsafe`'s native memory, and its loads, stores and atomic updates, each of which is a method of [`Place`].
//!
//! A place may lie in a mapped file that has shrunk. An access then gives `None`, so its leaf declines.

use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::Ordering::{self, Acquire, Release, SeqCst};
use std::sync::atomic::fence;

use runtime::{Arguments, Object, Primitive, Thread, fallible};

use crate::platform::{faults, memory};
use crate::table::leaves;

/// An offset into an object, or an address outside the heap. Whoever calls `Unsafe` promises that it
/// exists, with the size that is used.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    base: Option<Object<'a>>,
    offset: usize,
}

impl<'a> Place<'a> {
    /// The place that a base at `slot`, and the offset after it, name.
    #[inline(always)]
    pub fn at(cx: &'a Thread, arguments: Arguments<'a>, slot: usize) -> Self {
        Place {
            base: arguments.object(cx, slot),
            offset: arguments.get::<i64>(slot + 1) as usize,
        }
    }

    /// The place that the address at `slot` names.
    pub fn outside_heap(arguments: Arguments<'a>, slot: usize) -> Self {
        Place {
            base: None,
            offset: arguments.get::<i64>(slot) as usize,
        }
    }

    #[inline(always)]
    fn address(self) -> usize {
        self.base
            .map_or(0, Object::address)
            .wrapping_add(self.offset)
    }

    #[inline(always)]
    fn load<T: Primitive>(self) -> Option<T> {
        // SAFETY: the Java caller's promise.
        unsafe { fallible::load::<T>(self.address()) }.map(T::from_slot)
    }

    #[inline(always)]
    fn store<T: Primitive>(self, value: T) -> Option<()> {
        // SAFETY: the Java caller's promise.
        unsafe { fallible::store::<T>(self.address(), value.to_slot()) }
    }

    /// Returns the value that was there.
    #[inline(always)]
    fn exchange<T: Primitive>(self, expected: T, value: T) -> Option<T> {
        // SAFETY: the Java caller's promise.
        unsafe {
            fallible::compare_exchange::<T>(self.address(), expected.to_slot(), value.to_slot())
        }
        .map(T::from_slot)
    }

    /// The write barrier, after a reference has been stored here.
    #[inline(always)]
    fn remember(self) {
        if self.base.is_some() {
            heap::write_barrier(self.address());
        }
    }

    /// Gives `body`, which only computes, the addresses of `places`.
    #[inline(always)]
    fn in_bulk<const N: usize, R>(
        places: [Self; N],
        body: impl Fn([*mut u8; N]) -> R,
    ) -> Option<R> {
        let addresses = places.map(|place| place.address() as *mut u8);
        if places.iter().all(|place| place.base.is_some()) {
            return Some(body(addresses));
        }
        // SAFETY: code that only computes can be abandoned anywhere.
        unsafe { faults::guarded(|| body(addresses)) }
    }

    /// Gives `body`, which only computes, the `length` bytes at each of `places`, unless one is null.
    #[inline(always)]
    pub fn read<const N: usize, R>(
        places: [Self; N],
        length: usize,
        body: impl Fn([&[u8]; N]) -> Option<R>,
    ) -> Option<R> {
        if places.iter().any(|place| place.address() == 0) {
            return None;
        }
        Place::in_bulk(places, |starts| {
            // SAFETY: the Java caller's promise; nothing moves while the thread is borrowed.
            body(starts.map(|start| unsafe { from_raw_parts(start, length) }))
        })?
    }

    fn fill(self, length: usize, byte: u8) -> Option<()> {
        // SAFETY: the Java caller's promise.
        Place::in_bulk([self], |[start]| unsafe { start.write_bytes(byte, length) })
    }

    /// Copies `length` bytes, reversing the order within each `unit` of them.
    fn copy_from(self, source: Self, length: usize, unit: usize) -> Option<()> {
        // SAFETY: the Java caller's promise; `copy_from` allows overlap.
        Place::in_bulk([self, source], |[target, source]| unsafe {
            target.copy_from(source, length);
            match unit {
                2 => reverse_each(from_raw_parts_mut(target, length), |unit| {
                    u16::from_le_bytes(unit).to_be_bytes()
                }),
                4 => reverse_each(from_raw_parts_mut(target, length), |unit| {
                    u32::from_le_bytes(unit).to_be_bytes()
                }),
                8 => reverse_each(from_raw_parts_mut(target, length), |unit| {
                    u64::from_le_bytes(unit).to_be_bytes()
                }),
                _ => {}
            }
        })
    }
}

/// With the size of a unit known, reversing one is a single instruction.
fn reverse_each<const UNIT: usize>(bytes: &mut [u8], reversed: impl Fn([u8; UNIT]) -> [u8; UNIT]) {
    for unit in bytes.as_chunks_mut().0 {
        *unit = reversed(*unit);
    }
}

/// The slot of the first argument after the receiver, the base and the offset.
const VALUE: usize = 4;

/// Serves for volatile loads too, since a volatile store has the fence.
#[inline(always)]
pub(crate) fn get<'a, T: Primitive>(cx: &'a Thread, arguments: Arguments<'a>) -> Option<u64> {
    Place::at(cx, arguments, 1).load().map(T::to_slot)
}

#[inline(always)]
pub(crate) fn put<'a, T: Primitive>(cx: &'a Thread, arguments: Arguments<'a>) -> Option<u64> {
    Place::at(cx, arguments, 1)
        .store::<T>(arguments.get(VALUE))
        .map(|()| 0)
}

#[inline(always)]
fn put_volatile<'a, T: Primitive>(cx: &'a Thread, arguments: Arguments<'a>) -> Option<u64> {
    put::<T>(cx, arguments).and_then(|_| fenced(SeqCst))
}

/// Returns whether the exchange happened if `AS_FLAG`, and otherwise the value that was there.
#[inline(always)]
fn exchange<'a, T: Primitive + PartialEq, const AS_FLAG: bool>(
    cx: &'a Thread,
    arguments: Arguments<'a>,
) -> Option<u64> {
    let expected: T = arguments.get(VALUE);
    let found =
        Place::at(cx, arguments, 1).exchange(expected, arguments.get(VALUE + T::TYPE.slots()))?;
    Some(if AS_FLAG {
        (found == expected).into()
    } else {
        found.to_slot()
    })
}

/// A reference is stored as an `i32`, and then this.
#[inline(always)]
fn with_barrier<'a>(cx: &'a Thread, arguments: Arguments<'a>, result: Option<u64>) -> Option<u64> {
    Place::at(cx, arguments, 1).remember();
    result
}

fn copy<'a>(cx: &'a Thread, arguments: Arguments<'a>, unit: u64) -> Option<u64> {
    let [source, target] = [1, 4].map(|slot| Place::at(cx, arguments, slot));
    target
        .copy_from(source, arguments.get::<u64>(7) as usize, unit as usize)
        .map(|()| 0)
}

fn reallocate(address: u64, size: u64) -> Option<u64> {
    // SAFETY: the Java caller passes 0 or an address from `allocateMemory`.
    Some(unsafe { memory::reallocate(address as usize, size as usize) } as u64)
}

fn free<'a>(_: &'a Thread, arguments: Arguments<'a>) -> Option<u64> {
    // SAFETY: the Java caller passes an address from `allocateMemory`.
    unsafe { memory::free(arguments.get::<u64>(1) as usize) };
    Some(0)
}

#[inline(always)]
fn fenced(order: Ordering) -> Option<u64> {
    fence(order);
    Some(0)
}

leaves! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean" | "getBooleanVolatile" => |cx, a| get::<i8>(cx, a).map(|byte| (byte != 0).into()),
        "getByte" | "getByteVolatile" => get::<i8>,
        "getChar" | "getCharVolatile" => get::<u16>,
        "getShort" | "getShortVolatile" => get::<i16>,
        "getInt" | "getFloat" | "getReference" => get::<i32>,
        "getIntVolatile" | "getFloatVolatile" | "getReferenceVolatile" => get::<i32>,
        "getLong" | "getDouble" | "getLongVolatile" | "getDoubleVolatile" => get::<i64>,
        "putBoolean" | "putByte" => put::<i8>,
        "putBooleanVolatile" | "putByteVolatile" => put_volatile::<i8>,
        "putChar" | "putShort" => put::<i16>,
        "putCharVolatile" | "putShortVolatile" => put_volatile::<i16>,
        "putInt" | "putFloat" => put::<i32>,
        "putIntVolatile" | "putFloatVolatile" => put_volatile::<i32>,
        "putLong" | "putDouble" => put::<i64>,
        "putLongVolatile" | "putDoubleVolatile" => put_volatile::<i64>,
        "putReference" => |cx, a| with_barrier(cx, a, put::<i32>(cx, a)),
        "putReferenceVolatile" => |cx, a| with_barrier(cx, a, put_volatile::<i32>(cx, a)),
        "compareAndSetInt" => exchange::<i32, true>,
        "compareAndExchangeInt" => exchange::<i32, false>,
        "compareAndSetLong" => exchange::<i64, true>,
        "compareAndExchangeLong" => exchange::<i64, false>,
        "compareAndSetReference" => |cx, a| with_barrier(cx, a, exchange::<i32, true>(cx, a)),
        "compareAndExchangeReference" => |cx, a| with_barrier(cx, a, exchange::<i32, false>(cx, a)),
        "copyMemory0" => |cx, a| copy(cx, a, 1),
        "copySwapMemory0" => |cx, a| copy(cx, a, a.get(9)),
        "setMemory0" => |cx, a| Place::at(cx, a, 1).fill(a.get::<u64>(VALUE) as usize, a.get(VALUE + 2)).map(|()| 0),
        "allocateMemory0" => |_, a| reallocate(0, a.get(1)),
        "reallocateMemory0" => |_, a| reallocate(a.get(1), a.get(3)),
        "freeMemory0" => free,
        "loadFence" => |_, _| fenced(Acquire),
        "storeFence" => |_, _| fenced(Release),
        "fullFence" => |_, _| fenced(SeqCst),
    }
}
