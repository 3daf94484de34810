//! Intrinsics that take addresses as `Unsafe` does: an object or null, and an offset. The Java caller
//! has checked them.

use runtime::Arguments;

use super::arrays::mismatch;
use super::codecs::{adler32, crc32, crc32c};
use super::position;
use crate::natives::memory_access::{Place, get, put};
use crate::table::leaves;

leaves! {
    "jdk/internal/misc/Unsafe" {
        "getCharUnaligned": "(Ljava/lang/Object;J)C" => get::<u16>,
        "getShortUnaligned": "(Ljava/lang/Object;J)S" => get::<i16>,
        "getIntUnaligned": "(Ljava/lang/Object;J)I" => get::<i32>,
        "getLongUnaligned": "(Ljava/lang/Object;J)J" => get::<i64>,
        "putCharUnaligned": "(Ljava/lang/Object;JC)V" => put::<u16>,
        "putShortUnaligned": "(Ljava/lang/Object;JS)V" => put::<i16>,
        "putIntUnaligned": "(Ljava/lang/Object;JI)V" => put::<i32>,
        "putLongUnaligned": "(Ljava/lang/Object;JJ)V" => put::<i64>,
    }
    "jdk/internal/util/ArraysSupport" {
        // With no difference, the result is the complement of the number of elements left unchecked.
        "vectorizedMismatch": "(Ljava/lang/Object;JLjava/lang/Object;JII)I" => |cx, a| {
            let shift = a.size(7)?;
            Place::read([0, 3].map(|slot| Place::at(cx, a, slot)), a.size(6)? << shift, |[left, right]| {
                position(0, mismatch(left, right).map(|byte| byte >> shift))
            })
        },
    }
    "java/util/zip/CRC32" {
        "updateByteBuffer0": "(IJII)I" => |_, a| checksum(a, a.size(3)? + a.size(4)?, crc32),
    }
    "java/util/zip/Adler32" {
        "updateByteBuffer": "(IJII)I" => |_, a| checksum(a, a.size(3)? + a.size(4)?, adler32),
    }
    "java/util/zip/CRC32C" {
        "updateDirectByteBuffer": "(IJII)I" => |_, a| checksum(a, a.size(4)?, crc32c),
    }
}

/// Applies the arguments `(sum, address, start)` of a checksum of a direct buffer's bytes up to `end`.
fn checksum(a: Arguments<'_>, end: usize, update: fn(u32, &[u8]) -> Option<u64>) -> Option<u64> {
    Place::read([Place::outside_heap(a, 1)], end, |[bytes]| {
        update(a.get(0), bytes.get(a.size(3)?..)?)
    })
}
