//! Finding a class's source file.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use classfile::dump::escaped;
use parking_lot::Mutex;
use runtime::Class;
use rustc_hash::FxHashMap;

use crate::program;

const LARGEST_FILE: u64 = 8 << 20;
/// Where sources usually lie, seen from a folder of classes or from a project's top folder.
const NEARBY: [&str; 6] = [
    "",
    "src",
    "src/main/java",
    "../src",
    "../../src/main/java",
    "../../src/test/java",
];

static PLACES: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// A file's lines, safe to print.
pub type Source = Arc<[String]>;

pub fn search_in(places: Vec<PathBuf>) {
    PLACES.get_or_init(|| places);
}

pub fn of(class: &Class) -> Option<Source> {
    static FOUND: LazyLock<Mutex<FxHashMap<PathBuf, Option<Source>>>> =
        LazyLock::new(Mutex::default);
    // A class file must not be able to name just any file on the machine.
    let name = class
        .file()
        .source_file()
        .filter(|name| !name.contains('/') && !name.starts_with('.'))?;
    let relative = Path::new(class.package()).join(name);
    let is_source = ["java", "kt", "scala", "groovy", "clj", "j"]
        .iter()
        .any(|end| relative.extension() == Some(end.as_ref()));
    if !is_source || !relative.is_relative() {
        return None;
    }
    let find = || {
        let places = PLACES.get()?.iter();
        let given = places
            .clone()
            .filter(|place| place.ends_with(name))
            .cloned();
        let nearby = places
            .clone()
            .flat_map(|place| NEARBY.map(|folder| place.join(folder).join(&relative)));
        let flat = places
            .filter(|_| program::is_own(class))
            .map(|place| place.join(name));
        given.chain(nearby).chain(flat).find_map(|path| read(&path))
    };
    FOUND
        .lock()
        .entry(relative.clone())
        .or_insert_with(find)
        .clone()
}

fn read(path: &Path) -> Option<Source> {
    fs::metadata(path)
        .ok()
        .filter(|file| file.is_file() && file.len() <= LARGEST_FILE)?;
    let printable = |line: &str| {
        line.replace('\t', "    ")
            .split('\\')
            .map(escaped)
            .collect::<Vec<_>>()
            .join("\\")
    };
    Some(
        String::from_utf8_lossy(&fs::read(path).ok()?)
            .lines()
            .map(printable)
            .collect(),
    )
}
