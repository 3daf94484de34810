//! Boots the installed JDK's class library and supplies what it expects of a VM.

mod abi;
mod boot;
mod boot_classes;
mod boot_layer;
mod class_path;
mod config;
pub mod crash;
pub mod files;
mod foreign;
mod intrinsics;
mod invoke;
mod jni;
pub mod launcher;
mod library;
mod management;
mod natives;
mod os;
mod reflect;
mod signals;
mod stack;
mod table;
mod threads;

pub use boot::run;
pub use boot_classes::BadImage;
pub use config::{Assertions, Config};
pub use library::ClassLibrary;
pub use management::describe_deadlock;
pub use threads::new_stack;

use self::boot::halt;
use self::config::config;
