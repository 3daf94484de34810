//! `Unsafe`'s loads, stores and atomic updates. Every one is a method of [`Place`].

use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use runtime::{Arguments, Object, Primitive, Thread};

use crate::table::leaves;

/// An offset into an object, or an address outside the heap.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    base: Option<Object<'a>>,
    offset: usize,
}

/// The types that `Unsafe` can compare and exchange. A reference is an `i32` and the write barrier.
trait Exchangeable: Primitive + PartialEq {
    /// # Safety
    /// `address` is aligned and holds a `Self`.
    unsafe fn exchange(address: usize, expected: Self, value: Self) -> Self;
}

macro_rules! exchangeable {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Exchangeable for $type {
            #[inline(always)]
            unsafe fn exchange(address: usize, expected: Self, value: Self) -> Self {
                // SAFETY: the caller's promise.
                let atomic = unsafe { <$atomic>::from_ptr(address as _) };
                atomic.compare_exchange(expected as _, value as _, SeqCst, SeqCst).unwrap_or_else(|found| found) as _
            }
        }
    )*};
}

exchangeable!(i32: AtomicU32, i64: AtomicU64);

// Whoever calls `Unsafe` promises that the place exists, with the size and alignment that it uses.
impl<'a> Place<'a> {
    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.base.map_or(0, Object::address).wrapping_add(self.offset)
    }

    #[inline(always)]
    fn load<T: Primitive>(self, order: Ordering) -> T {
        let pointer = self.address() as *const T;
        // SAFETY: the Java caller's promise.
        unsafe {
            if pointer.is_aligned() { T::load(self.address(), order) } else { pointer.read_unaligned() }
        }
    }

    #[inline(always)]
    fn store<T: Primitive>(self, value: T, order: Ordering) {
        let pointer = self.address() as *mut T;
        // SAFETY: the Java caller's promise.
        unsafe {
            if pointer.is_aligned() {
                value.store(self.address(), order)
            } else {
                pointer.write_unaligned(value)
            }
        }
    }

    /// Returns the value that was there.
    #[inline(always)]
    fn exchange<T: Exchangeable>(self, expected: T, value: T) -> T {
        // SAFETY: the Java caller's promise.
        unsafe { T::exchange(self.address(), expected, value) }
    }

    /// The write barrier, after a reference has been stored here.
    #[inline(always)]
    fn remember(self) {
        if self.base.is_some() {
            heap::write_barrier(self.address());
        }
    }

    fn fill(self, length: usize, byte: u8) {
        // SAFETY: the Java caller's promise.
        unsafe { std::ptr::write_bytes(self.address() as *mut u8, byte, length) }
    }

    /// Copies `length` bytes, reversing the order within each `unit` of them.
    fn copy_from(self, source: Place<'_>, length: usize, unit: usize) {
        // SAFETY: the Java caller's promise; `copy` allows overlap.
        unsafe {
            std::ptr::copy(source.address() as *const u8, self.address() as *mut u8, length);
            if unit > 1 {
                let copied = std::slice::from_raw_parts_mut(self.address() as *mut u8, length);
                copied.chunks_exact_mut(unit).for_each(<[u8]>::reverse);
            }
        }
    }
}

/// The slot of the first argument after the receiver, the base and the offset.
const VALUE: usize = 4;

/// The place that a base at `slot`, and the offset after it, name.
#[inline(always)]
pub(crate) fn place_at<'a>(cx: &'a Thread, arguments: Arguments<'a>, slot: usize) -> Place<'a> {
    Place { base: arguments.object(cx, slot), offset: arguments.get::<i64>(slot + 1) as usize }
}

#[inline(always)]
pub(crate) fn get<'a, T: Primitive, const VOLATILE: bool>(
    cx: &'a Thread,
    arguments: Arguments<'a>,
) -> Option<u64> {
    Some(place_at(cx, arguments, 1).load::<T>(if VOLATILE { SeqCst } else { Relaxed }).to_slot())
}

