//! An everyday mistake gets one message with its cause and the next step, and exit code 1.

use std::fs::{self, File};
use std::io;
use std::process::Stdio;

use libtest_mimic::Trial;

use crate::launcher::{fixture, write_jar};
use crate::support::{self, Run};

const HUGE: u32 = 300 << 20;

/// A name, a command line, the cause and the next step.
const MISTAKES: &[(&str, &str, &str, &str)] = &[
    (
        "missing_class",
        "-cp classes Nothing",
        "cannot find the class Nothing",
        "Nothing.class",
    ),
    (
        "misspelt_class",
        "-cp classes app.Reprot",
        "cannot find the class app.Reprot",
        "did you mean app.Report?",
    ),
    (
        "misspelt_class_path",
        "-cp clases app.Report",
        "cannot find the class",
        "clases does not exist",
    ),
    (
        "not_compiled",
        "Report",
        "cannot find the class",
        "minijvm ./Report.java",
    ),
    (
        "path_without_suffix",
        "classes/app/Report",
        "holds the class app.Report",
        "minijvm -cp ./classes app.Report",
    ),
    (
        "jar_without_flag",
        "app.jar",
        "cannot find the class",
        "minijvm -jar app.jar",
    ),
    (
        "package_left_out",
        "-cp classes/app Report",
        "holds the class app.Report",
        "minijvm -cp classes app.Report",
    ),
    (
        "wrong_package_folder",
        "Maths.class",
        "must end in app/Maths.class",
        "javac -d",
    ),
    (
        "no_main_method",
        "-cp classes app.Maths",
        "Main method not found",
        "public static void main",
    ),
    (
        "misspelt_method",
        "-cp classes --call app.Maths.fob 1",
        "no static method fob",
        "app.Maths.fib(int)",
    ),
    (
        "unfit_argument",
        "-cp classes --call app.Maths.fib x",
        "do not fit",
        "app.Maths.fib(int)",
    ),
    (
        "empty_class_file",
        "Empty.class",
        "Empty.class is empty",
        "compile it again",
    ),
    ("cut_class_file", "Cut", "Truncated", "compile it again"),
    (
        "dump_of_source",
        "--dump Report.java",
        "not a valid class file",
        "javac",
    ),
    (
        "fused_dump_of_source",
        "--dump=fused Report.java",
        "need a compiled class",
        "with -cp",
    ),
    (
        "missing_source",
        "Nothing.java",
        "no source file Nothing.java",
        "check its name",
    ),
    (
        "missing_jar",
        "-jar nothing.jar",
        "cannot open the jar nothing.jar",
        "check its name",
    ),
    ("corrupt_jar", "-jar cut.jar", "cut.jar is corrupt", "again"),
    (
        "no_main_class",
        "-jar versions.jar",
        "no Main-Class",
        "minijvm -cp versions.jar",
    ),
    (
        "class_not_in_jar",
        "-cp versions.jar Library",
        "cannot find the class",
        "did you mean lib.Library?",
    ),
    (
        "main_class_not_in_jar",
        "-jar absent.jar",
        "Main-Class of absent.jar",
        "add app/Nothing.class",
    ),
    (
        "main_class_as_file",
        "-jar suffix.jar",
        "class Maths.class",
        "`Main-Class: app.Maths`",
    ),
    (
        "manifest_without_line_end",
        "-jar unended.jar",
        "does not count",
        "line break",
    ),
    (
        "manifest_with_blank_line",
        "-jar blank.jar",
        "does not count",
        "blank line",
    ),
    (
        "class_path_without_line_end",
        "-jar thin-unended.jar",
        "Class-Path line",
        "line break",
    ),
    (
        "huge_class_file",
        "Huge.class",
        "over the limit of 256 MB",
        "javac",
    ),
    (
        "huge_class_in_jar",
        "-cp huge.jar app.Maths",
        "over the limit of 256 MB",
        "app/Maths.class",
    ),
    (
        "huge_manifest",
        "-jar huge-manifest.jar",
        "over the limit of 16 MB",
        "again",
    ),
    (
        "endless_argument_file",
        "@/dev/zero",
        "over the limit of 16 MB",
        "@@",
    ),
    (
        "manifest_with_mark",
        "-jar marked.jar",
        "byte-order mark",
        "UTF-8 without",
    ),
    (
        "bad_size",
        "-Xmx1.5g -jar app.jar",
        "`1.5g` is not a size",
        "512m",
    ),
    (
        "mistyped_flag",
        "--engin=plain -jar app.jar",
        "unknown flag --engin",
        "did you mean `--engine",
    ),
    (
        "flight_recorder",
        "-XX:StartFlightRecording -jar app.jar",
        "no flight recorder",
        "remove the flag",
    ),
    (
        "no_jdk_there",
        "--jdk . -jar app.jar",
        "holds no JDK",
        "is installed; use it with `--jdk ",
    ),
    (
        "home_over_other_files",
        "--make-home .",
        "already holds other files",
        "empty folder",
    ),
];

