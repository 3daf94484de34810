//! Recognises the one race that immutable classes have on purpose: filling a cache on first use.
//!
//! ```java
//! int h = hash;
//! if (h == 0) hash = h = compute();
//! ```
//!
//! Threads that get there together compute the same value, so no harm is done. The mark of the idiom
//! is a write that runs only if the same field was found to hold some constant.

use classfile::{Bytecode, Condition};
use runtime::Location;

/// How many instructions may lie between the read and its test.
const REACH: usize = 8;

/// Whether the `putfield` at `write` fills a cache.
pub fn fills_cache(write: Location) -> bool {
    let Some(code) = write.method.code() else {
        return false;
    };
    let instructions: Vec<_> = code.instructions().collect();
    let index_of = |pc: u32| instructions.partition_point(|(other, _)| *other < pc);
    let (before, [(_, Bytecode::PutField(field)), ..]) = instructions.split_at(index_of(write.pc))
    else {
        return false;
    };
    let guards_write = |(condition, target): (Condition, u32)| match condition {
        // if (field == constant) { write }
        Condition::Ne => target > write.pc,
        // if (field != constant) return; write
        Condition::Eq if (1..=write.pc).contains(&target) => {
            match instructions[index_of(target) - 1].1 {
                Bytecode::Return(_) => true,
                Bytecode::Goto(end) => end > write.pc,
                _ => false,
            }
        }
        _ => false,
    };
    (0..before.len())
        .filter(|index| matches!(before[*index].1, Bytecode::GetField(read) if read == *field))
        .filter_map(|index| test_of_value(&before[index + 1..]))
        .any(guards_write)
}

/// The branch with which `code` starts, if it compares the value on the stack with a constant.
fn test_of_value(code: &[(u32, Bytecode)]) -> Option<(Condition, u32)> {
    use Bytecode::*;
    let mut holder = None;
    for (_, instruction) in code.iter().take(REACH) {
        match *instruction {
            If(condition, target) | IfNull(condition, target) | IfCompare(_, condition, target) => {
                return Some((condition, target));
            }
            Store(_, slot) if holder.is_none() => holder = Some(slot),
            Load(_, slot) if holder == Some(slot) => {}
            Int(_) | Long(_) | Ldc(_) | GetStatic(_) | Shuffle(_) | Binary(..) | Compare(..) => {}
            _ => return None,
        }
    }
    None
}
