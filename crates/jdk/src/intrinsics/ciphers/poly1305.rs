//! Poly1305 (RFC 8439): for each block, `sum = (sum + block) * r`, modulo 2^130 - 5.
//!
//! The JDK keeps the sum between calls, and a finished authenticator could not be started from it or
//! asked for it. So this is built on a library of the field's arithmetic.

use fiat_crypto::poly1305_64 as fiat;
use runtime::{Arguments, Object, Thread, field};

use crate::intrinsics::{DONE, part};
use crate::table::leaves;

const POLY1305: &str = "com/sun/crypto/provider/Poly1305";
const BLOCK: usize = 16;
/// The JDK's numbers have five signed limbs, the lowest first, each worth this many bits.
const LIMB_BITS: u32 = 26;
const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;
/// How many sums advance side by side, so that one product need not wait for the last.
const LANES: usize = 4;

leaves! {
    "com/sun/crypto/provider/Poly1305" {
        "engineUpdate": "([BII)V" => update,
    }
}

/// A member of the field, in the library's limbs of 44, 43 and 43 bits.
#[derive(Clone, Copy)]
struct Number(fiat::fiat_poly1305_tight_field_element);

impl Number {
    const ZERO: Number = Number::small(0);

    const fn small(value: u32) -> Number {
        Number(fiat::fiat_poly1305_tight_field_element([
            value as u64,
            0,
            0,
        ]))
    }

    /// A whole block stands for its bytes, the lowest first, with a 1 after them.
    #[inline(always)]
    fn of_block(block: &[u8; BLOCK]) -> Number {
        let bits = u128::from_le_bytes(*block);
        Number(fiat::fiat_poly1305_tight_field_element([
            bits as u64 & ((1 << 44) - 1),
            (bits >> 44) as u64 & ((1 << 43) - 1),
            (bits >> 87) as u64 | 1 << 41,
        ]))
    }

    /// `(self + addend) * factor`.
    #[inline(always)]
    fn step(self, addend: Number, factor: Number) -> Number {
        let [mut sum, mut relaxed] = [fiat::fiat_poly1305_loose_field_element([0; 3]); 2];
        fiat::fiat_poly1305_add(&mut sum, &self.0, &addend.0);
        fiat::fiat_poly1305_relax(&mut relaxed, &factor.0);
        let mut product = Number::ZERO;
        fiat::fiat_poly1305_carry_mul(&mut product.0, &sum, &relaxed);
        product
    }

    fn of_limbs(limbs: &[i64; 5]) -> Number {
        let mut number = Number::ZERO;
        for (index, limb) in limbs.iter().enumerate().rev() {
            // Adding 16 times the modulus, limb by limb, makes each of them positive.
            let (of_modulus, factor) = match index {
                0 => (LIMB_MASK - 4, 1),
                _ => (LIMB_MASK, 1 << LIMB_BITS),
            };
            let limb = (limb + 16 * of_modulus as i64) as u32;
            number = number.step(Number::small(limb), Number::small(factor));
        }
        number
    }

    fn to_limbs(self) -> [u64; 5] {
        let mut bytes = [0; BLOCK + 1];
        fiat::fiat_poly1305_to_bytes(&mut bytes, &self.0);
        let [low @ .., high] = bytes;
        let low = u128::from_le_bytes(low);
        let mut limbs =
            [0, 1, 2, 3, 4].map(|index| (low >> (index * LIMB_BITS)) as u64 & LIMB_MASK);
        limbs[4] |= u64::from(high) << (128 - 4 * LIMB_BITS);
        limbs
    }

    /// Takes in `blocks`. Each lane takes every fourth block, and so multiplies by `r` four times over.
    fn absorb(self, blocks: &[[u8; BLOCK]], r: Number) -> Number {
        let mut sum = self;
        let mut rest = blocks;
        if let ([groups @ .., last], tail) = blocks.as_chunks::<LANES>() {
            let square = r.step(Number::ZERO, r);
            let fourth_power = square.step(Number::ZERO, square);
            let mut lanes = [sum, Number::ZERO, Number::ZERO, Number::ZERO];
            for group in groups {
                for (lane, block) in lanes.iter_mut().zip(group) {
                    *lane = lane.step(Number::of_block(block), fourth_power);
                }
            }
            // The last group brings the lanes together again.
            sum = Number::ZERO;
            for (lane, block) in lanes.iter().zip(last) {
                let total = lane.step(Number::of_block(block), Number::small(1));
                sum = sum.step(total, r);
            }
            rest = tail;
        }
        rest.iter()
            .fold(sum, |sum, block| sum.step(Number::of_block(block), r))
    }
}

/// Input that does not fill a block waits in the authenticator's buffer.
fn update<'a>(cx: &'a Thread, a: Arguments<'a>) -> Option<u64> {
    let this = a.object(cx, 0)?;
    let limbs_of = |field| {
        let limbs = field!(
            "sun/security/util/math/intpoly/IntegerPolynomial$Element",
            "limbs"
        );
        this.reference(field)?.reference(limbs)
    };
    let number = |limbs: Object<'_>| Some(Number::of_limbs(limbs.try_elements()?.as_array()?));
    let sum_array = limbs_of(field!(POLY1305, "a"))?;
    let (mut sum, r) = (
        number(sum_array)?,
        number(limbs_of(field!(POLY1305, "r"))?)?,
    );
    let buffer_array = this.reference(field!(POLY1305, "block"))?;
    let mut buffer: [u8; BLOCK] = *buffer_array.try_elements()?.as_array()?;
    let mut filled = this.get(field!(POLY1305, "blockOffset", i32)) as usize;
    let mut input = part(a.elements::<u8>(cx, 1)?, a.size(2)?, a.size(3)?)?;

    if filled > 0 {
        let head = input.split_off(..input.len().min(BLOCK.checked_sub(filled)?))?;
        buffer[filled..][..head.len()].copy_from_slice(head);
        filled += head.len();
        if filled == BLOCK {
            sum = sum.absorb(&[buffer], r);
            filled = 0;
        }
    }
    let (blocks, tail) = input.as_chunks();
    sum = sum.absorb(blocks, r);
    buffer[filled..][..tail.len()].copy_from_slice(tail);

    sum_array.write_elements(0, &sum.to_limbs());
    buffer_array.write_elements(0, &buffer);
    this.set(
        field!(POLY1305, "blockOffset", i32),
        (filled + tail.len()) as i32,
    );
    DONE
}
