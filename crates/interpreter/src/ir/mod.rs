//! The intermediate representation (IR): what a method does, said once for every back end.
//!
//! Bytecode is written for a stack machine, and is short but slow to run: `iadd` does not say where
//! its operands are. An IR [`Instruction`] names them.
//!
//! ```text
//! iload_0        s0 = l0
//! iload_1        s1 = l1
//! iadd           s0 = IAdd s0, s1
//! ireturn        return s0
//! ```
//!
//! The same instructions come in two containers:
//!
//! - A [`Listing`] is a list whose operands are slots of the frame. Lowering makes one, and the
//!   threaded back end runs one. The plain engine needs nothing else.
//! - A [`Graph`] is made of blocks whose operands are *values*, each written only once. The
//!   optimizer works on that.

mod fact;
mod graph;
mod instruction;
mod operand;
pub mod operator;
mod parts;
mod print;
mod profile;
mod state;
mod test;
mod value_set;

pub use fact::{Constants, Fact};
pub use graph::{Block, Graph, Loop, Order};
pub use instruction::{Instruction, Label, is_ordered};
pub use operand::{Operand, Rooted};
pub use operator::Operator;
pub use parts::{Callee, Cases, Element, Guess, Hook, MemberCall, RawAccess, Reason, Region};
pub use print::Names;
pub use profile::{Counts, Profile};
pub use state::{Resumption, State, StateId, States, Unallocated, Variable};
pub use test::Test;
pub use value_set::ValueSet;

use crate::frame::Layout;

/// An instruction, and what ties it to the bytecode.
#[derive(Clone, Debug)]
pub struct Statement {
    pub instruction: Instruction,
    /// The offset of the bytecode that it comes from.
    pub pc: u16,
    /// How many slots of the operand stack lie below its operands, and so outlast it.
    pub kept: u16,
    /// A bit for each entry of the operand stack that has been folded away, and is not in its slot.
    pub unwritten: u32,
    /// In optimized code, which no longer follows the bytecode, this replaces the three above.
    pub state: Option<StateId>,
}

impl Statement {
    pub fn new(instruction: Instruction) -> Statement {
        Statement {
            instruction,
            pc: 0,
            kept: 0,
            unwritten: 0,
            state: None,
        }
    }

    pub fn with_state(instruction: Instruction, state: StateId) -> Statement {
        Statement {
            state: Some(state),
            ..Statement::new(instruction)
        }
    }
}

/// A method's statements in the order in which they lie in memory.
///
/// Invariant: nothing runs on into a label. The statement before one is a jump or the like.
#[derive(Clone, Default)]
pub struct Listing {
    pub statements: Vec<Statement>,
    pub layout: Layout,
    /// The slots in use from the frame's header on.
    pub extent: usize,
    /// One more than the highest label.
    pub labels: usize,
    /// Where subroutines return to.
    pub return_points: Vec<Label>,
}
