//! The work that a second thread does ahead of the program, and the cache of lists that guides it.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

/// Runs `start_up/Preloaded.java` with a cache in `folder`, and returns what it printed.
fn run_with_cache(jdk: &Jdk, folder: &Path, flags: &[&str], task: &str) -> String {
    let unit = Unit::new(support::java_files_in("start_up"));
    support::compile([&unit]);
    let mut command = jdk.minijvm();
    command.env("XDG_CACHE_HOME", folder);
    command.arg("-XX:ActiveProcessorCount=2").args(flags);
    command.arg("-cp").arg(unit.classes());
    command.args(["Preloaded", task]).run().success()
}

fn a_second_run_preloads_what_the_first_needed(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let run = |flags: &[&str], task| run_with_cache(jdk, folder.path(), flags, task);
    let first = run(&[], "work");
    assert_eq!(first, "1,234.50 on Thursday\nINFO\n");
    // Other flags are no other command. Collections now meet the second thread.
    assert_eq!(run(&["--gc-stress=500"], "work"), first);
    assert_eq!(run(&[], "await"), "loaded early, initialised late\n");
    for flag in ["-Xshare:off", "-XX:ActiveProcessorCount=1", "-Xmx32m"] {
        assert_eq!(run(&[flag], "look"), "not loaded\n");
    }
}

fn a_useless_cache_is_harmless() {
    let (jdk, folder) = (support::newest_jdk(), tempfile::tempdir().unwrap());
    let (cache, lists) = (folder.path(), folder.path().join("minijvm"));
    let expected = run_with_cache(jdk, cache, &["-Xshare:off"], "work");
    assert!(!lists.exists());

    run_with_cache(jdk, cache, &[], "work");
    let [list] = &support::files_in(&lists)[..] else {
        panic!("one command has one list");
    };
    let whole = fs::read(list).unwrap();
    fs::write(list, &whole[..whole.len() / 2]).unwrap();
    assert_eq!(run_with_cache(jdk, cache, &[], "work"), expected);
    assert!(fs::read(list).unwrap().len() > whole.len() * 3 / 4);

    // No folder can be made inside a file.
    assert_eq!(run_with_cache(jdk, list, &[], "work"), expected);
}

fn a_draft_is_used_only_if_its_guesses_hold(jdk: &Jdk) {
    let [original, changed] = ["start_up", "start_up/changed"]
        .map(|folder| Unit::new(support::java_files_in(folder)).classes());
    let folder = tempfile::tempdir().unwrap();
    // Gives what the program printed, and which of its classes were made from drafts.
    let run = |task, class| {
        for file in support::files_in(&original) {
            fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
        }
        let mut command = jdk.minijvm();
        command.env("XDG_CACHE_HOME", folder.path());
        command.env("RUST_LOG", "minijvm_runtime::loading::draft=debug");
        command
            .args(["-XX:ActiveProcessorCount=2", "-cp"])
            .arg(folder.path());
        let outcome = command.args(["Drafted", task, class]).arg(&changed).run();
        let mut drafts = vec!["Painter", "Shape", "Square"];
        drafts.retain(|class| outcome.stderr.contains(&format!("draft of {class}\n")));
        format!("{} {drafts:?}", outcome.success().trim_end())
    };
    assert_eq!(run("first", ""), "initialised: plain3 []");
    for (task, class, expected) in [
        (
            "keep",
            "",
            r#"initialised: plain3 ["Painter", "Shape", "Square"]"#,
        ),
        (
            "replace",
            "Shape",
            r#"initialised: corners4side3 ["Painter"]"#,
        ),
        ("replace", "Square", r#"VerifyError ["Painter", "Shape"]"#),
        (
            "delete",
            "Square",
            r#"NoClassDefFoundError ["Painter", "Shape"]"#,
        ),
    ] {
        assert_eq!(run(task, class), expected);
    }
}

pub fn tests() -> Vec<Trial> {
    let mut tests = support::test_on_each_jdk(
        "preloading::second_run",
        a_second_run_preloads_what_the_first_needed,
    );
    tests.extend(support::test_on_each_jdk(
        "preloading::drafts",
        a_draft_is_used_only_if_its_guesses_hold,
    ));
    tests.push(support::test(
        "preloading::useless_cache",
        a_useless_cache_is_harmless,
    ));
    tests
}
