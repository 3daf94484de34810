//! `just bench`: whole-process times on the three engines and on HotSpot, side by side.
//!
//! With no arguments it runs every kernel in `benches/`. Otherwise the arguments are a kernel's or
//! a group's name, a `.java` or `.class` file, or a `java` command line such as `-cp out Main`.
//! Whatever follows goes to the program.

#[path = "../tests/java/support/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod support;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::support::{Run, Unit};

const GROUPS: [&str; 7] = [
    "loops", "library", "heap", "threads", "ciphers", "cliffs", "startup",
];
const RUNS: usize = 3;
/// The three engines, and HotSpot without and with its compilers.
const VMS: usize = 5;

struct Program {
    label: String,
    arguments: Vec<OsString>,
}

fn main() -> Result<()> {
    // Cargo starts benches in the crate's folder, and adds a flag of its own.
    env::set_current_dir(env::var_os("BENCH_FROM").map_or(support::in_project(""), PathBuf::from))?;
    let mut words: Vec<OsString> = env::args_os().skip(1).collect();
    words.pop_if(|last| last == "--bench");
    let programs = programs(&words)?;

    println!(
        "JDK {}, best of {RUNS} runs, in seconds. A ratio above 1 means minijvm is faster.\n",
        support::newest_jdk().version
    );
    println!(
        "| {:24} |   plain |   fused | compiled | java -Xint |    java | fused vs -Xint | compiled vs java |",
        "program"
    );
    println!(
        "|{:-<26}|--------:|--------:|---------:|-----------:|--------:|---------------:|-----------------:|",
        ""
    );
    let mut logarithms = [0.0; VMS];
    for program in &programs {
        let seconds = time(program)?;
        print_row(&program.label, seconds);
        logarithms
            .iter_mut()
            .zip(seconds)
            .for_each(|(sum, seconds)| *sum += seconds.ln());
    }
    if programs.len() > 1 {
        print_row(
            "geometric mean",
            logarithms.map(|sum| (sum / programs.len() as f64).exp()),
        );
    }
    Ok(())
}

fn print_row(label: &str, [plain, fused, compiled, xint, java]: [f64; VMS]) {
    println!(
        "| {label:24} | {plain:7.3} | {fused:7.3} | {compiled:8.3} | {xint:10.3} | {java:7.3} | {:14.2} | {:16.2} |",
        xint / fused,
        java / compiled
    );
}

fn programs(words: &[OsString]) -> Result<Vec<Program>> {
    let (name, rest) = (
        words.first().map(Path::new),
        words.get(1..).unwrap_or_default(),
    );
    let program = |label: String, class_path: &Path, class: &str| Program {
        label,
        arguments: ["-cp".into(), class_path.into(), class.into()]
            .into_iter()
            .chain(rest.iter().cloned())
            .collect(),
    };
    let mut kernels = Vec::new();
    for group in GROUPS {
        for source in support::java_files_in(support::in_project("benches").join(group)) {
            let class = support::stem(&source);
            if name.is_some_and(|name| name != group && name != &class) {
                continue;
            }
            let release = release_of(&source)?;
            if release > support::newest_jdk().version {
                eprintln!("warning: {class} is left out: it needs JDK {release}");
                continue;
            }
            let unit = Unit {
                release,
                ..Unit::new([source])
            };
            kernels.push((format!("{group}/{class}"), class, unit));
        }
    }
    let Some(file) = name.filter(|_| kernels.is_empty()) else {
        support::compile(kernels.iter().map(|(.., unit)| unit));
        return Ok(kernels
            .into_iter()
            .map(|(label, class, unit)| program(label, &unit.classes(), &class))
            .collect());
    };

    let class_file = match file.extension().and_then(|extension| extension.to_str()) {
        Some("class") => file.to_owned(),
        Some("java") => {
            ensure!(file.is_file(), "there is no source file {}", file.display());
            let classes = Unit {
                release: support::newest_jdk().version,
                ..Unit::new([file.to_owned()])
            }
            .classes();
            find(&classes, &format!("{}.class", support::stem(file)))
                .context("no class is named after the file")?
        }
        _ => {
            return Ok(vec![Program {
                label: words.join(" ".as_ref()).display().to_string(),
                arguments: words.into(),
            }]);
        }
    };
    let jdk = minijvm::java_home::Jdk::find(Some(&support::newest_jdk().home), None)?;
    let (root, class) = minijvm::launch::locate(&class_file, &jdk)?;
    Ok(vec![program(support::stem(file), &root, &class)])
}

/// A kernel that needs more than JDK 17 starts with a line such as `// jdk: 21`.
fn release_of(source: &Path) -> Result<u32> {
    let text = fs::read_to_string(source)?;
    match text
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("// jdk: "))
    {
        Some(version) => Ok(version.parse()?),
        None => Ok(17),
    }
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    support::files_in(folder).into_iter().find_map(|path| {
        if path.ends_with(name) {
            Some(path)
        } else {
            find(&path, name)
        }
    })
}

/// The best time on each VM. The VMs take turns, so that a busy spell slows all of them.
fn time(program: &Program) -> Result<[f64; VMS]> {
    let jdk = support::newest_jdk();
    let with = |mut vm: Command, flags: &[&str]| {
        vm.args(flags).args(&program.arguments);
        vm
    };
    let mut vms = [
        with(jdk.minijvm(), &["--engine=plain"]),
        with(jdk.minijvm(), &["--engine=fused"]),
        with(jdk.minijvm(), &["--engine=compiled"]),
        with(jdk.hotspot(), &["-Xint", "-XX:+UseSerialGC"]),
        with(jdk.hotspot(), &[]),
    ];
    let (mut best, mut outputs) = ([f64::INFINITY; VMS], Vec::new());
    for index in (0..vms.len()).cycle().take(RUNS * vms.len()) {
        let start = Instant::now();
        let outcome = vms[index].run();
        best[index] = best[index].min(start.elapsed().as_secs_f64());
        ensure!(
            outcome.status.success(),
            "{} failed:\n{}",
            outcome.command,
            outcome.stderr
        );
        outputs.push(outcome.stdout);
    }
    if outputs.iter().any(|output| *output != outputs[0]) {
        eprintln!(
            "warning: {} did not print the same in every run",
            program.label
        );
    }
    Ok(best)
}
