//! Shows what a method's bytecode becomes, for `--dump`.

use std::fmt::Write;

use classfile::{dump, mnemonic};
use runtime::{Method, MethodBody, Thread};

use crate::ir::{Instruction, Names};
use crate::{link, lower, optimize, tiers};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Stage {
    /// The IR as the plain engine runs it.
    Lowered,
    /// With its operands folded, as the fused engine first runs it.
    Folded,
    /// That, then the optimized graph, then the machine code.
    Compiled,
}

/// Empty for a method without bytecode. References that have been resolved are shown linked.
pub fn listing(cx: &Thread, method: &'static Method, stage: Stage) -> String {
    let Some(body) = method.body() else {
        return String::new();
    };
    let mut text = beside_bytecode(cx, body, stage != Stage::Lowered);
    if stage == Stage::Compiled {
        text += &tiers::describe_compiled(cx, method);
    }
    text
}

/// One line per bytecode or instruction.
fn beside_bytecode(cx: &Thread, body: &'static MethodBody, folds: bool) -> String {
    let options = lower::Options {
        leaf: None,
        marks: true,
    };
    let mut listing = lower::lower(body.method, Some(body), options);
    let offsets: Vec<u16> = body.code.instructions().map(|(pc, _)| pc as u16).collect();
    if folds {
        // A mark between two statements would keep them from being folded.
        listing
            .statements
            .retain(|one| !matches!(one.instruction, Instruction::Mark));
        optimize::fold_operands(&mut listing);
    }

    let names = Names::Frame(listing.layout);
    let mut beside = vec![Vec::new(); offsets.len()];
    let statements = listing.statements.iter().enumerate();
    for (index, statement) in statements {
        let next = listing
            .statements
            .get(index + 1)
            .map(|next| &next.instruction);
        let instruction = match statement.instruction {
            Instruction::Enter | Instruction::Mark => continue,
            Instruction::Goto(to) if matches!(next, Some(Instruction::Label(own)) if *own == to) => {
                continue;
            }
            Instruction::Unresolved {
                bytecode,
                result,
                first,
                second,
            } => {
                let site = runtime::Location::in_body(body, statement.pc.into());
                link::instruction(
                    cx,
                    site,
                    bytecode,
                    link::Slots {
                        result,
                        first,
                        second,
                    },
                )
            }
            _ => None,
        };
        let line = offsets.binary_search(&statement.pc).expect("a bytecode");
        beside[line]
            .push(names.instruction(instruction.as_ref().unwrap_or(&statement.instruction)));
    }

    let mut text = String::new();
    for (pc, instructions) in offsets.into_iter().map(u32::from).zip(beside) {
        let operands = dump::operands(body.pool, body.code.bytecode, pc);
        let bytecode = format!("{pc:>5}: {} {operands}", mnemonic(body.code.bytecode, pc));
        for row in 0..instructions.len().max(1) {
            let left = if row == 0 { &bytecode[..] } else { "" };
            let right = instructions
                .get(row)
                .map_or(String::new(), |one| dump::escaped(one));
            _ = writeln!(text, "{}", format!("{left:<50.50} | {right}").trim_end());
        }
    }
    text
}
