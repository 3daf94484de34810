//! Which of the image's modules are in the boot layer, and which reads which.
//!
//! The rules are those of the package `java.lang.module`: start from the root modules, add what they
//! require, and add the providers of the services that any of them uses, until nothing changes.

use classfile::{ModuleFlags, ModuleInfo};
use rustc_hash::{FxHashMap, FxHashSet};

/// Two flags of the `ModuleResolution` attribute.
const NOT_BY_DEFAULT: u16 = 1;
const INCUBATING: u16 = 8;

/// The name that stands for every module that exports a package to all.
pub(super) const ALL_DEFAULT: &str = "ALL-DEFAULT";

pub(super) struct Graph<'a> {
    pub modules: Vec<&'a ModuleInfo<'a>>,
    /// Indices into `modules`.
    by_name: FxHashMap<&'a str, usize>,
}

fn has(module: &ModuleInfo, flag: u16) -> bool {
    module.resolution.unwrap_or(0) & flag != 0
}

fn is_default_root(module: &ModuleInfo) -> bool {
    let has_api = module.exports.iter().any(|it| it.targets.is_empty());
    has_api && !has(module, NOT_BY_DEFAULT)
}

impl<'a> Graph<'a> {
    /// `None` if the JDK would have an error or a warning to report.
    pub(super) fn resolve(observable: &'a [ModuleInfo<'a>], roots: &[&str]) -> Option<Graph<'a>> {
        let named: FxHashMap<_, _> = observable.iter().map(|it| (it.name, it)).collect();
        let mut providers: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for module in observable.iter().filter(|it| !has(it, INCUBATING)) {
            for provides in &module.provides {
                providers.entry(provides.service).or_default().push(module);
            }
        }

        let mut pending = Vec::new();
        for &root in roots {
            if root == ALL_DEFAULT {
                pending.extend(observable.iter().filter(|it| is_default_root(it)));
            } else {
                pending.push(*named.get(root)?);
            }
        }
        let mut resolved = FxHashSet::default();
        while let Some(module) = pending.pop() {
            if !resolved.insert(module.name) {
                continue;
            }
            for requires in &module.requires {
                if !requires.flags.contains(ModuleFlags::STATIC) {
                    pending.push(*named.get(requires.module)?);
                }
            }
            for service in &module.uses {
                pending.extend(providers.get(service).into_iter().flatten());
            }
        }

        let is_resolved = |module: &&ModuleInfo| resolved.contains(module.name);
        let modules: Vec<_> = observable.iter().filter(is_resolved).collect();
        let by_name = modules.iter().map(|it| it.name).zip(0..).collect();
        let graph = Graph { modules, by_name };
        graph.is_plain().then_some(graph)
    }

    /// Whether no module is incubating, and each package that is mentioned is in exactly one module.
    fn is_plain(&self) -> bool {
        let count = self.modules.iter().map(|it| it.packages.len()).sum();
        let mut packages = FxHashSet::with_capacity_and_hasher(count, Default::default());
        self.modules.iter().all(|module| {
            let mut directives = module.exports.iter().chain(&module.opens);
            !has(module, INCUBATING)
                && module.packages.iter().all(|name| packages.insert(*name))
                && directives.all(|directive| packages.contains(directive.package))
        })
    }

    /// The position of a module, if it is resolved.
    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The modules that `module` requires, and those that they pass on with `requires transitive`.
    pub(super) fn reads(&self, module: &ModuleInfo) -> Vec<usize> {
        let mut reads = Vec::new();
        let mut pending: Vec<_> = module.requires.iter().collect();
        while let Some(requires) = pending.pop() {
            // What is required only statically may be absent.
            if let Some(index) = self.index_of(requires.module)
                && !reads.contains(&index)
            {
                reads.push(index);
                let further = self.modules[index].requires.iter();
                pending.extend(further.filter(|it| it.flags.contains(ModuleFlags::TRANSITIVE)));
            }
        }
        reads
    }
}
