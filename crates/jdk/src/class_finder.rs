//! Foresees which built-in loader will define a class, and from which bytes, without running Java code.
//!
//! Its answers are guesses. It knows nothing of the module path, of a manifest's `Class-Path`, of
//! versioned entries or of a file that is about to change.

use std::env;

use runtime::{ClassBytes, Loader, Thread, Throws, class, package_of, vm};

use crate::boot_classes::{Entry, boot_classes, find_in};
use crate::boot_layer::static_object;
use crate::config;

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
        match loader.module_of(package_of(name)) {
            Some(module) => {
                boot_classes().resource(module.name.as_ref()?, &[name, ".class"].concat())
            }
            None => Some(find_in(self.class_path.iter(), name).ok()??.0),
        }
    }
}
