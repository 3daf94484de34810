//! What a method's baseline code has seen while it ran.

use runtime::Class;

use super::Listing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Counts {
    /// The statement keeps none.
    Unknown,
    /// How often it has run. For one that is still unresolved, that is 0.
    Runs(u32),
    Branch {
        taken: u32,
        not_taken: u32,
    },
    /// The first two classes that a call or a cast met, how often, and how often it met others.
    Types {
        seen: [Option<(&'static Class, u32)>; 2],
        others: u32,
    },
}

pub struct Profile {
    pub listing: Listing,
    /// By statement.
    pub counts: Vec<Counts>,
    /// By statement, and one more for the end: where its instructions start in the baseline code.
    pub offsets: Vec<u32>,
}
