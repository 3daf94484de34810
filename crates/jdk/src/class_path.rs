//! A short way for the built-in class loaders to define the second and later classes of a package.
//!
//! The first class that a package takes from some place goes through the JDK's own code, which opens
//! the place, defines the package, checks its seal and makes a protection domain. For the others that
//! code would come to the same results, so the VM reads them itself and reuses the domain. It leaves
//! all that is in doubt to the JDK: signed jars, versioned entries, and files that it cannot read.

use std::fs::File;
use std::io::ErrorKind;
use std::os::fd::FromRawFd;
use std::path::PathBuf;
use std::sync::LazyLock;

use parking_lot::Mutex;
use runtime::{Class, ClassBytes, Definition, Loader, Object, Thread, Throws};
use runtime::{field, method, package_of};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::boot_classes::boot_classes;
use crate::files::{self, Jar, MAX_CLASS_SIZE};
use crate::{class_finder, config};

const APPLICATION_LOADER: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";
const JAR_LOADER: &str = "jdk/internal/loader/URLClassPath$JarLoader";
const FOLDER_LOADER: &str = "jdk/internal/loader/URLClassPath$FileLoader";

/// The entries of the class path that the JDK has opened, in its order, up to the first in doubt.
static ENTRIES: Mutex<Vec<Option<&'static Entry>>> = Mutex::new(Vec::new());

/// For each location and package, the class that was left to the JDK.
static FIRST_CLASSES: LazyLock<Mutex<FxHashMap<(&str, String), String>>> =
    LazyLock::new(Mutex::default);

/// Asked for every class, so worked out once.
static HAS_UNUSUAL_PLACES: LazyLock<bool> = LazyLock::new(|| config().has_unusual_places());

struct Entry {
    location: String,
    content: Content,
}

enum Content {
    Folder(PathBuf),
    /// With the names that have an entry under `META-INF/versions`.
    Jar {
        jar: Jar,
        is_signed: bool,
        versioned: FxHashSet<Box<[u8]>>,
    },
}

/// See [`runtime::Library::built_in_class`].
pub(crate) fn load(
    cx: &mut Thread,
    loader: &'static Loader,
    name: &str,
) -> Throws<Option<&'static Class>> {
    let Some((bytes, source)) = find(cx, loader, name) else {
        return Ok(None);
    };
    let Some(first) = first_class(loader, source, name) else {
        return Ok(None);
    };
    let protection_domain = cx.read(
        first.mirror(cx),
        field!("java/lang/Class", "protectionDomain"),
    );
    // Java code may be loading the same class in another thread.
    let arguments = [
        loader.handle(cx).into(),
        cx.new_string(&name.replace('/', "."))?.into(),
    ];
    let lock = method!(
        "java/lang/ClassLoader",
        "getClassLoadingLock",
        "(Ljava/lang/String;)Ljava/lang/Object;"
    )
    .call(cx, &arguments)?;
    let how = Definition {
        name: Some(name),
        source,
        protection_domain,
        ..Definition::default()
    };
    let define = |cx: &mut Thread| {
        loader
            .find(name)
            .map_or_else(|| loader.define_class(cx, bytes, how), Ok)
    };
    cx.synchronized(lock.reference().expect("a lock"), define)
        .map(Some)
}

