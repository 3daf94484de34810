use std::os::unix::ffi::OsStringExt;

use heap::OldGeneration;

use super::*;
use crate::options::Shell;

fn parse_with(line: &str, variables: &[(&str, &str)]) -> Result<Options> {
    let variable = |name: &str| {
        variables
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, value)| value.into())
    };
    parse(
        line.split_whitespace().map(OsString::from).collect(),
        variable,
    )
}

fn options(line: &str) -> Options {
    parse_with(line, &[]).unwrap()
}

fn error(line: &str) -> String {
    format!("{:#}", parse_with(line, &[]).unwrap_err())
}

#[test]
fn all_after_the_program_is_the_programs() {
    for start in ["Main", "-jar -ea Main", "-m Main", "--module=Main"] {
        let options = options(&format!("{start} -cp x @y --help"));
        assert_eq!(options.main, "Main");
        assert_eq!(options.arguments, ["-cp", "x", "@y", "--help"]);
        assert_eq!(options.action, Action::Run);
    }
}

#[test]
fn bytes_that_are_not_utf8_pass_through() {
    let word = |bytes: &[u8]| OsString::from_vec(bytes.into());
    let options = parse(
        vec![word(b"-Dk=\xe9=1"), word(b"Main"), word(b"\xff")],
        |_| None,
    )
    .unwrap();
    assert_eq!(options.library.property("k").unwrap(), word(b"\xe9=1"));
    assert_eq!(options.arguments, [word(b"\xff")]);
    assert!(
        parse(vec![word(b"-\xff")], |_| None)
            .unwrap_err()
            .to_string()
            .starts_with("unknown flag")
    );
}

#[test]
fn module_flags_become_numbered_properties() {
    let options = options(
        "-p mods --add-opens a/b=c -cp x -server --engine=plain -Xint --add-opens=d/e=f Main",
    );
    assert_eq!(options.library.property("jdk.module.path").unwrap(), "mods");
    assert_eq!(
        options.library.property("jdk.module.addopens.0").unwrap(),
        "a/b=c"
    );
    assert_eq!(
        options.library.property("jdk.module.addopens.1").unwrap(),
        "d/e=f"
    );
    assert_eq!(
        options.library.vm_arguments,
        [
            "--module-path=mods",
            "--add-opens=a/b=c",
            "-Xint",
            "--add-opens=d/e=f"
        ]
    );
    assert_eq!(options.engine, interpreter::Mode::Plain);
}

#[test]
#[cfg(feature = "compiler")]
fn the_last_flag_chooses_the_engine() {
    use interpreter::Mode::{Compiled, Fused, Plain};
    for (flags, engine, mode, threshold) in [
        ("", Compiled, "mixed", None),
        ("-Xint", Fused, "interpreted", None),
        ("-XX:-UseCompiler", Fused, "interpreted", None),
        ("--engine=fused", Fused, "interpreted", None),
        ("--engine=plain -Xmixed", Plain, "interpreted", None),
        ("-Xint --engine=compiled", Compiled, "mixed", None),
        ("-Xint -Xcomp", Compiled, "compiled", Some(1)),
        ("-Xcomp -Xint", Fused, "interpreted", None),
        ("-Xcomp -Xmixed", Compiled, "mixed", None),
        ("--compile-threshold=8 -Xmixed", Compiled, "mixed", Some(8)),
    ] {
        let options = options(&format!("{flags} Main"));
        let settings = options.engine_settings();
        assert_eq!(settings.mode, engine, "{flags}");
        assert_eq!(settings.tiering.threshold, threshold, "{flags}");
        assert_eq!(options.execution_mode().name(), format!("{mode} mode"));
    }
    let run = options("--bench-run=0,compiled,false,record -Xint --bench Fib.fib");
    assert_eq!(run.mode(), Compiled);
}

