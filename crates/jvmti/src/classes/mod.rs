//! Classes as agents see and change them.
//!
//! | module | job |
//! |---|---|
//! | `describe`, `members`, `modules` | answer questions |
//! | `transformation` | shows class files to agents, which may rewrite them |
//! | `redefinition` | gives a loaded class a new class file |
//! | `compatibility`, `equivalence` | what the new file may change, and what it has changed |
//! | `versions` | each redefined class's latest file, and the IDs of methods |
//! | `annotations` | shows reflection those of the latest file |
//! | `prefixes` | finds native methods that an agent has renamed |

pub(crate) mod annotations;
mod compatibility;
pub(crate) mod describe;
mod equivalence;
pub(crate) mod members;
pub(crate) mod modules;
pub(crate) mod prefixes;
#[expect(unsafe_code)]
pub(crate) mod redefinition;
mod transformation;
mod versions;

pub(crate) use transformation::transform_at_load;
pub(crate) use versions::{MethodId, MethodVersion, forget_versions, with_bytecode};
