//! Superinstructions: sequences that are common in Java programs, each run with one dispatch.
//!
//! The rows in `superinstructions.in` come from `examples/superinstructions.rs`. Any row is
//! correct, since it is only [`Then`] of existing instructions, so they matter for speed alone.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::arithmetic::*;
use super::branch::*;
use super::call::*;
use super::counting::*;
use super::division::*;
use super::memory::*;
use super::method_handle::*;
use super::monitor::*;
use super::object::*;
use super::raw::*;
use super::source::*;
use super::switch::*;
use super::type_test::*;
use crate::ir::operator::*;
use crate::threaded::machine::{Handler, Op, Then, op};

const LONGEST: usize = 4;

/// By the addresses of the parts' handlers, padded with zeros.
type Table = FxHashMap<[usize; LONGEST], Op>;

macro_rules! superinstructions {
    ($($($part:ty)|+;)*) => {
        /// `LoopHead` is the handler that optimized code has at the heads of its loops.
        fn table<LoopHead: Handler>() -> Table {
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
pub fn longest(ops: &[Op], counts: bool) -> Op {
    static COUNTING: LazyLock<Table> = LazyLock::new(table::<Poll<true>>);
    static NOT_COUNTING: LazyLock<Table> = LazyLock::new(table::<Poll<false>>);
    let table = if counts { &COUNTING } else { &NOT_COUNTING };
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
        .find_map(|length| table.get(&std::array::from_fn(|index| part(index, length))))
        .unwrap_or(&ops[0])
}
