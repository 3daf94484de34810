//! Explains why a main class will not be found, where that is certain without booting the JDK.

use std::collections::HashSet;
use std::env;
use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::jar::Search;
use super::manifest::Manifest;
use super::{class_file, jar, names_in};
use crate::java_home::Jdk;
use crate::options::Options;

pub fn check(options: &Options, jdk: &Jdk, given: &OsStr, class_path: &OsStr) -> Result<()> {
    let name = given.to_string_lossy().replace('/', ".");
    ensure!(
        !name.starts_with('.'),
        "{} is a path, not a class's name\nhelp: give a name such as app.Main, or a path that ends in .class or .java",
        given.display()
    );
    let entries: Vec<PathBuf> = env::split_paths(class_path).collect();
    if !is_missing(options, jdk, &name, &entries)? {
        return Ok(());
    }
    check_readable(&place_of(&name), &entries)?;
    let advice = advice(given.as_ref(), &place_of(&name), &entries);
    bail!(
        "cannot find the class {name} on the class path `{}`\nhelp: {advice}",
        class_path.display()
    )
}

/// The same for a name that may also be `Class.method`.
pub fn check_class_or_method(options: &Options, jdk: &Jdk, class_path: &OsStr) -> Result<()> {
    let as_class = check(options, jdk, &options.main, class_path);
    let name = options.main.to_string_lossy();
    let (Err(_), Some((class, last))) = (&as_class, name.rsplit_once('.')) else {
        return as_class;
    };
    match check(options, jdk, class.as_ref(), class_path) {
        // Neither is there, so Java's conventions tell which was meant.
        Err(_) if last.starts_with(char::is_uppercase) || class.is_empty() => as_class,
        as_method => as_method,
    }
}

/// The same for the class that a jar's manifest names.
pub fn check_jar(options: &Options, jdk: &Jdk, jar: &Path) -> Result<()> {
    let manifest = Manifest::open(jar)?;
    let Some(name) = manifest.attribute("Main-Class") else {
        manifest.check_line("Main-Class", jar)?;
        bail!(
            "{0} has no Main-Class in its manifest\n\
             help: name the class yourself, as in `minijvm -cp {0} CLASS`, or build the jar with `jar --main-class`",
            jar.display()
        )
    };
    let (name, entries) = (name.replace('/', "."), [jar.to_owned()]);
    if !is_missing(options, jdk, &name, &entries)? {
        return Ok(());
    }
    manifest.check_line("Class-Path", jar)?;
    let place = place_of(name.trim_end_matches(".class").trim_end_matches(".java"));
    let advice = similar_class(&place, &entries).map_or_else(
        || format!("add {} to the jar, or correct Main-Class", place.display()),
        |similar| format!("did you mean `Main-Class: {similar}`?"),
    );
    bail!(
        "cannot find the class {name}, which is the Main-Class of {}\nhelp: {advice}",
        jar.display()
    )
}

fn place_of(name: &str) -> PathBuf {
    format!("{}.class", name.replace('.', "/")).into()
}

/// False when in doubt. A file in the class's place that holds another class is an error.
fn is_missing(options: &Options, jdk: &Jdk, name: &str, entries: &[PathBuf]) -> Result<bool> {
    if options.library.has_unusual_places()
        || !options.agents.is_empty()
        || options
            .library
            .has_property(&["jdk.module.path", "java.system.class.loader"])
    {
        return Ok(false);
    }
    let place = place_of(name);
    let (mut pending, mut seen): (Vec<_>, _) =
        (entries.iter().rev().cloned().collect(), HashSet::new());
    while let Some(entry) = pending.pop() {
        let file = entry.join(&place);
        if file.is_file() {
            let (root, held) = class_file::locate(&file, jdk)?;
            ensure!(
                held == name,
                "{} holds the class {held}, not {name}\nhelp: run `minijvm -cp {} {held}`",
                file.display(),
                root.display()
            );
            return Ok(false);
        }
        if entry.is_file() && seen.insert(entry.canonicalize()?) {
            match jar::search(&entry, &place) {
                Some(Search::Lacking(more)) => pending.extend(more.into_iter().rev()),
                Some(Search::Found(major)) => {
                    return class_file::check_version(name, major, jdk).map(|()| false);
                }
                None => return Ok(false),
            }
        }
    }
    // The JDK's image may hold it, and after `jlink` that includes the application's own modules.
    let package = name
        .rsplit_once('.')
        .map(|(package, _)| format!("/packages/{package}"));
    Ok(package.is_none_or(|package| jdk::read_from_image(&jdk.home, &package).is_none()))
}

/// The JDK passes over a folder that it cannot read, which must not look like a missing class.
fn check_readable(place: &Path, entries: &[PathBuf]) -> Result<()> {
    for file in entries.iter().map(|entry| entry.join(place)) {
        match file.metadata() {
            Err(error)
                if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                bail!(
                    "cannot read {}: {error}\nhelp: check the permissions and links of its folders",
                    file.display()
                )
            }
            _ => {}
        }
    }
    Ok(())
}

fn advice(typed: &Path, place: &Path, entries: &[PathBuf]) -> String {
    if typed
        .extension()
        .is_some_and(|extension| extension == "jar")
    {
        return format!("to run a jar, write `minijvm -jar {}`", typed.display());
    }
    let as_file = typed.with_added_extension("class");
    if as_file.is_file() {
        return format!("run it by its file, with `minijvm {}`", as_file.display());
    }
    if let Some(source) = entries
        .iter()
        .map(|entry| entry.join(place).with_extension("java"))
        .find(|file| file.is_file())
    {
        return format!(
            "compile it with javac first, or run `minijvm {}`",
            source.display()
        );
    }
    if let Some(similar) = similar_class(place, entries) {
        return format!("did you mean {similar}?");
    }
    match entries
        .iter()
        .find(|entry| !Path::new(".").join(entry).exists())
    {
        Some(entry) => format!("{} does not exist; correct the class path", entry.display()),
        None => format!(
            "give the class's full name, and with -cp the folder or jar that holds {}",
            place.display()
        ),
    }
}

/// The class whose simple name is nearest: in the same package of a folder, or anywhere in a jar.
fn similar_class(place: &Path, entries: &[PathBuf]) -> Option<String> {
    let (package, wanted) = (place.parent()?, place.file_stem()?.to_str()?.to_lowercase());
    let in_folders = entries
        .iter()
        .flat_map(|entry| names_in(&entry.join(package)));
    let in_jars = entries
        .iter()
        .filter(|entry| entry.is_file())
        .flat_map(|entry| jar::class_files(entry));
    let rank = |file: PathBuf| {
        let simple = file
            .file_name()?
            .to_str()?
            .strip_suffix(".class")?
            .to_lowercase();
        Some((
            strsim::osa_distance(&wanted, &simple),
            file.parent() != Some(package),
            file,
        ))
    };
    let (distance, _, file) = in_folders
        .map(|name| package.join(name))
        .chain(in_jars)
        .filter_map(rank)
        .min()?;
    (distance <= wanted.len().div_ceil(4))
        .then(|| file.with_extension("").to_string_lossy().replace('/', "."))
}
