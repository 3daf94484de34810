//! `BigInteger`'s inner loops.
//!
//! A magnitude is an `int[]`, most significant word first. Products are worked out on 64-bit limbs,
//! least significant first, which takes a quarter of the multiplications.

use std::cell::Cell;

use runtime::{Arguments, Object, Thread};
use smallvec::{SmallVec, smallvec};

use super::{DONE, MOST_STEPS, part, reference};
use crate::table::leaves;

type Word = Cell<u32>;
type Limbs = SmallVec<[u64; 32]>;

leaves! {
    "java/math/BigInteger" {
        "implMultiplyToLen": "([II[II[I)[I" => |cx, a| {
            let (x, y) = (magnitude(cx, a, 0, 1)?, magnitude(cx, a, 2, 3)?);
            // JDK 17 leaves it to this method to make the array.
            let fresh = || cx.array_in_tlab(a.object(cx, 0)?.class(), x.len() + y.len());
            multiply(x, y, a.object(cx, 4).or_else(fresh)?)
        },
        "implSquareToLen": "([II[II)[I" => |cx, a| {
            let x = magnitude(cx, a, 0, 1)?;
            if a.size(3)? != x.len() * 2 {
                return None;
            }
            multiply(x, x, a.object(cx, 2)?)
        },
        "implMontgomeryMultiply": "([I[I[IIJ[I)[I" => |cx, a| montgomery(cx, a, 1),
        "implMontgomerySquare": "([I[IIJ[I)[I" => |cx, a| montgomery(cx, a, 0),
        "implMulAdd": "([I[IIII)I" => |cx, a| {
            let (sum, x) = (a.cells::<u32>(cx, 0)?, magnitude(cx, a, 1, 3)?);
            let sum = part(sum, sum.len().checked_sub(a.size(2)? + x.len())?, x.len())?;
            let carry = sum.iter().zip(x).rfold(0, |carry, (sum, x)| {
                let (low, high) = x.get().carrying_mul_add(a.get(4), sum.get(), carry);
                sum.set(low);
                high
            });
            Some(carry.into())
        },
        // The directions let a magnitude be shifted in place.
        "shiftLeftImplWorker": "([I[IIII)V" => |cx, a| {
            let (words, distance) = shift_operands(cx, a)?;
            words.for_each(|(target, pair)| target.set((join(pair) << distance >> 32) as u32));
            DONE
        },
        "shiftRightImplWorker": "([I[IIII)V" => |cx, a| {
            if a.size(2)? > 1 {
                return None;
            }
            let (words, distance) = shift_operands(cx, a)?;
            words.rev().for_each(|(target, pair)| target.set((join(pair) >> distance) as u32));
            DONE
        },
    }
}

fn magnitude<'a>(
    cx: &'a Thread,
    a: Arguments<'_>,
    array: usize,
    length: usize,
) -> Option<&'a [Word]> {
    a.cells(cx, array)?
        .get(..a.size(length)?)
        .filter(|words| !words.is_empty())
}

/// Each word to write with the two that it is made from, and the distance.
fn shift_operands<'a>(
    cx: &'a Thread,
    a: Arguments<'a>,
) -> Option<(
    impl DoubleEndedIterator<Item = (&'a Word, &'a [Word])>,
    usize,
)> {
    let (count, distance) = (
        a.size(4)?,
        a.size(3).filter(|distance| (1..32).contains(distance))?,
    );
    let (target, source) = (
        part(a.cells(cx, 0)?, a.size(2)?, count)?,
        a.cells(cx, 1)?.get(..=count)?,
    );
    Some((target.iter().zip(source.windows(2)), distance))
}

/// The value of one or two words.
#[inline(always)]
fn join(words: &[Word]) -> u64 {
    words
        .iter()
        .fold(0, |limb, word| limb << 32 | u64::from(word.get()))
}

fn limbs(words: &[Word]) -> Limbs {
    words.rchunks(2).map(join).collect()
}

fn store(limbs: &[u64], words: &[Word]) {
    for (index, word) in words.iter().rev().enumerate() {
        word.set((limbs[index / 2] >> (index % 2 * 32)) as u32);
    }
}

/// Adds `x * factor` to the first `x.len()` limbs of `sum`, and returns the carry.
#[inline(always)]
fn add_product(sum: &mut [u64], x: &[u64], factor: u64) -> u64 {
    sum.iter_mut().zip(x).fold(0, |carry, (sum, x)| {
        let (low, high) = x.carrying_mul_add(factor, *sum, carry);
        *sum = low;
        high
    })
}

fn product_of(x: &[u64], y: &[u64]) -> Limbs {
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    let mut product: Limbs = smallvec![0; x.len() + y.len()];
    for (index, &factor) in short.iter().enumerate() {
        product[index + long.len()] = add_product(&mut product[index..], long, factor);
    }
    product
}

/// The product of two different limbs occurs twice in a square, so it is worked out once and doubled.
fn square_of(x: &[u64]) -> Limbs {
    let mut square: Limbs = smallvec![0; 2 * x.len()];
    for (index, &factor) in x.iter().enumerate() {
        square[index + x.len()] =
            add_product(&mut square[2 * index + 1..], &x[index + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in square.chunks_exact_mut(2).zip(x) {
        let half = u128::from(pair[1]) << 64 | u128::from(pair[0]);
        let sum;
        (sum, carry) = (half << 1 | shifted_out).carrying_add(u128::from(limb).pow(2), carry);
        shifted_out = half >> 127;
        (pair[0], pair[1]) = (sum as u64, (sum >> 64) as u64);
    }
    square
}

/// The magnitude of the square, with twice as many words.
pub(crate) fn square(x: &[Word]) -> Vec<u32> {
    let mut words = vec![0; 2 * x.len()];
    store(
        &square_of(&limbs(x)),
        Cell::from_mut(&mut words[..]).as_slice_of_cells(),
    );
    words
}

fn multiply(x: &[Word], y: &[Word], product: Object<'_>) -> Option<u64> {
    if x.len() * y.len() / 4 > MOST_STEPS {
        return None;
    }
    let words = product.cells()?.get(..x.len() + y.len())?;
    store(&product_of(&limbs(x), &limbs(y)), words);
    reference(product)
}

/// `x * y / R mod n`, where `R` is 2 to the number of bits in `n`'s array. The arguments from slot
/// `y` on are `(y, n, length, -1/n mod 2^64, result)`.
fn montgomery(cx: &Thread, a: Arguments<'_>, y: usize) -> Option<u64> {
    let (length, inverse, result) = (a.size(y + 2)?, a.get::<u64>(y + 3), a.object(cx, y + 5)?);
    if length % 2 != 0 {
        return None;
    }
    let words = result.cells()?.get(..length)?;
    let operand = |slot| magnitude(cx, a, slot, y + 2).map(limbs);
    let (mut product, modulus) = (product_of(&operand(0)?, &operand(y)?), operand(y + 1)?);
    let (size, mut overflow) = (modulus.len(), false);
    // Each round adds the multiple of the modulus that clears one more low limb.
    for index in 0..size {
        let factor = product[index].wrapping_mul(inverse);
        let carry = add_product(&mut product[index..], &modulus, factor);
        (product[index + size], overflow) = product[index + size].carrying_add(carry, overflow);
    }
    let high = &mut product[size..];
    if overflow || high.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, modulus) in high.iter_mut().zip(&modulus) {
            (*limb, borrow) = limb.borrowing_sub(*modulus, borrow);
        }
    }
    store(high, words);
    reference(result)
}
