//! Method selection (JVMS 5.4.6), and the table in each class that remembers its results.
//!
//! One table serves virtual and interface calls alike. It is an open-addressed hash table from
//! selector to the engine's code, filled as calls happen, so that loading a class builds nothing.
//!
//! Invariants: a table is at most a third full and probes start in its first two thirds, so they
//! never wrap around; an entry's selector is published after its code; and a table that has been
//! outgrown stays readable, for threads that are still probing it.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use classfile::{Access, descriptor};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::{Class, Method, Thread, Throws, exception};

/// Numbers a resolved method as a call names it. Never 0, and never reused.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Selector(pub u32);

#[derive(Default)]
struct Entry {
    selector: AtomicU32,
    code: AtomicUsize,
}

static EMPTY: [Entry; 1] = [Entry {
    selector: AtomicU32::new(0),
    code: AtomicUsize::new(0),
}];

pub(crate) struct DispatchTable {
    /// The entries' address above the 16-bit mask for a selector, so that both change at once.
    entries: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: &'static [Entry],
    used: usize,
    /// In an interface: the selectors of inherited methods called through it, by their own selector.
    inherited: Vec<(Selector, Selector)>,
}

impl Default for DispatchTable {
    fn default() -> DispatchTable {
        DispatchTable {
            entries: AtomicU64::new((EMPTY.as_ptr() as u64) << 16),
            state: Mutex::default(),
        }
    }
}

/// The selector's entry, or else the free one where it belongs.
#[inline(always)]
fn probe(packed: u64, selector: Selector) -> Result<&'static Entry, &'static Entry> {
    let mut next = ((packed >> 16) as *const Entry)
        .wrapping_add(usize::from(selector.0 as u16 & packed as u16));
    loop {
        // SAFETY: the table is `EMPTY` or owned by the class's arena, and ends in a free entry.
        let entry = unsafe { &*next };
        let found = entry.selector.load(Acquire);
        if found == selector.0 {
            return Ok(entry);
        }
        std::hint::cold_path();
        if found == 0 {
            return Err(entry);
        }
        next = next.wrapping_add(1);
    }
}

fn new_selector() -> Selector {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    Selector(NEXT.fetch_add(1, Relaxed))
}

impl Class {
    /// The cell that holds the code that `selector` selects in this class, once that is known.
    #[inline(always)]
    pub fn dispatch(&self, selector: Selector) -> Option<&AtomicUsize> {
        probe(self.dispatch.entries.load(Acquire), selector)
            .ok()
            .map(|entry| &entry.code)
    }

    pub fn remember_dispatch(&self, selector: Selector, code: usize) {
        let fill = |packed, selector: Selector, code| {
            let (Ok(entry) | Err(entry)) = probe(packed, selector);
            entry.code.store(code, Release);
            entry.selector.swap(selector.0, Release) == 0
        };
        let mut state = self.dispatch.state.lock();
        if 3 * state.used == state.entries.len() {
            let capacity = (2 * state.used).max(4);
            let grown: Box<[Entry]> = (0..3 * capacity).map(|_| Entry::default()).collect();
            let grown = self.arena.own(grown, 3 * capacity * size_of::<Entry>());
            let packed =
                (grown.as_ptr() as u64) << 16 | (2 * capacity as u64 - 1).min(u16::MAX.into());
            for entry in state
                .entries
                .iter()
                .filter(|entry| entry.selector.load(Relaxed) != 0)
            {
                fill(
                    packed,
                    Selector(entry.selector.load(Relaxed)),
                    entry.code.load(Acquire),
                );
            }
            self.dispatch.entries.store(packed, Release);
            state.entries = grown;
        }
        state.used += usize::from(fill(self.dispatch.entries.load(Relaxed), selector, code));
    }
}

