//! A C library of our own calls every function in JNI's table, and another is called through
//! the foreign-function API, on both VMs.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{self, Jdk, Run, Unit};

pub fn tests() -> Vec<Trial> {
    let table = support::test_on_each_jdk("jni::table", |jdk| {
        let library = tempfile::tempdir().unwrap();
        let arguments = build(jdk, library.path());
        let expected = jdk.compare(|vm| vm.current_dir(&library).args(&arguments));
        expected.ensure(expected.status.success(), "it fails on HotSpot");
        jdk.minijvm().arg("--gc-stress=1000").args(&arguments).run().assert_same_as(&expected);

        let fatal = jdk.minijvm().current_dir(&library).args(&arguments).arg("fatal").run();
        let message = format!("{}{}", fatal.stdout, fatal.stderr);
        fatal.ensure(!fatal.status.success() && message.contains("on purpose"), "FatalError must end the VM");
    });
    let foreign = support::jdks().iter().filter(|jdk| jdk.version >= 21);
    let foreign =
        foreign.map(|jdk| support::test(format!("jni::foreign::jdk{}", jdk.version), || foreign_shapes(jdk)));
    [table, foreign.collect(), support::test_on_each_jdk("jni::calls_every_function", calls_every_function)]
        .into_iter()
        .flatten()
        .collect()
}

fn cc(jdk: &Jdk) -> Command {
    let mut cc = Command::new("cc");
    cc.arg("-I").arg(jdk.home.join("include")).arg("-I").arg(jdk.home.join("include/linux"));
    cc.args(["-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"])
        .arg(support::in_project("test-classes/jni/table.c"));
    cc
}

/// Builds the library into `folder`, and returns the arguments that run its test.
fn build(jdk: &Jdk, folder: &Path) -> Vec<OsString> {
    cc(jdk).args(["-shared", "-fPIC", "-pthread", "-o"]).arg(folder.join("libtable.so")).run().success();
    let classes = Unit::new([support::in_project("test-classes/jni/JniTable.java")]).classes();
    let library_path = format!("-Djava.library.path={}", folder.display());
    vec![
        library_path.into(),
        "--enable-native-access=ALL-UNNAMED".into(),
        "-cp".into(),
        classes.into(),
        "JniTable".into(),
    ]
}

fn calls_every_function(jdk: &Jdk) {
    let header = fs::read_to_string(jdk.home.join("include/jni.h")).unwrap();
    let functions: Vec<_> =
        header.split("(JNICALL *").skip(1).map(|rest| rest.split(')').next().unwrap().trim()).collect();
    assert!(functions.len() > 230);
    let expanded = cc(jdk).arg("-E").run().success();
    let uncalled: Vec<_> =
        functions.into_iter().filter(|name| !expanded.contains(&format!("->{name}("))).collect();
    // That one is for programs that create the VM themselves.
    assert_eq!(uncalled, ["DestroyJavaVM"]);
}

fn foreign_shapes(jdk: &Jdk) {
    let (folder, sources) = (tempfile::tempdir().unwrap(), support::in_project("test-classes/foreign"));
    let library = folder.path().join("libshapes.so");
    let flags = ["-Wall", "-Wextra", "-Werror", "-O1", "-shared", "-fPIC", "-pthread", "-o"];
    Command::new("cc").args(flags).arg(&library).arg(sources.join("shapes.c")).run().success();
    // The API is a preview in JDK 21, which only its own compiler can target.
    let flags = ["--enable-preview", "--release", &jdk.version.to_string(), "-d", "."];
    let mut javac = jdk.command(&jdk.home.join("bin/javac"));
    javac.current_dir(&folder).args(flags).arg(sources.join("ForeignShapes.java")).run().success();
    let flags = ["--enable-preview", "--enable-native-access=ALL-UNNAMED", "ForeignShapes"];
    let expected = jdk.compare(|vm| vm.current_dir(&folder).args(flags).arg(&library));
    expected.ensure(expected.stderr.contains("from an upcall"), "it stops early on HotSpot");
}
