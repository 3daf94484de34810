//! What the engines promise of their own code, apart from computing the right results.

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
        support::test("engines::tiers", tiers),
        #[cfg(feature = "compiler")]
        support::test("engines::code_cache", code_cache),
        #[cfg(feature = "compiler")]
        support::test("engines::volatile_reads_stay", volatile_reads_stay),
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
        // The one that leaves the interpreter does nothing else. The slow handler may leave too,
        // after its call, but otherwise jumps to the next like any other.
        let jumps_after_slow_path = |handler: &str| {
            handler.contains("::machine::slow_handler>:") && handler.contains("\tjmp    *")
        };
        let returning: Vec<_> = having("\tret")
            .filter(|handler| handler.contains("\tcall") && !jumps_after_slow_path(handler))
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
        beside("iload_0", "|") && beside("isub", "s0 = ISub l0, 1"),
        "{text}"
    );
}

/// What `test-classes/engines/CodeCache.java` prints, with the lines of `-XX:+PrintCompilation`.
fn compilations(flags: &[&str]) -> String {
    let classes = Unit::new(support::java_files_in("engines")).classes();
    let mut vm = support::newest_jdk().minijvm();
    vm.args(["-Xbatch", "-XX:+PrintCompilation"]).args(flags);
    vm.arg("-cp").arg(classes).arg("CodeCache").run().success()
}

/// The tests of optimized code would all pass if no code were ever optimized.
fn tiers() {
    let tiers_of = |flags: &[&str]| {
        let text = compilations(flags);
        assert!(text.contains("wrong results: 0\n"), "{text}");
        ["optimized", "compiled "].map(|tier| {
            let start = format!("{tier} CodeCache$Guest.applyAsInt (");
            text.lines()
                .any(|line| line.contains(&start) && line.ends_with("bytes)"))
        })
    };
    assert_eq!(tiers_of(&["--engine=plain"]), [false, false]);
    assert_eq!(tiers_of(&["-Xint"]), [true, false]);
    let can_compile = cfg!(feature = "compiler");
    assert_eq!(
        tiers_of(&["--compile-threshold=64"]),
        [!can_compile, can_compile]
    );
}

/// Machine code stays within its limit, goes with its loader, and is never writable.
#[cfg(feature = "compiler")]
fn code_cache() {
    let roomy = compilations(&["--compile-threshold=256"]);
    let full = compilations(&["--compile-threshold=256", "-XX:ReservedCodeCacheSize=16k"]);
    for text in [&roomy, &full] {
        for line in ["wrong results: 0", "writable code: false"] {
            assert!(text.contains(line), "no `{line}` in:\n{text}");
        }
    }
    assert!(roomy.contains("freed with its loader: true"), "{roomy}");
    let compiled = |text: &str| {
        let lines = text.lines().filter(|line| line.contains(" compiled "));
        lines.filter(|line| line.ends_with("bytes)")).count()
    };
    // No method takes less than 64 bytes.
    assert!(compiled(&full) <= (16 << 10) / 64, "{full}");
    assert!(compiled(&full) + 60 <= compiled(&roomy), "{full}");
    // What does not fit is still optimized.
    assert!(
        full.contains("optimized CodeCache$Guest.applyAsInt"),
        "{full}"
    );
}

/// A race shows a missing read only with luck, so this counts the reads in the machine code.
#[cfg(feature = "compiler")]
fn volatile_reads_stay() {
    let classes = Unit::new(support::java_files_in("engines")).classes();
    let mut vm = support::newest_jdk().minijvm();
    vm.arg("--dump=compiled").arg(classes.join("Squares.class"));
    let text = vm.run().success();
    let accesses_in = |method: &str| {
        let start = format!("{method}()\n");
        let mut methods = text.split("int Squares.");
        let code = methods.find(|code| code.starts_with(&start)).unwrap();
        code.matches("(%r").count()
    };
    assert_eq!(
        accesses_in("ofVolatile"),
        accesses_in("ofPlain") + 1,
        "{text}"
    );
}
