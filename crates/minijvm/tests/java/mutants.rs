//! Damaged copies of our own classes are loaded and, if accepted, run. The VM must not crash, and
//! must accept none that HotSpot refuses. What both accept must behave alike.
//!
//! `MUTATIONS`, `SEED` and [`MODES`](modes) choose the run. A failing batch leaves its files in the folder that its
//! message names.

#[path = "../../../classfile/tests/suite/damage.rs"]
mod damage;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use classfile::ClassFile;
use libtest_mimic::Trial;

use crate::modes;
use crate::support::{self, Run, Unit, setting};

const BATCH: u32 = 2000;
const GENERATED_CLASSES: u32 = 100;

pub fn tests() -> Vec<Trial> {
    let (count, seed) = (setting("MUTATIONS", 500), setting("SEED", 1));
    let test = |first: u32| {
        let (name, count) = (format!("seed{seed}::from{first}"), BATCH.min(count - first));
        support::test(format!("mutants::{name}"), move || {
            check(seed * 1000 + first / BATCH, count)
        })
    };
    (0..count).step_by(BATCH as usize).map(test).collect()
}

/// Fills `folder` with the core cases and some generated methods. Returns each class that may be
/// damaged, with the command that uses it.
fn originals(folder: &Path, seed: u32) -> Vec<(String, PathBuf)> {
    let sources = ["core", "generator", "mutation", "shared"]
        .into_iter()
        .flat_map(support::java_files_in);
    let classes = Unit::new(sources).classes();
    Command::new("cp")
        .arg("-rT")
        .arg(classes)
        .arg(folder)
        .run()
        .success();
    let mut generate = support::newest_jdk().hotspot();
    generate
        .arg("-cp")
        .arg(folder)
        .arg("Generate")
        .args([0, GENERATED_CLASSES, seed].map(|n| n.to_string()));
    generate.arg(folder).run().success();

    let mut cases = support::java_files_in("core");
    // Two of these would reach from one mutant to the next, and the depth of an overflow is the VM's own.
    let is_contained = |text: String| {
        !["System.exit", ".intern()", "StackOverflowError"]
            .iter()
            .any(|word| text.contains(word))
    };
    cases.retain(|source| is_contained(fs::read_to_string(source).unwrap()));
    let cases: Vec<_> = cases.iter().map(|source| support::stem(source)).collect();
    let command = |class: &Path| {
        let name = support::stem(class);
        match name
            .strip_prefix("Method")
            .and_then(|number| number.parse::<u32>().ok())
        {
            Some(number) => Some(format!("RunGenerated {number} 1 700")),
            None => cases
                .iter()
                .find(|case| name.split('$').next() == Some(case))
                .cloned(),
        }
    };
    support::files_in(folder)
        .into_iter()
        .filter_map(|class| Some((command(&class)?, class)))
        .collect()
}

fn check(seed: u32, count: u32) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutants-{seed}"));
    fs::create_dir_all(&folder).unwrap();
    let (originals, mut random) = (
        originals(&folder, seed),
        fastrand::Rng::with_seed(seed.into()),
    );
    let mut list = Vec::new();
    for _ in 0..count {
        let (command, class) = random.choice(&originals).unwrap();
        for text in [command, &support::stem(class)] {
            list.extend(
                (text.len() as u16)
                    .to_be_bytes()
                    .into_iter()
                    .chain(text.bytes()),
            );
        }
        let bytes = damage::mutate(&fs::read(class).unwrap(), &mut random);
        list.extend((bytes.len() as u32).to_be_bytes().into_iter().chain(bytes));
    }
    fs::write(folder.join("list"), list).unwrap();

    let jdk = support::newest_jdk();
    // HotSpot fuses `iload` with `caload`, and then gives the former's offset in stack traces.
    let expected = outcomes(
        &folder,
        count,
        || jdk.hotspot(),
        &["-Xint", "-XX:-RewriteFrequentPairs"],
    );
    for (mode, flags) in modes::chosen(&[modes::TIERED, modes::EXITS, modes::FUSED_EAGER]) {
        let flags = [flags, &["-Xmn2m"]].concat();
        let ours = outcomes(&folder, count, || jdk.minijvm(), &flags);
        compare(
            &format!("{mode}, in {}", folder.display()),
            &ours,
            &expected,
        );
    }
    fs::remove_dir_all(folder).unwrap();
}

fn compare(run: &str, ours: &[String], expected: &[String]) {
    let is_wrong = |&(_, (ours, theirs)): &(usize, (&String, &String))| {
        ours != theirs && ours != "refused" && ours != "unfinished" && theirs != "unfinished"
    };
    let wrong: Vec<_> = ours
        .iter()
        .zip(expected)
        .enumerate()
        .filter(is_wrong)
        .collect();
    let tally = |wanted: &str| {
        ours.iter()
            .filter(|outcome| outcome.starts_with(wanted))
            .count()
    };
    let stricter = ours
        .iter()
        .zip(expected)
        .filter(|(ours, theirs)| *ours == "refused" && ours != theirs);
    println!(
        "{run}: {} ran, {} unfinished, {} refused only here",
        tally("ran"),
        tally("unfinished"),
        stricter.count()
    );
    assert!(
        wrong.is_empty(),
        "{run}: (mutant, (ours, HotSpot's)): {wrong:?}"
    );
    assert!(tally("ran") > ours.len() / 20, "{run}: too few mutants ran");
}

/// A line for each mutant. The VM is started again after one that does not end.
fn outcomes(folder: &Path, count: u32, vm: impl Fn() -> Command, flags: &[&str]) -> Vec<String> {
    let mut lines = Vec::new();
    while lines.len() < count as usize {
        let mut vm = vm();
        vm.current_dir(folder).args(flags).args([
            "-Xmx256m",
            "RunMutants",
            "list",
            &lines.len().to_string(),
            ".",
        ]);
        let outcome = vm.run();
        let problem = format!(
            "mutant {} ended the VM",
            lines.len() + outcome.stdout.lines().count()
        );
        outcome.ensure(
            outcome.status.success(),
            &format!("in {}, {problem}", folder.display()),
        );
        lines.extend(outcome.stdout.lines().map(String::from));
    }
    lines
}
