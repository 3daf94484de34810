//! Boots the installed JDK's class library and supplies what it expects of a VM.

mod abi;
mod config;
pub mod crash;
mod intrinsics;
mod invoke;
mod jni;
mod natives;
mod os;
mod reflect;
mod table;
mod threads;

pub(crate) use config::config;
pub use config::{Assertions, Config};

/// Ends the process at once, as `Runtime.halt` does.
pub(crate) fn halt(code: i32) -> ! {
    runtime::vm().heap.log_exit();
    std::process::exit(code)
}
