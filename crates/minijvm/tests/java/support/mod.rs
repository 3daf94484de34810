//! What tests and benches share: finding JDKs, compiling Java, and running either VM.
//!
//! Two variables steer it. `JDKS` lists more JDK folders, joined by `:`. `MINIJVM` names the
//! executable to test, in place of the one that cargo built.

mod javac;
mod process;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use libtest_mimic::Trial;

pub use self::javac::{Unit, compile};
pub use self::process::{Outcome, Run};

pub struct Jdk {
    pub version: u32,
    pub home: PathBuf,
}

impl Jdk {
    fn at(home: PathBuf) -> Option<Self> {
        let release = fs::read_to_string(home.join("release")).ok()?;
        let version = release
            .split_once("JAVA_VERSION=\"")?
            .1
            .get(..2)?
            .parse()
            .ok()?;
        let is_usable = [17, 21, 25].contains(&version) && home.join("bin/javac").exists();
        // A home made by --make-home would compare minijvm with itself.
        (is_usable && !home.join("minijvm-home").exists()).then_some(Self {
            version,
            home: home.canonicalize().ok()?,
        })
    }

    /// The VM under test, on this JDK's class library.
    pub fn minijvm(&self) -> Command {
        self.command(&executable())
    }

    pub fn hotspot(&self) -> Command {
        self.command(&self.home.join("bin/java"))
    }

    /// Any program, in an environment that does not depend on the user's.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env("JAVA_HOME", &self.home)
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .env("LC_ALL", "C.UTF-8");
        for variable in [
            "CLASSPATH",
            "JAVA_TOOL_OPTIONS",
            "JDK_JAVA_OPTIONS",
            "_JAVA_OPTIONS",
        ] {
            command.env_remove(variable);
        }
        command
    }

    /// Runs both VMs as `set_up` says, and checks that HotSpot printed something and ours the same.
    pub fn compare(&self, set_up: impl Fn(&mut Command) -> &mut Command) -> Outcome {
        let expected = set_up(&mut self.hotspot()).run();
        set_up(&mut self.minijvm()).run().assert_same_as(&expected);
        expected
    }
}

/// One JDK of each supported version that is installed, oldest first.
pub fn jdks() -> &'static [Jdk] {
    static JDKS: LazyLock<Vec<Jdk>> = LazyLock::new(|| {
        let listed =
            |name| env::split_paths(&env::var_os(name).unwrap_or_default()).collect::<Vec<_>>();
        let installed = files_in(Path::new("/usr/lib/jvm"));
        let on_path = listed("PATH").into_iter().rev().filter_map(|folder| {
            Some(
                folder
                    .join("javac")
                    .canonicalize()
                    .ok()?
                    .ancestors()
                    .nth(2)?
                    .to_owned(),
            )
        });
        let homes = installed
            .into_iter()
            .chain(on_path)
            .chain(listed("JAVA_HOME"))
            .chain(listed("JDKS"));
        let by_version: BTreeMap<_, _> = homes
            .filter_map(Jdk::at)
            .map(|jdk| (jdk.version, jdk))
            .collect();
        assert!(
            !by_version.is_empty(),
            "no JDK 17, 21 or 25 found: install one, or set JAVA_HOME"
        );
        by_version.into_values().collect()
    });
    &JDKS
}

pub fn newest_jdk() -> &'static Jdk {
    jdks().last().unwrap()
}

/// Whether tests must run, rather than be ignored, when a package that they need is missing.
pub fn is_ci() -> bool {
    env::var_os("CI").is_some_and(|value| value == "true")
}

/// A number that an environment variable may set.
pub fn setting(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} must be a number"))
    })
}

pub fn executable() -> PathBuf {
    // Cargo runs tests in the crate's folder, but people type paths from the project's.
    in_project(env::var_os("MINIJVM").unwrap_or(env!("CARGO_BIN_EXE_minijvm").into()))
}

/// A path given from the project's top folder, such as `test-classes/Demo.java`.
pub fn in_project(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
        .join(path)
}

/// A folder's entries in order, or none if it does not exist.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.sort();
    files
}

/// The sources in a folder. A relative path is taken from `test-classes`.
pub fn java_files_in(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    files_in(&in_project("test-classes").join(folder))
        .into_iter()
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "java")
        })
        .collect()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_string_lossy().into()
}

/// A test that fails by panicking.
pub fn test(name: impl Into<String>, body: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, move || {
        body();
        Ok(())
    })
}

/// Stands in the report for a test that needs a newer JDK than any found.
pub fn test_without_jdk(name: &str, version: u32) -> Trial {
    let body = move || panic!("install JDK {version} or later, and name it in JDKS");
    test(format!("{name}::jdk{version}"), body).with_ignored_flag(true)
}

/// The same test once for each JDK.
pub fn test_on_each_jdk(
    name: &str,
    body: impl FnOnce(&'static Jdk) + Clone + Send + 'static,
) -> Vec<Trial> {
    let test_on = |jdk: &'static Jdk| {
        let body = body.clone();
        test(format!("{name}::jdk{}", jdk.version), move || body(jdk))
    };
    jdks().iter().map(test_on).collect()
}
