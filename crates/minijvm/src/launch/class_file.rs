//! Class files that are named by their path: reading one, and finding the class path it implies.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use classfile::ClassFile;
use jdk::files::{self, MAX_CLASS_SIZE};

/// Reads and indexes the class file at `path`, and lends it to `inspect`.
pub fn with_class_file<T>(path: &Path, inspect: impl FnOnce(&ClassFile) -> Result<T>) -> Result<T> {
    let name = path.display();
    let bytes = files::read(path, MAX_CLASS_SIZE).map_err(|error| {
        anyhow!(
            "cannot read {name}: {error}\nhelp: give the path of a .class file that javac wrote"
        )
    })?;
    ensure!(
        !bytes.is_empty(),
        "{name} is empty\nhelp: compile it again with javac"
    );
    match ClassFile::parse(&bytes) {
        Ok(class) => inspect(&class),
        Err(error) => bail!(
            "{name} is not a valid class file (ClassFormatError: {error})\nhelp: compile it again with javac"
        ),
    }
}

/// The folder that must be on the class path for `file` to be found, and its class's dotted name.
pub fn locate(file: &Path) -> Result<(PathBuf, String)> {
    let name = with_class_file(file, |class| Ok(class.name().to_owned()))?;
    let (place, dotted) = (format!("{name}.class"), name.replace('/', "."));
    let folder = Path::new(".")
        .join(file)
        .with_file_name("")
        .canonicalize()?;
    // The path as typed comes first, since resolving a link can lose the package's folder names.
    let spellings = [
        file.to_owned(),
        folder.join(file.file_name().unwrap_or_default()),
    ];
    let found = spellings.iter().find(|path| path.ends_with(&place));
    let Some(root) = found.and_then(|path| path.ancestors().nth(name.split('/').count())) else {
        bail!(
            "{} holds the class {dotted}, so its path must end in {place}\n\
             help: move it there, or compile with `javac -d DIR`, which makes the package folders",
            file.display()
        );
    };
    ensure!(
        !root.as_os_str().as_encoded_bytes().contains(&b':'),
        "a class path cannot hold {}, because of its ':'\nhelp: run minijvm from inside that folder",
        root.display()
    );
    Ok((
        if root == Path::new("") {
            ".".into()
        } else {
            root.into()
        },
        dotted,
    ))
}
