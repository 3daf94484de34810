//! `--stats`, `--profile`, and what `--bench` counts. Its arithmetic has unit tests.

use std::fs;

use libtest_mimic::Trial;
use serde_json::Value;

use super::{assert_in_order, minijvm, test};
use crate::support::{Jdk, Run};

pub fn tests() -> Vec<Trial> {
    vec![
        test("stats", stats),
        test("profile", profile),
        test("bench", bench),
        test("bench::comparison", comparison),
        test("bench::mistakes", bench_mistakes),
    ]
}

fn stats(jdk: &Jdk) {
    let report = minijvm(jdk, &["--stats", "Busy", "2000"]).run().stderr;
    let count = |name: &str| {
        let row = report
            .lines()
            .find(|line| line.ends_with(&format!("  {name}")));
        row.unwrap_or_else(|| panic!("no {name} in {report}"))
            .split_whitespace()
            .next()
            .unwrap()
    };
    assert_eq!(
        [count("Busy.mix"), count("Busy$Link")],
        ["204,000", "4,002"]
    );
    assert_in_order(
        &report,
        &[
            "by opcode",
            "imul",
            "Allocated: 15 MB",
            "Collections: young",
            "2 of the program",
        ],
    );
}

fn profile(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let [stacks, graph] = ["stacks.txt", "graph.svg"].map(|name| {
        minijvm(jdk, &["--profile", name, "Busy", "500000"])
            .current_dir(&folder)
            .run()
            .success();
        fs::read_to_string(folder.path().join(name)).unwrap()
    });
    assert!(
        stacks
            .lines()
            .any(|line| line.starts_with("Busy.main;Busy.churn")),
        "{stacks}"
    );
    assert!(
        stacks
            .lines()
            .all(|line| line.rsplit(' ').next().unwrap().parse::<u64>().is_ok()),
        "{stacks}"
    );
    assert!(graph.contains("<svg") && graph.contains("Busy.churn"));
}

fn bench(jdk: &Jdk) {
    assert_in_order(
        &minijvm(jdk, &["--bench-runs=2", "--bench", "Busy.mix", "3"])
            .run()
            .success(),
        &[
            "time per call:",
            "±",
            "over 2 runs",
            "allocation: 0 bytes per call",
            "bytecodes: 51 per call",
            "engine:",
            "taken out",
        ],
    );
}

fn comparison(jdk: &Jdk) {
    let flags = [
        "--bench-runs=1",
        "--bench-format=json",
        "--bench-engines=plain,fused",
    ];
    let words = [&flags[..], &["--bench", "Pictures.append,allocate", "100"]].concat();
    let rows: Vec<Value> = serde_json::from_str(&minijvm(jdk, &words).run().success()).unwrap();
    let [plain, fused, allocating, _] = &rows[..] else {
        panic!("{rows:?}");
    };
    assert_eq!(
        [&fused["method"], &fused["engine"], &fused["result"]],
        ["Pictures.append", "fused", "900"]
    );
    // The loop has 9 bytecodes. Only the plain engine also runs those of `StringBuilder.append`.
    let count = |row: &Value, name: &str| row[name].as_u64().unwrap();
    assert!((900..1000).contains(&count(fused, "bytecodes")), "{fused}");
    assert!(count(fused, "intrinsicCalls") >= 100, "{fused}");
    assert!(count(plain, "bytecodes") > 5000, "{plain}");
    assert_eq!(allocating["bytes"], 16.0 + 8.0 * 100.0);
}

fn bench_mistakes(jdk: &Jdk) {
    for (words, complaint) in [
        ("--bench Busy.nope", "has no static method nope"),
        ("--bench Pictures.fail 0", "ArithmeticException"),
        (
            "--bench java.lang.System.exit 0",
            "ended before the method was timed",
        ),
        ("--bench-engines=warp --bench Busy.mix 3", "expected one of"),
        ("--call Busy.mix,mix 3", "--call takes one method"),
    ] {
        let outcome = minijvm(jdk, &words.split(' ').collect::<Vec<_>>()).run();
        let is_told_once = outcome.stderr.matches(complaint).count() == 1;
        outcome.ensure(!outcome.status.success() && is_told_once, complaint);
    }
}
