//! Seeded damage to our own classes, with HotSpot as the oracle. `MUTATIONS` and `SEED` choose the run.

use std::collections::BTreeMap;

use fastrand::Rng;
use minijvm_classfile::ClassFile;

use crate::damage::mutate;
use crate::hierarchy::{error_class, verdict};
use crate::jdk::{Subject, jdks, samples, scratch, setting};
use crate::{exercise, subroutines};

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![subroutines::nested(); 4];
    for (name, bytes) in &samples().1 {
        let older: &[u8] = if name.starts_with("Classic$") {
            &[48, 49, 50, 52]
        } else {
            &[]
        };
        seeds.extend(
            older
                .iter()
                .chain(&[61])
                .map(|&major| [&bytes[..7], &[major], &bytes[8..]].concat()),
        );
    }
    seeds
}

#[test]
fn none_is_accepted_that_hotspot_rejects() {
    const BATCH: u64 = 10_000;
    let ((folder, others), seeds, count) = (samples(), seeds(), setting("MUTATIONS", 2000));
    let (kept, corpus) = (scratch("mutants"), scratch("seeds"));
    // The fuzzers start from the same classes.
    for (number, seed) in seeds.iter().enumerate() {
        std::fs::write(corpus.join(format!("{number}.class")), seed).unwrap();
    }
    std::fs::write(corpus.join("module-info.class"), &jdks()[0].module_info).unwrap();
    for jdk in jdks() {
        let mut random = Rng::with_seed(setting("SEED", 1) << 8 | u64::from(jdk.major));
        let mut outcomes = BTreeMap::new();
        let mut wrongly_accepted = 0;
        for first in (0..count).step_by(BATCH as usize) {
            let mutants: Vec<_> = (first..count.min(first + BATCH))
                .map(|_| mutate(&seeds[random.usize(..seeds.len())], &mut random))
                .collect();
            let verdicts = jdk.judge(folder, mutants.iter().map(|bytes| Subject::Bytes(bytes)));
            for ((number, bytes), theirs) in (first..).zip(&mutants).zip(verdicts) {
                let ours = verdict(bytes, jdk, others);
                if let Ok(class) = ClassFile::parse(bytes)
                    && class.check_format(u16::MAX, true).is_ok()
                {
                    exercise::read_everything(&class);
                }
                // Other errors come from loading the supertypes, which is not this crate's job.
                let rejects = [
                    "ClassFormatError",
                    "UnsupportedClassVersionError",
                    "VerifyError",
                ]
                .contains(&error_class(&theirs));
                if error_class(&ours) != error_class(&theirs) && (rejects || theirs == "accepted") {
                    let path = kept.join(format!("{}-{number}.class", jdk.major));
                    std::fs::write(&path, bytes).unwrap();
                    println!(
                        "{} v{}\n  ours: {ours:?}\n  HotSpot: {theirs:.300}",
                        path.display(),
                        bytes[7]
                    );
                    wrongly_accepted += usize::from(ours == "accepted");
                }
                *outcomes
                    .entry(format!("{} / {}", error_class(&ours), error_class(&theirs)))
                    .or_insert(0) += 1;
            }
        }
        println!("{}: ours / HotSpot's: {outcomes:#?}", jdk.home.display());
        assert_eq!(wrongly_accepted, 0);
    }
}
