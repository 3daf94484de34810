//! Where the bootstrap loader finds class files: `--patch-module`, the JDK's module image, and
//! `-Xbootclasspath/a`.
//!
//! A package of a named module is looked for in that module alone. The image is mapped, and its
//! classes are never copied.

use std::ffi::OsStr;
use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use runtime::{ClassBytes, package_of, vm};

use crate::files::{self, Jar, MAX_CLASS_SIZE};
use crate::image::Image;
use crate::{Config, report};

static BOOT_CLASSES: OnceLock<BootClasses> = OnceLock::new();

pub(crate) fn boot_classes() -> &'static BootClasses {
    BOOT_CLASSES
        .get()
        .expect("the class library has been opened")
}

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
    appended: Vec<Entry>,
}

/// A folder or a jar.
struct Entry {
    path: PathBuf,
    source: String,
    jar: OnceLock<Option<Jar>>,
}

impl Entry {
    fn new(path: PathBuf) -> Entry {
        Entry {
            source: path.display().to_string(),
            path,
            jar: OnceLock::new(),
        }
    }

    fn find(&self, name: &str) -> Option<(ClassBytes, &str)> {
        let file_name = format!("{name}.class");
        let open = || {
            Jar::open(File::open(&self.path).ok()?, |name| {
                name.ends_with(b".class")
            })
            .ok()
        };
        let read = match self.jar.get_or_init(|| self.path.is_file().then(open)?) {
            Some(jar) => jar.read(file_name.as_bytes(), MAX_CLASS_SIZE).transpose()?,
            None => files::read(
                &self.path.join(file_name.trim_start_matches('/')),
                MAX_CLASS_SIZE,
            ),
        };
        let bytes = read.inspect_err(|error| {
            if matches!(
                error.kind(),
                ErrorKind::FileTooLarge | ErrorKind::InvalidData
            ) {
                report(format_args!(
                    "warning: cannot read {file_name} in {}: {error}",
                    self.source
                ));
            }
        });
        Some((bytes.ok()?.into(), &self.source))
    }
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
        let appended = config
            .boot_class_path
            .iter()
            .cloned()
            .map(Entry::new)
            .collect();
        BOOT_CLASSES.get_or_init(|| BootClasses {
            image,
            patches,
            appended,
        });
        Ok(())
    }

    /// The bytes of a class, and where they came from.
    pub(crate) fn find(&'static self, name: &str) -> Option<(ClassBytes, &'static str)> {
        let module = vm().boot_loader.module_for(package_of(name));
        let Some(module_name) = &module.name else {
            return self.appended.iter().find_map(|entry| entry.find(name));
        };
        let mut patches = self
            .patches
            .iter()
            .filter(|(patched, _)| patched == module_name);
        patches.find_map(|(_, entry)| entry.find(name)).or_else(|| {
            let bytes = self.resource(module_name, &[name, ".class"].concat())?;
            Some((
                bytes,
                module
                    .location
                    .get()
                    .map_or("jrt:/java.base", String::as_str),
            ))
        })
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
