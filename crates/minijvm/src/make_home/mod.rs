//! `--make-home`: a JDK-shaped folder in which `java`, the other tools and `libjvm.so` are minijvm.
//!
//! ```text
//! bin/java               a copy of this executable: scripts find the home by resolving its links
//! bin/javac, jar…        hard links to that copy, told apart by name
//! lib/server/libjvm.so   the same code as a library, for programs that embed a JVM
//! lib/*, conf, …         symbolic links into the real JDK
//! minijvm-home           marks the folder as ours, and holds the real JDK's path
//! ```
//!
//! In a home of version 1, `lib` itself is a link. Making the home again brings it up to date.
//!
//! Invariant: nothing is written through a link, since that would change the user's own JDK. Each folder
//! is first made a real one, and each file is made under another name and then renamed into place.

mod library;
mod tools;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use self::tools::TOOLS;
pub use self::tools::started_from;
use crate::java_home::Jdk;
use crate::output::tell;

const MARKER: &str = "minijvm-home";
const LIBRARY: &str = "libjvm.so";

/// Makes `folder` a home for `jdk`, or renews one made before. Returns its absolute path.
pub fn make(folder: &Path, jdk: &Jdk) -> Result<PathBuf> {
    let is_free = fs::read_dir(folder).map_or(true, |mut entries| entries.next().is_none());
    ensure!(
        is_free || folder.join(MARKER).exists(),
        "{} already holds other files\nhelp: name a new or empty folder",
        folder.display()
    );
    // JAVA_HOME may well be a made home already, even this one.
    let real = real_jdk_of(&jdk.home).unwrap_or(jdk.home.clone());
    fill(folder, &real).with_context(|| format!("cannot make a home in {}", folder.display()))
}

/// The JDK that a made home links to.
pub fn real_jdk_of(home: &Path) -> Option<PathBuf> {
    let path = fs::read(home.join(MARKER)).ok()?;
    Some(OsString::from_vec(path).into())
}

fn fill(home: &Path, jdk: &Path) -> io::Result<PathBuf> {
    // The kernel's name for it still works when the file has been replaced.
    let executable = fs::read("/proc/self/exe")?;
    fs::create_dir_all(home)?;
    let earlier_jdk = real_jdk_of(home);
    put_file(&home.join(MARKER), jdk.as_os_str().as_bytes(), 0o666)?;

    // Any folder of `lib` that holds a `libjvm.so` is one of HotSpot's.
    let is_ours = |entry: &Path| {
        [jdk.join("bin"), jdk.join("lib"), jdk.join("lib/server")].contains(&entry.into())
            || entry.ends_with(LIBRARY)
            || entry.join(LIBRARY).exists()
            || entry
                .extension()
                .is_some_and(|extension| extension == "jsa")
    };
    for part in ["", "lib", "lib/server"] {
        let folder = home.join(part);
        if !part.is_empty() {
            make_real_folder(&folder)?;
        }
        if let Some(earlier) = &earlier_jdk {
            remove_links_into(&folder, &earlier.join(part))?;
        }
        for entry in fs::read_dir(jdk.join(part)).into_iter().flatten() {
            let entry = entry?;
            if !is_ours(&entry.path()) {
                put(&folder.join(entry.file_name()), |draft| {
                    symlink(entry.path(), draft)
                })?;
            }
        }
    }

    let bin = home.join("bin");
    make_real_folder(&bin)?;
    put_file(&bin.join("java"), &executable, 0o777)?;
    for (tool, _) in TOOLS {
        if jdk.join("bin").join(tool).exists() || bin.join(tool).exists() {
            put(&bin.join(tool), |draft| {
                fs::hard_link(bin.join("java"), draft)
            })?;
        }
    }
    let path = home.join("lib/server").join(LIBRARY);
    match library::from_executable(&executable) {
        Ok(library) => put_file(&path, &library, 0o777)?,
        Err(error) => {
            remove_if_there(&path)?;
            tell(&format!(
                "warning: the home has no {LIBRARY} for programs that embed a JVM: {error}"
            ));
        }
    }
    home.canonicalize()
}

fn make_real_folder(path: &Path) -> io::Result<()> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    fs::create_dir_all(path)
}

fn remove_links_into(folder: &Path, target_folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path
            .read_link()
            .is_ok_and(|target| target.parent() == Some(target_folder))
        {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Replaces whatever file or link is at `path` by what `make` makes. That works on a running executable too.
fn put(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_file_name(".draft");
    remove_if_there(&draft)?;
    make(&draft)?;
    fs::rename(&draft, path)
}

fn put_file(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    put(path, |draft| {
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(draft)?;
        file.write_all(content)
    })
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
