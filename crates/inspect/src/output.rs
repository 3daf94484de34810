//! Messages and files of the tools. Failing to write one never ends the program.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};

/// Prints a line to stderr, which may be closed.
pub fn report(message: impl Display) {
    _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

/// In a run that `--explore` has forked, where its findings go.
static TO_PARENT: OnceLock<File> = OnceLock::new();

pub fn set_parent(findings: File) {
    TO_PARENT.get_or_init(|| findings);
}

pub fn has_parent() -> bool {
    TO_PARENT.get().is_some()
}

pub fn tell_parent(finding: serde_json::Value) {
    if let Some(mut file) = TO_PARENT.get() {
        _ = file.write_all(format!("{finding}\n").as_bytes());
    }
}

/// Files are made before the program starts, so that a bad path costs no run.
pub fn create(path: &Path) -> Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// A file that is written in one go, when a tool ends.
pub struct Document {
    file: File,
    pub path: PathBuf,
}

impl Document {
    pub fn create(path: &Path) -> Result<Document> {
        Ok(Document {
            file: create(path)?,
            path: path.into(),
        })
    }

    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let mut out = BufWriter::new(&self.file);
        if let Err(error) = write(&mut out).and_then(|()| out.flush()) {
            report(format_args!(
                "warning: cannot write {}: {error}",
                self.path.display()
            ));
        }
    }
}
