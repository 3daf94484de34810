//! `--races`, `--schedule` and `--explore`, on the programs in `test-classes/memory-model`.

mod litmus;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use libtest_mimic::Trial;

use crate::inspect::assert_in_order;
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
    tests.extend([
        test("litmus", litmus::check),
        test("unchecked", unchecked),
        test("ignored", ignored),
        test("races_across_seeds", races_across_seeds),
        test("accounts", accounts),
        test("stepped_seed", stepped_seed),
        test("interrupted", interrupted),
    ]);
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

fn test(name: &str, body: fn(&Jdk)) -> Trial {
    support::test(format!("memory_model::{name}"), move || {
        body(support::newest_jdk())
    })
}

fn folder() -> PathBuf {
    support::in_project("test-classes/memory-model")
}

pub fn minijvm(jdk: &Jdk) -> Command {
    static CLASSES: LazyLock<PathBuf> =
        LazyLock::new(|| Unit::new(support::java_files_in(folder())).classes());
    let mut command = jdk.minijvm();
    command
        .arg("-cp")
        .arg(&*CLASSES)
        .arg("--source-path")
        .arg(folder());
    command
}

fn run(jdk: &Jdk, flags: &str, program: &str) -> Outcome {
    minijvm(jdk)
        .args(flags.split(' '))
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
fn outcomes(jdk: &Jdk, example: &str, runs: u32) -> Vec<(String, String)> {
    let exploration = run(jdk, &format!("--explore={runs}"), example);
    exploration.ensure(
        exploration.stdout.starts_with(&format!("{runs} runs")),
        "no tally",
    );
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

/// The flag that replays an outcome which starts with `text`.
pub fn seed_for(jdk: &Jdk, example: &str, text: &str) -> String {
    let mut outcomes = outcomes(jdk, example, 80).into_iter();
    outcomes
        .find(|(outcome, _)| outcome.starts_with(text))
        .unwrap()
        .1
}

fn explore(jdk: &Jdk, example: &str, expected: &[&str]) {
    let outcomes = outcomes(jdk, example, 300);
    assert_eq!(
        outcomes
            .iter()
            .map(|(text, _)| text.lines().next().unwrap())
            .collect::<Vec<_>>(),
        expected
    );
    for (text, flag) in outcomes {
        for engine in ["compiled", "fused", "plain"] {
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
                    && text.contains("LockOrder$Fork#1: held by \"a\"; awaited by \"b\"")
        );
    }
}

fn traced_seed(jdk: &Jdk) {
    let flag = seed_for(jdk, "Ordering", "j = 2");
    let traced = run(jdk, &format!("{flag} --trace"), "Ordering");
    traced.ensure(
        traced.stderr.contains("stale read: Ordering.i gave 0"),
        "the stale read is not marked",
    );
    assert_eq!(traced.success(), "j = 2\n");
}

fn unchecked(jdk: &Jdk) {
    for (method, status, ending) in [
        ("idleCrowd", 66, "Found 1 data race.\n"),
        ("busyCrowd", 66, "had to share clocks\n"),
        ("directBuffer", 0, "such as a direct buffer's\n"),
        ("nativeRead", 0, "an array that threads use in no order\n"),
        (
            "reflectedArray",
            0,
            "an array that threads use in no order\n",
        ),
        ("classInitializer", 0, "shared variables of others\n"),
    ] {
        let outcome = run(jdk, "--races", &format!("Unchecked {method}"));
        outcome.ensure(
            outcome.status.code() == Some(status) && outcome.stderr.ends_with(ending),
            ending,
        );
    }
}

fn ignored(jdk: &Jdk) {
    let one = run(jdk, "--races --races-ignore=Racy.done", "Racy plainFlag");
    assert_in_order(
        &one.stderr,
        &["on Racy.counter", "Found 1 data race, besides 1 that"],
    );
    assert!(one.status.code() == Some(66) && !one.stderr.contains("on Racy.done"));
    let all = run(
        jdk,
        "--races --races-ignore=java.text.*",
        "Racy decimalFormat",
    );
    assert_eq!(
        all.stderr,
        "Found no data race, besides 1 that --races-ignore hid.\n"
    );
    all.success();
}

fn races_across_seeds(jdk: &Jdk) {
    let outcome = run(jdk, "--races --explore=60", "Ordering");
    assert_in_order(
        &outcome.stdout,
        &[
            "60 runs, 3 outcomes",
            "Data race on Ordering.flag, in 60 runs, such as --schedule=1",
            "Data race on Ordering.i, in",
            "Found 2 data races.",
        ],
    );
    assert!(outcome.stdout.lines().count() < 40 && outcome.status.code() == Some(1));
}

fn accounts(jdk: &Jdk) {
    let account = |example, outcome| {
        run(
            jdk,
            &format!("{} --explain", seed_for(jdk, example, outcome)),
            example,
        )
        .stdout
    };
    assert_in_order(
        &account("Ordering", "j = 2"),
        &[
            "this outcome needs 1: 1. \"reader\" reads Ordering.i as 0, though the latest value is 1",
            "Ordering.java:13 if (flag) j = i + 2;",
        ],
    );
    assert_in_order(
        &account("Atomicity volatile", "i = 1"),
        &[
            "is paused before writing volatile Atomicity.",
            "Atomicity.java:12",
        ],
    );
    assert_in_order(
        &account("Ordering volatile", "j = 3"),
        &["This is the plainest run"],
    );
}

fn stepped_seed(jdk: &Jdk) {
    let flag = seed_for(jdk, "Ordering volatile", "j = 3");
    let commands = "break Ordering.writeVolatile@8\nc\ndelete\nbreak readVolatile\nc\n";
    let step = |commands| {
        let mut vm = minijvm(jdk);
        vm.args([&flag, "--step", "Ordering", "volatile"])
            .run_with_input(commands)
            .success()
    };
    assert_in_order(
        &step(commands),
        &[
            "variable main memory main may read writer may read",
            "Ordering.i 1 1 or 0 1",
        ],
    );
    assert_in_order(
        &step("break readVolatile\nc\nstep\nmemory\n"),
        &[
            "[reader] reading volatile Ordering.volatileFlag refreshes the working memory: it can no longer read Ordering.i as 0",
            "(minijvm) memory variable",
            " 1 Ordering.volatileFlag true",
        ],
    );
}

/// Each run adds a byte to a file. When there are more bytes than cores, some run has been tallied.
fn interrupted(jdk: &Jdk) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut vm = minijvm(jdk);
    vm.args(["--explore=1000000", "Tally"]).arg(file.path());
    let mut child = vm.stdout(Stdio::piped()).spawn().unwrap();
    let (id, cores) = (
        child.id(),
        std::thread::available_parallelism().unwrap().get(),
    );
    while fs::read(file.path()).unwrap().len() <= cores {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Command::new("sh")
        .args(["-c", &format!("kill -INT {id}")])
        .run()
        .success();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert_in_order(
        &String::from_utf8_lossy(&output.stdout),
        &[
            "(interrupted; 1000000 were asked for)",
            "replay with --schedule=",
            "counted",
        ],
    );
}
