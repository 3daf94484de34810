//! Logs are configured as on a command line, written to, and read back.

use std::fs;
use std::path::Path;

use minijvm_xlog::{Level, Log};

/// A log that has obeyed `flags`, in which `@` stands for `folder`.
fn configured(folder: &Path, flags: &[&str]) -> Log {
    let log = Log::default();
    for flag in flags {
        let flag = flag.replace('@', folder.to_str().unwrap());
        log.configure(&flag).unwrap();
    }
    log
}

fn run(folder: &Path, flags: &[&str], messages: &[&str]) {
    let log = configured(folder, flags);
    log.open().unwrap();
    for message in messages {
        log.write(Level::Info, "gc", format_args!("{message}"));
    }
}

/// Each file as `name: content`.
fn files(folder: &Path) -> Vec<String> {
    let describe = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry.unwrap();
        let content = fs::read_to_string(entry.path()).unwrap();
        format!("{}: {content}", entry.file_name().display())
    };
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(describe).collect();
    files.sort();
    files
}

#[test]
fn each_output_has_its_own_lines_and_decorators() {
    let folder = tempfile::tempdir().unwrap();
    let flags = [
        "gc:@/dropped",
        "disable",
        "gc*=info,gc+heap=off:file=@/a:tags,l",
        "age+gc,class*:file=\"@/b:c\":none",
    ];
    let log = configured(folder.path(), &flags);
    log.check().unwrap();
    assert_eq!(files(folder.path()), [""; 0]);
    log.open().unwrap();
    log.write(Level::Info, "gc,start", format_args!("start"));
    log.write(Level::Info, "gc,heap", format_args!("heap"));
    log.write(Level::Trace, "gc,age", format_args!("age"));
    log.write(Level::Info, "gc", format_args!("end"));
    log.write(Level::Info, "class,load", format_args!("A\nB"));
    assert_eq!(
        files(folder.path()),
        [
            "a: [info][gc,start] start\n[info][gc      ] end\n",
            "b:c: age\nA\\nB\n"
        ]
    );
}

#[test]
fn earlier_runs_are_kept_unless_the_count_is_zero() {
    let folder = tempfile::tempdir().unwrap();
    for message in ["one", "two", "three"] {
        run(folder.path(), &["gc:@/gc.log:none"], &[message]);
    }
    run(folder.path(), &["gc:@/gc.log:none:filecount=0"], &["four"]);
    assert_eq!(
        files(folder.path()),
        ["gc.log.0: one\n", "gc.log.1: two\n", "gc.log: four\n"]
    );
}

#[test]
fn full_files_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let messages = ["1", "2", "3", "4", "5", "6", "7"];
    run(
        folder.path(),
        &["gc:@/x:none:filecount=2,filesize=4"],
        &messages,
    );
    assert_eq!(
        files(folder.path()),
        ["x.0: 5\n6\n", "x.1: 3\n4\n", "x: 7\n"]
    );
}

#[test]
fn a_link_is_neither_renamed_nor_emptied() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("real"), "old\n").unwrap();
    std::os::unix::fs::symlink("real", folder.path().join("link")).unwrap();
    run(folder.path(), &["gc:@/link:none:filesize=1"], &["new"]);
    assert_eq!(
        files(folder.path()),
        ["link: old\nnew\n", "real: old\nnew\n"]
    );
}

#[test]
fn names_and_times_have_hotspots_shape() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), &["gc:@/%t-%p:utctime"], &["x"]);
    let file = files(folder.path()).remove(0);
    let shape = file
        .replace(&format!("-{}: ", std::process::id()), "-PID: ")
        .replace(|digit: char| digit.is_ascii_digit(), "9");
    assert_eq!(
        shape,
        "9999-99-99_99-99-99-PID: [9999-99-99T99:99:99.999+9999] x\n"
    );
}

#[test]
fn mistakes_are_named() {
    for (flag, expected) in [
        ("gc=loud", "`loud` is no level"),
        ("gc::tyme", "`tyme` is no decorator"),
        ("gc:x::files=2", "`files` is no option"),
        ("gc:x::filesize=big", "has no valid number"),
    ] {
        let message = Log::default().configure(flag).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let unmatched = Log::default().configure("gc,safepoint,jni=off").unwrap();
    assert_eq!(unmatched, ["safepoint"]);
    let folder = tempfile::tempdir().unwrap();
    for flag in ["gc:@", "gc:@/missing/gc.log"] {
        assert!(configured(folder.path(), &[flag]).check().is_err());
    }
}
