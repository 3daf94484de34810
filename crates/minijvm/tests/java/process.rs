//! What start scripts rely on: flags, log files, the limits of the process, and JDKs of odd shapes.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use classfile::Access;
use classfile::writer::ClassWriter;
use libtest_mimic::Trial;

use crate::launcher::{fixture, write_jar};
use crate::support::{self, Jdk, Run, Unit};

/// Command lines that must print what they print on HotSpot.
const LIKE_JAVA: &[(&str, &str)] = &[
    ("max_ram", "-XX:+UseSerialGC -XX:MaxRAM=256m Show heap"),
    ("box_cache", "-XX:AutoBoxCacheMax=2000 Show box"),
    ("trace_depth", "-XX:MaxJavaStackTraceDepth=1500 Show trace"),
    ("no_traces", "-XX:-StackTraceInThrowable Show trace"),
    (
        "hidden_frames",
        "-XX:+UnlockDiagnosticVMOptions -XX:+ShowHiddenFrames Show hidden",
    ),
    ("main_thread_stack", "-Xss128m Show stack"),
    ("one_big_array", "-XX:+UseG1GC -Xmx128m Show array"),
    (
        "read_only_properties",
        "-Djava.vm.specification.version=1 -Djava.library.path=x Show java.vm.specification.version java.library.path",
    ),
    ("list_modules", "--limit-modules java.sql --list-modules"),
    ("describe_module", "-d java.transaction.xa"),
];

type Test = fn(&Jdk, &Path);

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for &(name, line) in LIKE_JAVA {
        tests.extend(support::test_on_each_jdk(
            &format!("process::{name}"),
            move |jdk| {
                let folder = folder_with_show();
                jdk.compare(|vm| vm.current_dir(&folder).args(line.split(' ')));
            },
        ));
    }
    let on_each_jdk: [(&str, Test); _] = [
        ("queries", queries),
        (
            "every_flag_of_hotspot_is_known",
            every_flag_of_hotspot_is_known,
        ),
        ("no_release_file", no_release_file),
        ("jars_cost_one_descriptor", jars_cost_one_descriptor),
        ("huge_class_on_module_path", huge_class_on_module_path),
    ];
    for (name, test) in on_each_jdk {
        tests.extend(support::test_on_each_jdk(
            &format!("process::{name}"),
            move |jdk| test(jdk, folder_with_show().path()),
        ));
    }
    let once: [(&str, Test); _] = [
        ("logs", logs),
        (
            "refused_commands_touch_no_file",
            refused_commands_touch_no_file,
        ),
        ("commands_on_errors", commands_on_errors),
        ("limits", limits),
        ("finalization", finalization),
        ("shebang", shebang),
        ("class_too_new", class_too_new),
        ("unreadable_is_not_missing", unreadable_is_not_missing),
        ("options_in_an_image", options_in_an_image),
    ];
    tests.extend(once.map(|(name, test)| {
        support::test(format!("process::{name}"), move || {
            test(support::newest_jdk(), folder_with_show().path())
        })
    }));
    tests
}

/// The launcher's fixture, with `Show` in its top folder.
fn folder_with_show() -> tempfile::TempDir {
    let folder = fixture();
    for file in support::files_in(&Unit::new(support::java_files_in("process")).classes()) {
        fs::copy(&file, folder.path().join(file.file_name().unwrap())).unwrap();
    }
    folder
}

fn run(jdk: &Jdk, folder: &Path, line: &str) -> support::Outcome {
    jdk.minijvm()
        .current_dir(folder)
        .args(line.split(' '))
        .run()
}

fn run_under(jdk: &Jdk, folder: &Path, limit: &str, line: &str) -> support::Outcome {
    let mut shell = jdk.command("sh".as_ref());
    shell
        .current_dir(folder)
        .arg("-c")
        .arg(format!("ulimit {limit} && exec \"$0\" \"$@\""));
    shell.arg(support::executable()).args(line.split(' ')).run()
}

fn empty_class(name: &str, major: u16) -> Vec<u8> {
    ClassWriter::new(major, Access::PUBLIC, name, "java/lang/Object")
        .finish()
        .unwrap()
}

fn queries(jdk: &Jdk, folder: &Path) {
    let settings = run(jdk, folder, "-XshowSettings:properties -version").stderr;
    assert!(settings.contains(&format!("java.specification.version = {}\n", jdk.version)));
    assert!(
        settings.ends_with("mode)\n") || settings.contains("\nminijvm "),
        "{settings}"
    );
    let flags = run(jdk, folder, "-Xmx96m -XX:+PrintFlagsFinal -version").success();
    let row = flags
        .lines()
        .find(|row| row.contains(" MaxHeapSize "))
        .unwrap();
    assert_eq!(row.split_whitespace().nth(3), Some("100663296"));
    assert_eq!(run(jdk, folder, "--dry-run Show heap").success(), "");
    assert_eq!(
        run(jdk, folder, "--dry-run -cp classes app.Maths")
            .status
            .code(),
        Some(1)
    );
    assert_eq!(
        run(jdk, folder, "-p module.jar --validate-modules").success(),
        ""
    );
    fs::create_dir(folder.join("twice")).unwrap();
    for name in ["twice/a.jar", "twice/b.jar"] {
        fs::copy(folder.join("module.jar"), folder.join(name)).unwrap();
    }
    assert_eq!(
        run(jdk, folder, "-p twice --validate-modules")
            .status
            .code(),
        Some(1)
    );
}

