//! Loader constraints (JVMS 5.3.4): where classes of two loaders share a member, both loaders must
//! mean the same class by each name in its descriptor.

use classfile::descriptor;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::{Arena, Class, Loader, Thread, Throws, exception, vm};

/// Loaders that must agree on a name, and the class once one of them has loaded it.
#[derive(Default)]
struct Group {
    loaders: FxHashMap<u64, &'static Loader>,
    class: Option<&'static Class>,
}

#[derive(Default)]
pub(crate) struct Constraints(FxHashMap<Box<str>, Vec<Group>>);

impl Constraints {
    /// Whether `loader` may now give `class`; if so, the loaders tied to it must too.
    pub(crate) fn admit(&mut self, loader: &Loader, class: &'static Class) -> bool {
        let mut groups = self.0.get_mut(class.name).into_iter().flatten();
        let group = groups.find(|group| group.loaders.contains_key(&loader.id));
        group.is_none_or(|group| *group.class.get_or_insert(class) == class)
    }

    fn impose(&mut self, name: &str, loaders: [&'static Loader; 2]) -> bool {
        let loaded = loaders.map(|loader| loader.find(name));
        if let [Some(first), Some(second)] = loaded {
            return first == second;
        }
        let groups = self.0.entry(name.into()).or_default();
        let is_involved = |group: &Group| {
            loaders
                .iter()
                .any(|loader| group.loaders.contains_key(&loader.id))
        };
        let involved = groups.iter().filter(|group| is_involved(group));
        let classes: Vec<_> = involved
            .map(|group| group.class)
            .chain(loaded)
            .flatten()
            .collect();
        if classes.iter().any(|class| *class != classes[0]) {
            return false;
        }
        let mut parts: Vec<Group> = groups.extract_if(.., |group| is_involved(group)).collect();
        parts.sort_by_key(|group| group.loaders.len());
        let mut merged = parts.pop().unwrap_or_default();
        merged
            .loaders
            .extend(parts.into_iter().flat_map(|group| group.loaders));
        merged
            .loaders
            .extend(loaders.map(|loader| (loader.id, loader)));
        merged.class = classes.first().copied();
        groups.push(merged);
        true
    }

    /// Drops what refers to arenas that are about to be unloaded.
    pub(crate) fn forget(&mut self, arenas: &[&'static Arena]) {
        if arenas.is_empty() {
            return;
        }
        let dead: FxHashSet<*const Arena> = arenas
            .iter()
            .map(|arena| std::ptr::from_ref(*arena))
            .collect();
        let is_live = |arena: &Arena| !dead.contains(&std::ptr::from_ref(arena));
        self.0.retain(|_, groups| {
            groups.retain_mut(|group| {
                group.loaders.retain(|_, loader| is_live(loader.arena));
                group.class = group.class.filter(|class| is_live(class.arena));
                group.loaders.len() > 1
            });
            !groups.is_empty()
        });
    }
}

impl Class {
    /// Ties this class's loader and `other`'s on the classes in a field or method descriptor, or
    /// else names one on which they already disagree.
    pub fn tie_loaders<'a>(
        &self,
        other: &Class,
        member_descriptor: &'a str,
    ) -> Result<(), &'a str> {
        if self.loader == other.loader {
            return Ok(());
        }
        let types: SmallVec<[&str; 8]> = if member_descriptor.starts_with('(') {
            let result = descriptor::return_type(member_descriptor);
            descriptor::parameters(member_descriptor)
                .chain([result])
                .collect()
        } else {
            smallvec![member_descriptor]
        };
        for field_type in types {
            let element = field_type.trim_start_matches('[');
            // Only the JDK's own loaders may define a class in `java`, so all loaders agree on those.
            if !element.starts_with('L') || element.starts_with("Ljava/") {
                continue;
            }
            let name = descriptor::class_name(element);
            if !vm()
                .constraints
                .lock()
                .impose(name, [self.loader, other.loader])
            {
                return Err(name);
            }
        }
        Ok(())
    }

    /// [`Class::tie_loaders`] for a member of `owner`, throwing if they disagree.
    pub fn constrain(
        &self,
        cx: &mut Thread,
        owner: &Class,
        member: &str,
        descriptor: &str,
    ) -> Throws<()> {
        let Err(name) = self.tie_loaders(owner, descriptor) else {
            return Ok(());
        };
        let message = format!(
            "loader constraint violation: the class loader {} of class {self} and the class loader {} of class \
             {owner} have different Class objects for the type {} used in the signature of {member}",
            self.loader.describe(cx),
            owner.loader.describe(cx),
            name.replace('/', "."),
        );
        Err(cx.throw(exception::LINKAGE, message))
    }
}
