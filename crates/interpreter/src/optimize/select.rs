//! Replaces a branch that is hard to predict, and whose arms do next to nothing, by a selection.
//!
//! Machine code then works out both arms and moves one result, which costs less than being wrong.

use classfile::Kind;

use super::control_flow;
use crate::ir::{Graph, Instruction, Label, Order, Statement, Test};

/// A processor predicts a branch well enough if either way is taken less often than this.
const RAREST: f32 = 0.15;
const LONGEST_ARM: usize = 3;
const MOST_VALUES: usize = 3;

pub fn replace_branches(graph: &mut Graph) {
    let order = graph.order();
    for &block in order.blocks.iter().rev() {
        let Instruction::Branch {
            test,
            target,
            otherwise,
        } = *graph[block].terminator()
        else {
            continue;
        };
        let (Some(join), Some(other_join)) = (
            end_of_arm(graph, &order, target),
            end_of_arm(graph, &order, otherwise),
        ) else {
            continue;
        };
        let rarer = graph[target].frequency.min(graph[otherwise].frequency);
        let pairs: Vec<_> = std::iter::zip(
            graph[target].arguments.clone(),
            graph[otherwise].arguments.clone(),
        )
        .collect();
        let differing = pairs.iter().filter(|pair| pair.0 != pair.1);
        // Selecting between floating-point values takes a branch anyway.
        let is_cheap = differing.clone().count() <= MOST_VALUES
            && differing
                .clone()
                .all(|pair| !matches!(graph.kind_of(pair.0), Kind::Float | Kind::Double));
        if join != other_join
            || !matches!(test, Test::Compare { .. })
            || rarer < RAREST * graph[block].frequency
            || !is_cheap
        {
            continue;
        }

        let mut statements = std::mem::take(&mut graph[block].statements);
        statements.pop();
        for arm in [target, otherwise] {
            let [work @ .., _] = &graph[arm].statements[..] else {
                continue;
            };
            statements.extend_from_slice(work);
        }
        for (then, otherwise) in pairs {
            let mut argument = then;
            if then != otherwise {
                let (result, test) = (graph.new_value(graph.kind_of(then)), Box::new(test));
                statements.push(Statement::new(Instruction::Select {
                    result,
                    test,
                    then,
                    otherwise,
                }));
                argument = result.into();
            }
            graph[block].arguments.push(argument);
        }
        statements.push(Statement::new(Instruction::Goto(join)));
        graph[block].statements = statements;
    }
    control_flow::join_blocks(graph);
}

/// Where an arm leads, if it may as well always run.
fn end_of_arm(graph: &Graph, order: &Order, arm: Label) -> Option<Label> {
    let [work @ .., last] = &graph[arm].statements[..] else {
        return None;
    };
    let is_harmless = |statement: &Statement| match statement.instruction {
        Instruction::Compute { operator, .. } => {
            !operator.is_division() && matches!(operator.signature().left, Kind::Int | Kind::Long)
        }
        _ => false,
    };
    let is_short = work.len() <= LONGEST_ARM && work.iter().all(is_harmless);
    match last.instruction {
        Instruction::Goto(join) if is_short && order.predecessors[arm.index()].len() == 1 => {
            Some(join)
        }
        _ => None,
    }
}
