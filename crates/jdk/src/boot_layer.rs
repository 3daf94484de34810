//! Puts off booting the module system until a program could tell, which most short ones never can.
//!
//! Meanwhile the runtime knows `java.base` from its `module-info.class`, and its `java.lang.Module`
//! has a name but no descriptor. Each method of the JDK that reads what the boot writes has a
//! [`Prelude`], which boots first.
//!
//! Invariant: until the boot has ended, only the thread that runs it gets past a prelude.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use classfile::{BasicType, ClassFile};
use runtime::{
    Arguments, Export, Global, LISTENERS, Leaf, Method, Module, Object, Prelude, Thread, Throws,
    class, field, method, package_of, vm,
};

use crate::boot_classes::boot_classes;
use crate::config;

const MODULE: &str = "java/lang/Module";
/// How the properties start through which flags shape the boot.
const MODULE_KEYS: &str = "jdk.module.";

/// Programs fill small heaps, so with one of those the boot is not put off.
const LEAST_MAXIMUM_HEAP: usize = 256 << 20;
/// The bytes that must be free before the boot starts. One that fails halfway may leave classes unusable.
const HEAP_NEEDED: i32 = 512 << 10;
const STACK_NEEDED: usize = 32 << 10;

/// True from the start, so that no method is ever translated without its prelude too early.
static IS_PENDING: AtomicBool = AtomicBool::new(true);
static DEFERRAL: OnceLock<Deferral> = OnceLock::new();

struct Deferral {
    /// The object whose monitor the booting thread holds.
    lock: Global,
    /// Whether the next prelude boots.
    is_due: AtomicBool,
    /// Whether `java.base` records the hashes of other modules.
    has_hashes: bool,
}

fn deferral() -> Option<&'static Deferral> {
    IS_PENDING.load(Acquire).then(|| DEFERRAL.get())?
}

/// Whether the boot would be the default one, would probably find room, and no tool would see it late.
fn may_defer() -> bool {
    !config().has_property(&[
        MODULE_KEYS,
        "java.security.manager",
        "java.system.class.loader",
    ]) && config().boot_class_path.is_empty()
        && LISTENERS.iter().next().is_none()
        && vm().options.max_metaspace.is_none()
        && vm().heap.statistics().total().max >= LEAST_MAXIMUM_HEAP
}

/// Defines `java.base` alone and returns true, unless the module system has to boot now.
pub(crate) fn defer(cx: &mut Thread) -> Throws<bool> {
    let bytes = may_defer()
        .then(|| boot_classes().resource("java.base", "module-info.class"))
        .flatten();
    let file = bytes
        .as_ref()
        .and_then(|bytes| ClassFile::parse(bytes).ok());
    let Some((file, info)) = file
        .as_ref()
        .and_then(|file| Some((file, file.module_info()?)))
    else {
        IS_PENDING.store(false, Release);
        return Ok(false);
    };
    let (module_class, object_class) =
        (class!(MODULE).get(cx)?, class!("java/lang/Object").get(cx)?);
    let (object, lock) = (
        cx.new_instance(module_class)?,
        cx.new_instance(object_class)?,
    );
    let name = cx.interned("java.base")?;
    cx.write(object, field!(MODULE, "name"), name);
    cx.get(object)
        .set(field!(MODULE, "enableNativeAccess", bool), true);

    let packages = info.packages.into_iter().map(String::from).collect();
    let base = Module::define(cx, cx.get(object), "java.base".into(), false, packages)
        .expect("the first module");
    _ = info.version.map(|version| base.version.set(version.into()));
    _ = base.location.set("jrt:/java.base".into());
    for package in info.exports {
        vm().boot_loader.export(package, Export::ToAll);
    }
    let has_hashes = file.attribute(file.attributes, "ModuleHashes").is_some();
    DEFERRAL.get_or_init(|| Deferral {
        lock: Global::new(cx.get(lock)),
        is_due: false.into(),
        has_hashes,
    });
    Ok(true)
}

