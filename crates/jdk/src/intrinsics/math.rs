//! `Math`'s exactly specified functions, and the longer helpers of `Integer` and `Long`.

use runtime::{Arguments, Primitive};

use crate::table::leaves;

leaves! {
    "java/lang/Math" {
        "round": "(D)J" => |_, a| Some((round(a.get(0)) as i64).to_slot()),
        "round": "(F)I" => |_, a| Some((round(a.get::<f32>(0).into()) as i32).to_slot()),
        "fma": "(DDD)D" => |_, a| number(a.get::<f64>(0).mul_add(a.get(2), a.get(4))),
        "fma": "(FFF)F" => |_, a| number(a.get::<f32>(0).mul_add(a.get(1), a.get(2))),
        "multiplyExact": "(JJ)J" => |_, a| a.get::<i64>(0).checked_mul(a.get(2)).map(i64::to_slot),
        "unsignedMultiplyHigh": "(JJ)J" => |_, a| Some(a.get::<u64>(0).carrying_mul(a.get(2), 0).1),
    }
    "java/lang/Integer" {
        "reverse": "(I)I" => |_, a| Some(a.get::<u32>(0).reverse_bits().into()),
    }
    "java/lang/Long" {
        "reverse": "(J)J" => |_, a| Some(a.get::<u64>(0).reverse_bits()),
        "divideUnsigned": "(JJ)J" => |_, a| a.get::<u64>(0).checked_div(a.get(2)),
        "remainderUnsigned": "(JJ)J" => |_, a| a.get::<u64>(0).checked_rem(a.get(2)),
    }
}

/// Declines NaN, so that the bytecode chooses its bits.
#[inline(always)]
pub(super) fn number<T: Primitive + Into<f64>>(result: T) -> Option<u64> {
    (!result.into().is_nan()).then(|| result.to_slot())
}

#[inline(always)]
pub(super) fn unary(a: Arguments<'_>, function: impl Fn(f64) -> f64) -> Option<u64> {
    number(function(a.get(0)))
}

/// Ties go up. Adding a half first would round twice.
fn round(x: f64) -> f64 {
    let floor = x.floor();
    if x - floor >= 0.5 { floor + 1.0 } else { floor }
}
