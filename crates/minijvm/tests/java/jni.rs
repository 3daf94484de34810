//! C libraries of our own call every function in JNI's table, misuse some, fail, and are called
//! through the foreign-function API.

use std::fs;
use std::process::Command;

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::modes::{self, COMPILED, EXITS, FUSED, TIERED};
use crate::support::{self, Jdk, Run, Unit};

pub fn tests() -> Vec<Trial> {
    let on_each_jdk: [(_, fn(&Jdk)); _] = [
        ("jni::table", table),
        ("jni::calls_every_function", calls_every_function),
        ("jni::corners", corners),
        ("jni::critical_sections", critical_sections),
        ("jni::floating_point_mode", floating_point_mode),
        (
            "jni::needs_a_library_of_the_jdk",
            needs_a_library_of_the_jdk,
        ),
        (
            "jni::failures_show_the_java_stack",
            failures_show_the_java_stack,
        ),
        ("jni::truncated_mapping", truncated_mapping),
        ("jni::hot_mapping", hot_mapping),
    ];
    let foreign = support::jdks().iter().filter(|jdk| jdk.version >= 21);
    let foreign = foreign.map(|jdk| {
        support::test(format!("jni::foreign::jdk{}", jdk.version), || {
            foreign_shapes(jdk)
        })
    });
    let on_each_jdk = on_each_jdk
        .into_iter()
        .flat_map(|(name, body)| support::test_on_each_jdk(name, body));
    let mut tests: Vec<_> = on_each_jdk.chain(foreign).collect();
    if support::newest_jdk().version < 21 {
        tests.push(support::test_without_jdk("jni::foreign", 21));
    }
    tests
}

/// Compiles a file in `test-classes` against the JDK's headers.
pub fn cc(jdk: &Jdk, source: &str) -> Command {
    let mut cc = Command::new("cc");
    cc.arg("-I")
        .arg(jdk.home.join("include"))
        .arg("-I")
        .arg(jdk.home.join("include/linux"));
    cc.args(["-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror"])
        .arg(support::in_project("test-classes").join(source));
    cc
}

/// The folder into which the library has been built.
fn build(jdk: &Jdk, library: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(format!("lib{library}.so"));
    cc(jdk, &format!("jni/{library}.c"))
        .args(["-shared", "-fPIC", "-pthread", "-o"])
        .arg(file)
        .run()
        .success();
    folder
}

/// Makes `vm` run `class` in `folder`, and find libraries there.
fn with_program<'a>(vm: &'a mut Command, folder: &TempDir, class: &str) -> &'a mut Command {
    let classes = Unit::new([support::in_project(format!(
        "test-classes/jni/{class}.java"
    ))])
    .classes();
    let flags = [
        "-Djava.library.path=.",
        "--enable-native-access=ALL-UNNAMED",
        "-cp",
    ];
    vm.current_dir(folder).args(flags).arg(classes).arg(class)
}

fn table(jdk: &Jdk) {
    let folder = build(jdk, "table");
    let expected = jdk.compare(|vm| with_program(vm, &folder, "JniTable"));
    expected.ensure(expected.status.success(), "it fails on HotSpot");
    with_program(jdk.minijvm().arg("--gc-stress=1000"), &folder, "JniTable")
        .run()
        .assert_same_as(&expected);
}

fn corners(jdk: &Jdk) {
    let folder = build(jdk, "corners");
    let expected = jdk.compare(|vm| with_program(vm, &folder, "JniCorners").arg("compare"));
    expected.ensure(expected.status.success(), "it fails on HotSpot");
}

fn critical_sections(jdk: &Jdk) {
    let folder = build(jdk, "corners");
    let outcome = with_program(
        jdk.minijvm().args(["-Xmx64m", "-Xmn8m"]),
        &folder,
        "JniCorners",
    )
    .arg("critical")
    .run();
    let expected = "own allocation 10000\nown collection 10000\nstack traces 10000\n\
                    awaited allocation 10000\nawaited collection 10000\n\
                    more garbage than the heap holds 10000\nweak reference cleared 10000\noverlapping\n";
    assert_eq!(outcome.success(), expected);
}

/// HotSpot lets C code's mode leak into Java, which the JVM specification forbids (2.8).
fn floating_point_mode(jdk: &Jdk) {
    let folder = build(jdk, "corners");
    let mut fast = cc(jdk, "jni/fast_math.c");
    fast.current_dir(&folder)
        .args(["-shared", "-fPIC", "-o", "libfast.so"])
        .run()
        .success();
    let outcome = with_program(&mut jdk.minijvm(), &folder, "JniCorners")
        .arg("rounding")
        .run();
    let java = "1.1125369292536007E-308 0.1\n";
    assert_eq!(outcome.success(), format!("{java}0\n{java}{java}e040\n"));
}

