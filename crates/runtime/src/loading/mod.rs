//! From a name to a class that can run (JVMS 5).
//!
//! | step | module | JVMS |
//! |---|---|---|
//! | a loader is asked for a name | [`loader`] | 5.3 |
//! | a class is derived from the bytes that it finds | [`parsing`], [`definition`] | 5.3.5 |
//! | the class is verified | [`linking`] | 5.4.1 |
//! | its static initialiser runs | [`initialization`] | 5.5 |
//! | the names that its instructions use are looked up, each when first needed | [`resolution`] | 5.4.3 |
//! | a call finds the override that its receiver has | [`selection`] | 5.4.6 |
//!
//! On the way, [`access`] decides who may name what, and [`constraints`] keeps loaders from
//! disagreeing about a name.
//!
//! A spare thread can derive and verify a class before it is asked for, as a [`draft`].

pub mod access;
mod circularity;
pub mod constraints;
#[expect(unsafe_code)]
pub mod definition;
#[expect(unsafe_code)]
pub mod draft;
pub mod initialization;
pub mod linking;
pub mod loader;
#[expect(unsafe_code)]
pub mod parsing;
pub mod resolution;
mod security;
pub mod selection;
