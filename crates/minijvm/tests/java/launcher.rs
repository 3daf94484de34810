//! The ways to start a program: class paths, jars, modules and source files.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use libtest_mimic::Trial;
use tempfile::TempDir;

use crate::support::{self, Jdk, Run, Unit};

/// Command lines that must do what they do on HotSpot, in the folder that [`fixture`] makes.
const LIKE_JAVA: &[(&str, &[&str])] = &[
    (
        "arguments",
        &[
            "-cp",
            "classes",
            "app.Report",
            "-version",
            "two words",
            "",
            "é€",
            "@none",
        ],
    ),
    (
        "properties",
        &[
            "-Dcolour=red",
            "-Dcolour=a=é",
            "-Dempty",
            "--class-path=classes",
            "app/Report",
        ],
    ),
    (
        "assertions",
        &["-da", "-ea:app...", "-esa", "-cp", "classes", "app.Report"],
    ),
    (
        "assertions_by_class",
        &["-ea", "-da:app.Report", "-cp", "classes", "app.Report"],
    ),
    (
        "add_opens",
        &[
            "--add-opens",
            "java.base/java.util=ALL-UNNAMED",
            "-cp",
            "classes",
            "app.Report",
        ],
    ),
    (
        "tuning_flags",
        &[
            "-server",
            "-Xshare:off",
            "-XX:+UseG1GC",
            "-XX:TieredStopAtLevel=1",
            "-Xss2m",
            "-jar",
            "app.jar",
        ],
    ),
    ("wildcard", &["-cp", "classes:my libs/*", "app.Report"]),
    (
        "boot_class_path",
        &[
            "-Xbootclasspath/a:my libs/lib.jar",
            "-cp",
            "classes",
            "app.Report",
        ],
    ),
    ("jar", &["-cp", "ignored", "-jar", "app.jar", "-jar"]),
    (
        "jar_with_crlf_manifest",
        &["-jar", "saved on Windows é.jar"],
    ),
    ("main_class_in_another_jar", &["-jar", "thin.jar"]),
    (
        "multi_release_jar",
        &["-cp", "classes:versions.jar", "app.Report"],
    ),
    (
        "module",
        &[
            "-p",
            "module.jar",
            "-m",
            "greeter/greeter.Main",
            "you",
            "me",
        ],
    ),
    (
        "add_modules",
        &[
            "--module-path=module.jar",
            "--add-modules=java.sql",
            "--module=greeter/greeter.Main",
        ],
    ),
    ("argument_file", &["@arguments.txt", "last"]),
    (
        "source_file",
        &["-ea", "-cp", "my libs/lib.jar", "Report.java", "one"],
    ),
    ("source_script", &["--source", "17", "script", "one"]),
    ("exit", &["-Dend=exit", "-jar", "app.jar"]),
    ("halt", &["-Dend=halt", "-jar", "app.jar"]),
    ("uncaught_exception", &["-Dend=throw", "-jar", "app.jar"]),
];

type Test = fn(&Jdk, &Path);

pub fn tests() -> Vec<Trial> {
    let like_java = LIKE_JAVA.iter().flat_map(|&(name, arguments)| {
        support::test_on_each_jdk(&format!("launcher::{name}"), move |jdk| {
            let folder = fixture();
            jdk.compare(|vm| vm.current_dir(&folder).args(arguments));
        })
    });
    let others: [(&str, Test); _] = [
        ("variables", variables),
        ("bytes", bytes),
        ("class_file", class_file),
        ("call", call),
        ("patch_module", patch_module),
        ("fault", fault),
        ("full_heap", full_heap),
        ("verbose_class", verbose_class),
        ("version", version),
        ("dump", dump),
        ("demo", demo),
        ("same_digits", same_digits),
    ];
    let others = others.into_iter().flat_map(|(name, test)| {
        support::test_on_each_jdk(&format!("launcher::{name}"), move |jdk| {
            test(jdk, fixture().path())
        })
    });
    like_java.chain(others).collect()
}

