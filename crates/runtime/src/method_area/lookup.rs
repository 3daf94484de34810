//! Finding members by name (JVMS 5.4.3.2 to 5.4.3.4), and which method overrides which (5.4.5).
//!
//! A reference names a class, but the member may be inherited. A field is looked for in the class,
//! then its superinterfaces, then its superclass. A method is looked for in the class, then its
//! superclasses, and only then among the *maximally specific* methods of its superinterfaces.
//! Nothing here loads a class or throws: that is for [resolution](crate::loading::resolution).

use std::hash::BuildHasher;

use classfile::Access;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Class, Field, Method, vm};

/// A class's methods, made when the first is needed.
pub(crate) struct Methods {
    list: Box<[Method]>,
    /// Indices into `list`, by [`key`].
    index: HashTable<u16>,
    /// The final methods that a subclass could try to override.
    finals: Box<[u16]>,
}

fn key(name: &str, descriptor: &str) -> u64 {
    FxBuildHasher.hash_one((name, descriptor))
}

/// Up to this many fields are searched one by one.
const FEW_FIELDS: usize = 64;

fn index_by<T>(members: &[T], key: impl Fn(&T) -> u64) -> HashTable<u16> {
    let mut index = HashTable::with_capacity(members.len());
    for (position, member) in members.iter().enumerate() {
        index.insert_unique(key(member), position as u16, |other| {
            key(&members[*other as usize])
        });
    }
    index
}

impl Class {
    fn method_table(&'static self) -> &'static Methods {
        self.methods.get_or_init(|| {
            let members = self.try_file().into_iter().flat_map(|file| file.methods());
            let mut list =
                Vec::with_capacity(self.try_file().map_or(0, |file| file.methods().len()));
            list.extend(
                members
                    .enumerate()
                    .map(|(index, member)| Method::new(self, index, member)),
            );
            if self.loader.is_boot() {
                let replaced = vm().library.replaced(self.name);
                for method in list
                    .iter_mut()
                    .filter(|method| replaced.contains(&method.name))
                {
                    method.member.access |= Access::NATIVE;
                }
            }
            let index = index_by(&list, |method| key(method.name, method.descriptor));
            let finals = list
                .iter()
                .filter(|method| method.is(Access::FINAL) && method.is_virtual());
            let finals = finals.map(|method| method.index).collect();
            self.arena.charge(list.len() * (size_of::<Method>() + 4));
            Methods {
                list: list.into(),
                index,
                finals,
            }
        })
    }

    /// The declared methods, in class-file order.
    pub fn methods(&'static self) -> &'static [Method] {
        &self.method_table().list
    }

    /// The same, but none if no method of the class has been needed yet.
    pub fn methods_if_made(&'static self) -> &'static [Method] {
        match self.methods.get() {
            Some(_) => self.methods(),
            None => &[],
        }
    }

    pub(crate) fn final_methods(&'static self) -> impl Iterator<Item = &'static Method> {
        self.method_table()
            .finals
            .iter()
            .map(|index| &self.methods()[*index as usize])
    }

    pub fn declared_method(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        let Methods { list, index, .. } = self.method_table();
        let method = |index: &u16| &list[*index as usize];
        index
            .find(key(name, descriptor), |index| {
                method(index).name == name && method(index).descriptor == descriptor
            })
            .map(method)
    }

    /// Method lookup, for a class (JVMS 5.4.3.3) or an interface (5.4.3.4).
    pub fn find_method(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        let declared = |class: &'static Class| {
            let method = class
                .declared_method(name, descriptor)
                .or_else(|| class.polymorphic_method(name))?;
            let is_inherited =
                !self.is_interface() || method.is(Access::PUBLIC) && !method.is_static();
            (class == self || is_inherited && !name.starts_with('<')).then_some(method)
        };
        self.ancestry().find_map(declared).or_else(|| {
            let candidates = self.maximally_specific(name, descriptor);
            candidates
                .iter()
                .find(|method| !method.is(Access::ABSTRACT))
                .or(candidates.first())
                .copied()
        })
    }

    fn polymorphic_method(&'static self, name: &str) -> Option<&'static Method> {
        if !matches!(
            self.name,
            "java/lang/invoke/MethodHandle" | "java/lang/invoke/VarHandle"
        ) {
            return None;
        }
        self.methods()
            .iter()
            .find(|method| method.name == name && method.is_signature_polymorphic())
    }

    /// The superinterfaces' instance methods of this signature that no other of them overrides.
    pub(crate) fn maximally_specific(&self, name: &str, descriptor: &str) -> Vec<&'static Method> {
        let mut found: Vec<&'static Method> = Vec::new();
        // Backwards, so that an interface comes before those that it extends.
        for interface in self.all_interfaces().iter().rev() {
            if let Some(method) = interface
                .declared_method(name, descriptor)
                .filter(|method| method.is_virtual())
                && !found
                    .iter()
                    .any(|other| other.class().is_subtype_of(interface))
            {
                found.push(method);
            }
        }
        found.reverse();
        found
    }

    /// A declared or injected field, by name alone.
    pub fn field_named(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    pub(crate) fn declared_field(
        &'static self,
        name: &str,
        descriptor: &str,
    ) -> Option<&'static Field> {
        let fields = self.fields();
        let fits = |field: &&Field| field.name == name && field.descriptor == descriptor;
        if fields.len() <= FEW_FIELDS {
            return fields.iter().find(fits);
        }
        let index = self
            .field_index
            .get_or_init(|| Box::new(index_by(fields, |field| key(field.name, field.descriptor))));
        index
            .find(key(name, descriptor), |index| {
                fits(&&fields[*index as usize])
            })
            .map(|index| &fields[*index as usize])
    }

    /// Field lookup: the class, its superinterfaces, then its superclass in the same way.
    pub fn find_field(&'static self, name: &str, descriptor: &str) -> Option<&'static Field> {
        let mut pending = smallvec::SmallVec::<[&'static Class; 8]>::from_slice(&[self]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(class) = pending.pop() {
            if let Some(field) = class.declared_field(name, descriptor) {
                return Some(field);
            }
            // The last to be pushed is searched first.
            if !class.is_interface() {
                pending.extend(class.superclass);
            }
            pending.extend(
                class
                    .interfaces
                    .iter()
                    .rev()
                    .copied()
                    .filter(|interface| seen.insert(interface.word())),
            );
        }
        None
    }
}

impl Method {
    /// Whether the method takes part in overriding.
    pub(crate) fn is_virtual(&self) -> bool {
        !self.is(Access::STATIC | Access::PRIVATE) && !self.name.starts_with('<')
    }

    /// Whether this method overrides `other`, which has its signature, with no third one's help.
    pub(crate) fn can_override_directly(&self, other: &Method) -> bool {
        self.is_virtual()
            && other.is_virtual()
            && (other.is(Access::PUBLIC | Access::PROTECTED)
                || self.class().shares_package(other.class()))
    }
}
