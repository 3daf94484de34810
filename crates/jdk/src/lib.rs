//! Boots the installed JDK's class library and supplies what it expects of a VM.

mod boot;
mod boot_classes;
mod boot_layer;
pub mod class_finder;
#[expect(unsafe_code)]
mod class_path;
mod config;
#[expect(unsafe_code)]
pub mod crash;
mod extension;
pub mod files;
#[expect(unsafe_code)]
mod foreign;
#[expect(unsafe_code)]
mod image;
mod intrinsics;
mod invoke;
#[expect(unsafe_code)]
mod jni;
pub mod launcher;
#[expect(unsafe_code)]
mod library;
mod management;
mod natives;
mod on_error;
#[expect(unsafe_code)]
mod platform;
pub mod queries;
mod reflect;
mod signals;
mod stack;
mod table;
#[expect(unsafe_code)]
mod threads;
pub mod tool_interface;

pub use boot::run;
pub use boot_classes::{BadImage, read_from_image};
pub use config::{Assertions, Compilation, Config, ExecutionMode, VM_NAME, config};
pub use extension::{EXTENSIONS, Extension};
pub use jni::embedding;
pub use library::ClassLibrary;
pub use management::{describe_deadlock, describe_threads, dump_heap, flags, start_time};
pub use natives::available_processors;
pub use natives::text_counters;
pub use platform::memory::{expect_a_small_run, prepare_thread_malloc};
pub use threads::{new_stack, run_as_service};

use self::boot::halt;

/// Writes a line to standard error. If that fails there is nobody left to tell.
fn report(message: impl std::fmt::Display) {
    _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{message}\n"));
}
