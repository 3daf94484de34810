//! Where the bootstrap loader finds class files: `--patch-module`, the JDK's module image, and
//! `-Xbootclasspath/a`.
//!
//! A package of a named module is looked for in that module alone. The image is mapped, and its
//! classes are never copied.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use jimage_rs::JImage;
use runtime::{ClassBytes, Module, vm};

use crate::jar::Jar;
use crate::{Config, os};

pub(crate) const MAX_CLASS_SIZE: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("cannot read the JDK's classes in {}: {cause}\nhelp: install the JDK again", .path.display())]
pub struct BadImage {
    path: PathBuf,
    cause: String,
}

pub(crate) struct BootClasses {
    image: JImage,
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
        Entry { source: path.display().to_string(), path, jar: OnceLock::new() }
    }

    fn find(&self, name: &str) -> Option<(ClassBytes, &str)> {
        let file_name = format!("{name}.class");
        let open = || Jar::open(File::open(&self.path).ok()?, |name| name.ends_with(b".class")).ok();
        let bytes = match self.jar.get_or_init(|| self.path.is_file().then(open)?) {
            Some(jar) => jar
                .read(file_name.as_bytes(), MAX_CLASS_SIZE)
                .inspect_err(|error| os::report(format_args!("warning: in {}: {error}", self.source)))
                .ok()?,
            None => fs::read(self.path.join(file_name.trim_start_matches('/'))).ok(),
        };
        Some((bytes?.into(), &self.source))
    }
}

impl BootClasses {
    pub(crate) fn open(config: &Config) -> Result<BootClasses, BadImage> {
        let path = config.java_home.join("lib/modules");
        let image = JImage::open(&path).map_err(|cause| BadImage { path, cause: cause.to_string() })?;
        let mut patches = Vec::new();
        for (_, patch) in
            config.properties.iter().filter(|(key, _)| key.as_bytes().starts_with(b"jdk.module.patch."))
        {
            let mut parts = patch.as_bytes().splitn(2, |byte| *byte == b'=').map(OsStr::from_bytes);
            let module = parts.next().unwrap_or_default().to_string_lossy();
            patches.extend(
                parts.flat_map(std::env::split_paths).map(|path| (module.to_string(), Entry::new(path))),
            );
        }
        Ok(BootClasses {
            image,
            patches,
            appended: config.boot_class_path.iter().cloned().map(Entry::new).collect(),
        })
    }

    /// The bytes of a class, and where they came from.
    pub(crate) fn find(&'static self, name: &str) -> Option<(ClassBytes, &'static str)> {
        let module = vm().boot_loader.module_for(name.rsplit_once('/').map_or("", |(package, _)| package));
        match &module.name {
            Some(module_name) => self.find_in(module, module_name, name),
            None => self.appended.iter().find_map(|entry| entry.find(name)),
        }
    }

    fn find_in(
        &'static self,
        module: &'static Module,
        module_name: &str,
        name: &str,
    ) -> Option<(ClassBytes, &'static str)> {
        let mut patches = self.patches.iter().filter(|(patched, _)| patched == module_name);
        patches.find_map(|(_, entry)| entry.find(name)).or_else(|| {
            let bytes = self.resource(module_name, &[name, ".class"].concat())?;
            Some((bytes, module.location.get().map_or("jrt:/java.base", String::as_str)))
        })
    }

    /// A file of one of the image's modules.
    pub(crate) fn resource(&'static self, module: &str, name: &str) -> Option<ClassBytes> {
        self.image.find_resource(&["/", module, "/", name].concat()).ok()?
    }

    /// Whether any module of the image has this package, which is in internal form.
    pub(crate) fn has_package(&'static self, package: &str) -> bool {
        self.resource("packages", &package.replace('/', ".")).is_some()
    }

    /// The whole mapped image.
    pub(crate) fn image(&self) -> &[u8] {
        self.image.raw().as_slice()
    }
}
