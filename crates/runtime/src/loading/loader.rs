//! Class loaders: each one's namespace, and loading by name (JVMS 5.3).
//!
//! Invariant: once a loader has given a class for a name, it always gives that class.

use classfile::{BasicType, descriptor};
use heap::Slot;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use crate::method_area::class::package_of;
use crate::method_area::module::Packages;
use crate::{
    Arena, Class, Definition, Handle, KnownClass, Module, Object, Thread, Throws, class, exception,
    field, method, vm,
};

pub struct Loader {
    /// Never reused; 0 for the bootstrap loader.
    pub id: u64,
    /// The `ClassLoader`; `None` for the bootstrap loader.
    pub object: Option<&'static Slot>,
    pub arena: &'static Arena,
    pub unnamed_module: Module,
    /// The classes for which this is a defining or initiating loader.
    pub(crate) classes: RwLock<FxHashMap<&'static str, &'static Class>>,
    pub(crate) packages: RwLock<Packages>,
}

impl Loader {
    fn new(id: u64, arena: &'static Arena, object: Option<&'static Slot>) -> Loader {
        let unnamed_module = Module::unnamed();
        Loader {
            id,
            object,
            arena,
            unnamed_module,
            classes: RwLock::default(),
            packages: RwLock::default(),
        }
    }

    pub(crate) fn boot() -> &'static Loader {
        Box::leak(Box::new(Loader::new(0, Arena::boot(), None)))
    }

    /// The loader that a `ClassLoader` object stands for; null stands for the bootstrap loader.
    pub fn of(object: Option<Object<'_>>) -> &'static Loader {
        /// Also makes sure that an object gets only one loader.
        static NEXT_ID: parking_lot::Mutex<u64> = parking_lot::Mutex::new(1);
        let Some(object) = object else {
            return vm().boot_loader;
        };
        let record = field!("java/lang/ClassLoader", "vmLoader", &'static Loader);
        object.record(record).unwrap_or_else(|| {
            let mut next_id = NEXT_ID.lock();
            object.record(record).unwrap_or_else(|| {
                let is_built_in = object.class().loader.is_boot()
                    && object
                        .class()
                        .name
                        .starts_with("jdk/internal/loader/ClassLoaders$");
                let arena = Arena::new((!is_built_in).then_some(object));
                let loader = arena.own(
                    Loader::new(*next_id, arena, Some(arena.root(Some(object)))),
                    0,
                );
                *next_id += 1;
                object.set_record(record, loader);
                loader
            })
        })
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        self.id == 0
    }

    pub fn handle(&self, cx: &Thread) -> Option<Handle> {
        cx.handle_of(self.object?)
    }

    /// The class, if this loader has already loaded it.
    pub fn find(&self, name: &str) -> Option<&'static Class> {
        self.classes.read().get(name).copied()
    }

    /// As error messages name the loader: `'app'`, or `MyLoader @1b6d3586`.
    pub fn describe(&self, cx: &Thread) -> String {
        let Some(object) = self.object.and_then(|root| cx.object_in(root)) else {
            return "'bootstrap'".into();
        };
        let name = object.reference(field!("java/lang/ClassLoader", "nameAndId"));
        name.map_or_else(|| object.class().to_string(), Object::to_name)
    }

    pub fn is_platform(&self, cx: &Thread) -> bool {
        self.is_instance_of(
            cx,
            class!("jdk/internal/loader/ClassLoaders$PlatformClassLoader"),
        )
    }

    fn is_instance_of(&self, cx: &Thread, class: &KnownClass) -> bool {
        self.object
            .and_then(|root| cx.object_in(root))
            .is_some_and(|object| class.includes(object.class()))
    }

    /// Whether this loader holds JDK 17's generated reflection accessors, which are trusted.
    pub(crate) fn is_for_reflection(&self, cx: &Thread) -> bool {
        self.is_instance_of(cx, class!("jdk/internal/reflect/DelegatingClassLoader"))
    }
}

impl PartialEq for Loader {
    fn eq(&self, other: &Loader) -> bool {
        self.id == other.id
    }
}

impl Thread {
    /// Loads a class or array class as resolution does, so that a missing one is a `NoClassDefFoundError`.
    pub fn load_class(&mut self, loader: &'static Loader, name: &str) -> Throws<&'static Class> {
        let cause = match self.try_load_class(loader, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown)
                if class!(exception::CLASS_NOT_FOUND).includes(self.thrown_class(&thrown)) =>
            {
                Some(self.catch(thrown))
            }
            Err(thrown) => return Err(thrown),
        };
        let is_needed_to_throw = matches!(name, exception::NO_CLASS_DEF | "java/lang/Object");
        assert!(
            !(loader.is_boot() && is_needed_to_throw),
            "this JDK lacks {name}"
        );
        Err(self.throw_with(exception::NO_CLASS_DEF, Some(name), cause))
    }

