//! Keeps docs/tour.md true: its commands print what it shows, and the files that it links to exist.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{self, Run};

pub fn tests() -> Vec<Trial> {
    vec![
        support::test("tour::commands", commands),
        support::test("tour::links", links),
    ]
}

fn page() -> String {
    fs::read_to_string(support::in_project("docs/tour.md")).unwrap()
}

fn commands() {
    let folder = tempfile::tempdir().unwrap();
    let source = support::in_project("test-classes/tour/Tour.java");
    fs::copy(source, folder.path().join("Tour.java")).unwrap();
    let page = page();
    let blocks: Vec<_> = page.split("```console").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (block, _) = block.split_once("```").unwrap();
        for session in block.split("\n$ ").skip(1) {
            replay(session, folder.path());
        }
    }
}

/// `session` is a command, and then lines that it must print in that order. `…` stands for anything.
fn replay(session: &str, folder: &Path) {
    let jdk = support::newest_jdk();
    let (line, shown) = session.split_once('\n').unwrap_or((session, ""));
    let (program, arguments) = line.split_once(' ').unwrap();
    let mut command = match program {
        "minijvm" => jdk.minijvm(),
        tool => jdk.command(&jdk.home.join("bin").join(tool)),
    };
    let typed: String = shown
        .split_inclusive('\n')
        .filter_map(|line| line.strip_prefix("(minijvm) "))
        .collect();
    command.current_dir(folder).args(arguments.split(' '));
    let outcome = command.run_with_input(&typed);
    outcome.ensure(outcome.status.success(), "it failed");

    let printed = format!("{}{}", outcome.stdout, outcome.stderr);
    let mut rest = &printed[..];
    for part in shown.split('…').map(|part| part.trim_matches('\n')) {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => panic!("`{line}` does not print\n{part}\nbut\n{printed}"),
        }
    }
}

fn links() {
    for link in page().split("../").skip(1) {
        let path = link.split([')', '\n']).next().unwrap();
        assert!(support::in_project(path).exists(), "{path}");
    }
}
