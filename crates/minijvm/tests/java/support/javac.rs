//! Compiles Java sources with HotSpot's javac, keeping the classes under the target folder.
//!
//! A unit's folder is named by a hash of all that went into it, and appears only when complete,
//! so test processes can share the cache.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Run, jdks, stem};

/// Sources that are compiled together, into a folder of their own.
pub struct Unit {
    pub sources: Vec<PathBuf>,
    pub class_path: String,
    pub release: u32,
}

impl Unit {
    pub fn new(sources: impl IntoIterator<Item = PathBuf>) -> Self {
        Self {
            sources: sources.into_iter().collect(),
            class_path: String::new(),
            release: 17,
        }
    }

    /// The folder of this unit's classes, compiled now if need be.
    pub fn classes(&self) -> PathBuf {
        let (complaints, folder) = (compile([self]), self.folder());
        assert!(folder.exists(), "javac failed:\n{complaints}");
        folder
    }

    fn folder(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (&self.class_path, self.release).hash(&mut hasher);
        for source in &self.sources {
            fs::read(source)
                .unwrap_or_else(|error| panic!("{}: {error}", source.display()))
                .hash(&mut hasher);
        }
        cache().join(format!(
            "{}-{:016x}",
            stem(&self.sources[0]),
            hasher.finish()
        ))
    }
}

fn cache() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("classes")
}

/// Compiles those of `units` that are not cached, all in one JVM, and returns javac's complaints.
/// A broken unit does not hold up the others.
pub fn compile<'a>(units: impl IntoIterator<Item = &'a Unit>) -> String {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let mut missing: Vec<_> = units
        .into_iter()
        .map(|unit| (unit, unit.folder()))
        .collect();
    if missing.iter().all(|(_, folder)| folder.exists()) {
        return String::new();
    }
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    missing.retain(|(_, folder)| !folder.exists());
    let Some(release) = missing.iter().map(|(unit, _)| unit.release).max() else {
        return String::new();
    };
    let jdk = jdks()
        .iter()
        .find(|jdk| jdk.version >= release)
        .expect("no JDK is new enough");

    fs::create_dir_all(cache()).unwrap();
    let drafts = tempfile::tempdir_in(cache()).unwrap();
    let mut jobs = String::new();
    for (unit, folder) in &missing {
        let mut words = vec![
            folder.display().to_string(),
            "--release".into(),
            unit.release.to_string(),
        ];
        if !unit.class_path.is_empty() {
            words.extend(["-cp".into(), unit.class_path.clone()]);
        }
        words.extend(
            unit.sources
                .iter()
                .map(|source| source.display().to_string()),
        );
        jobs += &(words.join("\0") + "\n");
    }
    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/support/CompileEach.java");
    jdk.hotspot()
        .arg("-XX:TieredStopAtLevel=1")
        .arg(driver)
        .arg(drafts.path())
        .run_with_input(&jobs)
        .stderr
}