impl Method {
    /// The selector of calls that name this method through `referenced`.
    #[inline]
    pub fn selector(&self, referenced: &Class) -> Selector {
        if self.selector.load(Relaxed) == 0 {
            _ = self
                .selector
                .compare_exchange(0, new_selector().0, Relaxed, Relaxed);
        }
        let own = Selector(self.selector.load(Relaxed));
        if !referenced.is_interface() || referenced == self.class() {
            return own;
        }
        // An entry also vouches that the receiver implements the interface that the call names.
        let inherited = &mut referenced.dispatch.state.lock().inherited;
        match inherited.iter().find(|(method, _)| *method == own) {
            Some(&(_, selector)) => selector,
            None => inherited.push_mut((own, new_selector())).1,
        }
    }
}

impl Class {
    /// The method of this class or a superclass that overrides `resolved`, or is it.
    fn find_overrider(&'static self, resolved: &'static Method) -> Option<&'static Method> {
        let declared = self
            .ancestry()
            .filter_map(|class| class.declared_method(resolved.name, resolved.descriptor));
        let mut candidates = declared.filter(|method| method.is_virtual());
        if resolved.is(Access::PUBLIC | Access::PROTECTED) {
            return candidates.next();
        }
        // A package-private method can also be overridden through one that lies between.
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

    /// The method that a virtual call of `resolved` selects on an instance of this class, or else
    /// the default methods that conflict. An abstract result means that there is no implementation.
    pub fn select(
        &'static self,
        resolved: &'static Method,
    ) -> Result<&'static Method, Vec<&'static Method>> {
        if resolved.is_statically_bound() {
            return Ok(resolved);
        }
        self.find_overrider(resolved)
            .map_or_else(|| self.select_default(resolved), Ok)
    }

    pub(crate) fn select_default(
        &self,
        resolved: &'static Method,
    ) -> Result<&'static Method, Vec<&'static Method>> {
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

impl Thread {
    /// Selects the method for a call of `resolved`, named through `referenced`, or throws.
    pub fn select(
        &mut self,
        receiver: &'static Class,
        referenced: &Class,
        resolved: &'static Method,
    ) -> Throws<&'static Method> {
        if !receiver.is_subtype_of(referenced) {
            let message = format_args!(
                "Class {receiver} does not implement the requested interface {referenced}"
            );
            return Err(self.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message));
        }
        let selected = self.check_selected(receiver, resolved, receiver.select(resolved))?;
        if referenced.is_interface() && !selected.is(Access::PUBLIC | Access::PRIVATE) {
            return Err(self.throw(
                exception::ILLEGAL_ACCESS,
                format_args!("'{}'", selected.external()),
            ));
        }
        self.constrain(
            selected.class(),
            resolved.class(),
            resolved.name,
            resolved.descriptor,
        )?;
        Ok(selected)
    }

    pub(crate) fn check_selected(
        &mut self,
        receiver: &Class,
        resolved: &Method,
        selected: Result<&'static Method, Vec<&'static Method>>,
    ) -> Throws<&'static Method> {
        match selected {
            Ok(method) if method.is(Access::ABSTRACT) => {
                let parameters: Vec<_> = descriptor::parameters(resolved.descriptor)
                    .map(descriptor::external)
                    .collect();
                let result = descriptor::external(descriptor::return_type(resolved.descriptor));
                let owner = if resolved.class().is_interface() {
                    "interface"
                } else {
                    "abstract class"
                };
                let message = format!(
                    "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                     'abstract {result} {}({})' of {owner} {}.",
                    resolved.name,
                    parameters.join(", "),
                    resolved.class()
                );
                Err(self.throw(exception::ABSTRACT_METHOD, message))
            }
            Ok(method) => Ok(method),
            Err(defaults) => {
                let names: Vec<_> = defaults
                    .iter()
                    .map(|method| format!("{}.{}", method.class().name, method.name))
                    .collect();
                let message = format_args!("Conflicting default methods: {}", names.join(" "));
                Err(self.throw(exception::INCOMPATIBLE_CLASS_CHANGE, message))
            }
        }
    }
}
