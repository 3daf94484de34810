//! Between Rust and Java: calls in both directions, and the exceptions that end them.

#[expect(unsafe_code)]
pub mod backtrace;
pub mod exception;
pub mod invocation;
pub mod known;
#[expect(unsafe_code)]
pub mod native;
