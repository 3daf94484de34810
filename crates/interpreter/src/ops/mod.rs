//! The instructions. Most are generic over their type and over where their operands come from, and
//! each file also has the functions that pick the right instance for the translator.

pub mod arithmetic;
pub mod branch;
pub mod call;
pub mod division;
pub mod guard;
pub mod memory;
pub mod method_handle;
pub mod monitor;
pub mod object;
pub mod source;
pub mod superinstructions;
pub mod switch;

/// `pick!(value, T: { pattern => Type, .. } body)`: evaluates `body` with `T` naming the type that
/// `value` selects.
macro_rules! pick {
    ($value:expr, $alias:ident: { $($pattern:pat => $type:ty),* $(,)? } $body:expr) => {
        match $value {
            $($pattern => {
                type $alias = $type;
                $body
            })*
        }
    };
}

pub(crate) use pick;

/// Unwraps an object, or leaves the instruction with a `NullPointerException`.
macro_rules! non_null {
    ($bits:expr) => {
        match $crate::machine::object($bits) {
            Some(object) => object,
            None => return $crate::machine::Flow::Slow($crate::ops::object::throw_null_pointer, 0),
        }
    };
}

pub(crate) use non_null;
