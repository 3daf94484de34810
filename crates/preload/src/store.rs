//! The folder that keeps lists between runs.
//!
//! A key picks one of a fixed number of files, so the folder cannot grow past a bound, and a new list
//! simply takes an old one's place. A file's first line is its key and a hash of its list. So a list for
//! another key, a damaged one and one that two runs wrote at once all look the same: like no list.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;

const FILES: u64 = 64;
/// A list takes no more steps once it has this many bytes.
pub(crate) const FULL_LIST: usize = 1 << 20;

/// The place of one key's list.
pub(crate) struct Slot {
    path: PathBuf,
    key: u64,
}

fn is_own(metadata: &Metadata) -> bool {
    // SAFETY: the call only reads.
    metadata.uid() == unsafe { libc::geteuid() }
}

impl Slot {
    pub(crate) fn new(folder: &Path, key: impl Hash) -> Slot {
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        let key = hasher.finish();
        let path = folder.join(format!("preload-{:02}", key % FILES));
        Slot { path, key }
    }

    /// Opens only a plain file that is this user's alone. It follows no link, and waits for no pipe.
    fn open(&self, options: &mut OpenOptions) -> io::Result<(File, u64)> {
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let file = options.custom_flags(flags).open(&self.path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() || !is_own(&metadata) || metadata.mode() & 0o077 != 0 {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok((file, metadata.len()))
    }

    /// About how many bytes the list has, without reading it.
    pub(crate) fn size(&self) -> Option<u64> {
        let (mut file, size) = self.open(File::options().read(true)).ok()?;
        let mut key = [0; 16];
        file.read_exact(&mut key).ok()?;
        self.seal("").as_bytes().starts_with(&key).then_some(size)
    }

    pub(crate) fn read(&self) -> Option<String> {
        let (mut file, size) = self.open(File::options().read(true)).ok()?;
        let mut seal = self.seal("").into_bytes();
        let length = (size as usize).checked_sub(seal.len())?;
        let mut list = vec![0; length.min(2 * FULL_LIST)];
        file.read_exact(&mut seal).ok()?;
        file.read_exact(&mut list).ok()?;
        let list = String::from_utf8(list).ok()?;
        (seal == self.seal(&list).as_bytes()).then_some(list)
    }

    pub(crate) fn write(&self, list: &str) -> io::Result<()> {
        let folder = self.path.parent().expect("a folder");
        // Under `sudo` the home may be another user's, who could not remove what this one made there.
        let existing = folder.ancestors().find_map(|path| path.metadata().ok());
        if !existing.as_ref().is_some_and(is_own) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        let (mut file, _) = self.open(File::options().write(true).create(true).mode(0o600))?;
        let seal = self.seal(list);
        file.write_all(seal.as_bytes())?;
        file.write_all(list.as_bytes())?;
        file.set_len((seal.len() + list.len()) as u64)
    }

    fn seal(&self, list: &str) -> String {
        format!("{:016x} {:016x}\n", self.key, FxBuildHasher.hash_one(list))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_list_comes_back_only_whole_and_for_its_own_key() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("cache/minijvm");
        for key in 0..10 * FILES {
            Slot::new(&folder, key).write("a longer list").unwrap();
        }
        assert!(fs::read_dir(&folder).unwrap().count() <= FILES as usize);
        let slot = Slot::new(&folder, "another key");
        assert!(slot.path.exists() && slot.read().is_none() && slot.size().is_none());
        slot.write("list").unwrap();
        assert_eq!(slot.size(), Some(slot.path.metadata().unwrap().len()));
        assert_eq!(slot.read().as_deref(), Some("list"));

        let whole = fs::read(&slot.path).unwrap();
        for index in 0..whole.len() {
            let mut changed = whole.clone();
            changed[index] ^= 1;
            for damaged in [&changed[..], &whole[..index]] {
                fs::write(&slot.path, damaged).unwrap();
                assert_eq!(slot.read(), None);
            }
        }
    }

    #[test]
    fn only_private_files_are_used() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("minijvm");
        let slot = Slot::new(&folder, 1);
        slot.write("list").unwrap();
        let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
        assert_eq!((mode(&folder), mode(&slot.path)), (0o700, 0o600));

        let linked = Slot::new(home.path(), 1);
        symlink(&slot.path, &linked.path).unwrap();
        assert!(linked.read().is_none() && linked.write("other").is_err());
        assert_eq!(slot.read().as_deref(), Some("list"));

        fs::set_permissions(&slot.path, fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(slot.read(), None);
    }
}
