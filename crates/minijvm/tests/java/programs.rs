//! Third-party programs from Debian's packages, each described by a `program.toml`.
//!
//! One whose jars are not installed is ignored, unless `CI` is `true` and it is not `optional`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use toml::Table;

use crate::support::{self, Outcome, Run, Unit};

#[derive(Clone)]
struct Program {
    folder: PathBuf,
    description: Table,
}

impl Program {
    fn list(&self, key: &str) -> Vec<&str> {
        self.description[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item.as_str().unwrap())
            .collect()
    }

    fn is_installed(&self) -> bool {
        self.list("classpath")
            .iter()
            .all(|jar| Path::new(jar).exists())
    }

    fn run(&self, mut vm: Command) -> Outcome {
        assert!(
            self.is_installed(),
            "first: apt-get install {}",
            self.list("packages").join(" ")
        );
        let mut class_path = self.list("classpath").join(":");
        let drivers = support::java_files_in(&self.folder);
        if !drivers.is_empty() {
            let classes = Unit {
                class_path: class_path.clone(),
                ..Unit::new(drivers)
            }
            .classes();
            class_path = format!("{class_path}:{}", classes.display());
        }
        let scratch = tempfile::tempdir().unwrap();
        let fill_in = |argument: &str| {
            argument
                .replace("{dir}", self.folder.to_str().unwrap())
                .replace("{tmp}", scratch.path().to_str().unwrap())
        };
        vm.current_dir(&scratch)
            .args(["-cp", &class_path])
            .args(self.list("args").into_iter().map(fill_in))
            .run()
    }
}

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for folder in support::files_in(&support::in_project("test-classes/programs")) {
        let name = format!("programs::{}", support::stem(&folder));
        let description = fs::read_to_string(folder.join("program.toml"))
            .unwrap()
            .parse()
            .unwrap();
        let program = Program {
            folder,
            description,
        };
        let required = support::is_ci() && !program.description.contains_key("optional");
        let ignored = !required && !program.is_installed();
        let on_each_jdk = support::test_on_each_jdk(&name, move |jdk| {
            let expected = program.run(jdk.hotspot());
            expected.ensure(expected.status.success(), "it fails on HotSpot");
            program.run(jdk.minijvm()).assert_same_as(&expected);
        });
        tests.extend(
            on_each_jdk
                .into_iter()
                .map(|test| test.with_ignored_flag(ignored)),
        );
    }
    tests
}