fn every_flag_of_hotspot_is_known(jdk: &Jdk, _: &Path) {
    let table = jdk
        .hotspot()
        .args(["-XX:+PrintFlagsFinal", "-version"])
        .run()
        .success();
    let is_unknown = |row: &&str| {
        let flag = match row.split_whitespace().collect::<Vec<_>>()[..] {
            ["bool", name, ..] => format!("-XX:+{name}"),
            [_, name, ..] => format!("-XX:{name}=1"),
            _ => unreachable!("{row}"),
        };
        let parsed = minijvm::command_line::parse(vec![flag.into(), "Main".into()], |_| None);
        parsed.is_err_and(|error| error.to_string().starts_with("unknown flag"))
    };
    // A vendor or a later update may add a few.
    let unknown: Vec<_> = table.lines().skip(1).filter(is_unknown).collect();
    assert!(unknown.len() < 10, "add to hotspot_flags.txt: {unknown:#?}");
}

fn no_release_file(jdk: &Jdk, folder: &Path) {
    let home = folder.join("bare");
    fs::create_dir_all(home.join("bin")).unwrap();
    fs::write(home.join("bin/java"), "").unwrap();
    for part in ["lib", "conf"] {
        symlink(jdk.home.join(part), home.join(part)).unwrap();
    }
    let mut vm = jdk.minijvm();
    vm.current_dir(folder)
        .env_remove("JAVA_HOME")
        .env("PATH", home.join("bin"));
    let shown = vm
        .args(["--show-version", "Show", "java.home"])
        .run()
        .success();
    assert!(
        shown.starts_with(&format!("openjdk {}", jdk.version)),
        "{shown}"
    );
    assert!(shown.ends_with("/bare\n"), "{shown}");
}

fn jars_cost_one_descriptor(jdk: &Jdk, folder: &Path) {
    fs::create_dir(folder.join("many")).unwrap();
    for number in 0..80 {
        let names = ["A", "B"].map(|class| format!("p{number}/{class}.class"));
        let entries = names.each_ref().map(|name| {
            let file = folder.join(name.replace('/', "-"));
            fs::write(&file, empty_class(name.trim_end_matches(".class"), 61)).unwrap();
            (name.as_str(), file)
        });
        write_jar(&folder.join(format!("many/{number:02}.jar")), "", &entries);
    }
    let outcome = run_under(jdk, folder, "-n 120", "-cp .:many/* Show jars");
    assert_eq!(outcome.success(), "jars loaded\n");
}

fn huge_class_on_module_path(jdk: &Jdk, folder: &Path) {
    const MAIN: &str = "greeter/Main.class";
    let mut jar = jdk.command(&jdk.home.join("bin/jar"));
    fs::create_dir(folder.join("exploded")).unwrap();
    jar.current_dir(folder.join("exploded"))
        .args(["xf", "../module.jar"])
        .run()
        .success();
    assert!(
        run(jdk, folder, "-p exploded -m greeter/greeter.Main")
            .status
            .success()
    );
    let class = fs::File::create(folder.join("exploded").join(MAIN)).unwrap();
    class.set_len(300 << 20).unwrap();
    let jar = fs::read(folder.join("module.jar")).unwrap();
    fs::write(
        folder.join("huge.jar"),
        crate::mistakes::with_huge_entry(jar, MAIN),
    )
    .unwrap();
    for path in ["exploded", "huge.jar"] {
        let outcome = run(jdk, folder, &format!("-p {path} -m greeter/greeter.Main"));
        outcome.ensure(
            outcome.stderr.contains("over the limit of 256 MB"),
            "the limit is not named",
        );
    }
}

fn logs(jdk: &Jdk, folder: &Path) {
    let read = |name: &str| fs::read_to_string(folder.join(name)).unwrap();
    fs::write(folder.join("gc.log"), "earlier").unwrap();
    let line = "-Xlog:gc:gc.log:none -Xlog:class+load:file=classes.log:tags Show collect";
    assert_eq!(run(jdk, folder, line).success(), "collect done\n");
    assert_eq!(read("gc.log.0"), "earlier");
    assert!(read("gc.log").starts_with("Using Serial\nGC(0) Pause Full (System.gc())"));
    assert!(read("classes.log").contains("\n[class,load] Show source: "));
}

