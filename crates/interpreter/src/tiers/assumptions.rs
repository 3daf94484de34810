//! Gives up optimized code when something that it counted on stops being true: a class overrides a
//! method, an agent redefines one, or an observer takes an interest in one.
//!
//! That is done with the world stopped, so no thread runs another instruction of such code.

use classfile::Access;
use runtime::{Class, Method, Thread, World};

use super::first::{INSTALLING, translate};
use super::job;
use super::table::{Assumptions, Goal, Table, table};
use crate::link::invoke;
use crate::threaded::Translation;
use crate::{Mode, hooks, settings};

/// Called before the class can have an instance.
pub fn expect_instances(cx: &mut Thread, class: &'static Class) {
    if settings().mode == Mode::Plain
        || class
            .access
            .intersects(Access::ABSTRACT | Access::INTERFACE)
    {
        return;
    }
    let is_broken = |assumptions: &Assumptions| {
        assumptions
            .selections
            .iter()
            .any(|&(parent, resolved, selected)| {
                class.is_subtype_of(parent)
                    && invoke::selected_by(class, parent, resolved) != Some(selected)
            })
    };
    let mut guard = table();
    let breaks_any =
        guard.hierarchy.add(class) && guard.valid.iter().any(|(_, one)| is_broken(one));
    drop(guard);
    if breaks_any {
        cx.stop_the_world(|_, world| give_up(&mut table(), world, is_broken));
    }
}

/// For code that has been made meanwhile.
pub(super) fn still_hold(table: &mut Table, assumptions: &Assumptions) -> bool {
    let mut selections = assumptions.selections.iter();
    selections.all(|&(class, resolved, selected)| {
        table.hierarchy.only_selection(class, resolved) == Some(selected)
    })
}

fn give_up(table: &mut Table, world: &World, is_broken: impl Fn(&Assumptions) -> bool) {
    let _installing = INSTALLING.lock();
    for (code, _) in table
        .valid
        .extract_if(.., |(_, assumptions)| is_broken(assumptions))
    {
        let goal = Goal::of(code);
        code.invalidate(world);
        job::print(goal, code.tier, "given up");
        let history = table
            .histories
            .get_mut(&goal)
            .expect("optimized code has a history");
        if history
            .current
            .take_if(|(current, _)| std::ptr::eq(*current, code))
            .is_some()
        {
            match goal.loop_head {
                Some(offset) => goal.baseline.set_loop_code(offset, None),
                None if code.is_current() => goal.baseline.install(),
                None => {}
            }
        }
    }
}

/// For when an observer has changed its mind. Future calls obey that, inlined ones too. So do running
/// frames, from their next bytecode, if the observer [said that it might](crate::Observer::may_observe_more).
pub fn reconsider_observed(cx: &mut Thread) {
    let needs_new_code = |code: &Translation| code.observers != hooks::observers_of(code.method);
    retranslate(cx, hooks::observes, needs_new_code);
}

/// For when these methods have [new bodies](runtime::Method::replace_body). Frames that are running
/// keep the old ones.
pub fn bodies_replaced(cx: &mut Thread, methods: &[&'static Method]) {
    let address = |method: &Method| std::ptr::from_ref(method) as usize;
    let replaced: rustc_hash::FxHashSet<usize> =
        methods.iter().map(|method| address(method)).collect();
    let is_replaced = |method: &'static Method| replaced.contains(&address(method));
    retranslate(cx, is_replaced, |code| is_replaced(code.method));
}

fn retranslate(
    cx: &mut Thread,
    is_affected: impl Fn(&'static Method) -> bool,
    needs_new_code: impl Fn(&Translation) -> bool,
) {
    cx.stop_the_world(|cx, world| {
        let mut table = table();
        table.changes += 1;
        give_up(&mut table, world, |one| {
            one.methods.iter().any(|method| is_affected(method))
        });

        let _installing = INSTALLING.lock();
        let classes = runtime::vm().classes(cx).into_iter();
        let methods = classes.flat_map(|class| class.methods_if_made());
        let codes: Vec<&'static Translation> = methods.filter_map(Translation::current).collect();
        let had_intrinsic = codes
            .iter()
            .any(|code| code.tries_leaf && is_affected(code.method));
        for &old in &codes {
            if had_intrinsic {
                let baseline = old.origin().map_or(old, |(baseline, _)| baseline);
                baseline.unlink_leaves(world, &is_affected);
            }
            if !needs_new_code(old) {
                continue;
            }
            translate(old.method).keep().install();
            old.relocate_frames(world);
            table.retired.push(old);
        }
    });
}

/// Where the frames of replaced code go on: the latest translation of the same body.
pub fn successor_of(old: &'static Translation) -> &'static Translation {
    let current = Translation::current(old.method).expect("translated");
    let current = current.origin().map_or(current, |(baseline, _)| baseline);
    if current.body == old.body {
        return current;
    }
    let table = table();
    let mut retired = table.retired.iter().rev();
    retired
        .find(|one| one.body == old.body)
        .expect("replaced by one of the same body")
}
