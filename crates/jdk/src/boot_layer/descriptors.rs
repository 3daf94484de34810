//! Turns module declarations into the objects of `java.lang.module`: a `ModuleDescriptor` and a
//! `ModuleReference` for each, and the `Configuration` that holds them.

use classfile::{ModuleFlags, ModuleInfo};
use runtime::{Handle, Thread, Throws, exception, field, method};
use rustc_hash::FxHashMap;

use super::collections::{self, Key, object};
use super::modifiers::{Modifiers, OF_EXPORTS, OF_MODULE, OF_OPENS, OF_REQUIRES};
use super::object_from;
use super::resolution::Graph;

const DESCRIPTOR: &str = "java/lang/module/ModuleDescriptor";
const CONFIGURATION: &str = "java/lang/module/Configuration";
const FINDERS: &str = "jdk/internal/module/SystemModuleFinders";

/// What is made for one module.
pub(super) struct Described {
    pub descriptor: Handle,
    pub reference: Handle,
}

/// The objects that many descriptors share.
pub(super) struct Shared<'a> {
    empty_set: Handle,
    names: FxHashMap<&'a str, Key>,
    versions: FxHashMap<&'a str, Option<Handle>>,
}

impl<'a> Shared<'a> {
    pub(super) fn new(cx: &mut Thread, graph: &Graph) -> Throws<Shared<'a>> {
        let packages: usize = graph.modules.iter().map(|it| it.packages.len()).sum();
        Ok(Shared {
            empty_set: collections::set(cx, &[])?,
            names: FxHashMap::with_capacity_and_hasher(2 * packages, Default::default()),
            versions: FxHashMap::default(),
        })
    }

    /// The dotted name of a module, package or class.
    pub(super) fn name(&mut self, cx: &mut Thread, internal: &'a str) -> Throws<Key> {
        if let Some(&key) = self.names.get(internal) {
            return Ok(key);
        }
        let key = Key::string(cx, &internal.replace('/', "."))?;
        self.names.insert(internal, key);
        Ok(key)
    }

    fn names(&mut self, cx: &mut Thread, internal: &[&'a str]) -> Throws<Vec<Key>> {
        let mut keys = Vec::with_capacity(internal.len());
        for name in internal {
            keys.push(self.name(cx, name)?);
        }
        Ok(keys)
    }

    fn set(&self, cx: &mut Thread, keys: &[Key]) -> Throws<Handle> {
        if keys.is_empty() {
            return Ok(self.empty_set);
        }
        collections::set(cx, keys)
    }

    fn set_of_names(&mut self, cx: &mut Thread, internal: &[&'a str]) -> Throws<Handle> {
        let keys = self.names(cx, internal)?;
        self.set(cx, &keys)
    }

    /// The set of what `make` gives for each directive.
    fn directives<T>(
        &mut self,
        cx: &mut Thread,
        directives: &'a [T],
        make: fn(&mut Self, &mut Thread, &'a T) -> Throws<Handle>,
    ) -> Throws<Handle> {
        if directives.is_empty() {
            return Ok(self.empty_set);
        }
        let mut objects = Vec::with_capacity(directives.len());
        for directive in directives {
            objects.push(make(self, cx, directive)?);
        }
        collections::unhashed_set(cx, &objects)
    }

    fn modifiers(&self, cx: &mut Thread, of: &Modifiers, flags: ModuleFlags) -> Throws<Handle> {
        let keys = of.constants(cx, flags)?;
        self.set(cx, &keys)
    }

    /// A `ModuleDescriptor.Version`. As `jlink` does, this drops a version that cannot be parsed.
    fn version(&mut self, cx: &mut Thread, text: Option<&'a str>) -> Throws<Option<Handle>> {
        let Some(text) = text else {
            return Ok(None);
        };
        if let Some(&version) = self.versions.get(text) {
            return Ok(version);
        }
        let string = cx.new_string(text)?;
        let parse = method!(
            "java/lang/module/ModuleDescriptor$Version",
            "parse",
            "(Ljava/lang/String;)Ljava/lang/module/ModuleDescriptor$Version;"
        );
        let version = match parse.call(cx, &[string.into()]) {
            Ok(version) => version.reference(),
            Err(thrown) if cx.thrown_class(&thrown).name == exception::ILLEGAL_ARGUMENT => {
                cx.clear_exception();
                None
            }
            Err(thrown) => return Err(thrown),
        };
        self.versions.insert(text, version);
        Ok(version)
    }

    fn descriptor(&mut self, cx: &mut Thread, module: &'a ModuleInfo<'a>) -> Throws<Handle> {
        let requires = self.directives(cx, &module.requires, |shared, cx, requires| {
            Ok(object!(cx, "java/lang/module/ModuleDescriptor$Requires",
                "mods" => shared.modifiers(cx, &OF_REQUIRES, requires.flags)?,
                "name" => shared.name(cx, requires.module)?.object,
                "compiledVersion" => shared.version(cx, requires.compiled_version)?,
            ))
        })?;
        let exports = self.directives(cx, &module.exports, |shared, cx, exports| {
            Ok(object!(cx, "java/lang/module/ModuleDescriptor$Exports",
                "mods" => shared.modifiers(cx, &OF_EXPORTS, exports.flags)?,
                "source" => shared.name(cx, exports.package)?.object,
                "targets" => shared.set_of_names(cx, &exports.targets)?,
            ))
        })?;
        let opens = self.directives(cx, &module.opens, |shared, cx, opens| {
            Ok(object!(cx, "java/lang/module/ModuleDescriptor$Opens",
                "mods" => shared.modifiers(cx, &OF_OPENS, opens.flags)?,
                "source" => shared.name(cx, opens.package)?.object,
                "targets" => shared.set_of_names(cx, &opens.targets)?,
            ))
        })?;
        let provides = self.directives(cx, &module.provides, |shared, cx, provides| {
            let providers = shared.names(cx, &provides.providers)?;
            let providers: Vec<_> = providers.iter().map(|key| key.object).collect();
            Ok(object!(cx, "java/lang/module/ModuleDescriptor$Provides",
                "service" => shared.name(cx, provides.service)?.object,
                "providers" => collections::list(cx, &providers)?,
            ))
        })?;
        let descriptor = object!(cx, DESCRIPTOR,
            "name" => self.name(cx, module.name)?.object,
            "version" => self.version(cx, module.version)?,
            "modifiers" => self.modifiers(cx, &OF_MODULE, module.flags)?,
            "requires" => requires,
            "exports" => exports,
            "opens" => opens,
            "uses" => self.set_of_names(cx, &module.uses)?,
            "provides" => provides,
            "packages" => self.set_of_names(cx, &module.packages)?,
        );
        if let Some(main_class) = module.main_class {
            let name = self.name(cx, main_class)?;
            cx.write(descriptor, field!(DESCRIPTOR, "mainClass"), name.object);
        }
        let is_open = module.flags.contains(ModuleFlags::OPEN);
        cx.get(descriptor)
            .set(field!(DESCRIPTOR, "open", bool), is_open);
        Ok(descriptor)
    }

    /// The hashes of other modules that `module` records, as `byte[]`s by name.
    fn hashes(&mut self, cx: &mut Thread, module: &ModuleInfo<'a>) -> Throws<Vec<(Key, Handle)>> {
        let mut entries = Vec::new();
        for &(name, hash) in module.hashes.iter().flat_map(|hashes| &hashes.by_module) {
            entries.push((self.name(cx, name)?, cx.new_array_of(hash)?));
        }
        Ok(entries)
    }

    /// The descriptor and the reference of each module, in the graph's order.
    pub(super) fn describe(
        &mut self,
        cx: &mut Thread,
        graph: &Graph<'a>,
    ) -> Throws<Vec<Described>> {
        let mut recorded = Vec::new();
        for module in &graph.modules {
            recorded.push(self.hashes(cx, module)?);
        }
        // Where two modules record a hash of the same module, either will do.
        let all_hashes = collections::map(cx, &recorded.concat())?;
        let mut described = Vec::new();
        for (module, hashes) in graph.modules.iter().zip(recorded) {
            let descriptor = self.descriptor(cx, module)?;
            let reference = reference(cx, module, descriptor, &hashes, all_hashes)?;
            described.push(Described {
                descriptor,
                reference,
            });
        }
        Ok(described)
    }

    pub(super) fn configuration(
        &mut self,
        cx: &mut Thread,
        graph: &Graph<'a>,
        described: &[Described],
    ) -> Throws<Handle> {
        const IDENTITY_MAP: &str = "java/util/IdentityHashMap";
        let empty = method!(CONFIGURATION, "empty", "()Ljava/lang/module/Configuration;");
        let empty = object_from(cx, empty, &[])?;
        let configuration =
            object!(cx, CONFIGURATION, "parents" => collections::list(cx, &[empty])?);
        let (mut resolved, mut by_name) = (Vec::new(), Vec::new());
        for (module, described) in graph.modules.iter().zip(described) {
            let object = object!(cx, "java/lang/module/ResolvedModule",
                "cf" => configuration,
                "mref" => described.reference,
            );
            resolved.push(object);
            by_name.push((self.name(cx, module.name)?, object));
        }
        // Each `ResolvedModule` equals no other object, and its own hash would take long to work out.
        let count = [(resolved.len() as i32).into()];
        let reads = method!(IDENTITY_MAP, "<init>", "(I)V").construct(cx, &count)?;
        for (module, &object) in graph.modules.iter().zip(&resolved) {
            let read: Vec<_> = graph.reads(module).iter().map(|&it| resolved[it]).collect();
            let read = collections::unhashed_set(cx, &read)?;
            super::put(cx, reads, object, read)?;
        }
        let modules = collections::unhashed_set(cx, &resolved)?;
        let by_name = collections::map(cx, &by_name)?;
        cx.write(configuration, field!(CONFIGURATION, "graph"), reads);
        cx.write(configuration, field!(CONFIGURATION, "modules"), modules);
        cx.write(
            configuration,
            field!(CONFIGURATION, "nameToModule"),
            by_name,
        );
        if let Some(target) = graph.modules.iter().find_map(|module| module.target) {
            let target = cx.interned(target)?;
            cx.write(
                configuration,
                field!(CONFIGURATION, "targetPlatform"),
                target,
            );
        }
        Ok(configuration)
    }
}

/// The JDK makes the reference itself, since that involves anonymous classes, whose names may change.
fn reference(
    cx: &mut Thread,
    module: &ModuleInfo,
    descriptor: Handle,
    own_hashes: &[(Key, Handle)],
    all_hashes: Handle,
) -> Throws<Handle> {
    const RESOLUTION: &str = "jdk/internal/module/ModuleResolution";
    let (mut target, mut recorded, mut resolution) = (None, None, None);
    if let Some(platform) = module.target {
        target = Some(object!(cx, "jdk/internal/module/ModuleTarget",
            "targetPlatform" => cx.interned(platform)?,
        ));
    }
    if let Some(hashes) = &module.hashes {
        recorded = Some(object!(cx, "jdk/internal/module/ModuleHashes",
            "algorithm" => cx.interned(hashes.algorithm)?,
            "nameToHash" => collections::map(cx, own_hashes)?,
        ));
    }
    if let Some(flags) = module.resolution {
        let object = object!(cx, RESOLUTION);
        cx.get(object)
            .set(field!(RESOLUTION, "value", i32), flags.into());
        resolution = Some(object);
    }
    let name = cx.read(descriptor, field!(DESCRIPTOR, "name"));
    let hasher = method!(
        FINDERS,
        "hashSupplier",
        "(Ljava/util/Map;Ljava/lang/String;)Ljdk/internal/module/ModuleHashes$HashSupplier;"
    )
    .call(cx, &[all_hashes.into(), name.into()])?;
    let make = method!(
        FINDERS,
        "toModuleReference",
        "(Ljava/lang/module/ModuleDescriptor;Ljdk/internal/module/ModuleTarget;\
         Ljdk/internal/module/ModuleHashes;Ljdk/internal/module/ModuleHashes$HashSupplier;\
         Ljdk/internal/module/ModuleResolution;)Ljava/lang/module/ModuleReference;"
    );
    let arguments = [
        descriptor.into(),
        target.into(),
        recorded.into(),
        hasher,
        resolution.into(),
    ];
    object_from(cx, make, &arguments)
}
