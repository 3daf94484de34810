//! What the launcher asks of a jar: its `Main-Class`, its `Class-Path`, and whether it holds a class.

use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use jdk::files::Jar;

const MANIFEST: &[u8] = b"META-INF/MANIFEST.MF";
/// Just above the JDK's own limit on a manifest.
const MAX_MANIFEST_SIZE: u64 = 16 << 20;

/// The class that `-jar` would start.
pub fn main_class(jar: &Path) -> Result<String> {
    const AGAIN: &str = "help: build or download the jar again";
    let name = jar.display();
    let file = File::open(jar)
        .map_err(|error| anyhow!("cannot open the jar {name}: {error}\nhelp: check its name and folder"))?;
    let opened = Jar::open(file, is_manifest)
        .map_err(|error| anyhow!("{name} is corrupt, or not a jar: {error}\n{AGAIN}"))?;
    let manifest = Manifest::of(&opened)
        .map_err(|error| anyhow!("cannot read the manifest of {name}: {error}\n{AGAIN}"))?;
    ensure!(
        !manifest.0.starts_with(['\u{ef}', '\u{fe}', '\u{ff}']),
        "the manifest of {name} starts with a byte-order mark\nhelp: save it as UTF-8 without one"
    );
    if let Some(class) = manifest.attribute("Main-Class") {
        return Ok(class);
    }
    ensure!(
        !manifest.0.to_lowercase().contains("main-class"),
        "the Main-Class line in the manifest of {name} does not count\n\
         help: write `Main-Class: NAME` above any blank line, and end it with a line break"
    );
    bail!(
        "{name} has no Main-Class in its manifest\n\
         help: name the class yourself, as in `minijvm -cp {name} CLASS`, or build the jar with `jar --main-class`"
    )
}

/// The class-path entries that `jar` adds, if it certainly lacks the class file at `place`.
pub fn class_path_if_lacking(jar: &Path, place: &Path) -> Option<Vec<PathBuf>> {
    // A multi-release jar has the class in a deeper folder, and an index can point to other jars.
    let may_hold = |name: &[u8]| {
        name.strip_suffix(place.as_os_str().as_bytes())
            .is_some_and(|folder| folder.is_empty() || is_version_folder(folder))
            || name == b"META-INF/INDEX.LIST"
    };
    let opened = Jar::open(File::open(jar).ok()?, |name| is_manifest(name) || may_hold(name)).ok()?;
    if opened.names().any(may_hold) {
        return None;
    }
    let urls = Manifest::of(&opened).ok()?.attribute("Class-Path").unwrap_or_default();
    // The JDK follows links in what the user names, but not in what a manifest does.
    let bases = [jar.to_owned(), jar.canonicalize().ok()?];
    let paths = urls.split_whitespace().flat_map(|url| bases.each_ref().map(|base| base.with_file_name(url)));
    (!urls.contains(['%', ':'])).then(|| paths.collect())
}

/// The names of a jar's class files; none if it is not a jar.
pub fn class_files(jar: &Path) -> Vec<PathBuf> {
    let is_class = |name: &[u8]| name.ends_with(b".class") && !name.starts_with(b"META-INF/");
    let jar = File::open(jar).and_then(|file| Jar::open(file, is_class));
    jar.iter().flat_map(Jar::names).map(|name| std::ffi::OsStr::from_bytes(name).into()).collect()
}

fn is_version_folder(folder: &[u8]) -> bool {
    let version = folder.strip_prefix(b"META-INF/versions/").and_then(|rest| rest.strip_suffix(b"/"));
    version.is_some_and(|version| version.iter().all(u8::is_ascii_digit))
}

fn is_manifest(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(MANIFEST)
}

/// A manifest with its continued lines joined. Each byte is one `char`, as a fold may split a letter.
struct Manifest(String);

impl Manifest {
    fn of(jar: &Jar) -> io::Result<Manifest> {
        let name = jar.names().find(|name| is_manifest(name)).unwrap_or_default();
        let text: String = jar.read(name, MAX_MANIFEST_SIZE)?.into_iter().flatten().map(char::from).collect();
        Ok(Manifest(text.replace("\r\n", "\n").replace('\r', "\n").replace("\n ", "")))
    }

    /// A value in the main section. As in the JDK, a line that does not end is not read.
    fn attribute(&self, key: &str) -> Option<String> {
        let lines = self.0.split_inclusive('\n').take_while(|line| *line != "\n");
        let pairs = lines.filter_map(|line| line.strip_suffix('\n')?.split_once(": "));
        let (_, value) = pairs.filter(|(name, _)| name.eq_ignore_ascii_case(key)).last()?;
        let bytes: Vec<u8> = value.chars().map(|byte| byte as u8).collect();
        Some(String::from_utf8_lossy(&bytes).trim().into())
    }
}
