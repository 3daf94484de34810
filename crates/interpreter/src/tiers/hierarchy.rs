//! Class hierarchy analysis: can a virtual call reach more than one method?
//!
//! Only the classes that can have instances count. As a rule, those have been initialised.

use runtime::{Class, Method};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::link::invoke;

/// With more subclasses than this, a profile is the better guide.
const MOST_SUBCLASSES: usize = 300;

#[derive(Default)]
pub struct Hierarchy {
    /// By class other than `Object`: those that can have instances, among it and its subclasses.
    concrete: FxHashMap<&'static Class, Vec<&'static Class>>,
    /// The classes about which some code has assumed something.
    consulted: FxHashSet<&'static Class>,
}

impl Hierarchy {
    /// Returns whether that might break an assumption.
    pub fn add(&mut self, class: &'static Class) -> bool {
        if self
            .concrete
            .get(class)
            .is_some_and(|known| known.contains(&class))
        {
            return false;
        }
        let mut is_consulted = false;
        for ancestor in class
            .ancestry()
            .filter(|ancestor| ancestor.superclass.is_some())
        {
            self.concrete.entry(ancestor).or_default().push(class);
            is_consulted |= self.consulted.contains(ancestor);
        }
        is_consulted
    }

    pub fn only_selection(
        &mut self,
        class: &'static Class,
        resolved: &'static Method,
    ) -> Option<&'static Method> {
        let concrete = self.concrete.get(class)?;
        if concrete.len() > MOST_SUBCLASSES {
            return None;
        }
        let mut selections = concrete
            .iter()
            .map(|one| invoke::selected_by(one, class, resolved));
        let first = selections.next()??;
        if !selections.all(|other| other == Some(first)) {
            return None;
        }
        self.consulted.insert(class);
        Some(first)
    }

    pub fn retain(&mut self, stays: impl Fn(&Class) -> bool) {
        self.consulted.retain(|class| stays(class));
        self.concrete.retain(|class, concrete| {
            concrete.retain(|one| stays(one));
            stays(class)
        });
    }
}
