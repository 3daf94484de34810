//! Between Rust and Java: calls in both directions, and the exceptions that end them.

#[expect(unsafe_code)]
pub mod backtrace;
pub mod exception;
#[expect(unsafe_code)]
pub mod invocation;
pub mod known;
pub mod location;
#[expect(unsafe_code)]
pub mod native;
