//! The tools that watch a program: the trace, the stepper, the replay page and the counts.
//!
//! A test that needs Chromium or tmux is ignored without it, unless `CI` is `true`.

mod measuring;
mod page;
mod stepper;
mod trace;

use std::env;
use std::path::PathBuf;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Unit};

pub fn tests() -> Vec<Trial> {
    [
        trace::tests(),
        stepper::tests(),
        page::tests(),
        measuring::tests(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn classes() -> PathBuf {
    Unit::new(support::java_files_in("inspect")).classes()
}

/// Runs one of the programs in `test-classes/inspect`, given as the last words.
fn minijvm(jdk: &Jdk, words: &[&str]) -> Command {
    let mut command = jdk.minijvm();
    command
        .arg("-cp")
        .arg(classes())
        .arg("--source-path")
        .arg(support::in_project("test-classes/inspect"));
    command.args(words);
    command
}

/// The number of the line of `test-classes/inspect/Pictures.java` that has this text.
fn line_in_pictures(text: &str) -> usize {
    let source = support::in_project("test-classes/inspect/Pictures.java");
    let source = std::fs::read_to_string(source).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

fn test(name: &str, body: impl FnOnce(&'static Jdk) + Send + 'static) -> Trial {
    support::test(format!("inspect::{name}"), || body(support::newest_jdk()))
}

fn needing(program: &str, test: Trial) -> Trial {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_installed = env::split_paths(&path).any(|folder| folder.join(program).exists());
    test.with_ignored_flag(!is_installed && !support::is_ci())
}

/// Checks that `text` has these parts in this order. Runs of white space count as one space.
#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    parts.iter().fold(&*squeezed, |rest, part| {
        rest.split_once(part)
            .unwrap_or_else(|| panic!("`{part}` is missing or out of order in:\n{text}"))
            .1
    });
}
