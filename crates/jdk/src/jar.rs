//! Reads entries of a jar, for the few cases where the JDK's own code cannot be used yet.

use std::fs::File;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};
use rustc_hash::FxHashMap;

pub struct Jar {
    archive: ZipArchive<FileReader>,
    entries: FxHashMap<Box<[u8]>, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Jar {
    /// Indexes the entries whose names are `wanted`.
    pub fn open(file: File, wanted: impl Fn(&[u8]) -> bool) -> io::Result<Jar> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer).map_err(invalid)?;
        let (mut directory, mut entries) = (archive.entries(&mut buffer), FxHashMap::default());
        while let Some(entry) = directory.next_entry().map_err(invalid)? {
            if wanted(entry.file_path().as_ref()) {
                entries.insert(
                    entry.file_path().as_ref().into(),
                    (entry.wayfinder(), entry.compression_method()),
                );
            }
        }
        Ok(Jar { archive, entries })
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.keys().map(|name| &**name)
    }

    /// The content of an indexed entry, which must not inflate to more than `limit` bytes.
    pub fn read(&self, name: &[u8], limit: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(&(place, method)) = self.entries.get(name) else { return Ok(None) };
        let stored = self.archive.get_entry(place).map_err(invalid)?.reader();
        let reader: Box<dyn Read> = match method {
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
            _ => Box::new(stored),
        };
        let mut content = Vec::new();
        if reader.take(limit + 1).read_to_end(&mut content)? as u64 > limit {
            return Err(invalid(format_args!("{} is over {limit} bytes", name.escape_ascii())));
        }
        Ok(Some(content))
    }
}

fn invalid(error: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string())
}
