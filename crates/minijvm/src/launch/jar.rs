//! Checks that what `-jar` names is a jar with a `Main-Class`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ZipArchive};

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
    let (mut buffer, mut text) = (vec![0; RECOMMENDED_BUFFER_SIZE], Vec::new());
    let archive = ZipArchive::from_file(file, &mut buffer).map_err(|error| anyhow!("{error}"))?;
    let mut entries = archive.entries(&mut buffer);
    while let Some(entry) = entries.next_entry()? {
        if entry.file_path().as_ref().eq_ignore_ascii_case(b"META-INF/MANIFEST.MF") {
            let stored = archive.get_entry(entry.wayfinder())?.reader();
            let reader: Box<dyn Read> = match entry.compression_method() {
                CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
                _ => Box::new(stored),
            };
            let size = reader.take(MAX_MANIFEST_SIZE + 1).read_to_end(&mut text)?;
            ensure!(size as u64 <= MAX_MANIFEST_SIZE, "its manifest is over {MAX_MANIFEST_SIZE} bytes");
            break;
        }
    }
    Ok(text)
}