/// The class of the same package and source that the JDK has defined. If none, this one will be it.
fn first_class(loader: &Loader, source: &'static str, name: &str) -> Option<&'static Class> {
    let mut first_classes = FIRST_CLASSES.lock();
    let first = first_classes
        .entry((source, package_of(name).into()))
        .or_default();
    loader.find(first).or_else(|| {
        name.clone_into(first);
        None
    })
}

/// The bytes that `loader` would find, and their location.
fn find(
    cx: &mut Thread,
    loader: &'static Loader,
    name: &str,
) -> Option<(ClassBytes, &'static str)> {
    if *HAS_UNUSUAL_PLACES || !name.is_ascii() || name.starts_with('/') || name.contains('.') {
        return None;
    }
    let (package, file_name) = (package_of(name), [name, ".class"].concat());
    if let Some(module) = loader.module_of(package) {
        let location = module
            .location
            .get()
            .filter(|location| location.starts_with("jrt:"))?;
        return Some((
            boot_classes().resource(module.name.as_ref()?, &file_name)?,
            location,
        ));
    }
    // The bootstrap loader is asked first, and an agent may have given it more classes.
    let is_appended = !matches!(boot_classes().find_appended(name), Ok(None));
    if boot_classes().has_package(package) || is_appended {
        return None;
    }
    for index in 0.. {
        let entry = entry_at(cx.object_in(loader.object?)?, index)?;
        // A slow disk must not hold up a collection.
        if let Some(bytes) = cx.in_safe_region(|| entry.read(loader, name, &file_name))? {
            return Some((bytes.into(), &entry.location));
        }
    }
    None
}

fn entry_at(loader: Object<'_>, index: usize) -> Option<&'static Entry> {
    if loader.class().name != APPLICATION_LOADER {
        return None;
    }
    let mut entries = ENTRIES.lock();
    if index == entries.len() {
        let list = loader
            .reference(field!("jdk/internal/loader/BuiltinClassLoader", "ucp"))?
            .reference(field!("jdk/internal/loader/URLClassPath", "loaders"))?;
        let opened = list.reference(field!("java/util/ArrayList", "elementData"))?;
        if index >= opened.length() {
            return None;
        }
        let next = opened.element(index)?;
        entries.push(Entry::of(next).map(|entry| &*Box::leak(Box::new(entry))));
    }
    entries[index]
}

impl Entry {
    /// The counterpart of a `URLClassPath.Loader`.
    fn of(loader: Object<'_>) -> Option<Entry> {
        let url = |url: Object<'_>| {
            Some(format!(
                "file:{}",
                url.reference(field!("java/net/URL", "file"))?.to_name()
            ))
        };
        match loader.class().name {
            FOLDER_LOADER => {
                let path = loader
                    .reference(field!(FOLDER_LOADER, "dir"))?
                    .reference(field!("java/io/File", "path"))?;
                let content =
                    Content::Folder(Some(path.to_name()).filter(|path| path.is_ascii())?.into());
                let base =
                    loader.reference(field!("jdk/internal/loader/URLClassPath$Loader", "base"))?;
                Some(Entry {
                    location: url(base)?,
                    content,
                })
            }
            JAR_LOADER => {
                let content = Content::of_jar(loader.reference(field!(JAR_LOADER, "jar"))?)?;
                Some(Entry {
                    location: url(loader.reference(field!(JAR_LOADER, "csu"))?)?,
                    content,
                })
            }
            _ => None,
        }
    }

    /// `Some(None)` if the entry surely lacks the file, and `None` if in doubt.
    fn read(&self, loader: &Loader, name: &str, file_name: &str) -> Option<Option<Vec<u8>>> {
        match &self.content {
            Content::Folder(folder) => match files::read(&folder.join(file_name), MAX_CLASS_SIZE) {
                Ok(bytes) => Some(Some(bytes)),
                Err(error) => (error.kind() == ErrorKind::NotFound).then_some(None),
            },
            Content::Jar { versioned, .. } if versioned.contains(file_name.as_bytes()) => None,
            Content::Jar { jar, is_signed, .. } => match jar.origin(file_name.as_bytes()) {
                None => Some(None),
                Some(_) if *is_signed => None,
                Some(origin) => match class_finder::read_already(loader, name, origin) {
                    Some(bytes) => Some(Some(bytes.to_vec())),
                    None => jar.read(file_name.as_bytes(), MAX_CLASS_SIZE).ok(),
                },
            },
        }
    }
}

impl Content {
    /// Reads the very file that a `JarFile` has open, since another may have its name by now.
    fn of_jar(jar_file: Object<'_>) -> Option<Content> {
        let descriptor = jar_file
            .reference(field!("java/util/zip/ZipFile", "res"))?
            .reference(field!("java/util/zip/ZipFile$CleanableResource", "zsrc"))?
            .reference(field!("java/util/zip/ZipFile$Source", "zfile"))?
            .reference(field!("java/io/RandomAccessFile", "fd"))?
            .get(field!("java/io/FileDescriptor", "fd", i32));
        if descriptor < 0 {
            return None;
        }
        // SAFETY: the application loader never closes its jars, and this `File` is never dropped.
        let file: &File = Box::leak(Box::new(unsafe { File::from_raw_fd(descriptor) }));
        let is_meta = |name: &[u8]| {
            name.get(..9)
                .is_some_and(|start| start.eq_ignore_ascii_case(b"META-INF/"))
        };

        let jar = Jar::open(file, |name| name.ends_with(b".class") || is_meta(name)).ok()?;
        let (mut is_signed, mut versioned) = (false, FxHashSet::default());
        for name in jar.names().filter(|name| is_meta(name)) {
            match name.to_ascii_uppercase() {
                // JDK 17 follows an index to other jars.
                upper if upper == b"META-INF/INDEX.LIST" => return None,
                upper if upper.ends_with(b".SF") => is_signed = true,
                _ => versioned.extend(name.splitn(4, |byte| *byte == b'/').nth(3).map(Box::from)),
            }
        }
        Some(Content::Jar {
            jar,
            is_signed,
            versioned,
        })
    }
}
