//! What the interpreter promises of its own code, apart from computing the right results.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{self, Run, Unit};

pub fn tests() -> Vec<Trial> {
    vec![
        support::test(
            "engines::no_handler_grows_the_native_stack",
            no_handler_grows_the_native_stack,
        ),
        support::test("engines::fused_listing", fused_listing),
    ]
}

/// With tail calls, a handler that can return must have called the next one instead of jumping.
/// Without them, every handler returns to a loop, so none may call one through a register.
fn no_handler_grows_the_native_stack() {
    let mut objdump = Command::new("objdump");
    let listing = objdump
        .args(["-d", "-C", "--no-show-raw-insn"])
        .arg(support::executable())
        .run()
        .success();
    let is_handler = |function: &&str| {
        let heading = function.lines().next().unwrap_or_default();
        ["::machine::handler", "::machine::slow_handler"]
            .iter()
            .any(|name| heading.contains(name))
    };
    let handlers: Vec<&str> = listing.split("\n\n").filter(is_handler).collect();
    let having = |text: &'static str| {
        handlers
            .iter()
            .filter(move |handler| handler.contains(text))
    };
    assert!(
        handlers.len() > 500,
        "found only {} handlers",
        handlers.len()
    );
    if having("\tret").count() < handlers.len() / 2 {
        // The one that leaves the interpreter does nothing else.
        let returning: Vec<_> = having("\tret")
            .filter(|handler| handler.contains("\tcall"))
            .collect();
        assert!(
            returning.is_empty(),
            "{} handlers can return, such as {}",
            returning.len(),
            returning[0]
        );
    } else {
        // Only those that run an intrinsic call through a register.
        let calling = having("\tcall   *%").count();
        assert!(
            calling < handlers.len() / 10,
            "{calling} of {} handlers call the next",
            handlers.len()
        );
    }
}

fn fused_listing() {
    let classes = Unit::new([support::in_project("test-classes/Demo.java")]).classes();
    let text = support::newest_jdk()
        .minijvm()
        .arg("--dump=fused")
        .arg(classes.join("Demo.class"))
        .run()
        .success();
    let beside = |bytecode: &str, fused: &str| {
        text.lines()
            .any(|line| line.contains(bytecode) && line.ends_with(fused))
    };
    assert!(
        beside("iload_0", "|") && beside("isub", "s0 = ISub l0 1"),
        "{text}"
    );
}
