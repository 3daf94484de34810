//! How Rust code reaches the heap: objects, the roots that hold them, allocation and collection.

#[expect(unsafe_code)]
pub mod allocation;
#[expect(unsafe_code)]
pub mod collection;
mod critical;
#[expect(unsafe_code)]
pub mod fallible;
#[expect(unsafe_code)]
pub mod global;
#[expect(unsafe_code)]
pub mod handle;
#[expect(unsafe_code)]
pub mod object;
#[expect(unsafe_code)]
pub mod references;
#[expect(unsafe_code)]
pub mod root;
#[expect(unsafe_code)]
pub mod strings;
#[expect(unsafe_code)]
pub mod value;
