//! Reads entries of a jar without running Java code.

use std::fs::File;
use std::io::{self, Read};

use libdeflater::Decompressor;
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
        let (size, stored_size) = (place.uncompressed_size_hint(), place.compressed_size_hint());
        if size.max(stored_size) > limit {
            return Err(invalid(format_args!("{} is over {limit} bytes", name.escape_ascii())));
        }
        let mut stored = vec![0; stored_size as usize];
        self.archive.get_entry(place).map_err(invalid)?.reader().read_exact(&mut stored)?;
        if method != CompressionMethod::DEFLATE {
            return Ok(Some(stored));
        }
        let mut content = vec![0; size as usize];
        let length = Decompressor::new().deflate_decompress(&stored, &mut content).map_err(invalid)?;
        content.truncate(length);
        Ok(Some(content))
    }
}

fn invalid(error: impl std::fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string())
}
