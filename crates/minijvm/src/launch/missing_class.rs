//! Explains why a main class will not be found, where that is certain without booting the JDK.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{class_file, names_in};
use crate::options::Options;

const JDK_PACKAGES: [&str; 5] = ["java.", "javax.", "jdk.", "sun.", "com.sun."];
const OTHER_PLACES: [&str; 4] =
    ["jdk.module.path", "jdk.module.upgrade.path", "jdk.module.patch.0", "java.system.class.loader"];

pub fn check(options: &Options, class_path: &OsStr) -> Result<()> {
    let name = options.main.to_string_lossy().replace('/', ".");
    ensure!(
        !name.starts_with('.'),
        "{} is a path, not a class's name\nhelp: give a name such as app.Main, or a path that ends in .class or .java",
        options.main.display()
    );
    if !options.boot_class_path.is_empty()
        || OTHER_PLACES.iter().any(|key| options.properties.get(key).is_some())
        || JDK_PACKAGES.iter().any(|package| name.starts_with(package))
    {
        return Ok(());
    }
    let place = PathBuf::from(format!("{}.class", name.replace('.', "/")));
    let entries: Vec<PathBuf> = env::split_paths(class_path).collect();
    for entry in &entries {
        // A jar's manifest can extend the class path, so only the JDK can tell.
        if entry.is_file() {
            return Ok(());
        }
        let file = entry.join(&place);
        if file.is_file() {
            let (root, held) = class_file::locate(&file)?;
            ensure!(
                held == name,
                "{} holds the class {held}, not {name}\nhelp: run `minijvm -cp {} {held}`",
                file.display(),
                root.display()
            );
            return Ok(());
        }
    }
    let advice = advice(options.main.as_ref(), &place, &entries);
    bail!("cannot find the class {name} on the class path `{}`\nhelp: {advice}", class_path.display())
}

fn advice(typed: &Path, place: &Path, entries: &[PathBuf]) -> String {
    if typed.extension().is_some_and(|extension| extension == "jar") {
        return format!("to run a jar, write `minijvm -jar {}`", typed.display());
    }
    let as_file = typed.with_added_extension("class");
    if as_file.is_file() {
        return format!("run it by its file, with `minijvm {}`", as_file.display());
    }
    if let Some(source) =
        entries.iter().map(|entry| entry.join(place).with_extension("java")).find(|file| file.is_file())
    {
        return format!("compile it with javac first, or run `minijvm {}`", source.display());
    }
    if let Some(similar) = similar_class(place, entries) {
        return format!("did you mean {similar}?");
    }
    match entries.iter().find(|entry| !Path::new(".").join(entry).exists()) {
        Some(entry) => format!("{} does not exist; correct the class path", entry.display()),
        None => format!(
            "give the class's full name, and with -cp the folder or jar that holds {}",
            place.display()
        ),
    }
}

/// The class in the same package whose name is nearest.
fn similar_class(place: &Path, entries: &[PathBuf]) -> Option<String> {
    let (package, wanted) = (place.parent()?, place.file_stem()?.to_str()?.to_lowercase());
    let files = entries.iter().flat_map(|entry| names_in(&entry.join(package)));
    let classes = files.filter_map(|file| Some(file.to_str()?.strip_suffix(".class")?.to_owned()));
    let (distance, class) =
        classes.map(|class| (strsim::osa_distance(&wanted, &class.to_lowercase()), class)).min()?;
    (distance <= wanted.len().div_ceil(4)).then(|| package.join(class).to_string_lossy().replace('/', "."))
}
