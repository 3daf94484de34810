//! Holds `--schedule` to the table in `test-classes/memory-model/litmus`.
//!
//! Every test runs on the first `LITMUS_SEEDS` seeds. One that has yet to reach an allowed outcome goes
//! on, up to 2,000 seeds. So a quick run still demands the rare outcomes, whichever seeds give them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use crate::support::{self, Jdk, Run, Unit};

const MOST_SEEDS: u32 = 2000;
/// Few enough that no process comes near the tests' time limit.
const SEEDS_PER_PROCESS: u32 = 25;
/// How often a seed runs each test. Each round starts another of its threads first.
const ROUNDS: &str = "3";

struct Test<'a> {
    name: &'a str,
    threads: &'a str,
    /// By verdict.
    outcomes: BTreeMap<&'a str, Vec<String>>,
    seen: BTreeSet<String>,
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
        seen: BTreeSet::new(),
    }
}

impl Test<'_> {
    fn unreached(&self) -> impl Iterator<Item = &String> {
        let allowed = self.outcomes["allowed"].iter();
        allowed.filter(|outcome| !self.seen.contains(*outcome))
    }
}

fn explore(jdk: &Jdk, classes: &Path, first_seed: u32, tests: &mut [&mut Test]) {
    let mut vm = jdk.minijvm();
    vm.arg(format!("--explore={SEEDS_PER_PROCESS}"));
    vm.arg(format!("--schedule={first_seed}"));
    vm.args(["--explore-timeout=200", "-cp"]).arg(classes);
    vm.args(["Litmus", ROUNDS]);
    vm.args(tests.iter().map(|test| test.threads));
    let tally = vm.run().success();
    for line in tally.lines().filter_map(|line| line.strip_prefix("    ")) {
        for (test, outcomes) in tests.iter_mut().zip(line.split(' ')) {
            test.seen.extend(outcomes.split(',').map(String::from));
        }
    }
}

pub fn check(jdk: &Jdk) {
    let folder = super::folder().join("litmus");
    let table = fs::read_to_string(folder.join("table.txt")).unwrap();
    let rows = table
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut tests: Vec<_> = rows.map(parse).collect();
    let seeds = support::setting("LITMUS_SEEDS", 50);

    let classes = Unit::new(support::java_files_in(folder)).classes();
    for first_seed in (1..=seeds.max(MOST_SEEDS)).step_by(SEEDS_PER_PROCESS as usize) {
        let is_due = |test: &&mut Test| first_seed <= seeds || test.unreached().next().is_some();
        let mut due: Vec<_> = tests.iter_mut().filter(is_due).collect();
        if due.is_empty() {
            break;
        }
        explore(jdk, &classes, first_seed, &mut due);
    }

    let manual = fs::read_to_string(support::in_project("docs/memory-model.md")).unwrap();
    let mut faults = Vec::new();
    for test in &tests {
        let (name, allowed) = (test.name, &test.outcomes["allowed"]);
        for outcome in test.seen.iter().filter(|it| !allowed.contains(it)) {
            faults.push(format!("{name} gave {outcome}"));
        }
        for outcome in test.unreached() {
            faults.push(format!("{name} never gave {outcome}"));
        }
        if test.outcomes.contains_key("unsimulated") && !manual.contains(&format!("`{name}`")) {
            faults.push(format!(
                "the manual does not say that {name} is not simulated in full"
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let count = |verdict| {
        let lists = tests.iter().filter_map(|test| test.outcomes.get(verdict));
        lists.flatten().count()
    };
    println!(
        "{} tests, {seeds} seeds: all {} allowed outcomes reached, none of {} forbidden; {} are not simulated",
        tests.len(),
        count("allowed"),
        count("forbidden"),
        count("unsimulated"),
    );
}
