//! How Rust code reaches the heap: objects, the roots that hold them, allocation and collection.

pub mod allocation;
pub mod collection;
mod critical;
pub mod global;
pub mod handle;
pub mod object;
pub mod references;
pub mod strings;
pub mod value;
