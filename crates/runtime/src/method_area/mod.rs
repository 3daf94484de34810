//! The method area (JVMS 2.5.4): what all threads know about each loaded class.
//!
//! | what | module |
//! |---|---|
//! | a class, and its fields and methods | [`class`], [`array_class`], [`member`], [`body`] |
//! | its run-time constant pool | [`constant_pool`] |
//! | where its fields lie in an object | [`layout`] |
//! | its `java.lang.Class` object and static fields | [`mirror`] |
//! | its run-time module | [`module`] |
//! | questions that are asked of it | [`lookup`], [`subtype`], [`dispatch`] |
//! | the memory that holds it, until it is unloaded | [`arena`], [`class_space`] |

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
mod signature;
pub mod subtype;
