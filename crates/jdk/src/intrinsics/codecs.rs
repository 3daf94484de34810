//! Message digests, checksums and Base64.

use heap::Ref;
use runtime::{Arguments, KnownField, Object, Primitive, Thread};
use sha2::block_api::{compress256, compress512};

use super::{DONE, MOST_STEPS, int, part};
use crate::table::leaves;

leaves! {
    "sun/security/provider/MD5" | "sun/security/provider/SHA"
    | "sun/security/provider/SHA2" | "sun/security/provider/SHA5" {
        "implCompress0": "([BI)V" => |cx, a| digest(cx, a, a.size(2)?).and(DONE),
    }
    "sun/security/provider/DigestBase" {
        "implCompressMultiBlock0": "([BII)I" => |cx, a| digest(cx, a, a.size(3)?),
    }
    "java/util/zip/CRC32" {
        "update": "(II)I" => |_, a| crc32(a.get(0), &[a.get(1)]),
        "updateBytes0": "(I[BII)I" => |cx, a| crc32(a.get(0), part(a.elements(cx, 1)?, a.size(2)?, a.size(3)?)?),
    }
    "java/util/zip/Adler32" {
        "updateBytes": "(I[BII)I" => |cx, a| adler32(a.get(0), part(a.elements(cx, 1)?, a.size(2)?, a.size(3)?)?),
    }
    "java/util/zip/CRC32C" {
        "updateBytes": "(I[BII)I" => |cx, a| {
            crc32c(a.get(0), a.elements(cx, 1)?.get(a.size(2)?..a.size(3)?)?)
        },
    }
    "java/util/Base64$Encoder" {
        "encodeBlock": "([BII[BIZ)V" => encode_base64,
    }
    "java/util/Base64$Decoder" {
        "decodeBlock": "([BII[BIZZ)I" => decode_base64,
    }
}

/// Takes in the blocks that start from the offset argument up to `last`, and returns their end.
fn digest(cx: &Thread, a: Arguments<'_>, last: usize) -> Option<u64> {
    static MD5: KnownField<Ref> = KnownField::new("sun/security/provider/MD5", "state");
    static SHA1: KnownField<Ref> = KnownField::new("sun/security/provider/SHA", "state");
    static SHA256: KnownField<Ref> = KnownField::new("sun/security/provider/SHA2", "state");
    static SHA512: KnownField<Ref> = KnownField::new("sun/security/provider/SHA5", "state");

    let (this, start) = (a.object(cx, 0)?, a.size(2)?);
    let (input, span) = (
        a.elements(cx, 1)?.get(start..)?,
        last.checked_sub(start).filter(|span| *span <= MOST_STEPS)?,
    );
    // The variants of an algorithm are classes nested in it.
    let taken = match this
        .class()
        .name
        .strip_prefix("sun/security/provider/")?
        .split('$')
        .next()?
    {
        "MD5" => compress(this.reference(&MD5)?, input, span, md5::block_api::compress),
        "SHA" => compress(
            this.reference(&SHA1)?,
            input,
            span,
            sha1::block_api::compress,
        ),
        "SHA2" => compress(this.reference(&SHA256)?, input, span, compress256),
        "SHA5" => compress(this.reference(&SHA512)?, input, span, compress512),
        _ => None,
    };
    int((start + taken?) as i32)
}

fn compress<Word: Primitive, const WORDS: usize, const BLOCK: usize>(
    state: Object<'_>,
    input: &[u8],
    span: usize,
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
) -> Option<usize> {
    let blocks = input.as_chunks().0.get(..=span / BLOCK)?;
    let mut words = *state.try_elements()?.first_chunk()?;
    function(&mut words, blocks);
    state.write_elements(0, &words);
    Some(blocks.len() * BLOCK)
}

/// Slower than the CRCs, which go at the speed of memory, so it declines long inputs.
pub(super) fn adler32(sum: u32, input: &[u8]) -> Option<u64> {
    if input.len() > MOST_STEPS {
        return None;
    }
    let mut sum = adler2::Adler32::from_checksum(sum);
    sum.write_slice(input);
    Some(sum.checksum().into())
}

pub(super) fn crc32(sum: u32, input: &[u8]) -> Option<u64> {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum);
    hasher.update(input);
    Some(hasher.finalize().into())
}

/// `CRC32C` keeps the complement of its checksum.
pub(super) fn crc32c(state: u32, input: &[u8]) -> Option<u64> {
    Some((!crc32c::crc32c_append(!state, input)).into())
}

/// The basic alphabet, then the one for URLs.
const ALPHABETS: [&[u8; 64]; 2] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
];

/// Each byte's place in each alphabet, or -1.
static DIGITS: [[i8; 256]; 2] = {
    let (mut digits, mut index) = ([[-1; 256]; 2], 0);
    while index < 128 {
        digits[index / 64][ALPHABETS[index / 64][index % 64] as usize] = (index % 64) as i8;
        index += 1;
    }
    digits
};

/// Works on cells, because a program may encode or decode an array into itself.
fn encode_base64<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let (groups, []) = a
        .cells::<u8>(cx, 1)?
        .get(a.size(2)?..a.size(3)?)?
        .as_chunks::<3>()
    else {
        return None;
    };
    let target = part(a.cells::<u8>(cx, 4)?, a.size(5)?, groups.len() * 4)?;
    let alphabet = ALPHABETS[usize::from(a.get::<bool>(6))];
    for (group, letters) in groups.iter().zip(target.as_chunks::<4>().0) {
        let bits = group
            .iter()
            .fold(0, |bits, byte| bits << 8 | usize::from(byte.get()));
        letters
            .iter()
            .zip([18, 12, 6, 0])
            .for_each(|(letter, shift)| letter.set(alphabet[bits >> shift & 63]));
    }
    DONE
}

/// Stops before the first group with padding or a foreign byte, and returns the bytes written.
fn decode_base64<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let source = a.cells::<u8>(cx, 1)?.get(a.size(2)?..a.size(3)?)?;
    let target = a.cells::<u8>(cx, 4)?.get(a.size(5)?..)?;
    let (digits, mut written) = (&DIGITS[usize::from(a.get::<bool>(6))], 0);
    for (letters, group) in source
        .as_chunks::<4>()
        .0
        .iter()
        .zip(target.as_chunks::<3>().0)
    {
        let bits = letters.iter().fold(0, |bits, letter| {
            bits << 6 | i32::from(digits[usize::from(letter.get())])
        });
        if bits < 0 {
            break;
        }
        group
            .iter()
            .zip([16, 8, 0])
            .for_each(|(byte, shift)| byte.set((bits >> shift) as u8));
        written += 3;
    }
    int(written)
}
