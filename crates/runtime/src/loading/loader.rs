//! Class loaders: each one's namespace, and loading by name (JVMS 5.3).
//!
//! A class is identified by its name *and* the loader that defined it, so two loaders can each have
//! their own `com.example.Plugin`. When a class mentions a name, the VM asks that class's loader. The
//! bootstrap loader is part of the VM (5.3.1). Any other is a Java object whose `loadClass` the VM
//! calls (5.3.2); it may define the class itself, or return what another loader has defined.
//!
//! Invariant: once a loader has given a class for a name, it always gives that class.

use std::sync::atomic::Ordering::Relaxed;

use classfile::{BasicType, descriptor};

use parking_lot::RwLock;
use rustc_hash::FxHashMap;

use super::draft::Drafts;
use crate::calls::known::Record;
use crate::method_area::class::package_of;
use crate::method_area::module::Packages;
use crate::{
    Arena, Class, Definition, HOOKS, Handle, KnownClass, Module, Object, Root, Thread, Throws,
    class, exception, field, method, vm,
};

pub struct Loader {
    /// Never reused; 0 for the bootstrap loader.
    pub id: u64,
    /// The `ClassLoader`; `None` for the bootstrap loader.
    pub object: Option<&'static Root>,
    pub arena: &'static Arena,
    pub unnamed_module: Module,
    /// The classes for which this is a defining or initiating loader.
    pub(crate) classes: RwLock<FxHashMap<&'static str, &'static Class>>,
    pub(crate) packages: RwLock<Packages>,
    pub(super) drafts: Drafts,
}

