//! Checks that what `-jar` names is a jar with a `Main-Class`.

use std::fs::File;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use jdk::Jar;

/// The JDK's own limit on a manifest.
const MAX_MANIFEST_SIZE: u64 = 16_000_000;

pub fn check(jar: &Path) -> Result<()> {
    let name = jar.display();
    let file = File::open(jar)
        .map_err(|error| anyhow!("cannot open the jar {name}: {error}\nhelp: check its name and folder"))?;
    let manifest = manifest(file).map_err(|error| {
        anyhow!("{name} is corrupt, or not a jar: {error}\nhelp: build or download it again")
    })?;
    let mut keys = manifest
        .split(|byte| matches!(byte, b'\n' | b'\r'))
        .filter_map(|line| line.get(.."Main-Class:".len()));
    ensure!(
        keys.any(|key| key.eq_ignore_ascii_case(b"Main-Class:")),
        "{name} has no Main-Class in its manifest\n\
         help: name the class yourself, as in `minijvm -cp {name} CLASS`, or build the jar with `jar --main-class`"
    );
    Ok(())
}

/// The manifest's bytes, which are none if the jar has no manifest.
fn manifest(file: File) -> Result<Vec<u8>> {
    let jar = Jar::open(file, |name| name.eq_ignore_ascii_case(b"META-INF/MANIFEST.MF"))?;
    let name = jar.names().next().unwrap_or_default();
    Ok(jar.read(name, MAX_MANIFEST_SIZE)?.unwrap_or_default())
}
