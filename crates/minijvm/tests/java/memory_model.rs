//! `--races`, `--schedule` and `--explore`, on the programs in `test-classes/memory-model`.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Outcome, Run, Unit, test_on_each_jdk};

const DEADLOCK: &str = "Deadlock: no thread can go on.";

/// Each example, and the first line of every outcome that it may have and must be found to have.
const EXAMPLES: [(&str, &[&str]); 12] = [
    ("Atomicity plain", &["i = 1", "i = 2"]),
    ("Atomicity volatile", &["i = 1", "i = 2"]),
    ("Atomicity synchronized", &["i = 2"]),
    ("Atomicity lock", &["i = 2"]),
    ("Ordering plain", &["j = 0", "j = 2", "j = 3"]),
    ("Ordering volatile", &["j = 0", "j = 3"]),
    (
        "Visibility plain",
        &["still looping a second later", "stopped"],
    ),
    ("Visibility volatile", &["stopped"]),
    ("DoubleChecked plain", &["answer = 0", "answer = 42"]),
    ("DoubleChecked volatile", &["answer = 42"]),
    ("LockOrder opposite", &[DEADLOCK, "both ate"]),
    ("LockOrder same", &["both ate"]),
];

pub fn tests() -> Vec<Trial> {
    let mut tests = test_on_each_jdk("memory_model::traced_seed", traced_seed);
    for (example, outcomes) in EXAMPLES {
        let name = format!("memory_model::explore::{}", example.replace(' ', "_"));
        tests.extend(test_on_each_jdk(&name, move |jdk| {
            explore(jdk, example, outcomes)
        }));
    }
    for class in ["Racy", "Synchronised"] {
        let source = fs::read_to_string(folder().join(format!("{class}.java")))
            .unwrap()
            .leak();
        for (above, line) in source.lines().zip(source.lines().skip(1)) {
            let Some((method, _)) = line
                .strip_prefix("    static void ")
                .and_then(|rest| rest.split_once("()"))
            else {
                continue;
            };
            let expected: Vec<_> = above
                .trim()
                .strip_prefix("// Race: ")
                .iter()
                .flat_map(|text| text.split("; "))
                .collect();
            let name = format!("memory_model::{class}::{method}");
            tests.extend(test_on_each_jdk(&name, move |jdk| {
                races(jdk, &format!("{class} {method}"), &expected)
            }));
        }
    }
    tests
}

fn folder() -> PathBuf {
    support::in_project("test-classes/memory-model")
}

fn run(jdk: &Jdk, flags: &str, program: &str) -> Outcome {
    static CLASSES: LazyLock<PathBuf> =
        LazyLock::new(|| Unit::new(support::java_files_in(folder())).classes());
    jdk.minijvm()
        .args(flags.split(' '))
        .arg("-cp")
        .arg(&*CLASSES)
        .args(program.split(' '))
        .run()
}

/// With real threads and with scheduled ones.
fn races(jdk: &Jdk, program: &str, expected: &[&str]) {
    for flags in ["--races -Xmn2m", "--races -Xmn2m --schedule=3"] {
        let outcome = run(jdk, flags, program);
        if expected.is_empty() {
            outcome.ensure(outcome.stderr.is_empty(), "there is no race to report");
            assert_eq!(outcome.success(), "done\n");
            continue;
        }
        outcome.ensure(
            outcome.status.code() == Some(66),
            "a race should have been found",
        );
        for words in expected {
            outcome.ensure(
                outcome.stderr.contains(words),
                &format!("no report has `{words}`"),
            );
        }
        outcome.ensure(
            !outcome.stderr.contains("Data race on element 2 "),
            "that element has no race",
        );
    }
}

/// Each outcome's text, and the flag that replays it.
fn outcomes(jdk: &Jdk, example: &str) -> Vec<(String, String)> {
    let exploration = run(jdk, "--explore=300", example);
    exploration.ensure(exploration.stdout.starts_with("300 runs"), "no tally");
    let read = |block: &str| {
        let (flag, text) = block.split_once('\n').unwrap();
        let lines = text
            .lines()
            .take_while(|line| !line.starts_with(|c: char| c.is_ascii_digit()));
        let text: String = lines
            .map(|line| line.strip_prefix("    ").unwrap_or(line).to_owned() + "\n")
            .collect();
        (text.trim_end().to_owned(), flag.to_owned())
    };
    let mut outcomes: Vec<_> = exploration
        .stdout
        .split("replay with ")
        .skip(1)
        .map(read)
        .collect();
    outcomes.sort();
    outcomes
}

fn explore(jdk: &Jdk, example: &str, expected: &[&str]) {
    let outcomes = outcomes(jdk, example);
    assert_eq!(
        outcomes
            .iter()
            .map(|(text, _)| text.lines().next().unwrap())
            .collect::<Vec<_>>(),
        expected
    );
    for (text, flag) in outcomes {
        for engine in ["fused", "plain"] {
            let replay = run(jdk, &format!("{flag} --engine={engine}"), example);
            assert_eq!(
                (replay.stdout + &replay.stderr).trim_end(),
                text,
                "{flag} on the {engine} engine"
            );
        }
        assert!(
            !text.starts_with(DEADLOCK)
                || text.contains("(a LockOrder$Fork),\n  which is held by \"a\"")
        );
    }
}

fn traced_seed(jdk: &Jdk) {
    let (_, flag) = outcomes(jdk, "Ordering")
        .into_iter()
        .find(|(text, _)| text == "j = 2")
        .unwrap();
    let traced = run(jdk, &format!("{flag} --trace"), "Ordering");
    traced.ensure(
        traced.stderr.contains("stale read: Ordering.i gave 0"),
        "the stale read is not marked",
    );
    assert_eq!(traced.success(), "j = 2\n");
}
