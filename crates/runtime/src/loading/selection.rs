//! Method selection (JVMS 5.4.6): which method a call really runs.
//!
//! `invokevirtual Object.toString` resolves, once, to `Object`'s method. What runs is chosen anew
//! for each receiver:
//!
//! 1. the method nearest to the receiver's class, going up, that overrides the resolved one;
//! 2. or else the one default method that its superinterfaces offer.
//!
//! `invokespecial` selects in the same way, but starts from a class that is fixed at the call site.
//! The results are kept in each class's [dispatch table](crate::method_area::dispatch).

use classfile::{Access, descriptor};
use smallvec::SmallVec;

use crate::{Class, Method, Thread, Throws, exception};

/// The selected method, which is abstract if there is no implementation, or else the default
/// methods that conflict.
pub type Selection = Result<&'static Method, Vec<&'static Method>>;

impl Class {
    /// The method that a call of `resolved`, named through `referenced`, runs on an instance of this
    /// class. Throws what `invokevirtual` and `invokeinterface` would.
    pub fn select_method(
        &'static self,
        cx: &mut Thread,
        referenced: &Class,
        resolved: &'static Method,
    ) -> Throws<&'static Method> {
        if !self.is_subtype_of(referenced) {
            let message = format_args!(
                "Class {self} does not implement the requested interface {referenced}"
            );
            return Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let selected = check(cx, self, resolved, self.select(resolved))?;
        if referenced.is_interface() && !selected.is(Access::PUBLIC | Access::PRIVATE) {
            let message = format_args!("'{}'", selected.external());
            return Err(cx.throw(exception::ILLEGAL_ACCESS, message));
        }
        Ok(selected)
    }

    /// The method that `invokespecial` in this class runs, or the error that it throws.
    pub fn select_special_method(
        &'static self,
        cx: &mut Thread,
        referenced: &'static Class,
        resolved: &'static Method,
    ) -> Throws<&'static Method> {
        let selection = self.select_special(referenced, resolved);
        check(cx, referenced, resolved, selection)
    }

    /// [`Class::select_method`] without its checks.
    pub fn select(&'static self, resolved: &'static Method) -> Selection {
        if self == resolved.class() || resolved.is_statically_bound() {
            return Ok(resolved);
        }
        match self.find_overrider(resolved) {
            Some(method) => Ok(method),
            None => self.select_default(resolved),
        }
    }

    /// [`Class::select_special_method`] without its checks.
    pub fn select_special(
        &'static self,
        referenced: &'static Class,
        resolved: &'static Method,
    ) -> Selection {
        if resolved.is_constructor() || resolved.is(Access::PRIVATE) {
            return Ok(resolved);
        }
        // `super.m()` starts at the direct superclass, whichever ancestor the class file names.
        let is_super_call =
            !referenced.is_interface() && referenced != self && self.is_subtype_of(referenced);
        let start = match self.superclass {
            Some(superclass) if is_super_call => superclass,
            _ => referenced,
        };
        // An interface's ancestry ends in `Object`, of which it has only the public methods.
        let is_candidate = |method: &&Method| {
            !method.is_static() && (method.is(Access::PUBLIC) || !start.is_interface())
        };
        match start.namesakes(resolved).find(is_candidate) {
            Some(method) => Ok(method),
            None => start.select_default(resolved),
        }
    }

    /// The methods of this class and its superclasses that have `method`'s name and descriptor.
    pub(crate) fn namesakes(
        &'static self,
        method: &Method,
    ) -> impl Iterator<Item = &'static Method> {
        self.ancestry()
            .filter_map(|class| class.declared_method(method.name, method.descriptor))
    }

    /// The method of this class or a superclass that overrides `resolved` (JVMS 5.4.5), or is it.
    fn find_overrider(&'static self, resolved: &'static Method) -> Option<&'static Method> {
        let mut candidates = self
            .namesakes(resolved)
            .filter(|method| method.is_virtual());
        if resolved.is(Access::PUBLIC | Access::PROTECTED) {
            return candidates.next();
        }
        // A package-private method can also be overridden from another package, by overriding a
        // method of a class between the two that overrides it and is more visible.
        let below: SmallVec<[_; 4]> = candidates
            .take_while(|method| *method != resolved)
            .collect();
        let mut overriders = vec![resolved];
        for method in below.into_iter().rev() {
            if overriders
                .iter()
                .any(|overridden| method.can_override_directly(overridden))
            {
                overriders.push(method);
            }
        }
        overriders.pop()
    }

    fn select_default(&self, resolved: &'static Method) -> Selection {
        let candidates = self.maximally_specific(resolved.name, resolved.descriptor);
        let defaults: Vec<_> = candidates
            .iter()
            .copied()
            .filter(|method| !method.is(Access::ABSTRACT))
            .collect();
        match defaults[..] {
            [] => Ok(candidates.first().unwrap_or(&resolved)),
            [only] => Ok(only),
            _ => Err(defaults),
        }
    }
}

/// Throws unless the selection found a method that can run.
fn check(
    cx: &mut Thread,
    receiver: &Class,
    resolved: &Method,
    selection: Selection,
) -> Throws<&'static Method> {
    match selection {
        Ok(method) if method.is(Access::ABSTRACT) => {
            let message = lacks_implementation(receiver, resolved);
            Err(cx.throw(exception::ABSTRACT_METHOD, message))
        }
        Ok(method) => {
            let (class, owner) = (method.class(), resolved.class());
            class.constrain(cx, owner, resolved.name, resolved.descriptor)?;
            Ok(method)
        }
        Err(defaults) => {
            let names: Vec<_> = defaults
                .iter()
                .map(|method| format!("{}.{}", method.class().name, method.name))
                .collect();
            let message = format_args!("Conflicting default methods: {}", names.join(" "));
            Err(cx.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message))
        }
    }
}

fn lacks_implementation(receiver: &Class, resolved: &Method) -> String {
    let parameters: Vec<_> = descriptor::parameters(resolved.descriptor)
        .map(descriptor::external)
        .collect();
    let result = descriptor::external(descriptor::return_type(resolved.descriptor));
    let owner = if resolved.class().is_interface() {
        "interface"
    } else {
        "abstract class"
    };
    format!(
        "Receiver class {receiver} does not define or inherit an implementation of the resolved \
         method 'abstract {result} {}({})' of {owner} {}.",
        resolved.name,
        parameters.join(", "),
        resolved.class()
    )
}