/// Marks the end of the VM's own start-up, which passes preludes but needs no modules.
pub(crate) fn arm() {
    deferral().inspect(|deferral| deferral.is_due.store(true, Relaxed));
}

/// If `is_needed`, returns once the module system has booted, or is being booted by this very thread.
fn ensure_if(cx: &mut Thread, is_needed: impl FnOnce(&Thread) -> bool) -> Throws<()> {
    let Some(deferral) = deferral().filter(|_| is_needed(cx)) else {
        return Ok(());
    };
    let lock = cx.handle(deferral.lock.get(cx).expect("a strong root"));
    cx.synchronized(lock, |cx| {
        if !deferral.is_due.swap(false, Relaxed) {
            return Ok(());
        }
        let outcome = cx
            .scope(check_room)
            .and_then(|()| cx.scope(|cx| without_module_properties(cx, boot)));
        // The program may catch the error and make room, and then the next prelude tries again.
        deferral.is_due.store(outcome.is_err(), Relaxed);
        IS_PENDING.store(outcome.is_err(), Release);
        outcome
    })
}

/// Throws the error that the boot would run into, before it has changed anything.
fn check_room(cx: &mut Thread) -> Throws<()> {
    cx.check_headroom(STACK_NEEDED)?;
    // Only a collection can tell what is free, and the trial touches memory that most runs never need.
    let usage = vm().heap.statistics().total();
    if usage.used > usage.max / 2 {
        cx.new_array(vm().primitive(BasicType::Byte), HEAP_NEEDED)?;
    }
    Ok(())
}

/// Runs `body` with the program's own `jdk.module.` properties taken away. The boot would obey them.
fn without_module_properties(cx: &mut Thread, body: fn(&mut Thread) -> Throws<()>) -> Throws<()> {
    const MAP: &str = "java/util/Properties";
    let table = method!(
        "java/lang/System",
        "getProperties",
        "()Ljava/util/Properties;"
    )
    .call(cx, &[])?;
    let keys = method!(MAP, "keySet", "()Ljava/util/Set;").call(cx, &[table])?;
    let keys = method!("java/util/Set", "toArray", "()[Ljava/lang/Object;").call(cx, &[keys])?;
    let keys = cx.get(keys.reference().expect("an array"));
    let is_obeyed = |key: &Object| {
        key.class().name == "java/lang/String" && key.to_name().starts_with(MODULE_KEYS)
    };
    let keys = (0..keys.length())
        .filter_map(|index| keys.element(index))
        .filter(is_obeyed);
    let mut taken = Vec::new();
    for key in keys.map(|key| cx.handle(key).into()).collect::<Vec<_>>() {
        let value = method!(MAP, "remove", "(Ljava/lang/Object;)Ljava/lang/Object;")
            .call(cx, &[table, key])?;
        taken.extend(value.reference().map(|_| [table, key, value]));
    }
    let outcome = body(cx).map_err(|thrown| cx.catch(thrown));
    for entry in taken {
        method!(
            MAP,
            "put",
            "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"
        )
        .call(cx, &entry)?;
    }
    outcome.map_err(|throwable| cx.throw_object(throwable))
}

/// What `System.initPhase2` does, which cannot itself run after the third phase.
fn boot(cx: &mut Thread) -> Throws<()> {
    let layer = method!(
        "jdk/internal/module/ModuleBootstrap",
        "boot",
        "()Ljava/lang/ModuleLayer;"
    )
    .call(cx, &[])?;
    let system = class!("java/lang/System").get(cx)?;
    crate::boot::set_static(cx, system, "bootLayer", layer);
    Ok(())
}

/// The boot makes its own object for `java.base`. If one is in use already, this hands it the
/// descriptor and returns true.
pub(crate) fn completes_java_base(cx: &Thread, module: Object<'_>, name: &str) -> bool {
    let is_base =
        deferral().is_some() && name == "java.base" && Module::loader_of(module).is_boot();
    if is_base {
        let base = Module::java_base()
            .object(cx, vm().boot_loader)
            .expect("made by `defer`");
        base.set_reference(
            field!(MODULE, "descriptor"),
            module.reference(field!(MODULE, "descriptor")),
        );
    }
    is_base
}

