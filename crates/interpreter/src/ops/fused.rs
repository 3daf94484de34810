//! Superinstructions.

use crate::machine::Op;

/// The superinstruction for `first` followed by `second`, which may itself be one.
pub fn fuse(_first: Op, _second: Op) -> Option<Op> {
    None
}
