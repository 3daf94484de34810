//! Reads the counts that baseline code has gathered.
//!
//! The code has no table of where its counters are. Few methods get hot, so for those it is cheaper
//! to encode the listing once more, and see where each statement lands.

use std::sync::atomic::Ordering::Relaxed;

use classfile::Bytecode;

use super::{Encoder, Style};
use crate::ir::{Counts, Instruction, Listing, Profile};
use crate::threaded::Translation;
use crate::threaded::handlers::call::CallVirtual;
use crate::threaded::handlers::counting::{TypeProfile, branch_counts};
use crate::threaded::handlers::unresolved::unresolved_op;
use crate::threaded::machine::{C_BYTES, op};

/// `listing` and `style` are those that `baseline` was made from.
pub fn read_profile(baseline: &Translation, listing: Listing, style: Style) -> Profile {
    let mut encoder = Encoder::new(Some(baseline.method), &listing, style);
    encoder.offsets = Some(Vec::with_capacity(listing.statements.len() + 1));
    encoder.all_statements();
    assert_eq!(encoder.words.len(), baseline.words.len(), "another listing");
    let offsets = encoder.offsets.take().expect("set above");

    let counts_of = |index: usize, instruction: &Instruction| {
        let (start, end) = (offsets[index], offsets[index + 1]);
        let ip = baseline.at(start);
        match instruction {
            Instruction::Label(_) if start == end => Counts::Unknown,
            Instruction::Enter | Instruction::LoopHead { .. } | Instruction::Label(_) => {
                Counts::Runs(ip.cell(C_BYTES).load(Relaxed))
            }
            Instruction::Branch { otherwise, .. } => {
                // The counters end the branch, which a `goto` may follow.
                let next = listing
                    .statements
                    .get(index + 1)
                    .map(|next| &next.instruction);
                let runs_on = matches!(next, Some(Instruction::Label(label)) if label == otherwise);
                branch_counts(baseline.at(end - if runs_on { 8 } else { 24 }))
            }
            Instruction::Unresolved { bytecode, .. } => match bytecode {
                _ if ip.is(unresolved_op(*bytecode)) => Counts::Runs(0),
                Bytecode::CheckCast(_) | Bytecode::InstanceOf(_) => TypeProfile::read(ip),
                Bytecode::Invoke(..) if ip.is(op::<CallVirtual<true>>()) => TypeProfile::read(ip),
                _ => Counts::Unknown,
            },
            _ => Counts::Unknown,
        }
    };
    let statements = listing.statements.iter().enumerate();
    let counts = statements
        .map(|(index, statement)| counts_of(index, &statement.instruction))
        .collect();
    Profile {
        listing,
        counts,
        offsets,
    }
}
