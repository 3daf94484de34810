//! `Math`'s elementary functions.
//!
//! Java allows the elementary functions an error of one ulp, so VMs differ in the last bit. Each comes
//! from the system's library or the `libm` crate, whichever agrees with HotSpot on x86-64 more often.
//! That is for over 99% of random arguments, against as few as 87% for `StrictMath`'s versions.

use super::math::{number, unary};
use crate::table::leaves;

leaves! {
    "java/lang/Math" {
        "sin": "(D)D" => |_, a| unary(a, f64::sin),
        "cos": "(D)D" => |_, a| unary(a, f64::cos),
        "tan": "(D)D" => |_, a| unary(a, f64::tan),
        "exp": "(D)D" => |_, a| unary(a, f64::exp),
        "log": "(D)D" => |_, a| unary(a, f64::ln),
        "log10": "(D)D" => |_, a| unary(a, libm::log10),
        "cbrt": "(D)D" => |_, a| unary(a, f64::cbrt),
        "atan2": "(DD)D" => |_, a| {
            // HotSpot's is `StrictMath`'s, and the crate's differs from that next to the vertical.
            let (y, x) = (a.get::<f64>(0), a.get::<f64>(2));
            if y.abs() < x.abs() * 1e15 { number(libm::atan2(y, x)) } else { None }
        },
        "pow": "(DD)D" => |_, a| match (a.get::<f64>(0), a.get::<f64>(2)) {
            (x, 2.0) => number(x * x),
            // C makes 1 to the power of NaN or infinity 1, where Java has NaN.
            (_, y) if !y.is_finite() => None,
            (x, y) => number(x.powf(y)),
        },
    }
}
