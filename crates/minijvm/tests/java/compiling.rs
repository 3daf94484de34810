//! What the launcher and the beans say about the compiler, and what the tools show of each stage.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

/// Without the feature, every mode is the interpreted one.
const HAS_COMPILER: bool = cfg!(feature = "compiler");

pub fn tests() -> Vec<Trial> {
    let mut tests = support::test_on_each_jdk("compiling::beans", beans);
    tests.extend([
        support::test("compiling::modes", modes),
        support::test("compiling::bench_rows", bench_rows),
        support::test("compiling::metaspace", code_takes_no_room_from_classes),
        support::test("compiling::stepper", the_stepper_stops_in_a_hot_loop),
        support::test("compiling::dump", dump),
        support::test("compiling::dump_mistakes", dump_mistakes),
    ]);
    tests
}

fn with_classes<'a>(vm: &'a mut Command, line: &str) -> &'a mut Command {
    let classes = Unit::new(support::java_files_in("launcher/app")).classes();
    vm.arg("-cp").arg(classes).args(line.split_whitespace())
}

fn output_of(line: &str) -> String {
    let mut vm = support::newest_jdk().minijvm();
    with_classes(&mut vm, line).run().success()
}

fn beans(jdk: &Jdk) {
    jdk.compare(|vm| with_classes(vm, "-Xint app.Compiling"));
    if HAS_COMPILER {
        for flags in ["-Xint -Xmixed", "-Xbatch"] {
            let line = format!("{flags} -XX:ReservedCodeCacheSize=32m app.Compiling");
            jdk.compare(|vm| with_classes(vm, &line));
        }
    }
}

fn modes() {
    for (flags, mode) in [
        ("", "mixed mode"),
        ("-Xcomp", "compiled mode"),
        ("-Xint", "interpreted mode"),
        ("--engine=plain", "interpreted mode"),
    ] {
        let mode = if HAS_COMPILER {
            mode
        } else {
            "interpreted mode"
        };
        let version = output_of(&format!("{flags} --version"));
        assert!(version.ends_with(&format!(", {mode})\n")), "{version}");
    }
}

fn bench_rows() {
    let engines = |flags: &str| {
        let line = format!("{flags} --bench-runs=1 --bench-format=json --bench app.Maths.fib 5");
        let rows: Vec<serde_json::Value> = serde_json::from_str(&output_of(&line)).unwrap();
        Vec::from_iter(rows.iter().map(|row| row["engine"].clone()))
    };
    assert_eq!(engines("-Xint"), ["fused"]);
    if !HAS_COMPILER {
        assert_eq!(engines("--bench-engines=all"), ["fused", "plain"]);
    }
}

fn code_takes_no_room_from_classes() {
    let fitting = |flags: &str| -> u32 {
        let line = format!("-XX:MaxMetaspaceSize=200k {flags} app.HotPlugins 4000");
        output_of(&line).trim().parse().unwrap()
    };
    let interpreted = fitting("--engine=plain");
    assert!(interpreted > 20, "{interpreted}");
    assert_eq!(fitting("-Xbatch"), interpreted);
}

fn the_stepper_stops_in_a_hot_loop() {
    let mut vm = support::newest_jdk().minijvm();
    let commands = "break HotLoop.halfway\ncontinue\nbreak Arrays.setAll@7\ncontinue\nquit\n";
    let session = with_classes(&mut vm, "-Xbatch -XX:+PrintCompilation --step app.HotLoop")
        .run_with_input(commands)
        .stdout;
    let (before, stop) = session.split_once("Breakpoint 2").expect(&session);
    assert!(before.contains("Arrays.setAll (given up)"), "{session}");
    assert!(
        stop.contains("int[100000]") && stop.contains(" 50001\n"),
        "{stop}"
    );
}

fn dump() {
    let whole = output_of("--dump=ir app.Maths");
    let one = output_of("--dump=ir app.Maths.fib");
    assert!(
        one.contains("ISub") && whole.contains(&one) && whole.len() > one.len(),
        "{one}"
    );
    assert!(output_of("--dump=fused java.lang.Object.<init>").contains("return"));

    let compiled = output_of("--dump=compiled app.Maths.fib");
    assert!(compiled.starts_with(output_of("--dump=fused app.Maths.fib").trim_end()));
    assert_eq!(compiled.contains("%rax"), HAS_COMPILER, "{compiled}");
}

fn dump_mistakes() {
    for (name, complaint) in [
        ("app.Maths.fob", "app.Maths declares no method fob"),
        ("app.Math.fib", "cannot find the class app.Math "),
        ("app.Math", "cannot find the class app.Math "),
    ] {
        let mut vm = support::newest_jdk().minijvm();
        let outcome = with_classes(&mut vm, &format!("--dump=ir {name}")).run();
        outcome.ensure(
            outcome.status.code() == Some(1) && outcome.stderr.contains(complaint),
            complaint,
        );
    }
}
