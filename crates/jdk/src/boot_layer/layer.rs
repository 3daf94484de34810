//! Defines the resolved modules: their `java.lang.Module`s and `ModuleLayer`, the runtime's record of
//! each, and the tables through which the built-in loaders find their packages and services.

use classfile::{ModuleFlags, ModuleInfo, PackageDirective};
use runtime::{
    Export, Handle, KnownMethod, Loader, Module, Thread, Throws, class, field, method, vm,
};
use rustc_hash::FxHashMap;

use super::collections::{self, Key, object};
use super::descriptors::{Described, Shared};
use super::resolution::Graph;
use super::{object_from, static_object};

const MODULE: &str = "java/lang/Module";
const LAYER: &str = "java/lang/ModuleLayer";
const LOADERS: &str = "jdk/internal/loader/ClassLoaders";
const BUILT_IN_LOADER: &str = "jdk/internal/loader/BuiltinClassLoader";
const LOADER_MAP: &str = "jdk/internal/module/ModuleLoaderMap";
const CATALOG: &str = "jdk/internal/module/ServicesCatalog";

/// Which of the built-in loaders defines a module.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Boot,
    Platform,
    Application,
}

impl Owner {
    /// Even the bootstrap loader has an object, which keeps its tables.
    fn object(self, cx: &mut Thread) -> Throws<Handle> {
        let name = match self {
            Owner::Boot => "BOOT_LOADER",
            Owner::Platform => "PLATFORM_LOADER",
            Owner::Application => "APP_LOADER",
        };
        static_object(cx, class!(LOADERS), name)
    }

    fn of(cx: &mut Thread, module_name: Handle) -> Throws<Owner> {
        let mut is_among = |names: &KnownMethod| {
            let arguments = [names.call(cx, &[])?, module_name.into()];
            let contains = method!("java/util/Set", "contains", "(Ljava/lang/Object;)Z");
            Throws::Ok(contains.call(cx, &arguments)?.int() != 0)
        };
        if is_among(method!(LOADER_MAP, "bootModules", "()Ljava/util/Set;"))? {
            Ok(Owner::Boot)
        } else if is_among(method!(LOADER_MAP, "platformModules", "()Ljava/util/Set;"))? {
            Ok(Owner::Platform)
        } else {
            Ok(Owner::Application)
        }
    }
}

/// A module that has been defined.
struct Defined<'a> {
    info: &'a ModuleInfo<'a>,
    owner: Owner,
    name: Key,
    /// The `java.lang.Module`.
    key: Key,
    reference: Handle,
    record: &'static Module,
}

/// Returns the `ModuleLayer`.
pub(super) fn define(cx: &mut Thread, graph: &Graph) -> Throws<Handle> {
    let mut shared = Shared::new(cx, graph)?;
    let described = shared.describe(cx, graph)?;
    let empty = object_from(
        cx,
        method!(LAYER, "empty", "()Ljava/lang/ModuleLayer;"),
        &[],
    )?;
    // `ServiceLoader` visits the modules in this map's order, which for a `HashMap` is the same in every run.
    let capacity = [(graph.modules.len() as i32 * 4 / 3 + 1).into()];
    let by_name = method!("java/util/HashMap", "<init>", "(I)V").construct(cx, &capacity)?;
    let layer = object!(cx, LAYER,
        "cf" => shared.configuration(cx, graph, &described)?,
        "parents" => collections::list(cx, &[empty])?,
        "nameToModule" => by_name,
    );

    let mut modules = Vec::new();
    for (info, described) in graph.modules.iter().zip(&described) {
        let name = shared.name(cx, info.name)?;
        let module = define_module(cx, layer, info, name, described)?;
        super::put(cx, by_name, name.object, module.key.object)?;
        modules.push(module);
    }
    let mut linker = Linker {
        graph,
        modules: &modules,
        everyone: static_object(cx, class!(MODULE), "EVERYONE_SET")?,
        shared,
    };
    for module in &modules {
        linker.connect(cx, module)?;
    }
    linker.list_packages(cx)?;
    for owner in [Owner::Boot, Owner::Platform, Owner::Application] {
        linker.list_modules(cx, owner, layer)?;
    }
    Ok(layer)
}

fn define_module<'a>(
    cx: &mut Thread,
    layer: Handle,
    info: &'a ModuleInfo<'a>,
    name: Key,
    described: &Described,
) -> Throws<Defined<'a>> {
    let owner = Owner::of(cx, name.object)?;
    let object = object!(cx, MODULE,
        "layer" => layer,
        "name" => name.object,
        "descriptor" => described.descriptor,
    );
    if owner != Owner::Boot {
        let loader = owner.object(cx)?;
        cx.write(object, field!(MODULE, "loader"), loader);
    }
    // JDK 25 has a list of the modules that may use native code, and goes through it later.
    if vm().options.java_version < 25 && owner != Owner::Application {
        cx.get(object)
            .set(field!(MODULE, "enableNativeAccess", bool), true);
    }
    let is_open = info.flags.contains(ModuleFlags::OPEN);
    let packages = info.packages.iter().map(|&name| name.into()).collect();
    let record = Module::define(cx, cx.get(object), info.name.into(), is_open, packages)
        .expect("resolution has found each package in one module");
    if let Some(version) = info.version {
        record.version.get_or_init(|| version.into());
    }
    record
        .location
        .get_or_init(|| ["jrt:/", info.name].concat());
    Ok(Defined {
        info,
        owner,
        name,
        key: Key::by_identity(cx, object),
        reference: described.reference,
        record,
    })
}

