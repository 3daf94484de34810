//! The passes that remove what is needless, and straighten what is left.

use super::{assert_becomes, assert_stays, graph};
use crate::optimize::simplify::simplify;
use crate::optimize::{checks, control_flow, dead_code, parameters, select};

#[test]
fn constants_and_identities_are_worked_out() {
    assert_becomes(
        simplify,
        "L0(v0):
           v1 = IMul 6, 7
           v2 = ISub v0, 1
           v3 = IAdd v2, 1
           v4 = IAdd v3, v1
           return v4",
        "L0(v0):
           v2 = IAdd v0, -1
           v4 = IAdd v0, 42
           return v4",
    );
}

#[test]
fn a_load_is_repeated_only_after_a_store_that_may_change_it() {
    assert_becomes(
        simplify,
        "L0(v0, v1):
           v2 = v0[0]
           v1[1] = 7
           v3 = v0[0]
           v1[0] = v3
           v4 = v0[0]
           v5 = v1[1]
           v6 = IAdd v4, v5
           return v6",
        "L0(v0, v1):
           v2 = v0[0]
           v1[1] = 7
           v1[0] = v2
           v4 = v0[0]
           v6 = IAdd v4, 7
           return v6",
    );
}

#[test]
fn a_mask_proves_an_index_in_bounds() {
    assert_becomes(
        simplify,
        "L0(v0):
           v1 = IAnd v0, 7
           deoptimize unless 0 <= v1 < 8
           deoptimize unless 0 <= v1 < 7
           return v1",
        "L0(v0):
           v1 = IAnd v0, 7
           deoptimize unless 0 <= v1 < 7
           return v1",
    );
}

#[test]
fn a_sum_that_may_wrap_has_no_bounds() {
    assert_stays(
        simplify,
        "L0(v0):
           deoptimize unless v0 >= 0
           v1 = IAdd v0, 1
           deoptimize unless v1 > 0
           return v1",
    );
}

#[test]
fn division_is_a_shift_only_where_nothing_is_negative() {
    assert_becomes(
        simplify,
        "L0(v0):
           if v0 < 0 goto L1 else L2
         L1:
           v1 = IDiv v0, 4
           return v1
         L2:
           v2 = IDiv v0, 4
           return v2",
        "L0(v0):
           if v0 < 0 goto L1 else L2
         L2:
           v2 = IShr v0, 2
           return v2
         L1:
           v1 = IDiv v0, 4
           return v1",
    );
}

#[test]
fn what_one_path_knows_ends_where_paths_meet() {
    assert_stays(
        simplify,
        "L0(v0, v1):
           if v0 < 0 goto L1 else L2
         L1:
           v1[0] = 1
           goto L2
         L2:
           deoptimize unless v0 >= 0
           v2 = v1[0]
           return v2",
    );
}

#[test]
fn a_loop_forgets_what_it_stores_to() {
    assert_stays(
        simplify,
        "L0(v0):
           v0[0] = 1
           goto L1
         L1:
           v1 = v0[0]
           v2 = IAdd v1, v1
           v0[0] = v2
           goto L1",
    );
}

#[test]
fn a_chain_of_blocks_becomes_one() {
    assert_becomes(
        control_flow::join_blocks,
        "L0(v0):
           goto L1(v0)
         L1(v1):
           v2 = IAdd v1, 1
           goto L2(v2)
         L2(v3):
           return v3",
        "L0(v0):
           v2 = IAdd v0, 1
           return v2",
    );
}

#[test]
fn a_constant_argument_skips_its_test() {
    assert_becomes(
        control_flow::thread_jumps,
        "L0(v0):
           if v0 < 0 goto L1 else L2
         L1:
           goto L3(1)
         L2:
           goto L3(0)
         L3(v1):
           if v1 != 0 goto L4 else L5
         L4:
           return 4
         L5:
           return 5",
        "L0(v0):
           if v0 < 0 goto L1 else L2
         L2:
           goto L5
         L5:
           return 5
         L1:
           goto L4
         L4:
           return 4",
    );
}

#[test]
fn a_parameter_that_is_needed_later_is_not_skipped() {
    assert_stays(
        control_flow::thread_jumps,
        "L0(v0):
           if v0 < 0 goto L1 else L2
         L1:
           goto L3(1)
         L2:
           goto L3(0)
         L3(v1):
           if v1 != 0 goto L4 else L5
         L4:
           deoptimize if v0 == -9; v1
           return 4
         L5:
           return 5",
    );
}

#[test]
fn a_parameter_that_a_loop_passes_back_goes() {
    assert_becomes(
        parameters::remove_redundant,
        "L0(v0):
           goto L1(v0, 0)
         L1(v1, v2):
           v3 = IAdd v2, v1
           goto L1(v1, v3)",
        "L0(v0):
           goto L1(0)
         L1(v2):
           v3 = IAdd v2, v0
           goto L1(v3)",
    );
}

/// A state counts as a use.
#[test]
fn a_value_that_only_feeds_itself_is_dead() {
    assert_becomes(
        dead_code::remove,
        "L0(v0):
           goto L1(0, 0)
         L1(v1, v2):
           loop, poll; v2
           v3 = IAdd v1, 1
           v4 = IAdd v2, 2
           goto L1(v3, v4)",
        "L0(v0):
           goto L1(0)
         L1(v2):
           loop, poll
           v4 = IAdd v2, 2
           goto L1(v4)",
    );
}

#[test]
fn a_cheap_branch_becomes_a_selection() {
    assert_becomes(
        select::replace_branches,
        "L0(v0, v1):
           if v0 < v1 goto L1 else L2
         L1:
           v2 = ISub v1, v0
           goto L3(v2)
         L2:
           goto L3(0)
         L3(v3):
           return v3",
        "L0(v0, v1):
           v2 = ISub v1, v0
           v20 = v0 < v1 ? v2 : 0
           return v20",
    );
}

#[test]
fn a_division_stays_behind_its_branch() {
    assert_stays(
        select::replace_branches,
        "L0(v0, v1):
           if v1 != 0 goto L1 else L2
         L1:
           v2 = IDiv v0, v1
           goto L3(v2)
         L2:
           goto L3(0)
         L3(v3):
           return v3",
    );
}

#[test]
fn an_access_takes_over_its_checks_and_the_earliest_state() {
    let mut graph = graph(
        "L0(v0, v1):
           deoptimize if v0 == null
           v2 = v0.length
           deoptimize unless 0 <= v1 < v2
           v3 = v0[v1]
           return 0",
    );
    let earliest = graph.blocks[0].statements[0].state;
    checks::return_to_accesses(&mut graph);
    // The load stays, for its checks.
    assert_eq!(
        graph.to_string(),
        "L0(v0, v1):\n  v3 = v0[v1]\n  return 0\n"
    );
    assert_eq!(graph.blocks[0].statements[0].state, earliest);
}

#[test]
fn a_check_does_not_move_past_a_store() {
    assert_stays(
        checks::return_to_accesses,
        "L0(v0, v1, v2):
           deoptimize if v1 == 0
           v2[0] = 1
           v3 = IDiv v0, v1
           return v3",
    );
}

#[test]
fn an_access_does_not_check_for_another_array() {
    assert_stays(
        checks::return_to_accesses,
        "L0(v0, v1, v2):
           v3 = v0.length
           deoptimize unless 0 <= v1 < v3
           v4 = v2[v1]
           return v4",
    );
}
