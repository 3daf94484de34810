//! The passes that move work out of loops.

use classfile::Kind;

use super::{CAUTIOUS, GUESSING, assert_becomes, assert_stays, graph};
use crate::ir::{Graph, Instruction, Label, Operand, Test};
use crate::optimize::hoist::hoist;
use crate::optimize::induction::simplify_counted_loops;

#[test]
fn what_does_not_vary_moves_out_with_its_check() {
    assert_becomes(
        |graph| hoist(graph, GUESSING),
        "L0(v0, v1):
           before loop
           goto L1(0)
         L1(v2):
           v3 = v0.length
           v4 = IMul v3, v1
           v5 = IAdd v2, v4
           goto L1(v5)",
        "L0(v0, v1):
           deoptimize if v0 == null
           v3 = v0.length
           v4 = IMul v3, v1
           before loop
           goto L1(0)
         L1(v2):
           v5 = IAdd v2, v4
           goto L1(v5)",
    );
}

#[test]
fn no_check_moves_once_that_has_gone_wrong() {
    assert_stays(
        |graph| hoist(graph, CAUTIOUS),
        "L0(v0):
           before loop
           goto L1
         L1:
           deoptimize if v0 == null
           v1 = v0.length
           goto L1",
    );
}

#[test]
fn a_load_stays_with_a_store_that_may_change_it() {
    assert_stays(
        |graph| hoist(graph, GUESSING),
        "L0(v0, v1):
           before loop
           goto L1
         L1:
           v2 = v0[0]
           v3 = IAdd v2, 1
           v1[0] = v3
           goto L1",
    );
}

#[test]
fn a_division_by_a_variable_stays() {
    assert_stays(
        |graph| hoist(graph, GUESSING),
        "L0(v0, v1):
           before loop
           goto L1
         L1:
           if v1 == 0 goto L1 else L2
         L2:
           v2 = IDiv v0, v1
           goto L1",
    );
}

/// Only having fitted into `v2` shows that `v0` is an array.
#[test]
fn a_load_stays_behind_the_store_check_that_tells_its_class() {
    assert_stays(
        |graph| hoist(graph, GUESSING),
        "L0(v0, v1):
           before loop
           goto L1(v1)
         L1(v2):
           deoptimize unless v0 fits v2
           v3 = v0.length
           goto L1(v2)",
    );
}

/// `for (i = v0; i CONDITION v1; i += STEP) check(i + v2 in 0..v3)`
fn counted_loop(condition: &str, step: i32) -> Graph {
    graph(&format!(
        "L0(v0, v1, v2, v3):
           before loop
           goto L1(v0)
         L1(v4):
           loop, poll
           if v4 {condition} v1 goto L2 else L3
         L2:
           v5 = IAdd v4, v2
           deoptimize unless 0 <= v5 < v3
           v6 = IAdd v4, {step}
           goto L1(v6)
         L3:
           return v4"
    ))
}

fn has(graph: &Graph, block: u32, is_it: fn(&Instruction) -> bool) -> bool {
    let mut statements = graph[Label(block)].statements.iter();
    statements.any(|statement| is_it(&statement.instruction))
}

fn has_check(graph: &Graph) -> bool {
    has(graph, 2, |one| matches!(one, Instruction::Guard { .. }))
}

fn has_poll(graph: &Graph) -> bool {
    has(graph, 1, |one| matches!(one, Instruction::LoopHead { .. }))
}

/// Runs the entry block, and returns whether all its guards hold.
fn is_entered(graph: &Graph, inputs: [i32; 4]) -> bool {
    let mut values = vec![Operand::UNUSED; graph.kinds.len()];
    values[..4].copy_from_slice(&inputs.map(Operand::int));
    for statement in &graph[Graph::ENTRY].statements {
        let mut instruction = statement.instruction.clone();
        instruction.for_each_operand(|operand| {
            *operand = operand
                .slot()
                .map_or(*operand, |value| values[value.number()]);
        });
        match instruction {
            Instruction::Compute {
                operator,
                result,
                left,
                right,
            } => {
                values[result.number()] = operator.fold(left, right).unwrap();
            }
            Instruction::Guard {
                test:
                    Test::Compare {
                        kind: Kind::Long,
                        condition,
                        left,
                        right,
                        ..
                    },
                expected,
                ..
            } => {
                let answer = condition.holds(left.integer().cmp(&right.integer()));
                if answer != expected {
                    return false;
                }
            }
            Instruction::Guard { test, .. } => panic!("{test:?} might overflow"),
            _ => {}
        }
    }
    true
}

#[test]
fn the_guards_before_a_counted_loop_let_no_failing_run_in() {
    const MIN: i32 = i32::MIN;
    const MAX: i32 = i32::MAX;
    let edges = [MIN, MIN + 1, MIN + 4, -1, 0, 1, 4, 5, MAX - 4, MAX - 1, MAX];
    type Comparison = fn(&i32, &i32) -> bool;
    let forms: [(&str, Comparison, i32); 6] = [
        ("<", i32::lt, 1),
        ("<", i32::lt, 3),
        ("<=", i32::le, 1),
        (">", i32::gt, -1),
        (">=", i32::ge, -1),
        (">=", i32::ge, -2),
    ];
    for (sign, goes_on, step) in forms {
        let mut graph = counted_loop(sign, step);
        assert!(simplify_counted_loops(&mut graph, GUESSING));
        assert!(!has_check(&graph) && !has_poll(&graph), "{graph}");
        let ends = if step > 0 { [0, 4] } else { [4, 0] };
        assert!(is_entered(&graph, [ends[0], ends[1], 0, 5]), "{graph}");

        for start in edges {
            for limit in edges {
                // The offsets that bring the first index next to either end of the array.
                for offset in (-2..=6).map(|first: i32| first.wrapping_sub(start)) {
                    let counters =
                        std::iter::successors(Some(start), |i| Some(i.wrapping_add(step)));
                    let mut indices = counters
                        .take_while(|i| goes_on(i, &limit))
                        .map(|i| i.wrapping_add(offset));
                    let is_safe = indices.all(|index| (0..5).contains(&index));
                    assert!(
                        is_safe || !is_entered(&graph, [start, limit, offset, 5]),
                        "from {start} by {step} while {sign} {limit}, at offset {offset}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_long_run_does_not_enter_a_loop_that_has_no_poll() {
    let mut graph = counted_loop("<", 1);
    simplify_counted_loops(&mut graph, GUESSING);
    assert!(is_entered(&graph, [0, 100_000, 0, i32::MAX]));
    assert!(!is_entered(&graph, [0, 1_000_000_000, 0, i32::MAX]));
}

#[test]
fn a_loop_that_may_miss_its_limit_keeps_its_checks() {
    for (sign, step) in [("!=", 2), ("<", -1), (">", 1), ("<", 0)] {
        let mut graph = counted_loop(sign, step);
        assert!(!simplify_counted_loops(&mut graph, GUESSING));
        assert!(has_check(&graph) && has_poll(&graph), "{graph}");
    }
}
