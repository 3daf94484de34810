//! Division by a constant above 1, done by multiplying, which is several times quicker.
//! The method is Granlund and Montgomery's.

use std::marker::PhantomData;

use runtime::Primitive;

use super::source::Source;
use crate::threaded::machine::{Control, Handler, Registers};

pub trait Dividend: Primitive {
    /// A fixed-point form of 1 / `divisor`, rounded up.
    fn reciprocal(divisor: i32) -> u64;

    /// The quotient and the remainder.
    fn divide(self, divisor: i32, reciprocal: u64) -> (Self, Self);
}

impl Dividend for i32 {
    fn reciprocal(divisor: i32) -> u64 {
        (1 << 63) / divisor as u64 + 1
    }

    #[inline(always)]
    fn divide(self, divisor: i32, reciprocal: u64) -> (i32, i32) {
        let quotient = high_product(2 * i64::from(self), reciprocal) as i32 + i32::from(self < 0);
        (quotient, self.wrapping_sub(quotient.wrapping_mul(divisor)))
    }
}

/// The reciprocal needs 65 bits. The top one is always set, and stands for the addition.
impl Dividend for i64 {
    fn reciprocal(divisor: i32) -> u64 {
        ((1u128 << (64 + shift(divisor))) / divisor as u128 + 1) as u64
    }

    #[inline(always)]
    fn divide(self, divisor: i32, reciprocal: u64) -> (i64, i64) {
        let quotient = (high_product(self, reciprocal).wrapping_add(self) >> shift(divisor))
            + i64::from(self < 0);
        (
            quotient,
            self.wrapping_sub(quotient.wrapping_mul(divisor.into())),
        )
    }
}

#[inline(always)]
fn shift(divisor: i32) -> u32 {
    ((divisor as u32 - 1) | 1).ilog2()
}

#[inline(always)]
fn high_product(value: i64, reciprocal: u64) -> i64 {
    ((i128::from(value) * i128::from(reciprocal as i64)) >> 64) as i64
}

/// `a = S / c`, or the `REMAINDER`. `wide` holds the reciprocal.
pub struct DivideByConstant<T, S, const REMAINDER: bool>(PhantomData<(T, S)>);

impl<T: Dividend, S: Source, const REMAINDER: bool> Handler for DivideByConstant<T, S, REMAINDER> {
    const WORDS: usize = 3;

    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let (quotient, remainder) = S::get::<T>(r).divide(r.ip.c(), r.ip.wide());
        r.produce(if REMAINDER { remainder } else { quotient })
    }
}

#[cfg(test)]
mod tests {
    use super::Dividend;

    #[test]
    fn multiplying_by_the_reciprocal_divides() {
        let around = |value: i64| (-2..=2).map(move |step| value.wrapping_add(step));
        let near_powers = || (1..=63).flat_map(|power| around(1 << power));
        for divisor in (2..300)
            .chain(near_powers().filter_map(|value| i32::try_from(value).ok()))
            .filter(|value| *value > 1)
        {
            let wide = i64::from(divisor);
            let multiples =
                [1, 2, i64::from(i32::MAX) / wide, i64::MAX / wide].map(|factor| factor * wide);
            let dividends = near_powers().chain(multiples.into_iter().flat_map(around));
            for long in dividends.flat_map(|value| [value, value.wrapping_neg()]) {
                let int = long as i32;
                assert_eq!(
                    long.divide(divisor, i64::reciprocal(divisor)),
                    (long / wide, long % wide),
                    "{long} / {wide}"
                );
                assert_eq!(
                    int.divide(divisor, i32::reciprocal(divisor)),
                    (int / divisor, int % divisor),
                    "{int} / {wide}"
                );
            }
        }
    }
}
