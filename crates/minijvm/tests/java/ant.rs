//! Debian's Ant compiles, tests and packages `test-classes/ant` through a made home.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run};

const NEEDED: [&str; 3] = [
    "/usr/bin/ant",
    "/usr/share/java/ant-junit4.jar",
    "/usr/share/java/junit4.jar",
];

fn is_installed() -> bool {
    NEEDED.iter().all(|file| Path::new(file).exists())
}

pub fn tests() -> Vec<Trial> {
    let ignored = !support::is_ci() && !is_installed();
    let tests = support::test_on_each_jdk("ant::build", build);
    tests
        .into_iter()
        .map(|test| test.with_ignored_flag(ignored))
        .collect()
}

fn build(jdk: &Jdk) {
    assert!(
        is_installed(),
        "first: apt-get install ant ant-optional junit4"
    );
    let out = tempfile::tempdir().unwrap();
    let home = out.path().join("home");
    jdk.minijvm().arg("--make-home").arg(&home).run().success();

    // Ant's script asks to allow a security manager, which JDK 25 refuses on any VM.
    let (program, arguments) = match jdk.version {
        ..25 => (NEEDED[0].into(), "--noconfig"),
        _ => (
            home.join("bin/java"),
            "-Dant.home=/usr/share/ant -Dant.library.dir=/usr/share/ant/lib \
             -jar /usr/share/ant/lib/ant-launcher.jar",
        ),
    };
    let mut ant = jdk.command(&program);
    ant.env("JAVA_HOME", &home)
        .current_dir(support::in_project("test-classes/ant"));
    let outcome = ant
        .args(arguments.split(' '))
        .arg(format!("-Dout={}", out.path().display()))
        .run();
    // One of the two forked tests looks for minijvm in `java.vm.name`.
    let passed = outcome
        .stdout
        .contains("Tests run: 2, Failures: 0, Errors: 0");
    outcome.ensure(passed && outcome.status.success(), &outcome.stdout);

    let mut java = jdk.command(&home.join("bin/java"));
    assert_eq!(
        java.current_dir(&out)
            .args(["-jar", "shop.jar", "1", "2"])
            .run()
            .success(),
        "total 3\n"
    );
}
