//! Every `.java` file in an area of `test-classes/` must print and exit as it does on HotSpot.
//!
//! A file may have lines `// flags: …` (for both VMs), `// jdk: N` (the least JDK), and
//! `// skip: …` (variants that do not apply to it). It may import the helpers in `test-classes/shared`.
//!
//! [`MODES`](modes) replaces the variants that only the newest JDK gets, in every area.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use libtest_mimic::Trial;

use crate::modes::{self, COMPILED, EXITS, FUSED, FUSED_EAGER, Mode, PLAIN, STRESS, TIERED};
use crate::support::{self, Outcome, Run, Unit};

const SWEEP: Mode = ("sweep", &["--old-gen=sweep"]);
const NO_TLAB: Mode = ("no_tlab", &["-XX:-UseTLAB"]);
const COLLECTING: Mode = ("stress", &["--gc-stress=100"]);

/// Each area, with the variants that it runs in besides the default: on each JDK, and on the newest.
const AREAS: [(&str, &[Mode], &[Mode]); 8] = [
    ("areas", &[SWEEP, NO_TLAB], &[]),
    ("core", &[PLAIN, COLLECTING], &[FUSED_EAGER, EXITS]),
    ("hostile", &[], &[]),
    ("intrinsics", &[PLAIN, NO_TLAB], &[COMPILED]),
    ("memory", &[SWEEP], &[]),
    (
        "optimized",
        &[TIERED],
        &[FUSED, COMPILED, FUSED_EAGER, EXITS, STRESS],
    ),
    ("platform", &[], &[]),
    ("threads", &[NO_TLAB], &[]),
];

struct Case {
    name: String,
    flags: Vec<String>,
    skipped: Vec<String>,
    unit: Unit,
}

impl Case {
    fn read(source: PathBuf) -> Self {
        let text = fs::read_to_string(&source).unwrap();
        let header = |key| -> Vec<String> {
            text.lines()
                .filter_map(|line| line.strip_prefix(key))
                .flat_map(str::split_whitespace)
                .map(String::from)
                .collect()
        };
        let (name, release) = (
            support::stem(&source),
            header("// jdk:").first().map_or(17, |n| n.parse().unwrap()),
        );
        let helpers = if text.contains(" shared.") {
            support::java_files_in("shared")
        } else {
            Vec::new()
        };
        Self {
            name,
            flags: header("// flags:"),
            skipped: header("// skip:"),
            unit: Unit {
                release,
                ..Unit::new([source].into_iter().chain(helpers))
            },
        }
    }

    fn run(&self, vm: &mut Command, area: &[Self]) -> Outcome {
        support::compile(area.iter().map(|case| &case.unit));
        let folder = tempfile::tempdir().unwrap();
        vm.current_dir(&folder)
            .arg("-cp")
            .arg(self.unit.classes())
            .args(&self.flags)
            .arg(&self.name)
            .run()
    }
}

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for (area, on_each_jdk, on_newest) in AREAS {
        let sources = support::java_files_in(area);
        assert!(!sources.is_empty(), "test-classes/{area} is missing");
        let (cases, too_new): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .map(Case::read)
            .partition(|case| case.unit.release <= support::newest_jdk().version);
        for case in too_new {
            let name = format!("{area}::{}", case.name);
            tests.push(support::test_without_jdk(&name, case.unit.release));
        }
        let cases: &[Case] = cases.leak();
        for case in cases {
            for jdk in support::jdks()
                .iter()
                .filter(|jdk| jdk.version >= case.unit.release)
            {
                let expected = Arc::new(LazyLock::new(|| case.run(&mut jdk.hotspot(), cases)));
                let name = format!("{area}::{}::jdk{}", case.name, jdk.version);
                let mut variants = on_each_jdk.to_vec();
                if jdk.version == support::newest_jdk().version {
                    let further = modes::chosen(on_newest).into_iter();
                    variants.extend(
                        further.filter(|mode| on_each_jdk.iter().all(|own| own.0 != mode.0)),
                    );
                }
                variants.retain(|(variant, _)| !case.skipped.iter().any(|name| name == variant));
                let variants = variants
                    .into_iter()
                    .map(|(variant, flags)| (format!("{name}::{variant}"), flags));
                for (name, flags) in [(name.clone(), &[][..])].into_iter().chain(variants) {
                    let expected = Arc::clone(&expected);
                    tests.push(support::test(name, move || {
                        case.run(jdk.minijvm().args(flags), cases)
                            .assert_same_as(&expected)
                    }));
                }
            }
        }
    }
    tests
}