#[test]
fn memory_flags() {
    let options = options(
        "-Xmx1g -Xmx64M -Xms8192k -Xss512k -XX:-UseTLAB -XX:MaxDirectMemorySize=1k --old-gen sweep Main",
    );
    assert_eq!(
        (options.heap.maximum, options.heap.initial),
        (Some(64 << 20), Some(8 << 20))
    );
    assert_eq!(options.vm.stack_size, 512 << 10);
    assert!(options.heap.no_tlab);
    assert_eq!(options.heap.old_generation, OldGeneration::Sweep);
    assert_eq!(
        options
            .library
            .property("sun.nio.MaxDirectMemorySize")
            .unwrap(),
        "1024"
    );
}

#[test]
fn log_selectors() {
    let printed = |flags: &str| {
        let log = options(&format!("{flags} Main")).heap.log;
        ["gc", "gc,heap", "class,load"].map(|tags| log.is_printed(tags))
    };
    assert_eq!(printed("-verbose:gc -verbose"), [true, false, true]);
    assert_eq!(printed("-XX:+PrintGCDetails"), [true, true, false]);
    assert_eq!(printed("-XX:+PrintGCDetails -Xloggc:gc.log"), [false; 3]);
    assert_eq!(printed("-Xlog:gc -Xlog:disable"), [false; 3]);
}

#[test]
fn what_cannot_be_obeyed_in_full_gets_a_warning() {
    for (flag, expected) in [
        ("-Xmx64g", "using 30704m in place of 64g"),
        ("-XX:ArchiveClassesAtExit=a.jsa", "no class-data archives"),
        ("-XX:+PrintInlining", "no such report"),
        ("-Xlog:safepoint", "no safepoint log"),
        ("-Djdk.module.addmods.0=x", "only the VM sets"),
    ] {
        let notices = options(&format!("{flag} Main")).notices;
        assert!(
            notices.len() == 1 && notices[0].contains(expected),
            "{notices:?}"
        );
    }
    assert!(
        options("-XX:-PrintInlining -XX:+FlightRecorder Main")
            .notices
            .is_empty()
    );
}

#[test]
fn option_files_are_read_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let (flags, endless) = (folder.path().join("flags"), folder.path().join("endless"));
    std::fs::write(&flags, "-UseTLAB\nNewRatio=3").unwrap();
    let options = options(&format!(
        "-XX:Flags={} -XX:NewRatio=4 Main",
        flags.display()
    ));
    assert_eq!(
        (options.heap.no_tlab, options.heap.new_ratio),
        (true, Some(4))
    );
    let flag = format!("-XX:VMOptionsFile={}", endless.display());
    std::fs::write(&endless, &flag).unwrap();
    assert!(error(&flag).contains("without end"));
}

#[test]
fn assertions_and_verification() {
    let options = options("-ea -da:a.b... -ea:a.b.C -ea:... -esa -Xverify:all -noverify Main");
    assert!(options.library.assertions.user && options.library.assertions.system);
    assert_eq!(
        options.library.assertions.packages,
        [("a.b".into(), false), (String::new(), true)]
    );
    assert_eq!(options.library.assertions.classes, [("a.b.C".into(), true)]);
    assert_eq!(options.vm.verify, runtime::Verify::None);
}

#[test]
fn calls_name_a_method() {
    for line in [
        "--call a.Fib.fib -3 --bench",
        "--bench --call a.Fib.fib -3",
        "--bench a.Fib.fib -3",
    ] {
        let options = options(line);
        assert_eq!(options.action, Action::Call { bench: true });
        assert_eq!(
            (options.main.to_str().unwrap(), &*options.method),
            ("a.Fib", "fib")
        );
        assert_eq!(options.arguments, ["-3"]);
    }
}

