//! The passes that decide which slot of the frame a value is in.

use super::parse::{LAYOUT, listing};
use super::{assert_text, graph};
use crate::frame::Slot;
use crate::ir::{Instruction, Listing, Names};
use crate::optimize::{Homes, LaidOut, Liveness, Target, allocate, fold_operands, lay_out};

fn text_of(listing: &Listing) -> String {
    let statements = listing.statements.iter();
    let lines = statements.map(|one| Names::Frame(LAYOUT).instruction(&one.instruction) + "\n");
    lines.collect()
}

#[track_caller]
fn assert_folds(before: &str, after: &str) {
    let mut listing = listing(before);
    fold_operands(&mut listing);
    assert_text(&text_of(&listing), after);
}

fn place(text: &str, target: Target) -> (Homes, LaidOut) {
    let graph = graph(text);
    let order = graph.order();
    let liveness = Liveness::of(&graph, &order);
    let homes = allocate(&graph, &order, &liveness);
    let laid_out = lay_out(&graph, &order, &liveness, &homes, target);
    (homes, laid_out)
}

#[test]
fn four_bytecodes_fold_into_one_instruction() {
    assert_folds(
        "s0 = l0; 0
         s1 = 1; 1
         s0 = IAdd s0, s1; 0
         l0 = s0; 0",
        "l0 = IAdd l0, 1",
    );
}

/// `return x++`
#[test]
fn a_copy_is_made_before_its_source_changes() {
    assert_folds(
        "s0 = l0; 0
         l0 = IAdd l0, 1; 1
         return s0; 0",
        "s0 = l0
         l0 = IAdd l0, 1
         return s0",
    );
}

#[test]
fn the_stack_is_in_its_slots_at_the_end_of_a_block() {
    assert_folds(
        "s0 = l0; 0
         s1 = l1; 1
         if s1 < 0 goto L1 else L2; 1",
        "s0 = l0
         if l1 < 0 goto L1 else L2",
    );
}

#[test]
fn a_division_by_zero_is_left_to_throw() {
    assert_folds(
        "s0 = 1; 0
         s1 = 0; 1
         s0 = IDiv s0, s1; 0
         return s0; 0",
        "s0 = IDiv 1, 0
         return s0",
    );
}

#[test]
fn a_counter_needs_no_move_and_its_test_is_repeated() {
    let (_, laid_out) = place(
        "L0(v0, v1):
           goto L1(v0)
         L1(v2):
           if v2 < v1 goto L2 else L3
         L2:
           v3 = IAdd v2, 1
           goto L1(v3)
         L3:
           return v2",
        Target::Threaded,
    );
    assert_text(
        &text_of(&laid_out.listing),
        "if l0 < l1 goto L2 else L3
         L2:
           l0 = IAdd l0, 1
           if l0 < l1 goto L2 else L3
         L3:
           return l0",
    );
}

#[test]
fn parameters_that_swap_go_through_the_temporary() {
    let (_, laid_out) = place(
        "L0(v0, v1):
           goto L1(v0, v1)
         L1(v2, v3):
           loop, poll; v2 v3
           goto L1(v3, v2)",
        Target::Machine,
    );
    assert_text(
        &text_of(&laid_out.listing),
        "goto L1
         L1:
           loop, poll
           s1 = l0
           l0 = l1
           l1 = s1
           goto L1",
    );
}

#[test]
fn a_slot_is_reused_only_once_no_state_needs_it() {
    let (homes, _) = place(
        "L0(v0):
           v1 = IAdd v0, 1
           deoptimize if v1 == 0; v0
           v2 = IAdd v1, v1
           return v2",
        Target::Threaded,
    );
    assert_eq!(homes.slots[..3], [0, 1, 0].map(|index| LAYOUT.local(index)));
}

#[test]
fn a_safepoint_lists_the_references_that_are_still_needed() {
    let (_, laid_out) = place(
        "L0(v0, v1, v2, v3):
           v4 = v0.length
           v5 = v1.length
           loop, poll; v1 v3
           v6 = v2[v4]
           return v6",
        Target::Threaded,
    );
    let mut statements = laid_out.listing.statements.iter();
    let poll = statements.find(|one| matches!(one.instruction, Instruction::LoopHead { .. }));
    let references: &[Slot] = &laid_out.states[poll.unwrap().state.unwrap()].references;
    assert_eq!(references, [LAYOUT.local(1), LAYOUT.local(2)]);
}
