//! The optimizer: from IR to better IR. The plain engine does without all of it.
//!
//! Baseline code gets only [`fold_operands`]. A method that turns out to be hot goes through the
//! rest, for the interpreter and for a compiler alike:
//!
//! 1. [`build`] makes a [`Graph`] of the paths that the profile has seen, and inlines calls.
//! 2. [`improve`] runs the passes. Each is a file here, and its first lines say what it does.
//! 3. [`allocate`] gives each value a slot, and [`lay_out`] makes a listing again.
//!
//! The result need not cover everything that the bytecode could do. Wherever it does not, it
//! deoptimizes, and baseline code takes over.

mod allocate;
mod build;
mod checks;
mod constants;
mod control_flow;
mod dead_code;
mod effects;
mod escape;
mod hoist;
mod induction;
mod knowledge;
mod layout;
mod liveness;
mod operands;
mod parameters;
mod replacements;
mod select;
mod simplify;
#[cfg(test)]
mod tests;

pub use self::allocate::{Homes, allocate};
pub use self::build::{Program, Request, build};
pub use self::layout::{LaidOut, lay_out};
pub use self::liveness::Liveness;
pub use self::operands::fold_operands;
use crate::ir::{Graph, Guess, State};

/// What the code is for.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Target {
    /// Each instruction costs a dispatch, and makes its own checks for next to nothing.
    Threaded,
    /// Each check costs about as much as any other instruction.
    Machine,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub target: Target,
    /// Whether a debugger may want to see any variable, and so any object.
    pub keeps_variables: bool,
    /// Whether a guess of this kind may be made at the place that a state describes.
    pub may_guess: &'a dyn Fn(&State, Guess) -> bool,
}

/// Objects that hold each other are taken apart one layer at a time.
const ESCAPE_ROUNDS: usize = 4;

pub fn improve(graph: &mut Graph, options: Options) {
    // Without a loop, and with its paths as they were, the builder has left nothing to simplify.
    let has_loops = graph.order().has_loops();
    if tidy(graph) || has_loops {
        simplify(graph);
    } else {
        dead_code::remove(graph);
    }
    for _ in 0..ESCAPE_ROUNDS {
        if options.keeps_variables || !escape::remove_objects(graph) {
            break;
        }
        tidy(graph);
        simplify(graph);
    }

    let mut has_changed = has_loops && hoist::hoist(graph, options);
    if has_loops && options.target == Target::Machine {
        has_changed |= induction::simplify_counted_loops(graph, options);
    }
    if has_changed {
        simplify(graph);
    }
    if options.target == Target::Machine {
        select::replace_branches(graph);
    } else {
        checks::return_to_accesses(graph);
    }
    if has_loops {
        constants::load_before_loops(graph, options.target);
    }
    dead_code::remove_loop_markers(graph);
    dead_code::remove(graph);
}

fn simplify(graph: &mut Graph) {
    simplify::simplify(graph);
    dead_code::remove(graph);
    tidy(graph);
}

/// Straightens paths, and removes the parameters that are left with one value. Returns whether
/// any path now skips a block.
pub fn tidy(graph: &mut Graph) -> bool {
    control_flow::join_blocks(graph);
    parameters::remove_redundant(graph);
    let has_threaded = control_flow::thread_jumps(graph);
    if has_threaded {
        control_flow::join_blocks(graph);
        parameters::remove_redundant(graph);
    }
    has_threaded
}
