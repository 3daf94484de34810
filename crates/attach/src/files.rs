//! The VM's files in the temporary folder, which every user of the machine can write to.
//!
//! Invariants: a file appears under its name whole and private, by a rename, so nothing is ever written
//! through what someone else has put there. Every such file is removed when the VM ends.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;

use crate::os;

/// The tools look here, whatever `java.io.tmpdir` or `TMPDIR` say.
pub(crate) const TEMPORARY: &str = "/tmp";

struct Published {
    /// Each with the process that made it. A child that a host program forks must leave it alone.
    files: Vec<(PathBuf, u32)>,
    has_ended: bool,
}

static PUBLISHED: Mutex<Published> = Mutex::new(Published {
    files: Vec::new(),
    has_ended: false,
});

/// Has `make` create a new file at the path that it is given, and then moves that to `path`.
pub(crate) fn publish<T>(path: &Path, make: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let mut published = PUBLISHED.lock();
    if published.has_ended {
        return Err(io::Error::other("the VM is ending"));
    }
    let draft = path.with_added_extension("tmp");
    _ = fs::remove_file(&draft);
    let made = make(&draft)?;
    if let Err(error) = fs::rename(&draft, path) {
        _ = fs::remove_file(&draft);
        return Err(error);
    }
    published.files.push((path.into(), std::process::id()));
    Ok(made)
}

pub(crate) fn remove_all() {
    // After a fault, the lock's holder may never go on.
    let Some(mut published) = PUBLISHED.try_lock_for(Duration::from_secs(1)) else {
        return;
    };
    published.has_ended = true;
    for (path, maker) in &published.files {
        if *maker == std::process::id() {
            _ = fs::remove_file(path);
        }
    }
    published.files.clear();
}

/// Makes a folder, or checks that the one there is no link, and that only this user can change it.
/// The temporary folder's sticky bit then keeps others from replacing it.
pub(crate) fn make_own_folder(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o755).create(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
        _ => {}
    }
    let found = fs::symlink_metadata(path)?;
    if found.is_dir() && found.uid() == os::user() && found.mode() & 0o022 == 0 {
        Ok(())
    } else {
        Err(io::Error::other("others can change that folder"))
    }
}

/// Whether `user` may look into this VM. The superuser could read its memory anyway.
pub(crate) fn is_trusted(user: u32) -> bool {
    user == os::user() || user == 0
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_link_or_a_shared_folder_is_not_used() {
        let root = tempfile::tempdir().unwrap();
        let [own, link] = ["own", "link"].map(|name| root.path().join(name));
        make_own_folder(&own).unwrap();
        make_own_folder(&own).unwrap();
        symlink(&own, &link).unwrap();
        assert!(make_own_folder(&link).is_err());
        fs::set_permissions(&own, PermissionsExt::from_mode(0o777)).unwrap();
        assert!(make_own_folder(&own).is_err());
    }

    #[test]
    fn publishing_replaces_links_without_following_them() {
        let root = tempfile::tempdir().unwrap();
        let [kept, file, draft] = ["kept", "1", "1.tmp"].map(|name| root.path().join(name));
        fs::write(&kept, "kept").unwrap();
        symlink(&kept, &file).unwrap();
        symlink(&kept, &draft).unwrap();
        publish(&file, |draft| fs::File::create_new(draft)).unwrap();
        assert_eq!(fs::read(&file).unwrap(), b"");
        remove_all();
        assert_eq!(fs::read(&kept).unwrap(), b"kept");
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }

    #[test]
    fn another_user_is_not_trusted() {
        assert!(is_trusted(os::user()));
        assert!(!is_trusted(os::user() + 1));
    }
}
