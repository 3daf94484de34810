//! Class files that are named by their path: reading one, and finding the class path it implies.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use classfile::ClassFile;
use jdk::files::{self, MAX_CLASS_SIZE};

use crate::java_home::{self, Jdk};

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

/// Fails if a class file of version `major` is too new for the JDK.
pub fn check_version(class: &str, major: u16, jdk: &Jdk) -> Result<()> {
    // Java 5 wrote version 49, and each release since has added one.
    let needed = major.saturating_sub(44);
    ensure!(
        needed <= jdk.version,
        "{} was compiled for Java {needed}, but {} is JDK {} (UnsupportedClassVersionError)\n{}",
        class.replace('/', "."),
        jdk.home.display(),
        jdk.version,
        java_home::advice(needed)
    );
    Ok(())
}

/// The folder that must be on the class path for `file` to be found, and its class's dotted name.
pub fn locate(file: &Path, jdk: &Jdk) -> Result<(PathBuf, String)> {
    let name = with_class_file(file, |class| {
        check_version(class.name(), class.major, jdk)?;
        Ok(class.name().to_owned())
    })?;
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
