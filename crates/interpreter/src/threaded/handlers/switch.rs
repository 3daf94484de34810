//! Switches. Each is followed by a table of 32-bit entries, whose targets are byte offsets from the
//! instruction. No target is 0, as a loop always has a head.

use std::marker::PhantomData;

use super::source::{A, Source};
use crate::threaded::machine::{Control, Handler, Registers};

/// Switches on `S`, whose lowest case is `c`. The table is: count, default, one target per case.
pub struct TableSwitch<S>(PhantomData<S>);

impl<S: Source> Handler for TableSwitch<S> {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let case = S::get::<i32>(r).wrapping_sub(r.ip.c()) as u32;
        let entry = if case < r.ip.table(0) as u32 {
            case as usize + 2
        } else {
            1
        };
        r.jump(r.ip.offset(r.ip.table(entry)))
    }
}

/// The table of a [`TableSwitch`], from keys and their targets in ascending order.
pub fn table_from(lowest: i32, default: i32, cases: impl Iterator<Item = (i32, i32)>) -> Vec<i32> {
    let mut table = vec![0, default];
    for (key, target) in cases {
        table.resize(2 + key.abs_diff(lowest) as usize, default);
        table.push(target);
    }
    table[0] = table.len() as i32 - 2;
    table.resize(table.len().next_multiple_of(2), 0);
    table
}

/// Switches on `A`, whose cases are sparse. The table is: mask, default, then an open-addressed hash
/// table of keys and targets, which is at most a quarter full.
pub struct LookupSwitch;

impl LookupSwitch {
    /// Where the search for `key` starts, before masking.
    #[inline(always)]
    fn hash(key: i32) -> usize {
        ((key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
    }

    pub fn table(default: i32, cases: impl ExactSizeIterator<Item = (i32, i32)>) -> Vec<i32> {
        let mask = (4 * cases.len()).next_power_of_two() - 1;
        let mut rows = vec![[0, 0]; mask + 1];
        for (key, target) in cases {
            let free = (Self::hash(key)..)
                .map(|row| row & mask)
                .find(|row| rows[*row][1] == 0);
            rows[free.expect("a table with room")] = [key, target];
        }
        [&[mask as i32, default], rows.as_flattened()].concat()
    }
}

impl Handler for LookupSwitch {
    #[inline(always)]
    fn run(r: &mut Registers) -> Control {
        let key: i32 = A::get(r);
        let mut row = Self::hash(key);
        loop {
            row &= r.ip.table(0) as usize;
            match r.ip.table(3 + 2 * row) {
                0 => return r.jump(r.ip.offset(r.ip.table(1))),
                target if r.ip.table(2 + 2 * row) == key => return r.jump(r.ip.offset(target)),
                _ => row += 1,
            }
        }
    }
}