#[test]
fn variables_come_before_the_command_line() {
    let variables = [
        ("JAVA_TOOL_OPTIONS", "-Da='1 2' -Db=1"),
        ("JDK_JAVA_OPTIONS", "-Db=2 -Dc=2"),
        ("CLASSPATH", "lib"),
    ];
    let options = parse_with("-Dc=3 Main", &variables).unwrap();
    let values =
        ["a", "b", "c", "java.class.path"].map(|key| options.library.property(key).unwrap());
    assert_eq!(values, ["1 2", "2", "3", "lib"]);
    assert_eq!(
        options.notices[1],
        "NOTE: Picked up JDK_JAVA_OPTIONS: -Db=2 -Dc=2"
    );
    for bad in ["Other", "-Da='1"] {
        assert_eq!(
            parse_with("Main", &[("JDK_JAVA_OPTIONS", bad)])
                .unwrap_err()
                .to_string(),
            "in JDK_JAVA_OPTIONS"
        );
    }
}

#[test]
fn argument_file_grammar() {
    let text = "# note\r\n-cp \"a b:\\\r\n    c\\\\d\\t\" x'y z'w # note\n\"\" a\\b#c \"open\nlast";
    assert_eq!(
        words::split_file(text.as_bytes()),
        ["-cp", "a b:c\\d\t", "xy zw", "", "a\\b#c", "open", "last"]
    );
}

#[test]
fn argument_files_expand_only_before_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("args");
    std::fs::write(&file, "\u{feff}-Dk=é\r\nMain @inner\r\n").unwrap();
    let options = options(&format!("@{} @outer", file.display()));
    assert_eq!(options.library.property("k").unwrap(), "é");
    assert_eq!(options.arguments, ["@inner", "@outer"]);
    assert_eq!(self::options("@@Main").main, "@Main");
    assert_eq!(self::options("--disable-@files @Main").main, "@Main");
}

#[test]
fn mistakes_name_the_cause() {
    for (line, expected) in [
        ("", "no program is named"),
        ("-cp", "-cp needs a value"),
        ("-Xmx 1g Main", "with no space"),
        ("-Xmx12q Main", "`12q` is not a size"),
        ("-Xmx99999999999999999999g Main", "is not a size"),
        ("-Xmx512 Main", "counts bytes"),
        (
            "--engine=fast Main",
            "expected one of: compiled, fused, plain",
        ),
        ("--gc-stress=0 Main", "expected a number from 1"),
        ("--egnine=plain Main", "did you mean `--engine"),
        ("-xmx64m Main", "did you mean `-Xmx"),
        ("--jar app.jar", "did you mean `-jar`"),
        ("-XX:+UseG1CG Main", "did you mean `-XX:UseG1GC`"),
        ("-XX:UseTLAB Main", "did you mean `-XX:[+-]UseTLAB`"),
        ("-XX:UseG1GC Main", "put + or - before the name"),
        (
            "-Xbootclasspath:a.jar Main",
            "-Xbootclasspath:a.jar is not supported",
        ),
        ("--call Fib", "names no method"),
        ("@/no/such/file", "cannot read the argument file"),
    ] {
        assert!(
            error(line).contains(expected),
            "`{line}` gave: {}",
            error(line)
        );
    }
}

#[test]
fn hotspot_tuning_is_accepted() {
    let flags = "-Xshare:off -XX:+UseG1GC -XX:TieredStopAtLevel=1 -XX:-OmitStackTraceInFastThrow -XX:G1HeapRegionSize=4m";
    assert_eq!(
        options(&format!("{flags} Main")).library.vm_arguments.len(),
        5
    );
    assert_eq!(
        options("-XX:+Anything -XX:+IgnoreUnrecognizedVMOptions Main").main,
        "Main"
    );
}

#[test]
fn no_row_hides_another() {
    for flag in flags::all() {
        for spelling in flag.spellings() {
            let (_, found) = flags::find(spelling.as_ref()).unwrap();
            assert_eq!(found.flag.names, flag.names);
        }
    }
}

#[test]
fn bash_completes_flags_and_choices() {
    let mut script = Vec::new();
    help::completions(Shell::Bash, &mut script).unwrap();
    let ask = "COMP_LINE='minijvm --engine=p'; COMP_POINT=18; _minijvm; echo ${COMPREPLY[@]}";
    let script = String::from_utf8(script).unwrap() + ask;
    assert_eq!(
        std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap()
            .stdout,
        b"plain\n"
    );
}
