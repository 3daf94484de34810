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

/// Reads one of the JDK's source files, given as `java/util/List.java`.
pub type ReadLibrary = Box<dyn Fn(&str, u64) -> Option<Vec<u8>> + Send + Sync>;

static LIBRARY: OnceLock<ReadLibrary> = OnceLock::new();

/// A file's lines, safe to print.
pub type Source = Arc<[String]>;

pub fn search_in(places: Vec<PathBuf>, library: ReadLibrary) {
    LIBRARY.get_or_init(|| library);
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
        let places = PLACES.get()?;
        let is_own = program::is_own(class);
        let mut paths = Vec::new();
        if is_own {
            paths.extend(places.iter().filter(|place| place.ends_with(name)).cloned());
        }
        for place in places {
            paths.extend(NEARBY.map(|folder| place.join(folder).join(&relative)));
        }
        if is_own {
            paths.extend(places.iter().map(|place| place.join(name)));
        }
        let mut content = paths.iter().find_map(|path| read(path));
        if content.is_none() && !is_own {
            content = LIBRARY.get()?(relative.to_str()?, LARGEST_FILE);
        }
        Some(lines_of(&content?))
    };
    FOUND
        .lock()
        .entry(relative.clone())
        .or_insert_with(find)
        .clone()
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let file = fs::metadata(path).ok()?;
    if !file.is_file() || file.len() > LARGEST_FILE {
        return None;
    }
    fs::read(path).ok()
}

fn lines_of(content: &[u8]) -> Source {
    let printable = |line: &str| {
        line.replace('\t', "    ")
            .split('\\')
            .map(escaped)
            .collect::<Vec<_>>()
            .join("\\")
    };
    String::from_utf8_lossy(content)
        .lines()
        .map(printable)
        .collect()
}