fn needs_a_library_of_the_jdk(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    // Any library in the JDK's folder will do. Unlike libjawt, this one is in a headless JDK too.
    cc(jdk, "jni/corners.c")
        .current_dir(&folder)
        .args([
            "-shared",
            "-fPIC",
            "-o",
            "libcorners.so",
            "-Wl,--no-as-needed",
            "-lprefs",
            "-L",
        ])
        .arg(jdk.home.join("lib"))
        .run()
        .success();
    jdk.compare(|vm| with_program(vm, &folder, "JniCorners").arg("compare"));
}

fn failures_show_the_java_stack(jdk: &Jdk) {
    let folder = build(jdk, "corners");
    let causes = [
        "SIGSEGV at address 0x0",
        "SIGSEGV",
        "SIGABRT",
        "an internal error",
        "on purpose",
    ];
    for (how, cause) in (1..).zip(causes) {
        for thread in ["main", "other"] {
            let outcome = with_program(&mut jdk.minijvm(), &folder, "JniCorners")
                .args([thread, &how.to_string()])
                .run();
            let shows_caller =
                |line: &str| line.contains("(JniCorners.java:") && line.contains(") bytecode ");
            outcome.ensure(outcome.status.code() == Some(134), "the VM must exit");
            outcome.ensure(outcome.stderr.contains(cause), "the cause must be named");
            outcome.ensure(
                outcome.stderr.lines().any(shows_caller),
                "the Java stack must be shown",
            );
        }
    }
}

fn truncated_mapping(jdk: &Jdk) {
    let folder = tempfile::tempdir().unwrap();
    let outcome = with_program(&mut jdk.minijvm(), &folder, "TruncatedMapping")
        .arg("file")
        .run();
    assert_eq!(outcome.success(), "6610 5 7\n");
}

fn hot_mapping(jdk: &Jdk) {
    let expected = "fails at 4096, fails at 4096, passes 8192\n".repeat(9);
    for (name, flags) in modes::chosen(&[TIERED, FUSED, COMPILED, EXITS]) {
        let folder = tempfile::tempdir().unwrap();
        let outcome = with_program(jdk.minijvm().args(flags), &folder, "HotMapping")
            .arg("file")
            .run();
        assert_eq!(outcome.success(), expected, "in mode {name}");
    }
}

fn calls_every_function(jdk: &Jdk) {
    let header = fs::read_to_string(jdk.home.join("include/jni.h")).unwrap();
    let functions: Vec<_> = header
        .split("(JNICALL *")
        .skip(1)
        .map(|rest| rest.split(')').next().unwrap().trim())
        .collect();
    assert!(functions.len() > 230);
    let expanded = cc(jdk, "jni/table.c").arg("-E").run().success();
    let uncalled: Vec<_> = functions
        .into_iter()
        .filter(|name| !expanded.contains(&format!("->{name}(")))
        .collect();
    // The first is in corners.c. The second is in embedding/host.c.
    assert_eq!(uncalled, ["FatalError", "DestroyJavaVM"]);
}

fn foreign_shapes(jdk: &Jdk) {
    let (folder, sources) = (
        tempfile::tempdir().unwrap(),
        support::in_project("test-classes/foreign"),
    );
    let library = folder.path().join("libshapes.so");
    let flags = [
        "-Wall", "-Wextra", "-Werror", "-O1", "-shared", "-fPIC", "-pthread", "-o",
    ];
    Command::new("cc")
        .args(flags)
        .arg(&library)
        .arg(sources.join("shapes.c"))
        .run()
        .success();
    // The API is a preview in JDK 21, which only its own compiler can target.
    let flags = [
        "--enable-preview",
        "--release",
        &jdk.version.to_string(),
        "-d",
        ".",
    ];
    let mut javac = jdk.command(&jdk.home.join("bin/javac"));
    javac
        .current_dir(&folder)
        .args(flags)
        .arg(sources.join("ForeignShapes.java"))
        .run()
        .success();
    let flags = [
        "--enable-preview",
        "--enable-native-access=ALL-UNNAMED",
        "ForeignShapes",
    ];
    let expected = jdk.compare(|vm| vm.current_dir(&folder).args(flags).arg(&library));
    expected.ensure(
        expected.stderr.contains("from an upcall"),
        "it stops early on HotSpot",
    );
}
