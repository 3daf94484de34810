//! The JDK's module image, `lib/modules`: one file that holds every module's classes and resources.
//!
//! ```text
//! | header | redirects | offsets | locations | strings | contents |
//! ```
//!
//! A name such as `/java.base/java/lang/Object.class` is found through a perfect hash. Its hash picks
//! a *redirect*, which is either the name's slot or the seed for a second hash that gives the slot.
//! The slot's *offset* leads to a *location*: the parts of the name, and where the content lies.

mod compression;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memmap2::Mmap;

const MAGIC: usize = 0xCAFE_DADA;
const MAJOR_VERSION: usize = 1;
const HEADER_SIZE: usize = 28;
/// The prime of the FNV hash, which is also the first seed.
const FNV_PRIME: u32 = 0x0100_0193;
/// How many entries are copied rather than used in place: a few more than the VM's own start-up needs.
const EARLY_COPIES: usize = 360;

pub(crate) struct Image {
    file: File,
    map: Mmap,
    requests: AtomicUsize,
    slots: usize,
    /// Where the tables after the redirects start.
    offsets: usize,
    locations: usize,
    strings: usize,
    contents: usize,
}

/// The parts of the name are offsets of strings. An absent part is the empty string, at 0.
#[derive(Clone, Copy, Default)]
pub(crate) struct Location {
    module: usize,
    parent: usize,
    base: usize,
    extension: usize,
    start: usize,
    /// 0 if the content is stored as it is.
    compressed_size: usize,
    size: usize,
}

impl Location {
    fn stored_size(&self) -> usize {
        match self.compressed_size {
            0 => self.size,
            size => size,
        }
    }
}

/// The 32-bit number at `offset`. An image is in the byte order of the machine that it is made for.
fn number_at(bytes: &[u8], offset: usize) -> Option<usize> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?) as usize)
}

/// A number of up to eight bytes, the highest first.
fn big_endian(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn hash(seed: u32, name: &[u8]) -> usize {
    let mix = |hash: u32, &byte: &u8| hash.wrapping_mul(FNV_PRIME) ^ u32::from(byte);
    (name.iter().fold(seed, mix) & 0x7FFF_FFFF) as usize
}

impl Image {
    pub(crate) fn open(path: &Path) -> io::Result<Image> {
        let file = File::open(path)?;
        // SAFETY: as for any shared library, an installed JDK's files must not change while in use.
        let map = unsafe { Mmap::map(&file) }?;
        let invalid = |cause| Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        let [
            magic,
            version,
            _flags,
            _resources,
            slots,
            locations_size,
            strings_size,
        ] = std::array::from_fn(|index| number_at(&map, 4 * index).unwrap_or_default());
        if magic != MAGIC || version >> 16 != MAJOR_VERSION || slots == 0 {
            return invalid("it is not a module image");
        }
        let offsets = HEADER_SIZE + 4 * slots;
        let locations = offsets + 4 * slots;
        let strings = locations + locations_size;
        let contents = strings + strings_size;
        if contents > map.len() {
            return invalid("it is cut short");
        }
        Ok(Image {
            file,
            map,
            requests: AtomicUsize::new(0),
            slots,
            offsets,
            locations,
            strings,
            contents,
        })
    }

    /// The whole file.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Finds the entry whose name is these pieces, joined.
    pub(crate) fn locate(&self, pieces: &[&str]) -> Option<Location> {
        let mut name = smallvec::SmallVec::<[u8; 128]>::new();
        for piece in pieces {
            name.extend_from_slice(piece.as_bytes());
        }
        let redirect = HEADER_SIZE + 4 * (hash(FNV_PRIME, &name) % self.slots);
        let slot = match number_at(&self.map, redirect)? as i32 {
            0 => return None,
            seed @ 1.. => hash(seed as u32, &name) % self.slots,
            negated => (-1 - negated) as usize,
        };
        let location = self.location_at(number_at(&self.map, self.offsets + 4 * slot)?)?;
        // A name that the image lacks leads to some other entry.
        let mut rest = &name[..];
        for (before, part, after) in [
            ("/", location.module, "/"),
            ("", location.parent, "/"),
            ("", location.base, ""),
            (".", location.extension, ""),
        ] {
            let part = self.string_at(part)?;
            if !part.is_empty() {
                rest = rest.strip_prefix(before.as_bytes())?.strip_prefix(part)?;
                rest = rest.strip_prefix(after.as_bytes())?;
            }
        }
        rest.is_empty().then_some(location)
    }

    /// A location is a list of numbers, each after a byte that gives its meaning and its length.
    fn location_at(&self, offset: usize) -> Option<Location> {
        let mut rest = self.map.get(self.locations + offset..self.strings)?;
        let mut location = Location::default();
        loop {
            let header = *rest.split_off_first()?;
            let field = match header >> 3 {
                0 => return Some(location),
                1 => &mut location.module,
                2 => &mut location.parent,
                3 => &mut location.base,
                4 => &mut location.extension,
                5 => &mut location.start,
                6 => &mut location.compressed_size,
                7 => &mut location.size,
                _ => return None,
            };
            *field = big_endian(rest.split_off(..usize::from(header & 7) + 1)?);
        }
    }

    /// In modified UTF-8.
    fn string_at(&self, offset: usize) -> Option<&[u8]> {
        let rest = self.map[self.strings..self.contents].get(offset..)?;
        Some(&rest[..memchr::memchr(0, rest)?])
    }

    /// Where an entry's stored bytes lie in the file. Taking the slice touches none of them.
    fn stored(&self, location: Location) -> Option<&[u8]> {
        self.map[self.contents..]
            .get(location.start..)?
            .get(..location.stored_size())
    }

    /// An entry's content, where it lies unless it is compressed. `None` if it is damaged.
    pub(crate) fn content(&self, location: Location) -> Option<Cow<'_, [u8]>> {
        let stored = self.stored(location)?;
        if location.compressed_size == 0 {
            return Some(stored.into());
        }
        compression::expand(self, stored).map(Cow::Owned)
    }

    /// The same, but the first entries are copied. Touching the mapping makes the kernel map 64 KB
    /// around the place, which costs more than a copy until many neighbours are in use too.
    pub(crate) fn content_or_copy(&self, location: Location) -> Option<Cow<'_, [u8]>> {
        if self.requests.fetch_add(1, Relaxed) < EARLY_COPIES
            && let Some(copy) = self.read(location)
        {
            return Some(copy.into());
        }
        self.content(location)
    }

    /// A copy of an entry's content, which leaves its part of the mapping untouched.
    pub(crate) fn read(&self, location: Location) -> Option<Vec<u8>> {
        let mut stored = vec![0; self.stored(location)?.len()];
        let start = (self.contents + location.start) as u64;
        self.file.read_exact_at(&mut stored, start).ok()?;
        if location.compressed_size == 0 {
            return Some(stored);
        }
        compression::expand(self, &stored)
    }

    /// The names of the modules. The content of the folder `/modules` lists its children's locations.
    pub(crate) fn module_names(&self) -> Option<Vec<&str>> {
        let children = self.read(self.locate(&["/modules"])?)?;
        let name = |offset| {
            let child = self.location_at(number_at(&children, offset)?)?;
            str::from_utf8(self.string_at(child.base)?).ok()
        };
        (0..children.len()).step_by(4).map(name).collect()
    }
}
