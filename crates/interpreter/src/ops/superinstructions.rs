//! Superinstructions: sequences that are common in Java programs, each run with one dispatch.
//!
//! The rows in `superinstructions.in` come from `examples/superinstructions.rs`. Any row is
//! correct, since it is only [`Then`] of existing instructions, so they matter for speed alone.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::arithmetic::*;
use super::branch::*;
use super::call::*;
use super::division::*;
use super::guard::*;
use super::memory::*;
use super::method_handle::*;
use super::monitor::*;
use super::object::*;
use super::source::*;
use super::switch::*;
use crate::machine::{Op, Then, op};

const LONGEST: usize = 4;

/// By the addresses of the parts' handlers, padded with zeros.
type Table = FxHashMap<[usize; LONGEST], Op>;

macro_rules! superinstructions {
    ($($($part:ty)|+;)*) => {
        fn table() -> Table {
            let mut table = Table::with_capacity_and_hasher([$(stringify!($($part)*)),*].len(), Default::default());
            $(add(&mut table, &[$(op::<$part>().handler as usize),*], op::<superinstructions!(@then $($part),*)>());)*
            table
        }
    };
    (@then $last:ty) => { $last };
    (@then $first:ty, $($rest:ty),*) => { Then<$first, superinstructions!(@then $($rest),*)> };
}

include!("superinstructions.in");

#[inline(never)]
fn add(table: &mut Table, parts: &[usize], fused: Op) {
    table.insert(
        std::array::from_fn(|index| parts.get(index).copied().unwrap_or(0)),
        fused,
    );
}

/// The longest superinstruction that `ops` starts with, or else its first instruction.
pub fn longest(ops: &[Op]) -> Op {
    static TABLE: LazyLock<Table> = LazyLock::new(table);
    let part = |index: usize, length: usize| {
        if index < length {
            ops[index].handler as usize
        } else {
            0
        }
    };
    let mut lengths = (2..=LONGEST.min(ops.len()))
        .rev()
        .filter(|_| !cfg!(feature = "census"));
    *lengths
        .find_map(|length| TABLE.get(&std::array::from_fn(|index| part(index, length))))
        .unwrap_or(&ops[0])
}
