//! Gives checks back to the accesses that they are for, in threaded code.
//!
//! A guard is an instruction of its own, and costs a dispatch. The handler of an access makes its
//! checks anyway. So the guard goes, and the access takes over its state, to deoptimize with.

use super::dead_code;
use crate::ir::{Element, Graph, Instruction, Operand, Reason, Statement, Test};

pub fn return_to_accesses(graph: &mut Graph) {
    let mut lengths = Vec::new();
    for statement in graph.blocks.iter().flat_map(|block| &block.statements) {
        match statement.instruction {
            Instruction::ArrayLength { result, array } => lengths.push((array, result.into())),
            Instruction::NewArray { result, length, .. } => lengths.push((result.into(), length)),
            _ => {}
        }
    }
    let constants = graph.constants.iter();
    lengths.extend(
        constants.filter_map(|(root, known)| Some((Operand::Object(*root), known.0.length?))),
    );
    for block in &mut graph.blocks {
        merge_guards(&mut block.statements, |access, test, expected| {
            covers_own_guard(access, test, expected, &lengths)
        });
    }
    // The lengths that only bounds checks needed must go, before they are given null checks to make.
    dead_code::remove(graph);
    for block in &mut graph.blocks {
        merge_guards(&mut block.statements, covers_null_guard);
    }
}

/// Merges into each statement the guards before it that it `covers`.
fn merge_guards(
    statements: &mut Vec<Statement>,
    covers: impl Fn(&Instruction, Test, bool) -> bool,
) {
    let mut merged: Vec<Statement> = Vec::with_capacity(statements.len());
    for mut statement in std::mem::take(statements) {
        let mut index = merged.len();
        while let Some(before) = index.checked_sub(1) {
            match merged[before].instruction {
                Instruction::Guard { test, expected, .. }
                    if covers(&statement.instruction, test, expected) =>
                {
                    // Nothing has happened since the earlier state, so that serves for both checks.
                    statement.state = merged.remove(before).state;
                }
                // These cannot fail, whether the guard would have or not.
                Instruction::Compute { operator, .. } if !operator.is_division() => {}
                _ => break,
            }
            index = before;
        }
        merged.push(statement);
    }
    *statements = merged;
}

/// `lengths` pairs arrays with their lengths.
fn covers_own_guard(
    access: &Instruction,
    test: Test,
    expected: bool,
    lengths: &[(Operand, Operand)],
) -> bool {
    use Instruction::{ArrayLoad, ArrayStore, Compute};
    match (access, test) {
        (
            ArrayLoad {
                element,
                array,
                index,
                ..
            }
            | ArrayStore {
                element,
                array,
                index,
                ..
            },
            Test::InBounds {
                index: checked,
                length,
            },
        ) => {
            expected
                && *index == checked
                && *element != Element::Utf16
                && lengths.contains(&(*array, length))
        }
        (ArrayStore { array, value, .. }, Test::CanStore { .. }) => {
            let (array, value) = (*array, *value);
            expected && test == Test::CanStore { array, value }
        }
        (
            Compute {
                operator, right, ..
            },
            Test::Compare { kind, left, .. },
        ) => {
            let is_zero = Test::compare(
                kind,
                left,
                classfile::Condition::Eq,
                Operand::Number(kind, 0),
            );
            operator.is_division() && *right == left && test == is_zero && !expected
        }
        _ => false,
    }
}

fn covers_null_guard(access: &Instruction, test: Test, expected: bool) -> bool {
    use Instruction::*;
    let object = match *access {
        GetField { object, .. } | PutField { object, .. } | GetClass { object, .. } => object,
        ArrayLength { array, .. } | ArrayLoad { array, .. } | ArrayStore { array, .. } => array,
        Guard {
            test: Test::IsExactly { object, .. },
            expected: true,
            reason: Reason::Unseen,
        } => object,
        _ => return false,
    };
    test == Test::is_null(object) && !expected
}