/// The steps that need every module to have been defined.
struct Linker<'a> {
    graph: &'a Graph<'a>,
    /// In the graph's order.
    modules: &'a [Defined<'a>],
    /// What a package that is exported without qualification is exported to.
    everyone: Handle,
    shared: Shared<'a>,
}

impl<'a> Linker<'a> {
    /// Tells a module, and the runtime, what it reads, exports and opens.
    fn connect(&mut self, cx: &mut Thread, module: &Defined<'a>) -> Throws<()> {
        let mut read = Vec::new();
        for index in self.graph.reads(module.info) {
            module.record.add_reads(Some(self.modules[index].record));
            read.push(self.modules[index].key);
        }
        let (object, read) = (module.key.object, collections::set(cx, &read)?);
        cx.write(object, field!(MODULE, "reads"), read);
        // An open module exports and opens every package, and needs no tables.
        if !module.info.flags.contains(ModuleFlags::OPEN) {
            let exported = self.grant(cx, module, &module.info.exports)?;
            cx.write(object, field!(MODULE, "exportedPackages"), exported);
            let opened = self.grant(cx, module, &module.info.opens)?;
            cx.write(object, field!(MODULE, "openPackages"), opened);
        }
        Ok(())
    }

    /// Obeys `exports` or `opens` directives. Returns the map from each package to who may use it.
    fn grant(
        &mut self,
        cx: &mut Thread,
        module: &Defined,
        directives: &[PackageDirective<'a>],
    ) -> Throws<Option<Handle>> {
        let loader: &Loader = Module::loader_of(cx.get(module.key.object));
        let mut entries = Vec::new();
        for directive in directives {
            let package = self.shared.name(cx, directive.package)?;
            if directive.targets.is_empty() {
                loader.export(directive.package, Export::ToAll);
                entries.push((package, self.everyone));
                continue;
            }
            let mut targets = Vec::new();
            let names = directive.targets.iter();
            for index in names.filter_map(|name| self.graph.index_of(name)) {
                loader.export(directive.package, Export::To(self.modules[index].record));
                targets.push(self.modules[index].key);
            }
            if !targets.is_empty() {
                entries.push((package, collections::set(cx, &targets)?));
            }
        }
        if entries.is_empty() {
            return Ok(None);
        }
        collections::map(cx, &entries).map(Some)
    }

    /// Fills the one table that tells all the built-in loaders which module has a package.
    fn list_packages(&mut self, cx: &mut Thread) -> Throws<()> {
        let constructor = method!(
            "jdk/internal/loader/BuiltinClassLoader$LoadedModule",
            "<init>",
            "(Ljdk/internal/loader/BuiltinClassLoader;Ljava/lang/module/ModuleReference;)V"
        );
        let mut entries = Vec::new();
        for module in self.modules {
            let arguments = [module.owner.object(cx)?.into(), module.reference.into()];
            let loaded = constructor.construct(cx, &arguments)?;
            for package in &module.info.packages {
                entries.push((self.shared.name(cx, package)?, loaded));
            }
        }
        let table = static_object(cx, class!(BUILT_IN_LOADER), "packageToModule")?;
        collections::fill_concurrent_map(cx, table, &entries)
    }

    /// Tells a loader of its modules and of their services.
    fn list_modules(&mut self, cx: &mut Thread, owner: Owner, layer: Handle) -> Throws<()> {
        let owned: Vec<_> = self.modules.iter().filter(|it| it.owner == owner).collect();
        if owned.is_empty() {
            return Ok(());
        }
        let loader = owner.object(cx)?;
        let entries: Vec<_> = owned.iter().map(|it| (it.name, it.reference)).collect();
        let table = cx.read(loader, field!(BUILT_IN_LOADER, "nameToModule"));
        collections::fill_concurrent_map(cx, table.expect("a loader's table"), &entries)?;
        if owner != Owner::Application {
            return self.list_services(cx, loader, &owned);
        }
        // This loader has no catalog of its own. `ServiceLoader` asks the layers that are bound to it.
        let bind = method!(LAYER, "bindToLoader", "(Ljava/lang/ClassLoader;)V");
        bind.call(cx, &[layer.into(), loader.into()]).map(drop)
    }

    fn list_services(
        &mut self,
        cx: &mut Thread,
        loader: Handle,
        modules: &[&Defined<'a>],
    ) -> Throws<()> {
        let mut by_service: FxHashMap<&str, Vec<Handle>> = FxHashMap::default();
        for module in modules {
            for provides in &module.info.provides {
                for name in &provides.providers {
                    let provider = object!(cx, "jdk/internal/module/ServicesCatalog$ServiceProvider",
                        "module" => module.key.object,
                        "providerName" => self.shared.name(cx, name)?.object,
                    );
                    by_service
                        .entry(provides.service)
                        .or_default()
                        .push(provider);
                }
            }
        }
        let mut entries = Vec::new();
        for (service, providers) in by_service {
            let providers = collections::copy_on_write_list(cx, &providers)?;
            entries.push((self.shared.name(cx, service)?, providers));
        }
        let catalog_of = method!(
            CATALOG,
            "getServicesCatalog",
            "(Ljava/lang/ClassLoader;)Ljdk/internal/module/ServicesCatalog;"
        );
        let catalog = object_from(cx, catalog_of, &[loader.into()])?;
        let table = cx.read(catalog, field!(CATALOG, "map"));
        collections::fill_concurrent_map(cx, table.expect("a catalog's table"), &entries)
    }
}
