//! Intrinsics that take addresses as `Unsafe` does: an object or null, and an offset. The Java caller
//! has checked them.

use runtime::Thread;

use super::arrays::mismatch;
use super::codecs::crc32c;
use super::position;
use crate::natives::memory_access::{get, place_at, put};
use crate::table::leaves;

leaves! {
    "jdk/internal/misc/Unsafe" {
        "getCharUnaligned": "(Ljava/lang/Object;J)C" => get::<u16, false>,
        "getShortUnaligned": "(Ljava/lang/Object;J)S" => get::<i16, false>,
        "getIntUnaligned": "(Ljava/lang/Object;J)I" => get::<i32, false>,
        "getLongUnaligned": "(Ljava/lang/Object;J)J" => get::<i64, false>,
        "putCharUnaligned": "(Ljava/lang/Object;JC)V" => put::<u16, false>,
        "putShortUnaligned": "(Ljava/lang/Object;JS)V" => put::<i16, false>,
        "putIntUnaligned": "(Ljava/lang/Object;JI)V" => put::<i32, false>,
        "putLongUnaligned": "(Ljava/lang/Object;JJ)V" => put::<i64, false>,
    }
    "jdk/internal/util/ArraysSupport" {
        // With no difference, the result is the complement of the number of elements left unchecked.
        "vectorizedMismatch": "(Ljava/lang/Object;JLjava/lang/Object;JII)I" => |cx, a| {
            let shift = a.size(7)?;
            let size = a.size(6)? << shift;
            let [left, right] = [0, 3].map(|slot| bytes(cx, place_at(cx, a, slot).address(), size));
            position(0, mismatch(left?, right?).map(|byte| byte >> shift))
        },
    }
    "java/util/zip/CRC32C" {
        "updateDirectByteBuffer": "(IJII)I" => |cx, a| {
            crc32c(a.get(0), bytes(cx, a.get::<u64>(1) as usize, a.size(4)?)?.get(a.size(3)?..)?)
        },
    }
}

#[inline(always)]
fn bytes(_cx: &Thread, address: usize, size: usize) -> Option<&[u8]> {
    // SAFETY: the Java caller's promise; nothing moves while the thread is borrowed.
    (address != 0).then(|| unsafe { std::slice::from_raw_parts(address as *const u8, size) })
}
