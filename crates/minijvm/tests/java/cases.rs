//! Every `.java` file in an area of `test-classes/` must print and exit as it does on HotSpot.
//!
//! A file may have lines `// flags: …` (for both VMs), `// jdk: N` (the least JDK), and
//! `// skip: …` (variants that do not apply to it). It may import the helpers in `test-classes/shared`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use libtest_mimic::Trial;

use crate::support::{self, Outcome, Run, Unit};

/// A name, and the flag that only minijvm gets.
type Variant = (&'static str, &'static str);

/// Each area, with the variants that it runs in besides the default.
const AREAS: [(&str, &[Variant]); 7] = [
    (
        "areas",
        &[("sweep", "--old-gen=sweep"), ("no_tlab", "-XX:-UseTLAB")],
    ),
    (
        "core",
        &[("plain", "--engine=plain"), ("stress", "--gc-stress=100")],
    ),
    ("hostile", &[]),
    (
        "intrinsics",
        &[("plain", "--engine=plain"), ("no_tlab", "-XX:-UseTLAB")],
    ),
    ("memory", &[("sweep", "--old-gen=sweep")]),
    ("platform", &[]),
    ("threads", &[("no_tlab", "-XX:-UseTLAB")]),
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
    for (area, variants) in AREAS {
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
                let variants = variants
                    .iter()
                    .filter(|(variant, _)| !case.skipped.iter().any(|name| name == variant));
                let variants =
                    variants.map(|&(variant, flag)| (format!("{name}::{variant}"), Some(flag)));
                for (name, flag) in [(name.clone(), None)].into_iter().chain(variants) {
                    let expected = Arc::clone(&expected);
                    tests.push(support::test(name, move || {
                        case.run(jdk.minijvm().args(flag), cases)
                            .assert_same_as(&expected)
                    }));
                }
            }
        }
    }
    tests
}