fn refused_commands_touch_no_file(jdk: &Jdk, folder: &Path) {
    let folder = folder.join("out");
    fs::create_dir(&folder).unwrap();
    for name in ["page.html", "gc.log"] {
        fs::write(folder.join(name), "kept").unwrap();
    }
    for mistake in [
        "--explore=2 Show",
        "-Xms64m -Xmx32m Show",
        "-Xlog:gc:missing/gc.log Show",
        "--profile=missing/flames.svg Show",
        "Nothing",
    ] {
        let line =
            format!("-cp .. --trace-html=page.html --trace-file=new -Xlog:gc:gc.log {mistake}");
        let outcome = run(jdk, &folder, &line);
        outcome.ensure(outcome.status.code() == Some(1), "it was not refused");
        let contents: Vec<_> = support::files_in(&folder)
            .iter()
            .map(|file| fs::read(file).unwrap())
            .collect();
        outcome.ensure(contents == [b"kept"; 2], "a file was touched");
    }
}

fn commands_on_errors(jdk: &Jdk, folder: &Path) {
    let outcome = jdk
        .minijvm()
        .current_dir(folder)
        .args([
            "-Xmx8m",
            "-XX:+HeapDumpOnOutOfMemoryError",
            "-XX:HeapDumpPath=%p.hprof",
        ])
        .args([
            "-XX:OnOutOfMemoryError=mv %p.hprof dump; echo 1%% >ran",
            "-XX:OnError=echo 2 >>ran",
        ])
        .args(["-XX:+CrashOnOutOfMemoryError", "Show", "fill"])
        .run();
    outcome.ensure(outcome.status.code() == Some(134), "expected exit 134");
    assert_eq!(fs::read_to_string(folder.join("ran")).unwrap(), "1%\n2\n");
    assert!(
        fs::read(folder.join("dump"))
            .unwrap()
            .starts_with(b"JAVA PROFILE")
    );
}

fn limits(jdk: &Jdk, folder: &Path) {
    for (limit, line, expected) in [
        ("-S -n 100", "Show files", "files 200\n"),
        (
            "-d 1000000",
            "-Xmx4g Show array threads",
            "array 125829120\nthreads started\n",
        ),
        (
            "-v 3000000",
            "-XX:MaxRAM=64g Show heap threads",
            "heap 1417\nthreads started\n",
        ),
    ] {
        assert_eq!(run_under(jdk, folder, limit, line).success(), expected);
    }
}

fn finalization(jdk: &Jdk, folder: &Path) {
    let outcome = run(jdk, folder, "--finalization=disabled Show finalizer");
    assert_eq!(outcome.success(), "finalizer false\n");
}

fn shebang(jdk: &Jdk, folder: &Path) {
    // Linux cuts a long first line, and ends the path at a space.
    symlink(support::executable(), folder.join("vm")).unwrap();
    let text = "#!./vm --source 17 -Dk=v\nclass S { public static void main(String[] a) { \
                System.out.println(a[0] + System.getProperty(\"k\")); } }\n";
    // Written by a shell, since a file that another test's child has open for writing cannot be run.
    let mut write = Command::new("sh");
    write
        .current_dir(folder)
        .args(["-c", "cat >run"])
        .run_with_input(text)
        .success();
    fs::set_permissions(folder.join("run"), PermissionsExt::from_mode(0o755)).unwrap();
    let outcome = jdk
        .command(&folder.join("run"))
        .current_dir(folder)
        .arg("two words ")
        .run();
    assert_eq!(outcome.success(), "two words v\n");
}

fn class_too_new(newest: &Jdk, folder: &Path) {
    let oldest = &support::jdks()[0];
    let mut cases = vec![(99, "javac --release 25".to_owned())];
    if oldest.version < newest.version {
        let advice = format!("JDK {} is installed; use it with `--jdk ", newest.version);
        cases.push((44 + newest.version as u16, advice));
    }
    for (major, advice) in cases {
        fs::write(folder.join("New.class"), empty_class("New", major)).unwrap();
        write_jar(
            &folder.join("new.jar"),
            "Main-Class: New\n",
            &[("New.class", folder.join("New.class"))],
        );
        for line in ["New", "New.class", "-jar new.jar"] {
            let mut vm = oldest.minijvm();
            let outcome = vm
                .env("PATH", newest.home.join("bin"))
                .current_dir(folder)
                .args(line.split(' '))
                .run();
            outcome.ensure(
                outcome.stderr.contains(&advice),
                &format!("expected {advice}"),
            );
        }
    }
}

fn unreadable_is_not_missing(jdk: &Jdk, folder: &Path) {
    symlink("loop", folder.join("loop")).unwrap();
    let outcome = run(jdk, folder, "-cp loop Show");
    outcome.ensure(
        outcome.stderr.contains("cannot read loop/Show.class"),
        "the cause is not given",
    );
}

fn options_in_an_image(jdk: &Jdk, folder: &Path) {
    let mut jlink = jdk.command(&jdk.home.join("bin/jlink"));
    jlink.current_dir(folder).args([
        "-J-XX:TieredStopAtLevel=1",
        "-p",
        "module.jar",
        "--add-modules=greeter",
    ]);
    jlink
        .args(["--add-options=-Da=1 -Db=1", "--output=image"])
        .run()
        .success();
    assert_eq!(
        run(jdk, folder, "--jdk image -Db=2 Show a b").success(),
        "a 1\nb 2\n"
    );
    // A class of the image needs no class path.
    run(
        jdk,
        folder,
        "--jdk image --add-modules=greeter greeter.Main",
    )
    .success();
}
