//! Class and array types, and which may stand for which (JVMS 4.10.1.2).
//!
//! Types are names, numbered once per class. A class is loaded only when names cannot decide, as on
//! HotSpot, because programs rely on optional classes staying unloaded. Any class may stand for an
//! interface: `invokeinterface` checks at run time.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Hierarchy, Verdict, check_budget};
use crate::analysis::{Budget, Type};
use crate::{BasicType, ClassFile, ConstantPool, descriptor};

const OBJECT: &str = "java/lang/Object";

/// A parsed method descriptor, or a field descriptor as a result without parameters.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    start: u32,
    end: u32,
    pub result: Option<Type>,
}

impl Signature {
    /// The positions to pass to [`Lattice::parameter`].
    pub fn parameters(&self) -> Range<u32> {
        self.start..self.end
    }
}

pub(super) struct Lattice<'a> {
    pool: &'a ConstantPool<'a>,
    pub hierarchy: &'a mut dyn Hierarchy,
    pub budget: &'a Budget,
    pub current: Type,
    names: Vec<Cow<'a, str>>,
    numbers: FxHashMap<Cow<'a, str>, Type>,
    /// What the `Class` constants and the descriptors seen so far stand for, by constant index.
    constants: Vec<Option<Signature>>,
    parameters: Vec<Type>,
    /// Pairs of a type and one that it is known to stand for.
    proven: FxHashSet<(Type, Type)>,
}

impl<'a> Lattice<'a> {
    pub fn new(class: &'a ClassFile, hierarchy: &'a mut dyn Hierarchy, budget: &'a Budget) -> Self {
        let expected = class.pool.len() / 8;
        let mut lattice = Self {
            pool: &class.pool,
            hierarchy,
            budget,
            current: Type::OBJECT,
            names: Vec::with_capacity(expected),
            numbers: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            constants: vec![None; class.pool.len()],
            parameters: Vec::with_capacity(expected),
            proven: FxHashSet::default(),
        };
        lattice.named(OBJECT);
        lattice.current = lattice.named(class.name());
        lattice
    }

    pub fn named(&mut self, name: impl Into<Cow<'a, str>>) -> Type {
        let name = name.into();
        self.budget.read(&name);
        *self.numbers.entry(name).or_insert_with_key(|name| {
            if let Cow::Owned(copied) = name {
                self.budget.allocate(2 * copied.len());
            }
            self.names.push(name.clone());
            Type::object(self.names.len() - 1)
        })
    }

    /// The name of a class or array type. Other types have an empty one.
    #[inline]
    pub fn name(&self, of: Type) -> &str {
        of.object_number().map_or("", |number| &self.names[number])
    }

    pub fn is_array(&self, of: Type) -> bool {
        self.name(of).starts_with('[')
    }

    pub fn throwable(&mut self) -> Type {
        self.named("java/lang/Throwable")
    }

    /// What a handler for a `Class` constant, or for 0, catches.
    pub fn caught(&mut self, catch_type: u16) -> Type {
        if catch_type == 0 {
            self.throwable()
        } else {
            self.class(catch_type)
        }
    }

    /// The type of a field or return descriptor, unless it is void.
    pub fn of_descriptor(&mut self, descriptor: &'a str) -> Option<Type> {
        match BasicType::of(descriptor) {
            BasicType::Reference => Some(self.named(descriptor::class_name(descriptor))),
            primitive => primitive.kind().map(Type::of),
        }
    }

    /// The type that a `Class` constant names.
    pub fn class(&mut self, index: u16) -> Type {
        if let Some(Signature {
            result: Some(known),
            ..
        }) = self.constants[usize::from(index)]
        {
            return known;
        }
        let class = self.named(self.pool.class_name(index));
        self.constants[usize::from(index)] = Some(Signature {
            start: 0,
            end: 0,
            result: Some(class),
        });
        class
    }

    /// The types in the descriptor that a `Utf8` constant holds.
    pub fn signature(&mut self, index: u16) -> Signature {
        if let Some(known) = self.constants[usize::from(index)] {
            return known;
        }
        let start = self.parameters.len() as u32;
        let mut result = self.pool.utf8(index);
        if result.starts_with('(') {
            let mut parameters = descriptor::parameters(result);
            for parameter in parameters.by_ref() {
                let parameter = self.of_descriptor(parameter);
                self.parameters.extend(parameter);
            }
            result = parameters.return_type();
        }
        let signature = Signature {
            start,
            end: self.parameters.len() as u32,
            result: self.of_descriptor(result),
        };
        *self.constants[usize::from(index)].insert(signature)
    }

