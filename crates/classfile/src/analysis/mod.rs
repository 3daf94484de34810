//! Abstract interpretation of bytecode: what the verifier and the flow analysis have in common.

mod budget;
mod coverage;
mod inference;
mod slots;
mod type_state;

pub(crate) use budget::{Budget, TOO_COMPLEX};
pub(crate) use coverage::Coverage;
pub(crate) use inference::{Semantics, Solution, State};
pub(crate) use type_state::{Type, TypeState};
