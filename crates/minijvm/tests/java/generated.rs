//! Random valid methods, from `test-classes/generator`, must compute the same in every mode as on HotSpot.
//!
//! `GENERATED_COUNT` and `GENERATED_SEED` choose the methods, and `GENERATED_CALLS` how often each
//! is called. `MODES` chooses among the [`modes`]. A failing batch leaves its classes in the folder that its message names.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::modes;
use crate::support::{self, Run, Unit, setting};

/// Methods per process: enough to hide start-up, and few enough to end well within the time limit.
const BATCH: u32 = 1000;

pub fn tests() -> Vec<Trial> {
    let (count, seed) = (
        setting("GENERATED_COUNT", 250),
        setting("GENERATED_SEED", 1),
    );
    let batches = (0..count)
        .step_by(BATCH as usize)
        .map(|first| first..count.min(first + BATCH));
    batches
        .map(|batch| {
            support::test(
                format!("generated::seed{seed}::from{}", batch.start),
                move || check(seed, batch),
            )
        })
        .collect()
}

fn check(seed: u32, batch: Range<u32>) {
    let jdk = support::newest_jdk();
    let generator = Unit::new(
        ["generator", "shared"]
            .into_iter()
            .flat_map(support::java_files_in),
    )
    .classes();
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated-{seed}-{}", batch.start));
    fs::create_dir_all(&folder).unwrap();
    let class_path = format!("{}:{}", generator.display(), folder.display());
    let start = |mut vm: Command, flags: &[&str], class: &str, third: u32| {
        vm.args(flags)
            .args(["-cp", &class_path, class])
            .args([batch.start, batch.end - batch.start, third].map(|n| n.to_string()));
        vm
    };
    start(
        jdk.hotspot(),
        &["-XX:TieredStopAtLevel=1"],
        "Generate",
        seed,
    )
    .arg(&folder)
    .run()
    .success();

    let run = |vm, flags: &[&str]| {
        start(vm, flags, "RunGenerated", setting("GENERATED_CALLS", 600)).run()
    };
    // HotSpot fuses `iload` with `caload`, and then gives the former's offset in stack traces.
    let expected = run(jdk.hotspot(), &["-Xint", "-XX:-RewriteFrequentPairs"]);
    expected.ensure(
        expected.status.success(),
        "HotSpot rejects what was generated",
    );
    // A small Eden makes collections, and so frame maps, part of the test.
    for (_, flags) in modes::chosen(&modes::ALL) {
        run(jdk.minijvm(), &[flags, &["-Xmn2m"]].concat()).assert_same_as(&expected);
    }
    fs::remove_dir_all(folder).unwrap();
}
