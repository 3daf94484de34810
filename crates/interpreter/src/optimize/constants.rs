//! Loads before a loop the constants that its instructions have no room for.
//!
//! An object's address must be fetched from its root, since objects move. Once it is a value, the
//! collector keeps it current like any other.

use super::Target;
use super::hoist::Preheader;
use crate::ir::{Graph, Instruction, Operand, Statement};

pub fn load_before_loops(graph: &mut Graph, target: Target) {
    let order = graph.order();
    // The outermost loops come first, and take what they can.
    for one in order.loops().iter().rev() {
        let Some(preheader) = Preheader::of(graph, &order, one) else {
            continue;
        };
        let least = 2.0 * graph[preheader.block].frequency;
        let mut blocks = one.blocks.clone();
        blocks.retain(|block| graph[*block].frequency >= least);
        let mut statements = blocks.iter().flat_map(|block| &graph[*block].statements);
        // After a call, machine code would have to load the value again anyway.
        if target == Target::Machine && statements.any(|one| one.instruction.calls_java()) {
            continue;
        }

        let mut loaded: Vec<(Operand, Operand)> = Vec::new();
        for block in blocks {
            let mut statements = std::mem::take(&mut graph[block].statements);
            for statement in &mut statements {
                for_each_costly(&mut statement.instruction, target, |constant| {
                    let known = loaded.iter().find(|pair| pair.0 == *constant);
                    *constant = known.map(|pair| pair.1).unwrap_or_else(|| {
                        let (result, from) = (graph.new_value(graph.kind_of(*constant)), *constant);
                        preheader.add(graph, Statement::new(Instruction::Move { result, from }));
                        loaded.push((from, result.into()));
                        result.into()
                    });
                });
            }
            graph[block].statements = statements;
        }
    }
}

fn for_each_costly(
    instruction: &mut Instruction,
    target: Target,
    mut visit: impl FnMut(&mut Operand),
) {
    let mut if_object = |operand: &mut Operand| {
        if matches!(operand, Operand::Object(_)) {
            visit(operand);
        }
    };
    match instruction {
        // These fetch from the root themselves, in the one instruction.
        Instruction::Move { .. } | Instruction::Argument { .. } => {}
        Instruction::GetField { .. } if target == Target::Threaded => {}
        Instruction::PutField { field, value, .. }
            if target == Target::Threaded && field.is_static() =>
        {
            if_object(value);
        }
        _ => instruction.for_each_operand(if_object),
    }
}
