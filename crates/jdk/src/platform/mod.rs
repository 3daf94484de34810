//! All that this crate knows of Linux, its C library and x86-64. A port replaces this folder.

#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
compile_error!("minijvm runs on Linux on x86-64; to port it, start with crates/jdk/src/platform");

pub mod abi;
pub mod callback;
pub mod faults;
pub mod floating_point;
pub mod library;
pub mod memory;
pub mod process;
pub mod signals;
