//! Finds the JDK whose class library the VM boots, without starting it.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, anyhow, bail, ensure};

use crate::options::VersionStyle;

const SUPPORTED_VERSIONS: [u16; 3] = [17, 21, 25];

const HOW_TO_GET: &str = "help: install JDK 17, 21 or 25 (your system's openjdk package, or https://adoptium.net), \
    then name its folder with --jdk or JAVA_HOME";

/// An installed JDK of a supported version.
#[derive(Debug)]
pub struct Jdk {
    /// The value of `java.home`: absolute, and holding `lib/modules`.
    pub home: PathBuf,
    /// The feature release, such as 21.
    pub version: u16,
    release: String,
}

impl Jdk {
    /// Takes the first of: `--jdk`, the home that we were started from, JAVA_HOME, `java` on PATH.
    pub fn find(flag: Option<&Path>, own_home: Option<&Path>) -> Result<Self> {
        let variable = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let (home, origin) = match (flag, own_home, variable) {
            (Some(home), ..) => (home.into(), "--jdk"),
            (_, Some(home), _) => (home.into(), "a home made by --make-home"),
            (.., Some(home)) => (home.into(), "JAVA_HOME"),
            _ => match home_on_path() {
                Some(home) => (home, "the java on PATH"),
                None => {
                    bail!(
                        "no JDK found: JAVA_HOME is not set, and no JDK's java is on PATH\n{HOW_TO_GET}"
                    )
                }
            },
        };
        Self::at(&home)
            .map_err(|error| anyhow!("cannot use {} (from {origin}): {error}", home.display()))
    }

    pub fn at(home: &Path) -> Result<Self> {
        let home = home
            .canonicalize()
            .map_err(|error| anyhow!("{error}\n{HOW_TO_GET}"))?;
        let Ok(release) = fs::read_to_string(home.join("release")) else {
            match home
                .ancestors()
                .skip(1)
                .take(2)
                .find(|folder| holds_jdk(folder))
            {
                Some(meant) => {
                    bail!(
                        "it is inside a JDK\nhelp: name the JDK's top folder, {}",
                        meant.display()
                    )
                }
                None => bail!("it holds no JDK: the file `release` is missing\n{HOW_TO_GET}"),
            }
        };
        let Some(version) = field(&release, "JAVA_VERSION").and_then(feature_release) else {
            bail!("its `release` file gives no JAVA_VERSION\n{HOW_TO_GET}");
        };
        ensure!(
            SUPPORTED_VERSIONS.contains(&version),
            "JDK {version} is not supported\n{HOW_TO_GET}"
        );
        ensure!(
            home.join("lib/modules").is_file(),
            "it is not a whole JDK: lib/modules is missing\n{HOW_TO_GET}"
        );
        Ok(Self {
            home,
            version,
            release,
        })
    }

    /// The three lines of `java -version`. Scripts read the JDK's version from the first.
    pub fn version_text(&self, style: VersionStyle) -> String {
        let number = field(&self.release, "JAVA_VERSION").unwrap_or_default();
        let build = field(&self.release, "JAVA_RUNTIME_VERSION").unwrap_or(number);
        // Only the build's name has the tag of a pre-release, as in 21.0.2-ea+7.
        let tag = build
            .strip_prefix(number)
            .and_then(|rest| rest.strip_prefix('-')?.split(['+', '-']).next());
        let version = tag.map_or(number.to_owned(), |tag| format!("{number}-{tag}"));
        let first = match style {
            VersionStyle::Classic => format!("openjdk version \"{version}\""),
            VersionStyle::Modern => format!("openjdk {version}"),
        };
        let date = field(&self.release, "JAVA_VERSION_DATE")
            .map(|date| format!(" {date}"))
            .unwrap_or_default();
        let ours = env!("CARGO_PKG_VERSION");
        format!(
            "{first}{date}\nOpenJDK Runtime Environment (build {build})\nminijvm {ours} (64-Bit, interpreted mode)"
        )
    }
}

/// The home of the first `java` on PATH that is in one. Wrappers and links to minijvm are not.
fn home_on_path() -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| {
        let java = folder.join("java").canonicalize().ok()?;
        java.ancestors()
            .nth(2)
            .filter(|home| holds_jdk(home))
            .map(PathBuf::from)
    })
}

fn holds_jdk(folder: &Path) -> bool {
    folder.join("release").is_file()
}

fn field<'a>(release: &'a str, key: &str) -> Option<&'a str> {
    release.lines().find_map(|line| {
        Some(
            line.strip_prefix(key)?
                .strip_prefix('=')?
                .trim()
                .trim_matches('"'),
        )
    })
}

/// 21 for "21.0.2" or "21-ea"; 8 for "1.8.0_402".
fn feature_release(version: &str) -> Option<u16> {
    version
        .strip_prefix("1.")
        .unwrap_or(version)
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_with(release: &str) -> tempfile::TempDir {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join("lib")).unwrap();
        fs::write(home.path().join("lib/modules"), "").unwrap();
        fs::write(home.path().join("release"), release).unwrap();
        home
    }

    #[test]
    fn reads_the_version_from_the_release_file() {
        let home = home_with("JAVA_VERSION_DATE=\"2024-01-16\"\r\nJAVA_VERSION=\"21.0.2\"\r\n");
        let jdk = Jdk::at(home.path()).unwrap();
        assert_eq!(jdk.version, 21);
        assert!(
            jdk.version_text(VersionStyle::Classic)
                .starts_with("openjdk version \"21.0.2\" 2024-01-16\n")
        );
    }

    #[test]
    fn says_why_a_folder_will_not_do() {
        let reason = |home: &Path| Jdk::at(home).unwrap_err().to_string();
        assert!(
            reason(home_with("JAVA_VERSION=\"1.8.0_402\"").path())
                .starts_with("JDK 8 is not supported")
        );
        assert!(
            reason(home_with("JAVA_VERSION=\"26-ea\"").path())
                .starts_with("JDK 26 is not supported")
        );
        assert!(reason(home_with("").path()).contains("no JAVA_VERSION"));
        assert!(reason(&home_with("JAVA_VERSION=17").path().join("lib")).contains("top folder"));
        assert!(reason(tempfile::tempdir().unwrap().path()).contains("holds no JDK"));
    }
}
