//! Where the bootstrap loader finds class files: `--patch-module`, the JDK's module image, and
//! `-Xbootclasspath/a`.
//!
//! A package of a named module is looked for in that module alone.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use parking_lot::RwLock;
use runtime::{ClassBytes, package_of, vm};

use crate::Config;
use crate::files::{self, Jar, MAX_CLASS_SIZE, Origin};
use crate::image::Image;

static BOOT_CLASSES: OnceLock<BootClasses> = OnceLock::new();

pub(crate) fn boot_classes() -> &'static BootClasses {
    BOOT_CLASSES
        .get()
        .expect("the class library has been opened")
}

/// Adds a folder or a jar to those that the bootstrap loader searches last.
pub fn append_to_boot_class_path(path: PathBuf) {
    let entry = Box::leak(Box::new(Entry::new(path)));
    boot_classes().appended.write().push(entry);
}

/// One entry of a JDK's image, such as `/java.base/java/lang/Object.class`, without a VM.
pub fn read_from_image(java_home: &Path, name: &str) -> Option<Vec<u8>> {
    let image = Image::open(&java_home.join("lib/modules")).ok()?;
    image.read(image.locate(&[name])?)
}

/// The bytes of a class, and where they came from. A file that cannot be read is an error, not `None`.
type Found<'a> = io::Result<Option<(ClassBytes, &'a str)>>;

#[derive(Debug, thiserror::Error)]
#[error("cannot read the JDK's classes in {}: {cause}\nhelp: install the JDK again", .path.display())]
pub struct BadImage {
    path: PathBuf,
    cause: String,
}

pub(crate) struct BootClasses {
    image: Image,
    /// Each with the name of the module that it patches.
    patches: Vec<(String, Entry)>,
    /// Agents can add to these while the program runs.
    appended: RwLock<Vec<&'static Entry>>,
}

/// A folder or a jar.
pub(crate) struct Entry {
    path: PathBuf,
    source: String,
    jar: OnceLock<Option<Jar>>,
}

impl Entry {
    pub(crate) fn new(path: PathBuf) -> Entry {
        Entry {
            source: path.display().to_string(),
            path,
            jar: OnceLock::new(),
        }
    }

    /// Where a file lies, if this is a jar that has been searched.
    pub(crate) fn origin(&self, file_name: &str) -> Option<Origin> {
        self.jar.get()?.as_ref()?.origin(file_name.as_bytes())
    }

    fn find(&self, name: &str) -> Found<'_> {
        let file_name = format!("{name}.class");
        match self.read(&file_name) {
            Ok(bytes) => Ok(bytes.map(|bytes| (bytes.into(), &*self.source))),
            Err(error) => {
                let message = format!("cannot read {file_name} in {}: {error}", self.source);
                Err(io::Error::new(error.kind(), message))
            }
        }
    }

    pub(crate) fn read(&self, file_name: &str) -> io::Result<Option<Vec<u8>>> {
        // A failure to open the jar is not remembered: the process may only be short of descriptors.
        if self.jar.get().is_none() {
            let mut jar = None;
            if self.path.is_file() {
                // As on HotSpot, a file that is no jar holds no classes.
                jar = Jar::open(File::open(&self.path)?, |name| name.ends_with(b".class")).ok();
            }
            self.jar.get_or_init(|| jar);
        }
        if let Some(Some(jar)) = self.jar.get() {
            return jar.read(file_name.as_bytes(), MAX_CLASS_SIZE);
        }
        let path = self.path.join(file_name.trim_start_matches('/'));
        if !path.is_file() {
            return Ok(None);
        }
        files::read(&path, MAX_CLASS_SIZE).map(Some)
    }
}

fn find_in<'a>(mut entries: impl Iterator<Item = &'a Entry>, name: &str) -> Found<'a> {
    entries
        .find_map(|entry| entry.find(name).transpose())
        .transpose()
}

impl BootClasses {
    /// Opens the places that [`boot_classes`] will search.
    pub(crate) fn open(config: &Config) -> Result<(), BadImage> {
        let path = config.java_home.join("lib/modules");
        let image = Image::open(&path).map_err(|cause| BadImage {
            path,
            cause: cause.to_string(),
        })?;
        let mut patches = Vec::new();
        for patch in (0..).map_while(|index| config.property(&format!("jdk.module.patch.{index}")))
        {
            let mut parts = patch
                .as_bytes()
                .splitn(2, |byte| *byte == b'=')
                .map(OsStr::from_bytes);
            let module = parts.next().unwrap_or_default().to_string_lossy();
            let paths = parts.flat_map(std::env::split_paths);
            patches.extend(paths.map(|path| (module.to_string(), Entry::new(path))));
        }
        BOOT_CLASSES.get_or_init(|| BootClasses {
            image,
            patches,
            appended: RwLock::default(),
        });
        for path in &config.boot_class_path {
            append_to_boot_class_path(path.clone());
        }
        Ok(())
    }

    pub(crate) fn find(&'static self, name: &str) -> Found<'static> {
        let module = vm().boot_loader.module_for(package_of(name));
        let Some(module_name) = &module.name else {
            return self.find_appended(name);
        };
        let patches = self
            .patches
            .iter()
            .filter(|(patched, _)| patched == module_name);
        if let Some(found) = find_in(patches.map(|(_, entry)| entry), name)? {
            return Ok(Some(found));
        }
        let Some(location) = self.image.locate(&["/", module_name, "/", name, ".class"]) else {
            return Ok(None);
        };
        let damaged = || {
            io::Error::new(
                ErrorKind::InvalidData,
                format!("{name} is damaged in the JDK's image"),
            )
        };
        let bytes = self.image.content_or_copy(location).ok_or_else(damaged)?;
        let source = module
            .location
            .get()
            .map_or("jrt:/java.base", String::as_str);
        Ok(Some((bytes, source)))
    }

    pub(crate) fn has_class(&self, module: &str, name: &str) -> bool {
        let path = ["/", module, "/", name, ".class"];
        self.image.locate(&path).is_some()
    }

    pub(crate) fn find_appended(&self, name: &str) -> Found<'static> {
        find_in(self.appended.read().iter().copied(), name)
    }

    pub(crate) fn appended_paths(&self) -> Vec<OsString> {
        let appended = self.appended.read();
        appended.iter().map(|it| it.path.clone().into()).collect()
    }

    /// A file of one of the image's modules.
    pub(crate) fn resource(&'static self, module: &str, name: &str) -> Option<ClassBytes> {
        self.image
            .content(self.image.locate(&["/", module, "/", name])?)
    }

    /// The `module-info.class` of each of the image's modules.
    pub(crate) fn module_declarations(&self) -> Option<Vec<Vec<u8>>> {
        let read = |name| {
            let location = self.image.locate(&["/", name, "/module-info.class"])?;
            self.image.read(location)
        };
        self.image.module_names()?.into_iter().map(read).collect()
    }

    /// Whether any module of the image has this package, which is in internal form.
    pub(crate) fn has_package(&'static self, package: &str) -> bool {
        let name = ["/packages/", &package.replace('/', ".")];
        !package.is_empty() && self.image.locate(&name).is_some()
    }

    /// The whole mapped image.
    pub(crate) fn image(&self) -> &[u8] {
        self.image.bytes()
    }
}
