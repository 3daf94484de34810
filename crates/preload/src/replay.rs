//! Goes through a list, ahead of the program.
//!
//! The bootstrap loader's classes are loaded outright, since the VM alone does that and it cannot fail.
//! Those of the other built-in loaders are only drafted.
//!
//! Invariant: no Java code runs here.

use std::sync::OnceLock;
use std::time::Duration;

use jdk::class_finder::{self, BuiltInLoaders, ClassFinder};
use runtime::{Class, ClassBytes, Guess, HOOKS, Loader, SpareProcessor, Thread, vm};
use rustc_hash::FxHashSet;

use crate::list;

/// How many steps are left to the program once it has caught up. Working on its very next steps would
/// only repeat its work.
const LEAP: usize = 150;
/// A class with a longer chain of new supertypes is left to the program, as the chain may be a circle.
const MAX_DEPTH: usize = 32;
/// Longer than the optimizer's, since the program itself does whatever is late here.
const TURN: Duration = Duration::from_millis(5);

/// A tool expects to hear of classes from threads of the program. The first listener is the preloader.
fn has_a_tool_attached() -> bool {
    HOOKS.listeners.iter().nth(1).is_some()
}

pub(crate) struct Replay<'a> {
    cx: &'a mut Thread,
    /// Set when the class library has booted. Without it, only `java.base` is searched.
    loaders: Option<&'a OnceLock<BuiltInLoaders>>,
    finder: Option<ClassFinder>,
    processor: SpareProcessor,
    depth: usize,
    is_heap_full: bool,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(
        cx: &'a mut Thread,
        loaders: Option<&'a OnceLock<BuiltInLoaders>>,
    ) -> Replay<'a> {
        Replay {
            cx,
            loaders,
            finder: None,
            processor: SpareProcessor::new(TURN),
            depth: 0,
            is_heap_full: false,
        }
    }

    pub(crate) fn run(&mut self, list: &str) {
        let mut steps = list::steps(list);
        let (mut name, mut class) = ("", None);
        let mut unverified = FxHashSet::default();
        while let Some(step) = steps.next() {
            if self.is_heap_full || has_a_tool_attached() || self.cx.poll().is_err() {
                return self.cx.clear_exception();
            }
            if step.class != name {
                self.processor.await_turn(self.cx);
                (name, class) = (step.class, self.class(step.class));
            }
            let (Some(class), Some((method, descriptor))) = (class, step.method) else {
                continue;
            };
            if unverified.contains(name) || !class.verify_early(self) {
                unverified.insert(name);
            } else if let Some(method) = class.declared_method(method, descriptor)
                && !method.prepare(self.cx)
            {
                steps.nth(LEAP);
            }
        }
    }

    /// Waits for the class library to boot, unless the class is in `java.base`.
    fn loader_of(&mut self, name: &str) -> Option<&'static Loader> {
        if self.finder.is_none() && class_finder::is_in_java_base(name) {
            return Some(vm().boot_loader);
        }
        let loaders = self.loaders?;
        let make = || {
            self.processor.end_turn();
            ClassFinder::new(*self.cx.in_safe_region(|| loaders.wait()))
        };
        Some(self.finder.get_or_insert_with(make).loader_of(name))
    }
}

impl Guess for Replay<'_> {
    fn class(&mut self, name: &str) -> Option<&'static Class> {
        if let Some(class) = vm().boot_loader.find(name) {
            return Some(class);
        }
        let loader = self.loader_of(name)?;
        if has_a_tool_attached() {
            return None;
        }
        if loader.is_boot() {
            let loaded = loader.try_load_class(self.cx, name);
            self.is_heap_full |= loaded.is_err();
            return loaded.ok()?;
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let class = loader.draft(name, self);
        self.depth -= 1;
        class
    }

    fn bytes(&mut self, loader: &Loader, name: &str) -> Option<ClassBytes> {
        let finder = self.finder.as_ref()?;
        // A slow disk must not hold up a collection.
        self.cx.in_safe_region(|| finder.read(loader, name))
    }
}
