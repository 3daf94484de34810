//! Abstract interpretation of bytecode: what the verifier and the flow analysis have in common.

mod budget;
mod coverage;
mod frame;
mod inference;
mod slots;

pub(crate) use budget::{Budget, TOO_COMPLEX};
pub(crate) use coverage::Coverage;
pub(crate) use frame::{Frame, Type};
pub(crate) use inference::{Semantics, Solution, State};