impl Loader {
    fn new(id: u64, arena: &'static Arena, object: Option<&'static Root>) -> Loader {
        let unnamed_module = Module::unnamed();
        Loader {
            id,
            object,
            arena,
            unnamed_module,
            classes: RwLock::default(),
            packages: RwLock::default(),
            drafts: Drafts::new(),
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
        let record = field!("java/lang/ClassLoader", "vmLoader", Record<Loader>);
        object.record(record).unwrap_or_else(|| {
            let mut next_id = NEXT_ID.lock();
            object.record(record).unwrap_or_else(|| {
                let is_built_in = object.class().loader.is_boot()
                    && object
                        .class()
                        .name
                        .starts_with("jdk/internal/loader/ClassLoaders$");
                let arena = Arena::new(if is_built_in { None } else { Some(object) });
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

    /// The classes that this loader has made, oldest first, without the first `skipped`. The list only
    /// grows, and leaves out hidden classes that can be unloaded by themselves.
    pub fn classes_after(&self, skipped: usize) -> Vec<&'static Class> {
        self.arena.classes_after(skipped)
    }

    /// The classes in the namespace.
    pub fn initiated_classes(&self) -> Vec<&'static Class> {
        self.classes.read().values().copied().collect()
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

impl Loader {
    /// Loads a class or array class as resolution does, so that a missing one is a `NoClassDefFoundError`.
    pub fn load_class(&'static self, cx: &mut Thread, name: &str) -> Throws<&'static Class> {
        let cause = match self.try_load_class(cx, name) {
            Ok(Some(class)) => return Ok(class),
            Ok(None) => None,
            Err(thrown)
                if class!(exception::CLASS_NOT_FOUND).includes(cx.thrown_class(&thrown)) =>
            {
                Some(cx.catch(thrown))
            }
            Err(thrown) => return Err(thrown),
        };
        let is_needed_to_throw = matches!(name, exception::NO_CLASS_DEF | "java/lang/Object");
        assert!(
            !(self.is_boot() && is_needed_to_throw),
            "this JDK lacks {name}"
        );
        Err(cx.throw_with(exception::NO_CLASS_DEF, Some(name), cause))
    }

    /// Loads as `Class.forName` does. What a `ClassLoader` throws is passed on; `None` means that
    /// the bootstrap loader has no such class, or that a `ClassLoader` returned the wrong thing.
    pub fn try_load_class(
        &'static self,
        cx: &mut Thread,
        name: &str,
    ) -> Throws<Option<&'static Class>> {
        if name.starts_with('[') {
            return self.try_load_array(cx, name);
        }
        if let Some(class) = self.find(name) {
            return Ok(Some(class));
        }
        cx.check_native_stack()?;
        if !self.is_boot() {
            return cx.scope(|cx| self.delegate(cx, name));
        }
        let Some((bytes, source)) = vm().library.boot_class(cx, name)? else {
            return Ok(None);
        };
        self.define_class(
            cx,
            bytes,
            Definition {
                name: Some(name),
                source,
                ..Definition::default()
            },
        )
        .map(Some)
    }

    /// Loads a class for code that the VM has generated. That code names classes of the program, which
    /// this loader has already given, and helpers in the JDK, of which the loader must not hear: it may
    /// refuse them, and asking it takes its lock.
    pub(crate) fn load_class_for_vm(
        &'static self,
        cx: &mut Thread,
        name: &str,
    ) -> Throws<&'static Class> {
        let element = match name.strip_prefix('[') {
            Some(component) => descriptor::class_name(component.trim_start_matches('[')),
            None => name,
        };
        if self.find(element).is_none()
            && let Some(class) = vm().boot_loader.try_load_class(cx, name)?
        {
            return Ok(class);
        }
        self.load_class(cx, name)
    }

    fn try_load_array(
        &'static self,
        cx: &mut Thread,
        name: &str,
    ) -> Throws<Option<&'static Class>> {
        let element = name.trim_start_matches('[');
        let dimensions = name.len() - element.len();
        let class = match element
            .strip_prefix('L')
            .and_then(|rest| rest.strip_suffix(';'))
        {
            _ if dimensions > 255 => None,
            Some(element) if !element.starts_with('[') => self.try_load_class(cx, element)?,
            _ => BasicType::PRIMITIVES
                .into_iter()
                .find(|primitive| {
                    *primitive != BasicType::Void && primitive.descriptor() == element
                })
                .map(|primitive| vm().primitive(primitive)),
        };
        let Some(mut class) = class else {
            return Ok(None);
        };
        for _ in 0..dimensions {
            class = class.array_class(cx)?;
        }
        Ok(Some(class))
    }

    /// Asks a `ClassLoader` object.
    fn delegate(&'static self, cx: &mut Thread, name: &str) -> Throws<Option<&'static Class>> {
        let boot = vm().boot_loader;
        let is_predictable = self.arena.is_permanent() && !HOOKS.forgoes_short_cuts.load(Relaxed);
        let mut class = match is_predictable {
            // The built-in loaders pass a package of a boot module straight to the bootstrap loader.
            true if boot.module_of(package_of(name)).is_some() => boot.try_load_class(cx, name)?,
            true => vm().library.built_in_class(cx, self, name)?,
            false => None,
        };
        if class.is_none() {
            let object = self.handle(cx).expect("a loader with an object");
            let binary_name = cx.new_string(&name.replace('/', "."))?;
            let load_class = method!(
                "java/lang/ClassLoader",
                "loadClass",
                "(Ljava/lang/String;)Ljava/lang/Class;"
            );
            let call = |cx: &mut Thread| load_class.call(cx, &[object.into(), binary_name.into()]);
            let is_parallel = cx
                .get(object)
                .reference(field!("java/lang/ClassLoader", "parallelLockMap"))
                .is_some();
            let mirror = cx
                .as_internal_call(|cx| {
                    if is_parallel {
                        call(cx)
                    } else {
                        cx.synchronized(object, call)
                    }
                })?
                .reference();
            class = mirror.map(|mirror| Class::of_mirror(cx.get(mirror)));
        }
        let Some(class) = class.filter(|class| class.name == name && !class.is_primitive()) else {
            return Ok(None);
        };
        self.arena.depend_on(cx, class.arena);
        self.record_class(cx, class).map(Some)
    }

    /// Enters `class` in the loader's namespace, and returns the class that is there.
    pub(crate) fn record_class(
        &'static self,
        cx: &mut Thread,
        class: &'static Class,
    ) -> Throws<&'static Class> {
        let mut constraints = vm().constraints.lock();
        let mut classes = self.classes.write();
        if classes.contains_key(class.name) || constraints.admit(self, class) {
            return Ok(classes.entry(class.name).or_insert(class));
        }
        drop((constraints, classes));
        let message = format!(
            "loader constraint violation: loader {} wants to load class {class}. A different class with the same \
             name was previously loaded by another loader.",
            self.describe(cx)
        );
        Err(cx.throw(exception::LINKAGE, message))
    }
}

impl Class {
    /// Loads the class that this one means by `name` (JVMS 5.4.3.1), without checking its access flags.
    pub fn load_named(&self, cx: &mut Thread, name: &str) -> Throws<&'static Class> {
        if self.trusted && self.is_hidden() {
            return self.loader.load_class_for_vm(cx, name);
        }
        let class = self.loader.load_class(cx, name)?;
        self.loader
            .check_package_access(cx, class, |cx| self.protection_domain(cx))?;
        Ok(class)
    }

    /// The same for a field descriptor or `V`.
    pub fn load_type(&self, cx: &mut Thread, field_descriptor: &str) -> Throws<&'static Class> {
        match BasicType::of(field_descriptor) {
            BasicType::Reference => self.load_named(cx, descriptor::class_name(field_descriptor)),
            primitive => Ok(vm().primitive(primitive)),
        }
    }
}
