//! A log file, which is set aside under a numbered name when it is full, and when a new run starts.
//!
//! ```text
//! gc.log      being written
//! gc.log.0 …  at most `count` earlier ones; the oldest is replaced
//! ```

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::os;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rotation {
    /// With 0 nothing is set aside, and an earlier run's log is overwritten.
    pub count: usize,
    /// With 0 a file is never full.
    pub size: u64,
}

impl Default for Rotation {
    fn default() -> Rotation {
        Rotation {
            count: 5,
            size: 20 << 20,
        }
    }
}

#[derive(Debug)]
pub(crate) struct LogFile {
    path: PathBuf,
    file: File,
    rotation: Rotation,
    written: u64,
    /// The number that the file gets when it is set aside.
    next: usize,
}

impl LogFile {
    pub fn open(path: &Path, mut rotation: Rotation) -> io::Result<LogFile> {
        let mut next = 0;
        match fs::symlink_metadata(path) {
            // A pipe, a device or a link such as /dev/stdout is not ours to rename or to empty.
            Ok(found) if !found.is_file() => rotation.count = 0,
            Ok(_) if rotation.count == 0 => drop(File::create(path)?),
            Ok(_) => {
                let age = |&number: &usize| {
                    let found = fs::metadata(numbered(path, number, rotation));
                    found.and_then(|found| found.modified()).ok()
                };
                // A number that is not in use counts as the oldest.
                let oldest = (0..rotation.count).min_by_key(age).unwrap_or(0);
                set_aside(path, oldest, rotation)?;
                next = (oldest + 1) % rotation.count;
            }
            Err(_) => {}
        }
        Ok(LogFile {
            path: path.into(),
            file: open_to_append(path)?,
            rotation,
            written: 0,
            next,
        })
    }

    pub fn write_line(&mut self, line: &str) -> io::Result<()> {
        self.file.write_all(line.as_bytes())?;
        self.written += line.len() as u64;
        let Rotation { count, size } = self.rotation;
        if count > 0 && size > 0 && self.written >= size {
            set_aside(&self.path, self.next, self.rotation)?;
            self.file = open_to_append(&self.path)?;
            self.next = (self.next + 1) % count;
            self.written = 0;
        }
        Ok(())
    }
}

fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

fn set_aside(path: &Path, number: usize, rotation: Rotation) -> io::Result<()> {
    match fs::rename(path, numbered(path, number, rotation)) {
        // Another VM that logs to the same name, or a tidying script, has been quicker.
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        renamed => renamed,
    }
}

fn numbered(path: &Path, number: usize, rotation: Rotation) -> PathBuf {
    let digits = (rotation.count - 1).to_string().len();
    path.with_added_extension(format!("{number:0digits$}"))
}

/// Replaces `%p` by the process's number, `%t` by the time of the first such call, and `%hn` by the
/// machine's name.
pub fn expand(path: &Path) -> PathBuf {
    static TIME: LazyLock<String> = LazyLock::new(|| crate::local_time("%Y-%m-%d_%H-%M-%S"));
    let (mut rest, mut expanded) = (path.as_os_str().as_encoded_bytes(), Vec::new());
    loop {
        let (text, after) = match rest {
            [] => return OsString::from_vec(expanded).into(),
            [b'%', b'p', after @ ..] => (std::process::id().to_string().into_bytes(), after),
            [b'%', b't', after @ ..] => (TIME.clone().into_bytes(), after),
            [b'%', b'h', b'n', after @ ..] => (os::host_name().into_bytes(), after),
            [byte, after @ ..] => (vec![*byte], after),
        };
        expanded.extend(text);
        rest = after;
    }
}

/// Tells whether a file could be written at `path`, without making or changing one.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(_) => os::may_write(path),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let whole = std::path::absolute(path)?;
            os::may_write(whole.parent().ok_or(error)?)
        }
        Err(error) => Err(error),
    }
}