    pub fn parameter(&self, position: u32) -> Type {
        self.parameters[position as usize]
    }

    pub fn array_of(&mut self, component: Type) -> Type {
        self.named(format!("[{}", descriptor::of_class(self.name(component))))
    }

    /// The component type of an array of references.
    pub fn component(&mut self, array: Type) -> Option<Type> {
        fn component_name(array: &str) -> Option<&str> {
            array
                .strip_prefix('[')
                .filter(|rest| rest.starts_with(['[', 'L']))
                .map(descriptor::class_name)
        }
        let name = match &self.names[array.object_number()?] {
            Cow::Borrowed(name) => Cow::Borrowed(component_name(name)?),
            Cow::Owned(name) => Cow::Owned(component_name(name)?.to_owned()),
        };
        Some(self.named(name))
    }

    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Verdict<bool> {
        if from == to || to == Type::TOP {
            return Ok(true);
        }
        if to.object_number().is_none() || from.object_number().is_none() {
            return Ok(from == Type::NULL && to.object_number().is_some());
        }
        if to == Type::OBJECT || self.proven.contains(&(from, to)) {
            return Ok(true);
        }
        Ok(self.is_subtype(from, to)? && self.proven.insert((from, to)))
    }

    /// Decides for two different class or array types, of which `to` is not `Object`.
    fn is_subtype(&mut self, from: Type, to: Type) -> Verdict<bool> {
        check_budget(self.budget)?;
        if self.is_array(to) {
            return match (self.component(from), self.component(to)) {
                (Some(from), Some(to)) => self.is_assignable(from, to),
                _ => Ok(false),
            };
        }
        let [from, to] =
            [from, to].map(|object| &*self.names[object.object_number().unwrap_or_default()]);
        let [from, to] = [from, to].map(|name| self.budget.read(name));
        let to_interface = self.hierarchy.is_interface(to)?;
        if from.starts_with('[') {
            return Ok(matches!(to, "java/lang/Cloneable" | "java/io/Serializable"));
        }
        Ok(to_interface || self.hierarchy.is_subclass(from, to)?)
    }

    /// The most precise type that two types may both stand for.
    pub fn join(&mut self, a: Type, b: Type) -> Verdict<Type> {
        check_budget(self.budget)?;
        let is_initialized = |of: Type| of == Type::NULL || of.object_number().is_some();
        Ok(match (a, b) {
            _ if a == b => a,
            _ if !is_initialized(a) || !is_initialized(b) => Type::TOP,
            (Type::NULL, other) | (other, Type::NULL) => other,
            (Type::OBJECT, _) | (_, Type::OBJECT) => Type::OBJECT,
            _ if !self.is_array(a) && !self.is_array(b) => self.common_superclass(a, b)?,
            _ => match (self.component(a), self.component(b)) {
                (Some(a), Some(b)) => {
                    let component = self.join(a, b)?;
                    self.array_of(component)
                }
                _ => Type::OBJECT,
            },
        })
    }

    fn common_superclass(&mut self, a: Type, b: Type) -> Verdict<Type> {
        let mut candidate = self.name(a).to_owned();
        while !self.hierarchy.is_interface(&candidate)? {
            let common = self.named(candidate.clone());
            if self.is_assignable(b, common)? {
                return Ok(common);
            }
            // To this loader a superclass's name may mean another class, even one that was just left.
            match self.hierarchy.super_name(&candidate)? {
                Some(name)
                    if name != candidate && self.hierarchy.is_subclass(&candidate, &name)? =>
                {
                    candidate = name
                }
                _ => break,
            }
        }
        Ok(Type::OBJECT)
    }

    pub fn describe(&self, of: Type) -> String {
        match (of, of.allocated_at()) {
            (_, Some(pc)) => return format!("uninitialized {pc}"),
            (Type::TOP, _) => "top",
            (Type::INT, _) => "integer",
            (Type::LONG, _) => "long",
            (Type::FLOAT, _) => "float",
            (Type::DOUBLE, _) => "double",
            (Type::HALF, _) => "half of a long or double",
            (Type::NULL, _) => "null",
            (Type::UNINITIALIZED_THIS, _) => "uninitializedThis",
            _ if of.subroutine().is_some() => "returnAddress",
            _ => return format!("'{}'", self.name(of)),
        }
        .to_owned()
    }
}