/// Boots if the class with this internal name may belong to a module other than `java.base`.
pub(crate) fn before_loading(cx: &mut Thread, name: &str) -> Throws<()> {
    let package = package_of(name);
    ensure_if(cx, |_| {
        !is_package_of_java_base(package) && boot_classes().has_package(package)
    })
}

fn is_package_of_java_base(package: &str) -> bool {
    vm().boot_loader
        .module_of(package)
        .is_some_and(is_java_base)
}

fn is_java_base(module: &Module) -> bool {
    std::ptr::eq(module, Module::java_base())
}

/// See [`runtime::Library::prelude`].
pub(crate) fn prelude(method: &Method) -> Option<Prelude> {
    IS_PENDING
        .load(Acquire)
        .then_some(match (method.class().name, method.name) {
            // These read no more than the name and the loader, or leave that to another method.
            (
                MODULE,
                "<init>"
                | "isNamed"
                | "getName"
                | "getClassLoader"
                | "toString"
                | "canRead"
                | "isExported"
                | "isOpen"
                | "ensureNativeAccess"
                | "moduleForNativeAccess",
            ) => return None,
            (MODULE, _) if !method.is_static() => |cx, arguments| {
                ensure_if(cx, |cx| {
                    arguments
                        .object(cx, 0)
                        .map(Module::of)
                        .is_some_and(is_java_base)
                })
            },
            ("jdk/internal/loader/BuiltinClassLoader", "findLoadedModule")
                if method.argument_slots() == 2 =>
            {
                before_finding_module
            }
            ("java/lang/System", "setProperties" | "setSecurityManager")
            | ("java/lang/ModuleLayer", "boot" | "layers")
            | (
                "jdk/internal/module/ServicesCatalog",
                "getServicesCatalog" | "getServicesCatalogOrNull",
            )
            | (
                "jdk/internal/loader/BuiltinClassLoader",
                "findModule"
                | "findResource"
                | "findResources"
                | "findResourceAsStream"
                | "loadModule",
            ) => |cx, _| ensure_if(cx, |_| true),
            _ => return None,
        })
}

/// A built-in loader that finds no module for a class asks its parents, and then its class path.
/// That is right for a class that `java.base` has, and for any package that the JDK does not have.
fn before_finding_module(cx: &mut Thread, arguments: Arguments<'_>) -> Throws<()> {
    ensure_if(cx, |cx| {
        let name = arguments
            .object(cx, 1)
            .map(Object::to_name)
            .unwrap_or_default()
            .replace('.', "/");
        boot_classes().has_package(package_of(&name))
            && boot_classes()
                .resource("java.base", &format!("{name}.class"))
                .is_none()
    })
}

/// Answers without a boot the two questions that reflection and stack traces ask about `java.base`.
pub(crate) fn shortcut(method: &Method) -> Option<Leaf> {
    IS_PENDING
        .load(Acquire)
        .then_some(match (method.class().name, method.name) {
            (MODULE, "implIsExportedOrOpen") => |cx, arguments| {
                let module = deferral()
                    .and(arguments.object(cx, 0))
                    .map(Module::of)
                    .filter(|it| is_java_base(it))?;
                let (package, other) = (
                    arguments.object(cx, 1)?.to_name(),
                    Module::of(arguments.object(cx, 2)?),
                );
                let internal = package.replace('.', "/");
                let exists = !package.contains('/') && is_package_of_java_base(&internal);
                let must_be_open: bool = arguments.get(3);
                let is_allowed = std::ptr::eq(module, other)
                    || !must_be_open && vm().boot_loader.exports_to_all(&internal);
                Some((exists && is_allowed).into())
            },
            ("java/lang/StackTraceElement", "isHashedInJavaBase") => |cx, arguments| {
                Some(
                    (deferral()?.has_hashes && is_java_base(Module::of(arguments.object(cx, 0)?)))
                        .into(),
                )
            },
            _ => return None,
        })
}
