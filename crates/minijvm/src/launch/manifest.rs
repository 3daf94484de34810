//! A jar's manifest, read as the JDK will read it.

use std::fs::File;
use std::io;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use jdk::files::Jar;

/// Just above the JDK's own limit.
const MAX_SIZE: u64 = 16 << 20;

pub fn is_manifest(name: &[u8]) -> bool {
    name.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF")
}

/// The text with its continued lines joined. Each byte is one `char`, as a fold may split a letter.
pub struct Manifest(String);

impl Manifest {
    /// Empty if the jar has none.
    pub fn of(jar: &Jar) -> io::Result<Manifest> {
        let name = jar
            .names()
            .find(|name| is_manifest(name))
            .unwrap_or_default();
        let text: String = jar
            .read(name, MAX_SIZE)?
            .into_iter()
            .flatten()
            .map(char::from)
            .collect();
        Ok(Manifest(
            text.replace("\r\n", "\n")
                .replace('\r', "\n")
                .replace("\n ", ""),
        ))
    }

    /// The manifest of the jar that `-jar` names.
    pub fn open(path: &Path) -> Result<Manifest> {
        const AGAIN: &str = "help: build or download the jar again";
        let name = path.display();
        let file = File::open(path).map_err(|error| {
            anyhow!("cannot open the jar {name}: {error}\nhelp: check its name and folder")
        })?;
        let jar = Jar::open(file, is_manifest)
            .map_err(|error| anyhow!("{name} is corrupt, or not a jar: {error}\n{AGAIN}"))?;
        let manifest = Manifest::of(&jar)
            .map_err(|error| anyhow!("cannot read the manifest of {name}: {error}\n{AGAIN}"))?;
        ensure!(
            !manifest.0.starts_with(['\u{ef}', '\u{fe}', '\u{ff}']),
            "the manifest of {name} starts with a byte-order mark\nhelp: save it as UTF-8 without one"
        );
        Ok(manifest)
    }

    /// A value in the main section. As in the JDK, a line that does not end is not read.
    pub fn attribute(&self, key: &str) -> Option<String> {
        let lines = self
            .0
            .split_inclusive('\n')
            .take_while(|line| *line != "\n");
        let pairs = lines.filter_map(|line| line.strip_suffix('\n')?.split_once(": "));
        let (_, value) = pairs
            .filter(|(name, _)| name.eq_ignore_ascii_case(key))
            .last()?;
        let bytes: Vec<u8> = value.chars().map(|byte| byte as u8).collect();
        Some(String::from_utf8_lossy(&bytes).trim().into())
    }

    /// Fails if the manifest of `jar` mentions `key`, but not so that the JDK will see it.
    pub fn check_line(&self, key: &str, jar: &Path) -> Result<()> {
        ensure!(
            self.attribute(key).is_some() || !self.0.to_lowercase().contains(&key.to_lowercase()),
            "the {key} line in the manifest of {} does not count\n\
             help: write `{key}: …` above any blank line, and end it with a line break",
            jar.display()
        );
        Ok(())
    }
}
