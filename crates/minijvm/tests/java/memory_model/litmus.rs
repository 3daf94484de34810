//! Holds `--schedule` to the table in `test-classes/memory-model/litmus`.
//!
//! `LITMUS_SEEDS` and `LITMUS_ROUNDS` say how many seeds to run, and how often each runs every test.
//! With 2,000 seeds every allowed outcome must be reached. With fewer, each test's first must be, which
//! is its weak one if it has any.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{self, Jdk, Run, Unit};

const THOROUGH_SEEDS: u32 = 2000;

struct Test<'a> {
    name: &'a str,
    threads: &'a str,
    /// By verdict.
    outcomes: BTreeMap<&'a str, Vec<String>>,
}

fn parse(line: &str) -> Test<'_> {
    let (name, rest) = line.split_once(':').unwrap();
    let (threads, verdicts) = rest.split_once("=>").unwrap();
    let mut outcomes = BTreeMap::<_, Vec<String>>::new();
    for verdict in verdicts.split('/') {
        let mut words = verdict.split_whitespace();
        outcomes.insert(words.next().unwrap(), words.map(String::from).collect());
    }
    let listed: Vec<_> = outcomes.values().flatten().cloned().collect();
    let allowed = outcomes.get_mut("allowed").unwrap();
    if allowed.pop_if(|last| last == "*").is_some() {
        let width = listed.iter().find(|it| *it != "*").unwrap().len();
        let all = (0..1 << width).map(|bits| format!("{bits:0width$b}"));
        allowed.extend(all.filter(|outcome| !listed.contains(outcome)));
    }
    Test {
        name,
        threads: threads.trim(),
        outcomes,
    }
}

pub fn check(jdk: &Jdk) {
    let folder = super::folder().join("litmus");
    let table = fs::read_to_string(folder.join("table.txt")).unwrap();
    let rows = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let tests: Vec<_> = rows.map(parse).collect();
    let (seeds, rounds) = (
        support::setting("LITMUS_SEEDS", 48),
        support::setting("LITMUS_ROUNDS", 3),
    );

    let classes = Unit::new(support::java_files_in(folder)).classes();
    let mut seen = vec![BTreeSet::new(); tests.len()];
    // In batches, so that no process comes near the tests' time limit.
    for first in (1..=seeds).step_by(100) {
        let mut vm = jdk.minijvm();
        vm.arg(format!("--explore={}", 100.min(seeds + 1 - first)));
        vm.args([
            &format!("--schedule={first}"),
            "--explore-timeout=200",
            "-cp",
        ]);
        vm.arg(&classes).args(["Litmus", &rounds.to_string()]);
        let tally = vm
            .args(tests.iter().map(|test| test.threads))
            .run()
            .success();
        for line in tally.lines().filter_map(|line| line.strip_prefix("    ")) {
            for (seen, outcomes) in seen.iter_mut().zip(line.split(' ')) {
                seen.extend(outcomes.split(',').map(String::from));
            }
        }
    }

    let manual = fs::read_to_string(support::in_project("docs/memory-model.md")).unwrap();
    let mut faults = Vec::new();
    for (Test { name, outcomes, .. }, seen) in tests.iter().zip(&seen) {
        let allowed = &outcomes["allowed"];
        for outcome in seen.iter().filter(|outcome| !allowed.contains(outcome)) {
            faults.push(format!("{name} gave {outcome}"));
        }
        let required = if seeds >= THOROUGH_SEEDS {
            allowed
        } else {
            &allowed[..1]
        };
        for outcome in required.iter().filter(|outcome| !seen.contains(*outcome)) {
            faults.push(format!("{name} never gave {outcome}"));
        }
        if outcomes.contains_key("unsimulated") && !manual.contains(&format!("`{name}`")) {
            faults.push(format!(
                "the manual does not say that {name} is not simulated in full"
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let count = |verdict| {
        tests
            .iter()
            .filter_map(|it| it.outcomes.get(verdict))
            .flatten()
            .count()
    };
    println!(
        "{} tests, {seeds} seeds: reached {} of {} allowed outcomes, and none of {} forbidden; {} are not simulated",
        tests.len(),
        seen.iter().flatten().count(),
        count("allowed"),
        count("forbidden"),
        count("unsimulated"),
    );
}
