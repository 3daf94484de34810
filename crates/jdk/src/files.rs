//! Reads the user's files and jar entries without running Java code, and only up to a limit.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use libdeflater::Decompressor;
use rawzip::{
    CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipLocator,
};
use rustc_hash::FxHashMap;

pub const MAX_CLASS_SIZE: u64 = 256 << 20;

/// The content of a file of at most `limit` bytes.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let mut content = room_for(file.metadata()?.len(), limit)?;
    // A pipe or a device does not tell its size.
    file.take(limit + 1).read_to_end(&mut content)?;
    check_size(content.len() as u64, limit).map(|()| content)
}

pub(crate) fn check_size(size: u64, limit: u64) -> io::Result<()> {
    let too_large = || {
        io::Error::new(
            ErrorKind::FileTooLarge,
            format!("it is over the limit of {} MB", limit >> 20),
        )
    };
    if size <= limit {
        Ok(())
    } else {
        Err(too_large())
    }
}

/// An empty buffer that can take `size` bytes. Lack of memory is an error, and does not abort.
fn room_for(size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let mut buffer = Vec::new();
    check_size(size, limit)?;
    buffer.try_reserve_exact(size as usize)?;
    Ok(buffer)
}

/// A file that is only read at given offsets, so that others may share its descriptor.
struct Positioned(Box<dyn Borrow<File> + Send + Sync>);

impl ReaderAt for Positioned {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        FileExt::read_at((*self.0).borrow(), buffer, offset)
    }
}

/// Where an entry lies, with its size and checksum. Two readers that agree on this read the same.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Origin {
    file: (u64, u64),
    place: ZipArchiveEntryWayfinder,
}

pub struct Jar {
    /// The numbers of the device and of the inode.
    file: (u64, u64),
    archive: ZipArchive<Positioned>,
    entries: FxHashMap<Box<[u8]>, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Jar {
    /// Indexes the entries whose names are `wanted`.
    pub fn open(
        file: impl Borrow<File> + Send + Sync + 'static,
        wanted: impl Fn(&[u8]) -> bool,
    ) -> io::Result<Jar> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let metadata = file.borrow().metadata()?;
        let archive = ZipLocator::new()
            .locate_in_reader(Positioned(Box::new(file)), &mut buffer, metadata.len())
            .map_err(|(_, error)| invalid(error))?;
        let (mut directory, mut entries) = (archive.entries(&mut buffer), FxHashMap::default());
        while let Some(entry) = directory.next_entry().map_err(invalid)? {
            let name = entry.file_path();
            if wanted(name.as_ref()) {
                entries.insert(
                    name.as_ref().into(),
                    (entry.wayfinder(), entry.compression_method()),
                );
            }
        }
        let file = (metadata.dev(), metadata.ino());
        Ok(Jar {
            file,
            archive,
            entries,
        })
    }

    pub(crate) fn origin(&self, name: &[u8]) -> Option<Origin> {
        let &(place, _) = self.entries.get(name)?;
        Some(Origin {
            file: self.file,
            place,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.keys().map(|name| &**name)
    }

    /// The content of an indexed entry, which must not inflate to more than `limit` bytes.
    pub fn read(&self, name: &[u8], limit: u64) -> io::Result<Option<Vec<u8>>> {
        let Some(&(place, method)) = self.entries.get(name) else {
            return Ok(None);
        };
        let zeroed = |size: u64| {
            let mut buffer = room_for(size, limit)?;
            buffer.resize(size as usize, 0);
            io::Result::Ok(buffer)
        };
        let mut stored = zeroed(place.compressed_size_hint())?;
        self.archive
            .get_entry(place)
            .map_err(invalid)?
            .reader()
            .read_exact(&mut stored)?;
        if method != CompressionMethod::DEFLATE {
            return Ok(Some(stored));
        }
        let mut content = zeroed(place.uncompressed_size_hint())?;
        let length = Decompressor::new()
            .deflate_decompress(&stored, &mut content)
            .map_err(invalid)?;
        content.truncate(length);
        Ok(Some(content))
    }
}

fn invalid(error: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, error.to_string())
}
