//! Finds the JDK whose class library the VM boots, without starting it.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Result, anyhow, bail, ensure};
use classfile::{ClassFile, Constant};
use jdk::ExecutionMode;

use crate::options::VersionStyle;
use crate::output::{print, tell};

const SUPPORTED_VERSIONS: [u16; 3] = [17, 21, 25];

/// The folders in which package managers and IDEs put JDKs. A relative one lies in the user's home.
const USUAL_FOLDERS: [&str; 8] = [
    "/usr/lib/jvm",
    "/usr/lib64/jvm",
    "/usr/java",
    "/opt",
    "/opt/java",
    ".jdks",
    ".sdkman/candidates/java",
    ".asdf/installs/java",
];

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
            _ => match homes_on_path().next() {
                Some(home) => (home, "the java on PATH"),
                None => {
                    bail!(
                        "no JDK found: JAVA_HOME is not set, and no JDK's java is on PATH\n{}",
                        advice(0)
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
            .map_err(|error| anyhow!("{error}\n{}", advice(0)))?;
        let Some(release) = read_release(&home) else {
            match home
                .ancestors()
                .skip(1)
                .take(2)
                .find(|folder| holds_jdk(folder))
            {
                Some(meant) => bail!(
                    "it is inside a JDK\nhelp: name the JDK's top folder, {}",
                    meant.display()
                ),
                None => bail!("it holds no JDK: lib/modules is missing\n{}", advice(0)),
            }
        };
        let Some(version) = field(&release, "JAVA_VERSION").and_then(feature_release) else {
            bail!("its `release` file gives no JAVA_VERSION\n{}", advice(0));
        };
        ensure!(
            SUPPORTED_VERSIONS.contains(&version),
            "JDK {version} is not supported\n{}",
            advice(0)
        );
        ensure!(
            home.join("lib/modules").is_file(),
            "it is not a whole JDK: lib/modules is missing\n{}",
            advice(0)
        );
        Ok(Self {
            home,
            version,
            release,
        })
    }

    /// The flags that `jlink --add-options` has put in the JDK's image.
    pub fn image_flags(&self) -> Option<OsString> {
        jdk::read_from_image(&self.home, "/java.base/jdk/internal/vm/options")
            .map(OsString::from_vec)
    }

    /// Such as "21.0.2".
    pub fn version_number(&self) -> &str {
        field(&self.release, "JAVA_VERSION").unwrap_or_default()
    }

    pub fn print_version(&self, style: VersionStyle, mode: ExecutionMode) -> Result<()> {
        let text = self.version_text(style, mode);
        match style {
            VersionStyle::Classic | VersionStyle::ClassicFull => tell(&text),
            VersionStyle::Modern | VersionStyle::ModernFull => {
                print(|out| writeln!(out, "{text}"))?
            }
        }
        Ok(())
    }

    /// The three lines of `java -version`. Scripts read the JDK's version from the first.
    fn version_text(&self, style: VersionStyle, mode: ExecutionMode) -> String {
        let number = self.version_number();
        let build = field(&self.release, "JAVA_RUNTIME_VERSION").unwrap_or(number);
        // Only the build's name has the tag of a pre-release, as in 21.0.2-ea+7.
        let tag = build
            .strip_prefix(number)
            .and_then(|rest| rest.strip_prefix('-')?.split(['+', '-']).next());
        let version = tag.map_or(number.to_owned(), |tag| format!("{number}-{tag}"));
        let first = match style {
            VersionStyle::ClassicFull => return format!("openjdk full version \"{build}\""),
            VersionStyle::ModernFull => return format!("openjdk {build}"),
            VersionStyle::Classic => format!("openjdk version \"{version}\""),
            VersionStyle::Modern => format!("openjdk {version}"),
        };
        let date = field(&self.release, "JAVA_VERSION_DATE")
            .map(|date| format!(" {date}"))
            .unwrap_or_default();
        let (ours, mode) = (env!("CARGO_PKG_VERSION"), mode.name());
        format!(
            "{first}{date}\nOpenJDK Runtime Environment (build {build})\nminijvm {ours} (64-Bit, {mode})"
        )
    }
}

/// The next step for someone who needs a JDK of version `least` or later: one that is installed, if any is.
pub fn advice(least: u16) -> String {
    let user = env::home_dir().unwrap_or_default();
    let usual = USUAL_FOLDERS
        .iter()
        .flat_map(|folder| fs::read_dir(user.join(folder)).into_iter().flatten())
        .filter_map(|entry| Some(entry.ok()?.path()));
    let suitable = homes_on_path()
        .chain(env::var_os("JAVA_HOME").map(PathBuf::from))
        .chain(usual)
        .filter_map(|home| {
            let version = feature_release(field(&read_release(&home)?, "JAVA_VERSION")?)?;
            let suits = version >= least && SUPPORTED_VERSIONS.contains(&version);
            (suits && home.join("lib/modules").is_file()).then_some((version, home))
        });
    if let Some((version, home)) = suitable.max_by_key(|(version, _)| *version) {
        return format!(
            "help: JDK {version} is installed; use it with `--jdk {}`",
            home.display()
        );
    }
    let versions = match least {
        ..=17 => "17, 21 or 25",
        18..=21 => "21 or 25",
        22..=25 => "25",
        _ => {
            return "help: minijvm runs up to Java 25; compile it again with `javac --release 25`"
                .into();
        }
    };
    format!(
        "help: install JDK {versions} (your system's openjdk package, or https://adoptium.net), \
         then name its folder with --jdk or JAVA_HOME"
    )
}

/// The homes of the `java`s on PATH. Wrappers and links to minijvm lie in none.
fn homes_on_path() -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().filter_map(|folder| {
        let java = folder.join("java").canonicalize().ok()?;
        let home = java.ancestors().nth(2)?;
        holds_jdk(home).then(|| home.into())
    })
}

fn holds_jdk(folder: &Path) -> bool {
    folder.join("release").is_file() || folder.join("lib/modules").is_file()
}

/// The JDK's `release` file. Some packages leave it out, and then its classes tell the same.
fn read_release(home: &Path) -> Option<String> {
    const KEYS: [(&str, &str); 3] = [
        ("JAVA_VERSION", "java_version"),
        ("JAVA_VERSION_DATE", "java_version_date"),
        ("JAVA_RUNTIME_VERSION", "java_runtime_version"),
    ];
    if let Ok(release) = fs::read_to_string(home.join("release")) {
        return Some(release);
    }
    let bytes = jdk::read_from_image(home, "/java.base/java/lang/VersionProps.class")?;
    let class = ClassFile::parse(&bytes).ok()?;
    let line = |(key, name)| Some(format!("{key}={}\n", string_constant(&class, name)?));
    Some(KEYS.into_iter().filter_map(line).collect())
}

/// The value of a `static final String`.
fn string_constant<'a>(class: &'a ClassFile, name: &str) -> Option<&'a str> {
    let field = class
        .fields()
        .find(|field| class.pool.utf8(field.name) == name)?;
    match class.pool.get(field.constant_value(&class.pool)?) {
        Constant::String(text) => Some(class.pool.utf8(text)),
        _ => None,
    }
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
            jdk.version_text(VersionStyle::Classic, ExecutionMode::Mixed)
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
