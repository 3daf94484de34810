//! The method area (JVMS 2.5.4): classes, their members and constant pools, and the memory that holds them.

pub mod arena;
pub mod array_class;
pub mod class;
pub mod class_space;
pub mod constant_pool;
pub mod dispatch;
pub mod layout;
pub mod lookup;
pub mod member;
pub mod mirror;
pub mod module;
pub mod subtype;
