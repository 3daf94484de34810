//! Loader constraints (JVMS 5.3.4): keeping two loaders from meaning different classes by one name.
//!
//! The verifier checks each class by itself, and by names. Say that a plug-in calls its host's
//! `void take(Item)`, and that each has its own class `Item`. Both verify, yet the host would be
//! handed an object of the wrong class. So wherever a field or method crosses from one loader to
//! another, by resolution or by overriding, the loaders are *tied* on each name in its descriptor.
//! Nothing is loaded for that. The error comes when the second of them loads a different class.

use classfile::Access;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Arena, Class, Loader, Method, Thread, Throws, exception, vm};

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
        for name in constrained_names(member_descriptor) {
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

    /// The constraints of JVMS 5.4.2, between each method that an instance of this class runs and the
    /// methods that it overrides. Those that the superclass has already imposed are left out.
    pub(crate) fn constrain_overriders(&'static self, cx: &mut Thread) -> Throws<()> {
        let interfaces = self.all_interfaces().iter().copied();
        let supertypes = self.ancestry().skip(1).chain(interfaces);
        if self.is_interface() || supertypes.clone().all(|class| class.loader == self.loader) {
            return Ok(());
        }
        let is_constrained = |method: &&Method| {
            method.is_virtual() && constrained_names(method.descriptor).next().is_some()
        };
        for method in self.methods().iter().filter(is_constrained) {
            for supertype in supertypes
                .clone()
                .filter(|class| class.loader != self.loader)
            {
                let inherited = supertype.declared_method(method.name, method.descriptor);
                if inherited.is_some_and(|inherited| method.can_override_directly(inherited)) {
                    self.constrain(cx, supertype, method.name, method.descriptor)?;
                }
            }
        }
        if self.interfaces.is_empty() {
            return Ok(());
        }
        // A new interface may also pair two methods of which this class declares neither.
        for interface in self.all_interfaces() {
            for method in interface.methods().iter().filter(is_constrained) {
                if let Ok(selected) = self.select(method)
                    && !selected.is(Access::ABSTRACT)
                {
                    selected
                        .class()
                        .constrain(cx, interface, method.name, method.descriptor)?;
                }
            }
        }
        Ok(())
    }
}

/// The names in a field or method descriptor on which loaders could disagree.
fn constrained_names(descriptor: &str) -> impl Iterator<Item = &str> {
    // Each name follows the first `L` after the end of the last.
    let names = descriptor
        .split(';')
        .filter_map(|part| Some(part.split_once('L')?.1));
    // Only the JDK's own loaders may define a class in `java`.
    names.filter(|name| !name.starts_with("java/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_classes_outside_the_java_packages_are_constrained() {
        let names = |descriptor| super::constrained_names(descriptor).collect::<Vec<_>>();
        assert_eq!(
            names("(IJ[[Lp/List;Ljava/util/List;DLL;)Ljavax/Z;"),
            ["p/List", "L", "javax/Z"]
        );
        assert_eq!(names("[Lp/Item;"), ["p/Item"]);
        assert!(names("([BZ)J").is_empty());
    }
}
