//! The installed JDKs, as sources of classes and as oracles.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

/// Class files by internal name.
pub type Classes = BTreeMap<String, Vec<u8>>;

pub struct Jdk {
    pub home: PathBuf,
    /// The newest class-file version that it reads.
    pub major: u16,
    pub classes: Classes,
    /// The declaration of `java.sql`.
    pub module_info: Vec<u8>,
}

/// One JDK of each supported version among those in `JDKS`, `JAVA_HOME` and `/usr/lib/jvm`, oldest first.
pub fn jdks() -> &'static [Jdk] {
    static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
        let named = ["JDKS", "JAVA_HOME"].into_iter().filter_map(env::var_os);
        let named = named.flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
        let installed = fs::read_dir("/usr/lib/jvm")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut seen = BTreeSet::new();
        let homes = named
            .chain(installed)
            .filter(|home| home.join("bin/javac").exists());
        let versioned = homes.filter_map(|home| Some((feature_version(&home)?, home)));
        let mut found: Vec<Jdk> = versioned
            .filter(|&(version, _)| version >= 17 && seen.insert(version))
            .map(Jdk::open)
            .collect();
        assert!(
            !found.is_empty(),
            "the tests need a JDK, version 17 or later: set JAVA_HOME"
        );
        found.sort_by_key(|jdk| jdk.major);
        found
    });
    &JDKS
}

fn feature_version(home: &Path) -> Option<u16> {
    let release = fs::read_to_string(home.join("release")).ok()?;
    release
        .split_once("JAVA_VERSION=\"")?
        .1
        .split(['.', '"', '-'])
        .next()?
        .parse()
        .ok()
}

/// A number from the environment.
pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

/// An empty folder under the build's own.
pub fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join("classfile")
        .join(name);
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn classes_in(folder: &Path) -> Classes {
    let (mut classes, mut pending) = (Classes::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(folder).unwrap().to_str().unwrap();
        if path.is_dir() && name != "META-INF" {
            pending.extend(
                fs::read_dir(&path)
                    .unwrap()
                    .map(|entry| entry.unwrap().path()),
            );
        } else if let Some(name) = name
            .strip_suffix(".class")
            .filter(|&name| name != "module-info")
        {
            classes.insert(name.to_owned(), fs::read(&path).unwrap());
        }
    }
    classes
}

/// The classes of `tests/java`, compiled with all debugging tables, and their folder.
pub fn samples() -> &'static (PathBuf, Classes) {
    static SAMPLES: LazyLock<(PathBuf, Classes)> = LazyLock::new(|| {
        let folder = scratch("samples");
        jdks()[0].compile(
            &folder,
            &[
                "-g",
                "-parameters",
                "Judge.java",
                "Classic.java",
                "Modern.java",
                "Nulls.java",
            ],
        );
        let classes = classes_in(&folder);
        (folder, classes)
    });
    &SAMPLES
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?} failed:\n{out}{err}");
    out
}

pub enum Subject<'a> {
    Bytes(&'a [u8]),
    Named(&'a str),
}

impl Jdk {
    fn open((version, home): (u16, PathBuf)) -> Self {
        let image = ristretto_jimage::Image::from_file(&home.join("lib/modules")).unwrap();
        let resources = image.iter().map(Result::unwrap);
        let classes = resources
            .filter(|resource| resource.extension() == "class" && resource.base() != "module-info")
            .map(|resource| {
                (
                    format!("{}/{}", resource.parent(), resource.base()),
                    resource.data().to_vec(),
                )
            })
            .collect();
        let module_info = image
            .get_resource("/java.sql/module-info.class")
            .unwrap()
            .data()
            .to_vec();
        Self {
            home,
            major: version + 44,
            classes,
            module_info,
        }
    }

    pub fn tool(&self, name: &str) -> Command {
        Command::new(self.home.join("bin").join(name))
    }

    pub fn compile(&self, folder: &Path, arguments: &[&str]) {
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java");
        let options = [
            "-J-XX:TieredStopAtLevel=1",
            "-encoding",
            "UTF-8",
            "--release",
            "17",
            "-d",
        ];
        run(self
            .tool("javac")
            .current_dir(sources)
            .args(options)
            .arg(folder)
            .args(arguments));
    }

    /// HotSpot's verdict on each subject: `accepted`, or the error. `folder` holds the classes they use.
    pub fn judge<'a>(
        &self,
        folder: &Path,
        subjects: impl Iterator<Item = Subject<'a>>,
    ) -> Vec<String> {
        let (mut batch, mut count) = (Vec::new(), 0);
        for subject in subjects {
            let (by_name, entry) = match subject {
                Subject::Bytes(bytes) => (0, bytes.to_vec()),
                Subject::Named(name) => (1, name.replace('/', ".").into_bytes()),
            };
            batch.extend([&[by_name][..], &(entry.len() as u32).to_be_bytes(), &entry].concat());
            count += 1;
        }
        let workplace = scratch(&format!(
            "batch-{}",
            std::thread::current()
                .name()
                .unwrap_or_default()
                .replace(':', "-")
        ));
        fs::write(workplace.join("batch"), batch).unwrap();
        let mut java = self.tool("java");
        java.current_dir(&workplace)
            .args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"])
            .arg(&samples().0);
        let verdicts: Vec<String> = run(java.arg("Judge").arg(folder).arg("batch"))
            .lines()
            .map(str::to_owned)
            .collect();
        assert_eq!(verdicts.len(), count);
        verdicts
    }
}