pub fn tests() -> Vec<Trial> {
    let mistakes = MISTAKES.iter().map(|&(name, line, cause, next_step)| {
        support::test(format!("mistakes::{name}"), move || {
            check(line, cause, next_step)
        })
    });
    mistakes
        .chain([
            support::test("mistakes::no_jdk", no_jdk),
            support::test("mistakes::unwritable_output", unwritable_output),
        ])
        .collect()
}

fn check(line: &str, cause: &str, next_step: &str) {
    let folder = fixture();
    let at = |name: &str| folder.path().join(name);
    let class = fs::read(at("classes/app/Maths.class")).unwrap();
    fs::write(at("Maths.class"), &class).unwrap();
    fs::write(at("Cut.class"), &class[..100]).unwrap();
    fs::write(at("Empty.class"), "").unwrap();
    fs::write(at("cut.jar"), &fs::read(at("app.jar")).unwrap()[..200]).unwrap();
    for (jar, manifest) in [
        (
            "absent.jar",
            "Main-Class: app.Nothing\nClass-Path: absent.jar versions.jar\n",
        ),
        ("suffix.jar", "Main-Class: Maths.class\n"),
        ("unended.jar", "Main-Class: app.Maths"),
        (
            "thin-unended.jar",
            "Main-Class: app.Report\nClass-Path: app.jar",
        ),
        (
            "blank.jar",
            "Manifest-Version: 1.0\r\n\r\nMain-Class: app.Maths\r\n",
        ),
        ("marked.jar", "\u{feff}Main-Class: app.Maths\n"),
    ] {
        write_jar(
            &at(jar),
            manifest,
            &[("app/Maths.class", at("Maths.class"))],
        );
    }

    File::create(at("Huge.class"))
        .unwrap()
        .set_len(HUGE.into())
        .unwrap();
    for (jar, entry) in [
        ("huge.jar", "app/Maths.class"),
        ("huge-manifest.jar", "META-INF/MANIFEST.MF"),
    ] {
        fs::write(
            at(jar),
            with_huge_entry(fs::read(at("suffix.jar")).unwrap(), entry),
        )
        .unwrap();
    }

    let outcome = support::newest_jdk()
        .minijvm()
        .current_dir(&folder)
        .args(line.split(' '))
        .run();
    outcome.ensure(
        outcome.status.code() == Some(1) && outcome.stdout.is_empty(),
        "expected exit 1 and no output",
    );
    outcome.ensure(
        outcome.stderr.contains(cause),
        &format!("the cause is not given: {cause}"),
    );
    outcome.ensure(
        outcome.stderr.contains(next_step),
        &format!("the next step is not given: {next_step}"),
    );
}

/// Changes the inflated size in the central directory, where it lies 22 bytes before the entry's name.
pub fn with_huge_entry(mut jar: Vec<u8>, entry: &str) -> Vec<u8> {
    let name = jar
        .windows(entry.len())
        .rposition(|bytes| bytes == entry.as_bytes())
        .unwrap();
    jar[name - 22..][..4].copy_from_slice(&HUGE.to_le_bytes());
    jar
}

fn no_jdk() {
    let outcome = support::newest_jdk()
        .minijvm()
        .env_remove("JAVA_HOME")
        .env("PATH", "")
        .arg("Main")
        .run();
    outcome.ensure(
        outcome.status.code() == Some(1) && outcome.stderr.contains("no JDK found"),
        "wrong message",
    );
}

fn unwritable_output() {
    for arguments in [&["--help"][..], &["--dump=fused", "java.util.Objects"]] {
        let run_into = |stdout: Stdio| {
            support::newest_jdk()
                .minijvm()
                .args(arguments)
                .stdout(stdout)
                .output()
                .unwrap()
        };
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let closed_pipe = run_into(writer.into());
        assert!(
            closed_pipe.status.success() && closed_pipe.stderr.is_empty(),
            "{closed_pipe:?}"
        );

        let full_disk = run_into(
            File::options()
                .write(true)
                .open("/dev/full")
                .unwrap()
                .into(),
        );
        assert_eq!(full_disk.status.code(), Some(1));
        assert!(
            full_disk
                .stderr
                .starts_with(b"error: cannot write to standard output"),
            "{full_disk:?}"
        );
    }
}
