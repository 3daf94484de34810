//! Foresees which built-in loader will define a class, and from which bytes, without running Java code.
//!
//! Its answers are guesses. It knows nothing of the module path, of a manifest's `Class-Path`, of
//! versioned entries or of a file that is about to change.

use std::env;
use std::sync::LazyLock;

use parking_lot::Mutex;
use runtime::{ClassBytes, Loader, Thread, Throws, class, package_of, vm};
use rustc_hash::FxHashMap;

use crate::boot_classes::{Entry, boot_classes};
use crate::boot_layer::static_object;
use crate::config;
use crate::files::Origin;

/// The classes that have been read from the class path, each at most once, and from where in a jar.
static ORIGINS: LazyLock<Mutex<FxHashMap<Box<str>, Option<Origin>>>> =
    LazyLock::new(Mutex::default);

/// The platform and application loaders.
#[derive(Clone, Copy)]
pub struct BuiltInLoaders {
    platform: &'static Loader,
    application: &'static Loader,
}

impl BuiltInLoaders {
    /// The class library must have booted.
    pub fn get(cx: &mut Thread) -> Throws<BuiltInLoaders> {
        let mut named = |field| {
            let object = static_object(cx, class!("jdk/internal/loader/ClassLoaders"), field)?;
            Ok(Loader::of(Some(cx.get(object))))
        };
        Ok(BuiltInLoaders {
            platform: named("PLATFORM_LOADER")?,
            application: named("APP_LOADER")?,
        })
    }
}

/// Whether the bootstrap loader can load the class before the module system has booted.
pub fn is_in_java_base(name: &str) -> bool {
    boot_classes().has_class("java.base", name)
}

pub struct ClassFinder {
    loaders: BuiltInLoaders,
    /// Never dropped, since to close a jar would release any lock that the program has on it.
    class_path: &'static [Entry],
}

impl ClassFinder {
    pub fn new(loaders: BuiltInLoaders) -> ClassFinder {
        let class_path = config().property("java.class.path").unwrap_or_default();
        let entries: Vec<_> = env::split_paths(class_path).map(Entry::new).collect();
        ClassFinder {
            loaders,
            class_path: entries.leak(),
        }
    }

    pub fn loader_of(&self, name: &str) -> &'static Loader {
        [vm().boot_loader, self.loaders.platform]
            .into_iter()
            .find(|loader| loader.module_of(package_of(name)).is_some())
            .unwrap_or(self.loaders.application)
    }

    pub fn read(&self, loader: &Loader, name: &str) -> Option<ClassBytes> {
        let file_name = [name, ".class"].concat();
        if let Some(module) = loader.module_of(package_of(name)) {
            return boot_classes().resource(module.name.as_ref()?, &file_name);
        }
        for entry in self.class_path {
            if let Some(bytes) = entry.read(&file_name).ok()? {
                let mut origins = ORIGINS.lock();
                if origins.contains_key(name) {
                    return None;
                }
                origins.insert(name.into(), entry.origin(&file_name));
                return Some(bytes.into());
            }
        }
        None
    }
}

/// The bytes of the class's draft, if those came from `origin`. That saves inflating them again.
pub(crate) fn read_already(loader: &Loader, name: &str, origin: Origin) -> Option<&'static [u8]> {
    let bytes = loader.drafted_bytes(name)?;
    (*ORIGINS.lock().get(name)? == Some(origin)).then_some(bytes)
}
