//! The method area (JVMS 2.5.4): classes, their members and constant pools, and the memory that holds them.

#[expect(unsafe_code)]
pub mod arena;
pub mod array_class;
#[expect(unsafe_code)]
pub mod body;
#[expect(unsafe_code)]
pub mod class;
#[expect(unsafe_code)]
pub mod class_space;
#[expect(unsafe_code)]
pub mod constant_pool;
#[expect(unsafe_code)]
pub mod dispatch;
pub mod layout;
pub mod lookup;
#[expect(unsafe_code)]
pub mod member;
#[expect(unsafe_code)]
pub mod mirror;
pub mod module;
pub mod subtype;
