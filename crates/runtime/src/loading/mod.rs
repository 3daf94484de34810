//! Loading, linking and initialising classes (JVMS 5), in this order: [`loader`], [`definition`],
//! [`linking`], [`initialization`], and [`resolution`] as instructions need it.

pub mod access;
pub mod constraints;
#[expect(unsafe_code)]
pub mod definition;
pub mod initialization;
pub mod linking;
pub mod loader;
pub mod resolution;