/// A folder of classes, jars and other files to launch.
pub fn fixture() -> TempDir {
    let source = |path: &str| support::in_project("test-classes/launcher").join(path);
    let units = [
        Unit::new(support::java_files_in(source("app"))),
        Unit::new([source("lib/Library.java")]),
        Unit::new([source("newer/lib/Library.java")]),
        Unit::new([
            source("module/module-info.java"),
            source("module/greeter/Main.java"),
        ]),
    ];
    support::compile(&units);
    let [app, library, newer, module] = units.map(|unit| unit.classes());

    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    symlink(&app, at("classes")).unwrap();
    write_jar(
        &at("module.jar"),
        "",
        &["module-info.class", "greeter/Main.class"].map(|name| (name, module.join(name))),
    );
    fs::create_dir(at("my libs")).unwrap();

    let report = [("app/Report.class", app.join("app/Report.class"))];
    let base = ("lib/Library.class", library.join("lib/Library.class"));
    let versioned = (
        "META-INF/versions/17/lib/Library.class",
        newer.join("lib/Library.class"),
    );
    write_jar(
        &at("app.jar"),
        "Main-Class: app.Report\nClass-Path: my%20libs/lib.jar\n",
        &report,
    );
    let wrapped = "main-class: app.Rep\r\n ort\r\nClass-Path: missing.jar vers\r\n ions.jar\r\nAdd-Opens: java.base/java.util\r\n\r\n";
    write_jar(&at("saved on Windows é.jar"), wrapped, &report);
    write_jar(
        &at("thin.jar"),
        "Main-Class: app.Report\nClass-Path: thin.jar app.jar\n",
        &[],
    );
    write_jar(
        &at("versions.jar"),
        "Multi-Release: true\n",
        &[base.clone(), versioned],
    );
    write_jar(&at("my libs/lib.jar"), "Manifest-Version: 1.0\n", &[base]);

    let arguments = "# Flags\r\n-cp \"classes:\\\r\n    my libs/lib.jar\"\r\n-Dcolour='dark é' app.Report \"a\\tb\"\r\n";
    fs::write(at("arguments.txt"), arguments).unwrap();
    let text = fs::read_to_string(source("app/Report.java"))
        .unwrap()
        .replace("package app;", "");
    fs::write(at("Report.java"), &text).unwrap();
    fs::write(at("script"), format!("#!/usr/bin/java --source 17\n{text}")).unwrap();
    folder
}