#[inline(always)]
pub(crate) fn put<'a, T: Primitive, const VOLATILE: bool>(
    cx: &'a Thread,
    arguments: Arguments<'a>,
) -> Option<u64> {
    place_at(cx, arguments, 1).store::<T>(arguments.get(VALUE), if VOLATILE { SeqCst } else { Relaxed });
    Some(0)
}

/// Returns whether the exchange happened if `AS_FLAG`, and otherwise the value that was there.
#[inline(always)]
fn exchange<'a, T: Exchangeable, const AS_FLAG: bool>(
    cx: &'a Thread,
    arguments: Arguments<'a>,
) -> Option<u64> {
    let expected: T = arguments.get(VALUE);
    let found = place_at(cx, arguments, 1).exchange(expected, arguments.get(VALUE + T::TYPE.slots()));
    Some(if AS_FLAG { (found == expected).into() } else { found.to_slot() })
}

#[inline(always)]
fn with_barrier<'a>(cx: &'a Thread, arguments: Arguments<'a>, result: Option<u64>) -> Option<u64> {
    place_at(cx, arguments, 1).remember();
    result
}

fn copy<'a>(cx: &'a Thread, arguments: Arguments<'a>, unit: i64) -> Option<u64> {
    place_at(cx, arguments, 4).copy_from(
        place_at(cx, arguments, 1),
        arguments.get::<i64>(7) as usize,
        unit as usize,
    );
    Some(0)
}

fn fenced(order: Ordering) -> Option<u64> {
    fence(order);
    Some(0)
}

leaves! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean" => |cx, a| get::<i8, false>(cx, a).map(|byte| (byte != 0).into()),
        "getBooleanVolatile" => |cx, a| get::<i8, true>(cx, a).map(|byte| (byte != 0).into()),
        "getByte" => get::<i8, false>,
        "getByteVolatile" => get::<i8, true>,
        "getChar" => get::<u16, false>,
        "getCharVolatile" => get::<u16, true>,
        "getShort" => get::<i16, false>,
        "getShortVolatile" => get::<i16, true>,
        "getInt" | "getFloat" | "getReference" => get::<i32, false>,
        "getIntVolatile" | "getFloatVolatile" | "getReferenceVolatile" => get::<i32, true>,
        "getLong" | "getDouble" => get::<i64, false>,
        "getLongVolatile" | "getDoubleVolatile" => get::<i64, true>,
        "putBoolean" | "putByte" => put::<i8, false>,
        "putBooleanVolatile" | "putByteVolatile" => put::<i8, true>,
        "putChar" | "putShort" => put::<i16, false>,
        "putCharVolatile" | "putShortVolatile" => put::<i16, true>,
        "putInt" | "putFloat" => put::<i32, false>,
        "putIntVolatile" | "putFloatVolatile" => put::<i32, true>,
        "putLong" | "putDouble" => put::<i64, false>,
        "putLongVolatile" | "putDoubleVolatile" => put::<i64, true>,
        "putReference" => |cx, a| with_barrier(cx, a, put::<i32, false>(cx, a)),
        "putReferenceVolatile" => |cx, a| with_barrier(cx, a, put::<i32, true>(cx, a)),
        "compareAndSetInt" => exchange::<i32, true>,
        "compareAndExchangeInt" => exchange::<i32, false>,
        "compareAndSetLong" => exchange::<i64, true>,
        "compareAndExchangeLong" => exchange::<i64, false>,
        "compareAndSetReference" => |cx, a| with_barrier(cx, a, exchange::<i32, true>(cx, a)),
        "compareAndExchangeReference" => |cx, a| with_barrier(cx, a, exchange::<i32, false>(cx, a)),
        "copyMemory0" => |cx, a| copy(cx, a, 1),
        "copySwapMemory0" => |cx, a| copy(cx, a, a.get(9)),
        "setMemory0" => |cx, a| {
            place_at(cx, a, 1).fill(a.get::<i64>(VALUE) as usize, a.get(VALUE + 2));
            Some(0)
        },
        "loadFence" => |_, _| fenced(Acquire),
        "storeFence" => |_, _| fenced(Release),
        "fullFence" => |_, _| fenced(SeqCst),
    }
}
