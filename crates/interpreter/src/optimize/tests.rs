//! The passes, each on a small graph. A test gives the graph as the text that a graph prints, and
//! expects text back.

mod cleaning;
mod frames;
mod loops;
mod parse;

use self::parse::graph;
use super::{Options, Target};
use crate::ir::Graph;

const GUESSING: Options = Options {
    target: Target::Machine,
    keeps_variables: false,
    may_guess: &|_, _| true,
};

const CAUTIOUS: Options = Options {
    may_guess: &|_, _| false,
    ..GUESSING
};

/// Compares line by line, without indentation.
#[track_caller]
fn assert_text(actual: &str, expected: &str) {
    let lines = |text: &str| -> Vec<String> {
        let lines = text.trim().lines();
        lines.map(|line| line.trim().into()).collect()
    };
    assert!(lines(actual) == lines(expected), "got instead:\n{actual}");
}

#[track_caller]
fn assert_becomes<T>(pass: impl FnOnce(&mut Graph) -> T, before: &str, after: &str) {
    let mut graph = graph(before);
    pass(&mut graph);
    assert_text(&graph.to_string(), after);
}

#[track_caller]
fn assert_stays<T>(pass: impl FnOnce(&mut Graph) -> T, text: &str) {
    assert_becomes(pass, text, &graph(text).to_string());
}