pub fn write_jar(path: &Path, manifest: &str, files: &[(&str, PathBuf)]) {
    let mut jar = rawzip::ZipArchiveWriter::new(File::create(path).unwrap());
    let files = files
        .iter()
        .map(|(name, file)| (*name, fs::read(file).unwrap()));
    for (name, bytes) in files.chain([("META-INF/MANIFEST.MF", manifest.into())]) {
        let (mut entry, config) = jar
            .new_file(name)
            .compression_method(rawzip::CompressionMethod::DEFLATE)
            .start()
            .unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(
            &mut entry,
            flate2::Compression::fast(),
        ));
        writer.write_all(&bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    jar.finish().unwrap();
}

fn variables(jdk: &Jdk, folder: &Path) {
    let variables = [
        ("CLASSPATH", "classes:my libs/*"),
        ("JAVA_TOOL_OPTIONS", "-Dcolour='a b'"),
        ("JDK_JAVA_OPTIONS", "-ea"),
    ];
    jdk.compare(|vm| vm.current_dir(folder).envs(variables).arg("app.Report"));
}

fn bytes(jdk: &Jdk, folder: &Path) {
    jdk.compare(|vm| {
        vm.current_dir(folder)
            .args(["-jar", "app.jar"])
            .arg(OsStr::from_bytes(b"caf\xe9"))
    });
}

fn class_file(jdk: &Jdk, folder: &Path) {
    let expected = jdk
        .hotspot()
        .current_dir(folder)
        .args(["-cp", "classes", "app.Report", "one"])
        .run();
    jdk.minijvm()
        .current_dir(folder)
        .args(["classes/app/Report.class", "one"])
        .run()
        .assert_same_as(&expected);
    let from_inside = jdk
        .minijvm()
        .current_dir(folder.join("classes/app"))
        .args(["Report.class", "two"])
        .run();
    assert!(from_inside.success().starts_with("arguments: [two]\n"));
}

fn call(jdk: &Jdk, folder: &Path) {
    let call = |line: &str| {
        jdk.minijvm()
            .current_dir(folder)
            .args(["-cp", "classes"])
            .args(line.split(' '))
            .run()
            .success()
    };
    assert_eq!(call("--call app.Maths.fib 20"), "6765\n");
    assert_eq!(call("--call app.Maths.describe km 1.5 4 true"), "-6.0 km\n");
    assert_eq!(
        call("--call java.lang.Math.abs -3000000000"),
        "3000000000\n"
    );
    assert_eq!(call("--call java.lang.Character.toChars 65"), "[A]\n");
    let report = call("--bench-runs=1 --bench app.Maths.fib 10");
    assert!(
        report.starts_with("55\ntime per call: ") && report.contains("\nspread: "),
        "{report}"
    );
}

/// A patch may add a class to a package of `java.base`.
fn patch_module(jdk: &Jdk, folder: &Path) {
    let sources = support::in_project("test-classes/launcher/patch");
    let mut javac = jdk.command(&jdk.home.join("bin/javac"));
    javac
        .current_dir(folder)
        .arg("--patch-module")
        .arg(format!("java.base={}", sources.display()));
    javac
        .args(["-d", "patch"])
        .arg(sources.join("java/util/Patched.java"))
        .run()
        .success();
    jdk.compare(|vm| {
        vm.current_dir(folder).args([
            "--patch-module",
            "java.base=none:patch",
            "java.util.Patched",
        ])
    });
}

/// JLS 12.8: the program ends with its last thread. HotSpot gives up sooner when the heap is full.
fn full_heap(jdk: &Jdk, folder: &Path) {
    let outcome = jdk
        .minijvm()
        .current_dir(folder)
        .args(["-Xmx8m", "-cp", "classes", "app.FullHeap"])
        .run();
    outcome.ensure(
        outcome.status.code() == Some(1) && outcome.stdout == "outlived main\n",
        "ended too soon",
    );
}

/// A fault in the VM's own code names the Java method and bytecode.
fn fault(jdk: &Jdk, folder: &Path) {
    let outcome = jdk
        .minijvm()
        .current_dir(folder)
        .args(["-cp", "classes", "app.Fault"])
        .run();
    outcome.ensure(outcome.status.code() == Some(134), "expected exit 134");
    let is_told = outcome.stderr.contains("SIGSEGV")
        && outcome
            .stderr
            .contains("app.Fault.main(Fault.java:10) bytecode ");
    outcome.ensure(is_told, "the signal and the frame are not given");
}

fn verbose_class(jdk: &Jdk, folder: &Path) {
    let log = jdk
        .minijvm()
        .current_dir(folder)
        .args(["-verbose:class", "-jar", "app.jar"])
        .run()
        .success();
    assert!(
        log.contains("java.lang.Object source: ") && log.contains("app.Report source: "),
        "{log:.2000}"
    );
}

fn version(jdk: &Jdk, _: &Path) {
    let [ours, theirs] =
        [jdk.minijvm(), jdk.hotspot()].map(|mut vm| vm.arg("-version").run().stderr);
    assert_eq!(
        ours.split('"').nth(1).unwrap(),
        theirs.split('"').nth(1).unwrap()
    );
    // With no JAVA_HOME, the JDK is that of the java on PATH.
    let found = jdk
        .minijvm()
        .env_remove("JAVA_HOME")
        .env("PATH", jdk.home.join("bin"))
        .arg("--version")
        .run()
        .success();
    assert!(
        found.starts_with(&format!("openjdk {}", jdk.version)) && found.contains("minijvm"),
        "{found}"
    );
}

fn dump(jdk: &Jdk, folder: &Path) {
    let listing = jdk
        .minijvm()
        .current_dir(folder)
        .env("JAVA_HOME", "none")
        .args(["--dump", "classes/app/Maths.class"])
        .run()
        .success();
    assert!(
        listing.contains("fib") && listing.contains("if_icmpge"),
        "{listing}"
    );
}

/// Java leaves the last digit of `Math.sin` and its like open, but no flag of ours may change it.
fn same_digits(jdk: &Jdk, _: &Path) {
    let classes = Unit::new([support::in_project(
        "test-classes/intrinsics/Elementary.java",
    )])
    .classes();
    let [fused, plain, watched] = ["--engine=fused", "--engine=plain", "--races"].map(|flag| {
        jdk.minijvm()
            .args([flag, "-cp"])
            .arg(&classes)
            .args(["Elementary", "own"])
            .run()
            .success()
    });
    assert_eq!([&plain, &watched], [&fused; 2]);
}

fn demo(jdk: &Jdk, _: &Path) {
    let text = jdk
        .minijvm()
        .arg(support::in_project("test-classes/Demo.java"))
        .run()
        .success();
    assert!(
        text.starts_with("Hello from minijvm") && text.ends_with("Goodbye from another thread\n"),
        "{text}"
    );
}