    /// Loads as `Class.forName` does. What a `ClassLoader` throws is passed on; `None` means that
    /// the bootstrap loader has no such class, or that a `ClassLoader` returned the wrong thing.
    pub fn try_load_class(
        &mut self,
        loader: &'static Loader,
        name: &str,
    ) -> Throws<Option<&'static Class>> {
        if name.starts_with('[') {
            return self.try_load_array(loader, name);
        }
        if let Some(class) = loader.find(name) {
            return Ok(Some(class));
        }
        self.check_native_stack()?;
        if !loader.is_boot() {
            return self.scope(|cx| cx.delegate(loader, name));
        }
        let Some((bytes, source)) = vm().library.boot_class(self, name)? else {
            return Ok(None);
        };
        self.define_class(
            loader,
            bytes,
            Definition {
                name: Some(name),
                source,
                ..Definition::default()
            },
        )
        .map(Some)
    }

    /// The class that a field descriptor or `V` names.
    pub fn load_type(
        &mut self,
        loader: &'static Loader,
        field_descriptor: &str,
    ) -> Throws<&'static Class> {
        match BasicType::of(field_descriptor) {
            BasicType::Reference => {
                self.load_class(loader, descriptor::class_name(field_descriptor))
            }
            primitive => Ok(vm().primitive(primitive)),
        }
    }

    fn try_load_array(
        &mut self,
        loader: &'static Loader,
        name: &str,
    ) -> Throws<Option<&'static Class>> {
        let element = name.trim_start_matches('[');
        let dimensions = name.len() - element.len();
        let class = match element
            .strip_prefix('L')
            .and_then(|rest| rest.strip_suffix(';'))
        {
            _ if dimensions > 255 => None,
            Some(element) if !element.starts_with('[') => self.try_load_class(loader, element)?,
            _ => BasicType::PRIMITIVES
                .into_iter()
                .find(|primitive| {
                    *primitive != BasicType::Void && primitive.descriptor() == element
                })
                .map(|primitive| vm().primitive(primitive)),
        };
        class
            .map(|class| (0..dimensions).try_fold(class, |class, _| self.array_class(class)))
            .transpose()
    }

    /// Asks a `ClassLoader` object.
    fn delegate(&mut self, loader: &'static Loader, name: &str) -> Throws<Option<&'static Class>> {
        let boot = vm().boot_loader;
        let mut class = match loader.arena.is_permanent() {
            // The built-in loaders pass a package of a boot module straight to the bootstrap loader.
            true if boot.module_of(package_of(name)).is_some() => {
                self.try_load_class(boot, name)?
            }
            true => vm().library.built_in_class(self, loader, name)?,
            false => None,
        };
        if class.is_none() {
            let object = loader.handle(self).expect("a loader with an object");
            let binary_name = self.new_string(&name.replace('/', "."))?;
            let load_class = method!(
                "java/lang/ClassLoader",
                "loadClass",
                "(Ljava/lang/String;)Ljava/lang/Class;"
            );
            let call = |cx: &mut Thread| load_class.call(cx, &[object.into(), binary_name.into()]);
            let is_parallel = self
                .get(object)
                .reference(field!("java/lang/ClassLoader", "parallelLockMap"))
                .is_some();
            let mirror = self
                .as_chore(|cx| {
                    if is_parallel {
                        call(cx)
                    } else {
                        cx.synchronized(object, call)
                    }
                })?
                .reference();
            class = mirror.map(|mirror| Class::of_mirror(self.get(mirror)));
        }
        let Some(class) = class.filter(|class| class.name == name && !class.is_primitive()) else {
            return Ok(None);
        };
        loader.arena.depend_on(self, class.arena);
        self.record_class(loader, class).map(Some)
    }

    /// Enters `class` in the loader's namespace, and returns the class that is there.
    pub(crate) fn record_class(
        &mut self,
        loader: &'static Loader,
        class: &'static Class,
    ) -> Throws<&'static Class> {
        let mut constraints = vm().constraints.lock();
        let mut classes = loader.classes.write();
        if classes.contains_key(class.name) || constraints.admit(loader, class) {
            return Ok(classes.entry(class.name).or_insert(class));
        }
        drop((constraints, classes));
        let message = format!(
            "loader constraint violation: loader {} wants to load class {class}. A different class with the same \
             name was previously loaded by another loader.",
            loader.describe(self)
        );
        Err(self.throw(exception::LINKAGE, message))
    }
}
