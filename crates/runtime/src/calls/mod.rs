//! Between Rust and Java: calls in both directions, and the exceptions that end them.

pub mod backtrace;
pub mod exception;
pub mod invocation;
pub mod known;
pub mod native;
