//! What the launcher asks of a jar on the class path: which classes it holds, and where it points on to.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jdk::files::{Jar, MAX_CLASS_SIZE};

use super::manifest::{Manifest, is_manifest};

pub enum Search {
    /// The jar has the class in its plain place alone, with this major version.
    Found(u16),
    /// The jar certainly lacks the class, and adds these entries to the class path.
    Lacking(Vec<PathBuf>),
}

/// Looks for the class file at `place`. `None` when in doubt.
pub fn search(jar: &Path, place: &Path) -> Option<Search> {
    // A multi-release jar has the class in a deeper folder, and an index can point to other jars.
    let may_hold = |name: &[u8]| {
        name.strip_suffix(place.as_os_str().as_bytes())
            .is_some_and(|folder| folder.is_empty() || is_version_folder(folder))
            || name == b"META-INF/INDEX.LIST"
    };
    let opened = Jar::open(File::open(jar).ok()?, |name| {
        is_manifest(name) || may_hold(name)
    })
    .ok()?;
    match opened.names().filter(|name| may_hold(name)).count() {
        0 => {}
        1 => {
            let class = opened
                .read(place.as_os_str().as_bytes(), MAX_CLASS_SIZE)
                .ok()??;
            let version = class.strip_prefix(b"\xca\xfe\xba\xbe")?.get(2..)?;
            return Some(Search::Found(u16::from_be_bytes(*version.first_chunk()?)));
        }
        _ => return None,
    }
    let urls = Manifest::of(&opened)
        .ok()?
        .attribute("Class-Path")
        .unwrap_or_default();
    // The JDK follows links in what the user names, but not in what a manifest does.
    let bases = [jar.to_owned(), jar.canonicalize().ok()?];
    let paths = urls
        .split_whitespace()
        .flat_map(|url| bases.each_ref().map(|base| base.with_file_name(url)));
    (!urls.contains(['%', ':'])).then(|| Search::Lacking(paths.collect()))
}

/// The names of a jar's class files; none if it is not a jar.
pub fn class_files(jar: &Path) -> Vec<PathBuf> {
    let is_class = |name: &[u8]| name.ends_with(b".class") && !name.starts_with(b"META-INF/");
    let jar = File::open(jar).and_then(|file| Jar::open(file, is_class));
    jar.iter()
        .flat_map(Jar::names)
        .map(|name| std::ffi::OsStr::from_bytes(name).into())
        .collect()
}

fn is_version_folder(folder: &[u8]) -> bool {
    let version = folder
        .strip_prefix(b"META-INF/versions/")
        .and_then(|rest| rest.strip_suffix(b"/"));
    version.is_some_and(|version| version.iter().all(u8::is_ascii_digit))
}
