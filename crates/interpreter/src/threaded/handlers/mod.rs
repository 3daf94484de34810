//! The handlers: what each instruction does when it runs.
//!
//! Most are generic over their type and over where their operands come from. Each file also has the
//! functions with which the encoder picks the right instance.

pub mod arithmetic;
pub mod branch;
pub mod call;
pub mod counting;
pub mod division;
pub mod hooks;
pub mod memory;
pub mod method_handle;
pub mod monitor;
pub mod object;
pub mod raw;
pub mod source;
pub mod superinstructions;
pub mod switch;
pub mod type_test;
pub mod unresolved;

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

pub(in crate::threaded) use pick;

/// Unwraps an object, or leaves the instruction with a `NullPointerException`.
macro_rules! non_null {
    ($bits:expr) => {
        match $crate::threaded::machine::object($bits) {
            Some(object) => object,
            None => {
                return $crate::threaded::machine::Control::Slow(
                    $crate::threaded::handlers::object::throw_null_pointer,
                    0,
                )
            }
        }
    };
}

pub(super) use non_null;
