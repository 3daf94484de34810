//! `--stats`, `--profile`, and the count of bytecodes in `--bench`.

use std::fs;

use libtest_mimic::Trial;

use super::{assert_in_order, minijvm, test};
use crate::support::{Jdk, Run};

pub fn tests() -> Vec<Trial> {
    vec![
        test("stats", stats),
        test("profile", profile),
        test("bench", bench),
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
        &minijvm(jdk, &["--bench", "Busy.mix", "3"]).run().success(),
        &["bytecodes: 51 per call"],
    );
}
