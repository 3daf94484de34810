//! Run-time modules (JVMS 5.3.6): which packages belong to which, what reads and what is exported.
//!
//! Until the class library defines `java.base`, every class of the bootstrap loader belongs to it.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, fence};
use std::sync::{LazyLock, OnceLock};

use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::known::Record;
use crate::{Class, KnownField, Loader, Object, Root, Thread, field, vm};

static RECORD: KnownField<Record<Module>> = KnownField::new("java/lang/Module", "vmModule");

pub struct Module {
    /// `None` for a loader's unnamed module.
    pub name: Option<String>,
    pub version: OnceLock<String>,
    pub location: OnceLock<String>,
    /// Never reused, as an address might be after unloading.
    id: u64,
    is_open: bool,
    object: OnceLock<&'static Root>,
    /// The ids of the modules that this one reads; [`ALL_UNNAMED`] among them.
    reads: RwLock<FxHashSet<u64>>,
}

const ALL: u64 = u64::MAX;
const ALL_UNNAMED: u64 = u64::MAX - 1;

/// To whom a package is exported.
#[derive(Clone, Copy)]
pub enum Export {
    To(&'static Module),
    ToAllUnnamed,
    ToAll,
}

pub(crate) struct Package {
    module: &'static Module,
    /// Module ids, [`ALL`] and [`ALL_UNNAMED`].
    exported_to: smallvec::SmallVec<[u64; 2]>,
}

/// A loader's packages that belong to named modules, by internal name.
pub(crate) type Packages = FxHashMap<Box<str>, Package>;

static JAVA_BASE: LazyLock<Module> = LazyLock::new(|| Module::new(Some("java.base".into()), false));

impl Module {
    fn new(name: Option<String>, is_open: bool) -> Module {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let (id, (version, location, object, reads)) =
            (NEXT_ID.fetch_add(1, Relaxed), Default::default());
        Module {
            name,
            version,
            location,
            id,
            is_open,
            object,
            reads,
        }
    }

    pub(crate) fn unnamed() -> Module {
        Module::new(None, true)
    }

    pub fn java_base() -> &'static Module {
        &JAVA_BASE
    }

    /// Defines the named module that `object` stands for, or says which package is already taken.
    pub fn define(
        cx: &Thread,
        object: Object<'_>,
        name: String,
        is_open: bool,
        packages: Vec<String>,
    ) -> Result<&'static Module, String> {
        let loader = Module::loader_of(object);
        let mut known = loader.packages.write();
        if let Some(taken) = packages
            .iter()
            .find(|package| known.contains_key(package.as_str()))
        {
            return Err(taken.clone());
        }
        let is_base = loader.is_boot() && name == "java.base";
        let module = if is_base {
            Module::java_base()
        } else {
            loader.arena.own(Module::new(Some(name), is_open), 0)
        };
        known.extend(packages.into_iter().map(|name| {
            (
                name.into(),
                Package {
                    module,
                    exported_to: Default::default(),
                },
            )
        }));
        drop(known);
        object.set_record(&RECORD, module);
        module.set_object(cx, loader, object);
        Ok(module)
    }

    /// Gives the module its `java.lang.Module`, and that to the mirrors of classes already loaded.
    pub fn set_object(&'static self, cx: &Thread, loader: &'static Loader, object: Object<'_>) {
        self.object.get_or_init(|| loader.arena.root(Some(object)));
        if std::ptr::eq(self, Module::java_base()) || self.name.is_none() {
            // A class that has no mirror yet will find the object itself.
            fence(SeqCst);
            for class in vm()
                .classes(cx)
                .into_iter()
                .filter(|class| std::ptr::eq(class.module, self))
            {
                if let Some(mirror) = cx.object_in(class.mirror_root()) {
                    mirror.set_reference(field!("java/lang/Class", "module"), Some(object));
                }
            }
        }
    }

    /// The loader of a `java.lang.Module`.
    pub fn loader_of(object: Object<'_>) -> &'static Loader {
        Loader::of(object.reference(field!("java/lang/Module", "loader")))
    }

    /// The module that a `java.lang.Module` stands for.
    pub fn of(object: Object<'_>) -> &'static Module {
        object
            .record(&RECORD)
            .unwrap_or_else(|| &Module::loader_of(object).unnamed_module)
    }

    /// The `java.lang.Module` of this module of `loader`; `None` early in boot.
    pub fn object<'a>(&self, cx: &'a Thread, loader: &Loader) -> Option<Object<'a>> {
        match self.object.get() {
            Some(root) => cx.object_in(root),
            None => cx
                .object_in(loader.object?)?
                .reference(field!("java/lang/ClassLoader", "unnamedModule")),
        }
    }

    /// Makes this module read `other`, or all unnamed modules.
    pub fn add_reads(&self, other: Option<&Module>) {
        self.reads
            .write()
            .insert(other.map_or(ALL_UNNAMED, |other| other.id));
    }

    pub fn reads(&self, other: &Module) -> bool {
        self.name.is_none()
            || self.id == other.id
            || other.id == JAVA_BASE.id
            || other.is_among(|id| self.reads.read().contains(&id))
    }

    fn is_among(&self, contains: impl Fn(u64) -> bool) -> bool {
        contains(ALL) || contains(self.id) || self.name.is_none() && contains(ALL_UNNAMED)
    }

    /// Whether the package of `class` is exported to this module.
    pub(crate) fn is_exported(&self, class: &Class) -> bool {
        class.module.is_open
            || class
                .loader
                .packages
                .read()
                .get(class.package())
                .is_none_or(|package| self.is_among(|id| package.exported_to.contains(&id)))
    }
}

/// `module java.base`, or `unnamed module`.
impl std::fmt::Display for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.name {
            Some(name) => write!(f, "module {name}"),
            None => f.write_str("unnamed module"),
        }
    }
}

impl Loader {
    /// The named module that holds `package`, in internal form.
    pub fn module_of(&self, package: &str) -> Option<&'static Module> {
        self.packages
            .read()
            .get(package)
            .map(|package| package.module)
    }

    /// The module to which a class in `package` would belong.
    pub fn module_for(&'static self, package: &str) -> &'static Module {
        let is_early = self.is_boot() && JAVA_BASE.object.get().is_none();
        self.module_of(package).unwrap_or(if is_early {
            Module::java_base()
        } else {
            &self.unnamed_module
        })
    }

    /// Exports a package of one of this loader's named modules; false if there is no such package.
    pub fn export(&self, package: &str, to: Export) -> bool {
        let id = match to {
            Export::To(module) => module.id,
            Export::ToAllUnnamed => ALL_UNNAMED,
            Export::ToAll => ALL,
        };
        self.packages
            .write()
            .get_mut(package)
            .map(|package| package.exported_to.push(id))
            .is_some()
    }
}

impl Class {
    /// As error messages say where a class is: `module java.base of loader 'bootstrap'`.
    pub fn location(&self, cx: &Thread) -> String {
        format!("{} of loader {}", self.module, self.loader.describe(cx))
    }

    /// `A and B are in …`, or `A is in …; B is in …`.
    pub fn location_beside(&self, cx: &Thread, other: &Class) -> String {
        match std::ptr::eq(self.module, other.module) {
            true => format!("{self} and {other} are in {}", self.location(cx)),
            false => format!(
                "{self} is in {}; {other} is in {}",
                self.location(cx),
                other.location(cx)
            ),
        }
    }
}
